// The answers that were taught, and the questions that were skipped.

import { download, useAnswer } from "../api.js";
import { edit } from "../daemon.js";
import { List } from "../list.js";
import { complain, state } from "../state.js";
import { counted, failure, html, nothing, ONCE, searching } from "../widgets.js";
import { Correct } from "./correction.js";
import { Utterance } from "./marking.js";
import { work } from "./outbox.js";

export const withdraw = (answers) =>
  edit(
    [["answers/withdraw", { texts: answers.map(({ text }) => text) }]],
    `Withdrew ${counted(answers.length, "answer")}`,
    [["answers", answers]],
  );

const drawAnswer = (answer) => html`
  <b class="title">${answer.intent}</b>
  <${Utterance} ...${answer} />
  <${Correct} text=${answer.text} />
  <button onClick=${() => withdraw([answer])}>Withdraw</button>
`;

export const AnswerList = ({ answers, query }) =>
  html`<div ...${ONCE}>
    <${List} kind="lines answers" items=${answers.toReversed()} keyOf=${({ text }) => text}
      draw=${drawAnswer} query=${query} />
  </div>`;

async function upload({ target }) {
  const [file] = target.files;
  if (file) await edit([["answers", file]], `${file.name} is taught`);
  target.value = "";
}

export function Answers() {
  const [search, matches, query] = searching("answers");
  const shown = state.answers.filter(({ text, intent, slots = [] }) =>
    matches(text, intent, ...slots.map(({ name }) => name)),
  );
  const save = (format, name) => () =>
    download(`answers?format=${format}`, name, "owner").catch(complain);
  return html`
    <div class="row tools">
      ${search}
      <button onClick=${save("jsonl", "answers.jsonl")}>Download JSON Lines</button>
      <button onClick=${save("rasa", "answers.yml")}>Download for Rasa</button>
      <button onClick=${({ target }) => target.nextElementSibling.click()}>Teach from a file</button>
      <input type="file" hidden onChange=${upload} />
    </div>
    <${AnswerList} answers=${shown} query=${`${state.answers.length} ${query}`} />
    ${!shown.length && nothing(query ? "No answer matches." : "No answers yet.")}
  `;
}

const drawSkipped = (text) => html`
  <span class="text" dir="auto">${text}</span>
  <${Correct} text=${text} />
  <button onClick=${() => edit([["skips/withdraw", { text }]], "It may be asked again")}>Unskip</button>
`;

export function Skipped() {
  const { data, error } = useAnswer("skips", { role: "owner", turn: work.skips });
  return html`
    ${failure(error)}
    <${List} items=${data?.skipped.toReversed() ?? []} keyOf=${String} draw=${drawSkipped} query=${work.skips} />
    ${data?.skipped.length === 0 && nothing("Nothing is skipped.")}
  `;
}
