// The answers that were taught: to change, withdraw, download or add to from a file.

import { askForToken, download, useAnswer } from "./api.js";
import { edit } from "./daemon.js";
import { List } from "./list.js";
import { Utterance } from "./marking.js";
import { reopen } from "./questions.js";
import { notify } from "./state.js";
import { failure, html, nothing, useSearch } from "./widgets.js";

const withdraw = (answer) =>
  edit([["answers/withdraw", { text: answer.text }]], "The answer is withdrawn", [
    ["answers", [answer]],
  ]);

const drawAnswer = (answer) => html`
  <b class="title">${answer.intent}</b>
  <${Utterance} ...${answer} />
  <button onClick=${() => reopen(answer)}>Change</button>
  <button onClick=${() => withdraw(answer)}>Withdraw</button>
`;

export const AnswerList = ({ answers, query }) =>
  html`<${List} kind="lines answers" items=${answers.toReversed()} keyOf=${({ text }) => text}
    draw=${drawAnswer} learned=${false} query=${query} />`;

async function upload({ target }) {
  const [file] = target.files;
  if (file) await edit([["answers", file]], `${file.name} is taught`);
  target.value = "";
}

export const OwnerOnly = ({ title }) => html`
  <h2>${title}</h2>
  <p>It shows whole stored utterances. Open the address that this command prints:</p>
  <pre>ablstream page --state FOLDER</pre>
  <p><button onClick=${() => askForToken("owner")}>Enter a token instead</button></p>
`;

export function Answers() {
  const { data, error, status } = useAnswer("answers");
  const [search, matches, query] = useSearch("Search words and names");
  if ([401, 403].includes(status))
    return html`<section class="panel"><${OwnerOnly} title="This list is for the state's owner" /></section>`;
  const shown = (data?.answers ?? []).filter(({ text, intent, slots = [] }) =>
    matches(text, intent, ...slots.map(({ name }) => name)),
  );
  const save = (format, name) => () =>
    download(`answers?format=${format}`, name).catch(({ message }) => notify(message, "error"));
  return html`<section class="panel">
    <div class="row"><h2>What people have taught</h2>${search}</div>
    <p class="chips">
      <button onClick=${save("jsonl", "answers.jsonl")}>Download JSON Lines</button>
      <button onClick=${save("rasa", "answers.yml")}>Download for Rasa</button>
      <button onClick=${({ target }) => target.nextElementSibling.click()}>Teach from a file</button>
      <input type="file" hidden onChange=${upload} />
    </p>
    ${failure(error)}
    <${AnswerList} answers=${shown} query=${query} />
    ${
      data &&
      !shown.length &&
      nothing(
        query
          ? "No answer matches."
          : html`No answers yet. <a href="#label">Label</a> some utterances.`,
      )
    }
  </section>`;
}
