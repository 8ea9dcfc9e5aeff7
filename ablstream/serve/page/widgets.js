// Small parts that several views use. Preact writes every value as text, never as markup.

import htm from "htm";
import { h } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { state, titleOf, toneOfClass, update } from "./state.js";

export const html = htm.bind(h);

export const whole = (number) => Math.round(number).toLocaleString("en");
export const percent = (share) => `${(100 * share).toFixed(share && share < 0.1 ? 1 : 0)}%`;
export const counted = (number, noun, plural = `${noun}s`) =>
  `${whole(number)} ${number === 1 ? noun : plural}`;

export function duration(seconds) {
  if (seconds < 120) return `${Math.max(0, Math.round(seconds))} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172800) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

export const nothing = (text) => html`<p class="muted nothing">${text}</p>`;
export const failure = (text) => text && html`<p class="bad">${text}</p>`;

export const PLAIN = {
  dir: "auto",
  autocomplete: "off",
  autocapitalize: "none",
  spellcheck: false,
};

// A handler for a form that stays on the page.
export const submitting = (act) => (event) => {
  event.preventDefault();
  act(event.currentTarget);
};

// The search box, whether any of some texts match what it holds, and that query.
export function useSearch(placeholder) {
  const [typed, setTyped] = useState("");
  const query = typed.normalize().toLowerCase().trim().replace(/\s+/g, " ");
  const box = html`<input type="search" aria-label="Search" placeholder=${placeholder} ...${PLAIN}
    value=${typed} onInput=${(event) => setTyped(event.target.value)} />`;
  return [box, (...texts) => texts.some((text) => text?.toLowerCase().includes(query)), query];
}

export const ClassChip = ({ id, children }) =>
  html`<button type="button" class="chip ${toneOfClass(id)}" dir="auto"
    onClick=${() => update({ opened: { id } })}>${children ?? titleOf(id)}</button>`;

export function Dialog({ title, onClose, children }) {
  const dialog = useRef();
  useLayoutEffect(() => dialog.current.showModal(), []);
  return html`<dialog ref=${dialog} aria-label=${title} onClose=${onClose}>${children}</dialog>`;
}

// Whether the person is reading or working in an element, so that nothing in it should move.
export const isInUse = (element) =>
  Boolean(element) &&
  (element.matches(":hover, :focus-within, :has([open])") ||
    element.getBoundingClientRect().top < 0 ||
    (state.opened && !element.closest("dialog")));
