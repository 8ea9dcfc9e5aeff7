// How ordinary traffic will fare, how that has changed with the answers, and where it fares worst.

import { useAnswer } from "../api.js";
import { Figure } from "../charts.js";
import { List } from "../list.js";
import { state } from "../state.js";
import { Aim } from "../teach/questions.js";
import { counted, failure, html, nothing, percent, whole } from "../widgets.js";

const OUTCOMES = { right: "acted on rightly", wrong: "acted on wrongly", refused: "refused" };
const ENOUGH_CHECKS = 50;
const SMALL_GAIN = 2; // points, for the last doubling of the answers

function Bar(figures) {
  const kinds = Object.keys(OUTCOMES);
  return html`<span class="bar" role="img" aria-label=${kinds.map((kind) => `${figures[kind] ?? "–"}% ${kind}`).join(", ")}>
    ${kinds.map((kind) => html`<i class=${kind} style=${{ width: `${figures[kind] ?? 0}%` }} />`)}
  </span>`;
}

export function Outcomes({ estimate, withIntervals }) {
  const draw = ([kind, meaning]) => {
    const [share, interval] = [estimate?.[kind] ?? null, withIntervals && estimate.intervals[kind]];
    return html`<div class=${kind}><${Figure} value=${share === null ? "–" : `${whole(share)}%`}>
      ${meaning}${interval && html`<small>likely ${interval.map(whole).join("–")}%</small>`}
    <//></div>`;
  };
  return html`<div class="outcomes">${Object.entries(OUTCOMES).map(draw)}</div><${Bar} ...${estimate} />`;
}

function Basis({ checked }) {
  const slots = useAnswer("accuracy").data?.slot_f1;
  return html`
    <p class="muted">
      Refusals are counted on a sample of the stream, and include requests that fit no intent. Wrong
      actions follow from the parser's confidence, corrected by how its guesses fared against your
      answers${checked > 0 && `, ${whole(checked)} of them drawn at random`}.
      ${slots != null && ` Slots are not in these figures: on your recent answers, which are the hard cases, their F1 was ${whole(slots)}%.`}
    </p>
    ${
      state.answers &&
      html`<p class="chips">
      <${Aim} random=${true}>Check random utterances<//>
      ${checked < ENOUGH_CHECKS && html`<span class="muted">The share of wrong actions is rough until you have checked about ${ENOUGH_CHECKS}.</span>`}
    </p>`
    }
  `;
}

function advice(trend) {
  const [before, now] = trend.slice(-2);
  if (!now) return "Give more answers to see whether they help.";
  const gain = Math.round(now.right - before.right);
  const last = `The last ${counted(now.answers - before.answers, "answer")}`;
  if (gain >= SMALL_GAIN) return `More answers still help. ${last} added ${gain} points.`;
  return `More answers of the same kind help little. ${last} added less than ${SMALL_GAIN} points.`;
}

const drawPoint = (point) => html`<li>
  <span class="count">${counted(point.answers, "answer")}</span>
  <${Bar} ...${point} />
  <b>${whole(point.right)}%</b>
</li>`;

const drawIntent = ({ name, share, confused_with: rivals, ...figures }) => html`
  <span class="text">
    <b><bdi>${name}</bdi></b> <span class="muted">${percent(share / 100)} of traffic</span>
    ${rivals.length > 0 && html`<div class="muted">Confused with ${rivals.join(", ")}</div>`}
  </span>
  <${Bar} ...${figures} />
  <span class="count">${whole(figures.right)}% right</span>
  ${state.answers && html`<${Aim} intent=${name} title=${name}>Ask me<//>`}
`;

export function Estimate() {
  const { data, error } = useAnswer("estimate?trend=true");
  if (data?.right == null) {
    const lacking = html`An estimate needs a named intent, and traffic that has not been answered.
      <a href="#asks">Name a topic</a> or <a href="#teach">answer some questions</a>.`;
    return html`<section class="panel estimate">
      <h2>Is it good enough?</h2>
      ${failure(error) || nothing(data ? lacking : "Estimating…")}
    </section>`;
  }
  return html`
    <div class="columns">
      <section class="panel estimate">
        <h2>Snapshot ${data.snapshot} on ordinary traffic</h2>
        ${failure(error)}
        <${Outcomes} estimate=${data} withIntervals />
        <${Basis} ...${data} />
      </section>
      <section class="panel trend">
        <h2>As the answers came</h2>
        <ul>${data.trend.map(drawPoint)}</ul>
        <p>${advice(data.trend)}</p>
      </section>
    </div>
    <section class="panel">
      <h2>The weakest intents</h2>
      <${List} kind="lines weakest" size=${5} items=${data.intents} keyOf=${({ name }) => name}
        draw=${drawIntent} query=${data.snapshot} />
    </section>
  `;
}
