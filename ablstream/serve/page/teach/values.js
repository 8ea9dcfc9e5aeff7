// The dialog in which a slot gets its catalogue or its type.

import { useRef } from "preact/hooks";
import { useAnswer, withQuery } from "../api.js";
import { edit } from "../daemon.js";
import { Dialog } from "../dialog.js";
import { kept } from "../state.js";
import { counted, failure, html, PLAIN, submitting } from "../widgets.js";

const TYPES = { number: "A number", duration: "A duration", datetime: "A date or time" };

const asText = (entries = {}) =>
  Object.entries(entries)
    .map((entry) => entry.flat().join(" | "))
    .join("\n");

// Rows that are pasted from a sheet have tabs between their cells.
function asEntries(text) {
  const entries = new Map();
  for (const line of text.split("\n")) {
    const [value, ...ways] = line
      .split(/[|\t]/)
      .map((cell) => cell.trim())
      .filter(Boolean);
    if (value) entries.set(value, [...(entries.get(value) ?? []), ...ways]);
  }
  return Object.fromEntries(entries);
}

// The steps that give the slot just what it has now.
const restoring = (slot, { type, language, entries, count } = {}) => [
  ...(count ? [["edits/set_values", { slot, entries }]] : []),
  ...(type ? [["edits/set_type", { slot, type, language }]] : []),
];

function Forms({ slot, own }) {
  const [typed, setTyped] = kept(`values ${slot}`, asText(own?.entries));
  const removal = ["edits/remove_values", { slot }];
  const undo = [removal, ...restoring(slot, own)];
  async function saveEntries(form) {
    const entries = asEntries(form.elements.entries.value);
    const done = `${slot} has ${counted(Object.keys(entries).length, "value")}`;
    if (await edit([["edits/set_values", { slot, entries }]], done, undo)) setTyped(null);
  }
  function saveType({ elements }) {
    const [type, language] = [elements.type.value, elements.language.value.trim()];
    edit([["edits/set_type", { slot, type, language }]], `${slot} is read as a ${type}`, undo);
  }
  const remove = () => edit([removal], `${slot} has no values or type`, restoring(slot, own));
  return html`
    <form onSubmit=${submitting(saveEntries)}>
      <p class="muted">One value a line, and then other ways to say it. They are public.</p>
      <textarea name="entries" aria-label="Values" rows="8" placeholder="New York | NYC | the big apple"
        required ...${PLAIN} value=${typed} onInput=${({ target }) => setTyped(target.value)} />
      <button class="primary">Save values</button>
    </form>
    <h3>Or read it as</h3>
    <form class="inline" key="${own?.type} ${own?.language}" onSubmit=${submitting(saveType)}>
      <select name="type" aria-label="Type" required>
        <option value="">No type</option>
        ${Object.entries(TYPES).map(([type, title]) => html`<option value=${type} defaultSelected=${type === own?.type}>${title}</option>`)}
      </select>
      <input name="language" aria-label="Language" defaultValue=${own?.language ?? "en"} required ...${PLAIN} />
      <button>Save type</button>
    </form>
    ${own && html`<button onClick=${remove}>Remove its values and type</button>`}
  `;
}

export function ValuesDialog({ slot, children }) {
  const all = useAnswer("values");
  const hasAny = all.data?.slots.some((each) => each.slot === slot);
  const own = useAnswer(hasAny && withQuery("values", { slot })).data?.slots[0];
  const isLoaded = useRef(false);
  isLoaded.current ||= Boolean(all.data && (own || !hasAny));
  return html`<${Dialog} title="Values of ${slot}">
    ${failure(all.error)}
    ${isLoaded.current && html`<${Forms} slot=${slot} own=${hasAny ? own : undefined} />`}
    ${children}
  <//>`;
}
