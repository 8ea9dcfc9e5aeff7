// Intake and coverage over time, and the totals.

import { byId, html, percent, svg, whole } from "./dom.js";

const BUCKETS = 60;
const RECENT_POINTS = 5;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

const rateOf = (from, to) => (to.sentences - from.sentences) / (to.time - from.time);
const coverageOf = (from, to) =>
  to.checked > from.checked ? (to.covered - from.covered) / (to.checked - from.checked) : null;

export function duration(seconds) {
  if (seconds < 120) return `${Math.max(0, Math.round(seconds))} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800
    ? `${Math.round(seconds / 3600)} h`
    : `${Math.round(seconds / 86400)} days`;
}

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

function drawChart(place, points, values, top, label, name) {
  const [start, end] = [points[0]?.time ?? 0, points.at(-1)?.time ?? 0];
  const x = (time) => (100 * (time - start)) / (end - start);
  const y = (value) => 100 - (100 * value) / top;
  const line = values.map(([time, value]) => `${x(time)},${y(value)}`).join(" ");
  const marks = values.length
    ? [
        svg("polygon", { points: `${x(values[0][0])},100 ${line} ${x(values.at(-1)[0])},100` }),
        svg("polyline", { points: `${line} ${line.split(" ").at(-1)}` }),
      ]
    : [];
  place.replaceChildren(
    html("span", { class: "top" }, label(top)),
    svg(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": name },
      marks,
    ),
    html("span", {}, `${duration(end - start)} ago`),
    html("span", { class: "now" }, "now"),
  );
}

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 2, 5, 10].find((factor) => unit * factor >= value);
}

export function showStream(status, points, overview) {
  const rates = series(points, rateOf);
  const top = roundUp(Math.max(1, ...rates.map(([, rate]) => rate)));
  drawChart(byId("intake-chart"), points, rates, top, compact.format, "Intake over time");
  drawChart(
    byId("coverage-chart"),
    points,
    series(points, coverageOf),
    1,
    percent,
    "Coverage over time",
  );

  const recent = points.slice(-RECENT_POINTS);
  const rate = recent.length > 1 ? rateOf(recent[0], recent.at(-1)) : 0;
  byId("rate").textContent = rate > 0 && rate < 10 ? rate.toFixed(1) : whole(rate);
  const coverage = status.coverage ?? overview?.coverage;
  byId("coverage").textContent = coverage === undefined ? "–" : percent(coverage);
  byId("coverage-of").textContent =
    `of ${status.coverage === null ? "learned" : "incoming"} sentences accepted`;

  const mebibytes = (bytes) => whole(bytes / 2 ** 20);
  const totals = [
    ["Sentences", whole(status.sentences)],
    ["Retained", whole(status.retained)],
    ["Different words", whole(status.vocabulary)],
    ["Rejected", whole(status.rejected)],
    ["Trees", `${mebibytes(status.index_bytes)} of ${mebibytes(status.memory_budget_bytes)} MiB`],
    ...status.sources
      .filter((source) => source.lag)
      .map((source) => [
        `Lag of ${source.name}`,
        `${compact.format(source.lag)} ${source.lag_unit}`,
      ]),
  ];
  byId("totals").replaceChildren(
    ...totals.flatMap(([term, value]) => [html("dt", {}, term), html("dd", {}, value)]),
  );
}
