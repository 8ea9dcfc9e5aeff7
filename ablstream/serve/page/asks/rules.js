// A rule, with a chip for each of its slots.

import { open } from "../dialog.js";
import { state, toneOf, toneOfClass } from "../state.js";
import { html } from "../widgets.js";
import { ClassDialog } from "./classes.js";

function drawSlot(written) {
  const [, key, values] = written.match(/^\{([^:]*):?(.*)\}$/s);
  const found = state.classes.get(key) ?? state.overview.classes.find(({ name }) => name === key);
  const content = html`${key}${values && html`<small><bdi>${values}</bdi></small>`}`;
  if (!found)
    return html`<bdi class="chip ${key === "…" ? "wording" : toneOf(key)}">${content}</bdi>`;
  return html`<button type="button" class="chip ${toneOfClass(found.id)}" dir="auto"
    onClick=${() => open(ClassDialog, { id: found.id })}>${content}</button>`;
}

// Slots have a direction of their own, so that the words decide which way a rule runs.
export const Rule = ({ text }) =>
  html`<span class="text rule" dir="auto">
    ${text.split(/(\{[^{}]+\}|[()[\]|])/).map((piece, place) => {
      if (place % 2 === 0) return piece;
      return piece.length === 1 ? html`<i>${piece}</i>` : drawSlot(piece);
    })}
  </span>`;
