// The named intents and slots: to rename everywhere, to be asked about, and to give values.

import { open } from "../dialog.js";
import { List } from "../list.js";
import { intentNames, NameForm, rename, slotNames } from "../naming.js";
import { OUT_OF_SCOPE, state } from "../state.js";
import { counted, html, nothing, searching } from "../widgets.js";
import { Aim } from "./questions.js";
import { ValuesDialog } from "./values.js";

function Named({ kind, names, uses, query, action }) {
  const counts = Map.groupBy(uses, String);
  const draw = (name) => html`
    <${NameForm} id="${kind} ${name}" name=${name} label="Rename ${kind} ${name}"
      save=${(typed) => rename(kind, name, typed)} />
    <span class="count">${state.answers && counted(counts.get(name)?.length ?? 0, "answer")}</span>
    ${action(name)}
  `;
  return html`<div>
    <h3>${counted(names.length, kind)}</h3>
    <${List} kind="lines names" size=${12} items=${names.sort()} keyOf=${String} ...${{ draw, query }} />
    ${!names.length && nothing(query ? "None matches." : "None has a name yet.")}
  </div>`;
}

const aimAt = (name) => state.answers && html`<${Aim} intent=${name} title=${name}>Ask me<//>`;
const giveValues = (slot) =>
  html`<button aria-label="Values of ${slot}" onClick=${() => open(ValuesDialog, { slot })}>Values</button>`;

export function Names() {
  const [search, matches, query] = searching("names");
  const answers = state.answers ?? [];
  const intents = intentNames().filter((name) => name !== OUT_OF_SCOPE && matches(name));
  const marks = answers.flatMap(({ slots = [] }) => [...new Set(slots.map(({ name }) => name))]);
  return html`
    <div class="row"><span class="muted">Type over a name to change it in every answer.</span>${search}</div>
    <div class="columns">
      <${Named} kind="intent" names=${intents} uses=${answers.map(({ intent }) => intent)} query=${query} action=${aimAt} />
      <${Named} kind="slot" names=${slotNames().filter((name) => matches(name))} uses=${marks} query=${query} action=${giveValues} />
    </div>
  `;
}
