// The box in which a topic, an intent or a slot gets its name. What is typed there is kept.

import { edit } from "./daemon.js";
import { notify, state, update } from "./state.js";
import { html, ONCE, PLAIN, submitting } from "./widgets.js";

// By the id of what is being named.
export const drafts = new Map();

function setDraft(id, typed) {
  if (typed === null) drafts.delete(id);
  else drafts.set(id, typed);
  update();
}

const distinct = (names) => [...new Set(names)].filter(Boolean);

// Those of the newest answers come first.
export const intentNames = (answers = state.answers ?? []) =>
  distinct([
    ...answers.map(({ intent }) => intent).reverse(),
    ...state.overview.intents.map(({ name }) => name),
  ]);

export const slotNames = (answers = state.answers ?? []) =>
  distinct([
    ...answers.flatMap(({ slots = [] }) => slots.map(({ name }) => name)).reverse(),
    ...state.overview.slots,
  ]);

let joining = ""; // the two names that the person has been warned about

export function rename(kind, old, name) {
  const isTaken = (kind === "intent" ? intentNames() : slotNames()).includes(name);
  if (isTaken && joining !== `${old} ${name}`) {
    joining = `${old} ${name}`;
    return notify(`${name} is in use. Save again to make it one with ${old}, for good.`, "error");
  }
  const steps = (from, to) => [["edits/rename", { old: from, new: to, kind }]];
  return edit(steps(old, name), `${old} is now ${name}`, isTaken ? null : steps(name, old));
}

// `save` resolves to whether it took the name.
export function NameForm({ id, name, label, placeholder, list, save }) {
  async function submit() {
    const typed = drafts.get(id);
    const isDone = !typed?.trim() || typed.trim() === name || (await save(typed.trim()));
    if (isDone && drafts.get(id) === typed) setDraft(id, null);
  }
  // Emptying a box that holds a name must not bring the name back.
  const onInput = ({ target: { value } }) => setDraft(id, value || (name ? "" : null));
  return html`<form class="name" onSubmit=${submitting(submit)} ...${ONCE}>
    <input aria-label=${label} maxlength="64" ...${{ ...PLAIN, placeholder, list }}
      value=${drafts.get(id) ?? name ?? ""} onInput=${onInput} />
    ${drafts.has(id) && html`<button class="primary">Save</button>`}
  </form>`;
}
