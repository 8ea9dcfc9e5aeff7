// Intake and coverage over time, and the totals.

import { Curve, Figure, series } from "../charts.js";
import { state } from "../state.js";
import { duration, html, percent, whole } from "../widgets.js";

const RECENT_POINTS = 5;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

const rateOf = (from, to) => (to.sentences - from.sentences) / (to.time - from.time);
const coverageOf = (from, to) =>
  to.checked > from.checked ? (to.covered - from.covered) / (to.checked - from.checked) : null;

function Chart({ name, measure, top }) {
  const span = [state.points[0]?.time ?? 0, state.points.at(-1)?.time ?? 0];
  return html`<figure>
    <${Curve} values=${series(state.points, measure)} ...${{ name, span, top }} />
    <figcaption>${name}, ${duration(span[1] - span[0])}</figcaption>
  </figure>`;
}

export function Stream() {
  const { status, points, overview } = state;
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
        a second${lag && `, ${lag} behind`}
      <//>
      <${Chart} name="Intake" measure=${rateOf} />
    </div>
    <div class="coverage">
      <${Figure} value=${overview ? percent(overview.coverage) : "–"}>
        familiar${overview && ` to snapshot ${overview.version}`}
      <//>
      <${Chart} name="Familiar on arrival" measure=${coverageOf} top=${1} />
    </div>
    <dl>${Object.entries(totals).map(([term, n]) => html`<dt>${term}</dt><dd>${n}</dd>`)}</dl>
  </section>`;
}
