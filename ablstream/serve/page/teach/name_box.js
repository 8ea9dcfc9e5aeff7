// A box for a name, over the known names that hold what was typed. ↓ and ↑ go through them.
// Enter takes a known name and completes part of one. A new name needs a second step.

import { useId, useReducer, useRef } from "preact/hooks";
import { toneOf } from "../state.js";
import { html, PLAIN, submitting } from "../widgets.js";

const NAMES_OFFERED = 8;

function matching(known, typed) {
  const place = (name) => name.toLowerCase().indexOf(typed.toLowerCase());
  const rank = (name) => (place(name) > 0) + (name.length > typed.length);
  return known.filter((name) => place(name) >= 0).sort((a, b) => typed && rank(a) - rank(b));
}

// `onName` gets the name that was settled on, and `onPick` one that was tapped.
export function NameBox({ noun, label, box, value, known, onValue, onName, onPick, ...rest }) {
  const { unused, children, ...attributes } = rest;
  // A reference, as keys may come faster than the page is drawn.
  const own = useRef({ typed: "", meant: null }).current;
  const [, redraw] = useReducer((turn) => turn + 1, 0);
  const isNew = (name) => !known.includes(name);
  const offered = () => [
    ...matching(known, own.typed).slice(0, NAMES_OFFERED),
    ...(own.typed && isNew(own.typed) ? [own.typed] : []),
  ];
  function choose(name, take) {
    own.meant = name;
    take(name);
    redraw();
  }
  function submit() {
    const name = box.current.value.trim();
    if (!isNew(name) || own.meant === name) return onName(name);
    choose((name && matching(known, name)[0]) || name, onValue);
  }
  function onKeyDown(event) {
    const [step, names] = [{ ArrowDown: 1, ArrowUp: -1 }[event.key], offered()];
    if (!step || !names.length) return;
    event.preventDefault();
    const at = names.indexOf(box.current.value);
    const isTyped = at < 0 || (own.meant === null && isNew(names[at]));
    choose(names.at(isTyped ? Math.min(step, 0) : (at + step) % names.length), onValue);
  }
  function onInput({ target }) {
    Object.assign(own, { typed: target.value.trim(), meant: null });
    onValue(target.value);
  }
  const drawName = (name) => html`<button type="button" key=${name} tabindex="-1" dir="auto"
    class="chip ${noun === "slot" && !isNew(name) ? toneOf(name) : "wording"}"
    aria-pressed=${name === value && (!isNew(name) || own.meant === name)}
    onMouseDown=${(event) => event.preventDefault()} onClick=${() => choose(name, onPick)}>
    ${isNew(name) ? `New: ${name}` : name}
  </button>`;
  const warning = value.trim()
    ? `Once more makes a new ${noun}`
    : `Once more leaves the ${noun} out`;
  const id = `${noun}-${useId()}`;
  return html`<form class=${unused ? "unused" : ""} onSubmit=${submitting(submit)}>
    <div class="caption">
      <label for=${id}>${label}</label>
      <span role="status">${own.meant === value.trim() && isNew(own.meant) && warning}</span>
    </div>
    <div class="inline">
      <input ref=${box} maxlength="64" tabindex=${unused ? -1 : 0}
        ...${{ ...PLAIN, ...attributes, id, value, onInput, onKeyDown }} />
      ${children}
    </div>
    <div class="chips offered">${!unused && offered().map(drawName)}</div>
  </form>`;
}
