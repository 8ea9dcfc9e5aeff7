// Correct any utterance where it is shown.

import { useLayoutEffect, useRef } from "preact/hooks";
import { close, Dialog, open } from "../dialog.js";
import { complain, update } from "../state.js";
import { html } from "../widgets.js";
import { Editor } from "./editor.js";
import { guessesFor } from "./guesses.js";
import { answerFor, give } from "./outbox.js";

function Correction({ given, isOwn, children }) {
  const question = useRef(given);
  useLayoutEffect(() => document.activeElement.select?.(), []);
  function revise(patch) {
    question.current = { ...question.current, ...patch, touched: true };
    update();
  }
  return html`<${Dialog} title="What does this mean?">
    <${Editor} current=${() => question.current} revise=${revise} onAnswer=${(answer) => (close(), give(answer))}>
      ${
        (isOwn || given.public) &&
        html`<label class="muted">
        <input type="checkbox" checked=${Boolean(question.current.public)}
          onChange=${({ target }) => revise({ public: target.checked })} />
        I wrote this myself, so rules and exports may hold it
      </label>`
      }
    <//>
    ${children}
  <//>`;
}

// It opens with the answer for that text, or else with the present guess.
export async function correct(text, isOwn = false) {
  try {
    const earlier = answerFor(text);
    const [given] = earlier?.text === text ? [earlier] : await guessesFor([text]);
    open(Correction, { given: { ...given, public: earlier?.public }, isOwn });
  } catch (error) {
    complain(error);
  }
}

export const Correct = ({ text }) =>
  html`<button aria-label="Correct “${text}”" onClick=${() => correct(text)}>Correct</button>`;
