// The box that shows the intent, slots and tree of any sentence, which can then be taught.

import { useAnswer } from "../api.js";
import { kept, OUT_OF_SCOPE, state } from "../state.js";
import { failure, html, percent, PLAIN, submitting } from "../widgets.js";
import { correct } from "./correction.js";
import { Marked } from "./marking.js";
import { Tree } from "./tree.js";

const LEAST_CHANCE = 0.01; // of an alternative that is shown

const drawSlot = ({ name, class: id, text, value = null }) =>
  html`<${Marked} name=${name ?? id}><bdi>${text}</bdi>${value !== null && html` = <bdi>${value}</bdi>`}<//>`;

function Analysis({ analysis }) {
  const { intent, alternatives, accepted, score, slots } = analysis;
  const about = state.overview.intents.find(({ ids }) => ids.includes(intent?.id));
  const others = alternatives
    .filter(({ confidence }) => confidence >= LEAST_CHANCE)
    .map(({ name, confidence }) => `${name} ${percent(confidence)}`);
  const verdict = !accepted ? "Refused" : intent?.name ? "Accepted" : "Familiar, but has no name";
  return html`
    <p class="chips analysis">
      ${
        intent &&
        html`<b class="intent" dir="auto">${intent.name ?? (about?.title ? `“${about.title}”` : intent.id)}</b>
        ${intent.name !== OUT_OF_SCOPE && html`<span class="muted">${percent(intent.confidence)} sure</span>`}`
      }
      ${slots.map(drawSlot)}
      <span class="verdict ${accepted ? "good" : "bad"}" title="Score ${score}">${verdict}</span>
    </p>
    ${others.length > 0 && html`<p class="muted alternatives">Or: ${others.join(", ")}</p>`}
    <details><summary>Phrases and tree</summary><${Tree} analysis=${analysis} /></details>
  `;
}

export function TryOut() {
  const [typed, setTyped] = kept("sentence", "");
  const { data, error } = useAnswer(typed.trim() && "parse?learn=false", { body: [typed] });
  function teach({ elements: { sentence } }) {
    if (sentence.value.trim()) correct(sentence.value.trim(), true);
  }
  return html`<section class="panel try">
    <form class="inline" onSubmit=${submitting(teach)}>
      <label for="sentence">Try a sentence</label>
      <input id="sentence" placeholder="Type one of your own" required ...${PLAIN}
        value=${typed} onInput=${({ target }) => setTyped(target.value)} />
      <button>Teach or correct</button>
    </form>
    <div aria-live="polite">
      ${failure(error ?? data?.error) || (data?.tokens.length > 0 && html`<${Analysis} analysis=${data} />`)}
    </div>
  </section>`;
}
