// The edits in force, each of which can be undone.

import { useAnswer } from "../api.js";
import { block } from "../asks/classes.js";
import { edit } from "../daemon.js";
import { List } from "../list.js";
import { titleOf } from "../state.js";
import { counted, failure, html, nothing, PLAIN, searching, submitting } from "../widgets.js";

// [what it says, its verb, its fields]. Putting "un" before the verb takes it back.
const rowsOf = ({ names, pins, removals, blocks }) => [
  ...Object.entries(names).map(([id, name]) => [`${id} is called ${name}`, "name", { id, name }]),
  ...Object.entries(pins).map(([phrase, id]) => [
    `“${phrase}” is pinned in ${titleOf(id)}`,
    "pin",
    { id, phrase },
  ]),
  ...Object.entries(removals).flatMap(([phrase, ids]) =>
    ids.map((id) => [`“${phrase}” is removed from ${titleOf(id)}`, "remove", { id, phrase }]),
  ),
  ...blocks.map((phrase) => [`“${phrase}” is blocked`, "block", { phrase }]),
];

const undo = (verb, fields) => edit([[`edits/un${verb}`, fields]], "Undone");

const drawRow = ([text, verb, fields]) => html`
  <span class="text">${text}</span>
  <button onClick=${() => undo(verb, fields)}>Undo</button>
`;

export function Edits() {
  const { data, error } = useAnswer("edits");
  const [search, matches, query] = searching("edits");
  const rows = data ? rowsOf(data).filter(([text]) => matches(text)) : [];
  const phraseIn = (form) => form.elements.phrase.value;
  return html`
    <div class="row"><span class="muted">Names, pins, removals and blocks</span>${search}</div>
    <form class="inline" onSubmit=${submitting(async (form) => (await block(phraseIn(form))) && form.reset())}>
      <input name="phrase" aria-label="Phrase to block" placeholder="A phrase to keep out of the grammar"
        required ...${PLAIN} />
      <button>Block</button>
      <button type="button" onClick=${({ target }) => undo("block", { phrase: phraseIn(target.form) })}>Unblock</button>
    </form>
    ${failure(error)}
    <${List} items=${rows} keyOf=${([, verb, { id, phrase }]) => `${verb} ${id} ${phrase}`} draw=${drawRow}
      query=${query} />
    ${
      data &&
      !rows.length &&
      nothing(query ? "No edit matches." : "No edits to show. Name an intent, or open a class.")
    }
    ${
      data?.hidden_blocks > 0 &&
      nothing(
        `Too rare to show: ${counted(data.hidden_blocks, "blocked phrase")}. Type one above to unblock it.`,
      )
    }
  `;
}
