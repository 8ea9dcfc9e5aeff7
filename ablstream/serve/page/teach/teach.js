// Teach it: questions, a sentence of one's own, and all that has been taught.

import { useEffect, useLayoutEffect } from "preact/hooks";
import { useAnswer } from "../api.js";
import { Outcomes } from "../ship/estimate.js";
import { state } from "../state.js";
import { OwnerOnly } from "../tokens.js";
import { counted, failure, Fold, html, nothing, whole } from "../widgets.js";
import { AnswerList, Answers, Skipped } from "./answers.js";
import { Editor } from "./editor.js";
import { Edits } from "./edits.js";
import { Names } from "./names.js";
import { work } from "./outbox.js";
import { aim, confirm, dropUntouched, refill, revise, skip } from "./questions.js";
import { TryOut } from "./try_out.js";

const RECENT_ANSWERS = 3;

function AimPicker() {
  const named = state.overview.intents.filter(({ name }) => name).map(({ name }) => name);
  const aims = [
    { title: "whatever teaches it most" },
    { title: "random traffic, to check it", random: true },
    ...(work.aim.intent && !named.includes(work.aim.intent) ? [work.aim] : []),
    ...named.sort().map((name) => ({ title: name, intent: name })),
  ];
  const at = aims.findIndex(
    ({ intent, random }) => intent === work.aim.intent && random === work.aim.random,
  );
  return html`<label class="muted aim">
    Ask me about
    <select value=${at} onChange=${({ target }) => aim(aims[target.value])}>
      ${aims.map(({ title }, place) => html`<option value=${place}>${title}</option>`)}
    </select>
  </label>`;
}

function Questions() {
  const [question] = work.queue;
  useLayoutEffect(dropUntouched, []);
  useEffect(() => void refill(), [state.revision]);
  const waiting = work.fetched ? "Nothing is left to ask." : "Choosing an utterance…";
  return html`
    <${AimPicker} />
    ${
      question
        ? html`<${Editor} key=${question.text} current=${() => work.queue[0]} revise=${revise}
            onAnswer=${confirm} onSkip=${skip} />`
        : failure(work.error) || nothing(waiting)
    }
  `;
}

function Progress() {
  const { data, error } = useAnswer("estimate");
  return html`<aside class="panel progress">
    <h2>On ordinary traffic</h2>
    <${Outcomes} estimate=${data} />
    <p class="muted">${error ?? html`An estimate. <a href="#ship">See how sure it is</a>.`}</p>
    <p class="saving" role="status">
      ${counted(state.status.answers, "answer")} saved
      ${work.outbox.length > 0 && `, ${whole(work.outbox.length)} on the way`}
    </p>
  </aside>`;
}

export function Teach() {
  const { answers, status } = state;
  const forTheOwner = html`<${OwnerOnly} title="Questions and answers are for the state's owner" />`;
  return html`
    <div class="beside">
      <section class="panel">${answers ? html`<${Questions} />` : forTheOwner}</section>
      <${Progress} />
    </div>
    <${TryOut} />
    ${
      answers?.length > 0 &&
      html`<section class="panel recent">
      <h2>Your last answers</h2>
      <${AnswerList} answers=${answers.slice(-RECENT_ANSWERS)} query=${state.revision} />
    </section>`
    }
    <${Fold} title="Intents and slots"><${Names} /><//>
    ${answers && html`<${Fold} title="All answers" count=${status.answers}><${Answers} /><//>`}
    ${answers && html`<${Fold} title="Skipped"><${Skipped} /><//>`}
    <${Fold} title="Edits"><${Edits} /><//>
  `;
}
