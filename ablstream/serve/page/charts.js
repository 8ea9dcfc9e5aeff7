// Figures, and curves that keep their size whatever they show.

import { html } from "./widgets.js";

const BUCKETS = 60;

export const Figure = ({ value, children }) =>
  html`<p class="figure"><strong>${value}</strong> <span>${children}</span></p>`;

// [time, value] for each stretch of running counts in which `measure` has a value.
export function series(points, measure, buckets = BUCKETS) {
  const step = Math.ceil(points.length / buckets);
  const values = [];
  for (let end = points.length - 1; end >= step && step; end -= step) {
    const value = measure(points[end - step], points[end]);
    if (value !== null) values.unshift([points[end].time, value]);
  }
  return values;
}

// `values` are [x, y]. Unless `span` and `top` say otherwise, they fill the box.
export function Curve({ values, name, span, top }) {
  const [start, end] = span ?? [values[0]?.[0], values.at(-1)?.[0]];
  top ??= Math.max(...values.map(([, value]) => value)) || 1;
  const x = (at) => (end > start ? (100 * (at - start)) / (end - start) : 100);
  const line = values.map(([at, value]) => `${x(at)},${100 - (100 * value) / top}`);
  return html`<svg class="curve" viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label=${name}>
    <title>${name}</title>
    ${
      line.length > 0 &&
      html`<polygon points="${x(values[0][0])},100 ${line.join(" ")} ${x(values.at(-1)[0])},100" />
      <polyline points="${line.join(" ")} ${line.at(-1)}" />`
    }
  </svg>`;
}
