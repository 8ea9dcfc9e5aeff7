// Intake and coverage over time, and the totals.

import { state } from "./state.js";
import { duration, html, percent, whole } from "./widgets.js";

const BUCKETS = 60;
const RECENT_POINTS = 5;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

const rateOf = (from, to) => (to.sentences - from.sentences) / (to.time - from.time);
const coverageOf = (from, to) =>
  to.checked > from.checked ? (to.covered - from.covered) / (to.checked - from.checked) : null;

// [time, value] for each stretch of the history in which `measure` has a value.
function series(points, measure) {
  const step = Math.ceil(points.length / BUCKETS);
  const values = [];
  for (let end = points.length - 1; end >= step && step; end -= step) {
    const value = measure(points[end - step], points[end]);
    if (value !== null) values.unshift([points[end].time, value]);
  }
  return values;
}

function Chart({ values, top, name }) {
  const [start, end] = [state.points[0]?.time ?? 0, state.points.at(-1)?.time ?? 0];
  const x = (time) => (100 * (time - start)) / (end - start);
  const line = values.map(([time, value]) => `${x(time)},${100 - (100 * value) / top}`);
  return html`<figure>
    <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label=${name}>
      ${
        line.length > 0 &&
        html`<polygon points="${x(values[0][0])},100 ${line.join(" ")} ${x(values.at(-1)[0])},100" />
        <polyline points="${line.join(" ")} ${line.at(-1)}" />`
      }
    </svg>
    <figcaption>${name}, ${duration(end - start)}</figcaption>
  </figure>`;
}

export const Figure = ({ value, children }) =>
  html`<p class="figure"><strong>${value}</strong> <span>${children}</span></p>`;

export function Stream() {
  const { status, points, overview } = state;
  const rates = series(points, rateOf);
  const recent = points.slice(-RECENT_POINTS);
  const rate = recent.length > 1 ? rateOf(recent[0], recent.at(-1)) : 0;
  const lags = status.sources.filter((source) => source.lag);
  const totals = {
    Utterances: whole(status.sentences),
    Retained: whole(status.retained),
    Rejected: whole(status.rejected),
  };
  const lag = lags.map((source) => `${compact.format(source.lag)} ${source.lag_unit}`).join(", ");
  return html`<section class="panel stream">
    <div>
      <${Figure} value=${rate > 0 && rate < 10 ? rate.toFixed(1) : whole(rate)}>
        utterances a second${lag && `, ${lag} behind`}
      <//>
      <${Chart} name="Intake" values=${rates} top=${Math.max(1, ...rates.map(([, r]) => r))} />
    </div>
    <div class="coverage">
      <${Figure} value=${overview ? percent(overview.coverage) : "–"}>
        familiar${overview && ` to snapshot ${overview.version}`}
      <//>
      <${Chart} name="Familiar on arrival" values=${series(points, coverageOf)} top=${1} />
    </div>
    <dl>${Object.entries(totals).map(([term, n]) => html`<dt>${term}</dt><dd>${n}</dd>`)}</dl>
  </section>`;
}
