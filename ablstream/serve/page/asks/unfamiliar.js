// The traffic that is unlike the rest of the stream.

import { Figure } from "../charts.js";
import { List } from "../list.js";
import { state } from "../state.js";
import { Correct } from "../teach/correction.js";
import { counted, html, nothing, percent, whole } from "../widgets.js";
import { keyOfIntent } from "./topics.js";

const drawIntent = ({ ids, name, title, missed, uses }) => html`
  <b class="title">${name ?? ids[0]}</b>
  <span class="text" dir="auto">${title}</span>
  <span class="count">${whole(missed)} of ${whole(uses)}</span>
`;

const drawUtterance = ([text, count]) => html`
  <span class="text" dir="auto">${text}</span>
  <span class="count">${whole(count)}</span>
  <${Correct} text=${text} />
`;

export function Unfamiliar() {
  const { version, sentences, coverage, intents, uncovered } = state.overview;
  const missing = intents.filter(({ missed }) => missed).sort((a, b) => b.missed - a.missed);
  return html`
    <${Figure} value=${whole((1 - coverage) * sentences)}>
      of ${counted(sentences, "utterance")} (${percent(1 - coverage)}) are unfamiliar to
      snapshot ${version}, by estimate
    <//>
    ${missing.length > 0 && html`<h3>By intent</h3>`}
    <${List} items=${missing} keyOf=${keyOfIntent} draw=${drawIntent} size=${15} />
    ${uncovered.length > 0 && html`<h3>Said often</h3>`}
    <${List} items=${uncovered} keyOf=${([text]) => text} draw=${drawUtterance} />
    ${
      coverage < 1 &&
      nothing(html`Rare utterances are private, so they are counted here but not listed. The
      state's owner can <a href="#teach">label</a> them.`)
    }
  `;
}
