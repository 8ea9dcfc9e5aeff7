// What is rising or new, live. Each stays, with its curve, for a day after it last rose.

import { Curve } from "../charts.js";
import { showNewest } from "../daemon.js";
import { List } from "../list.js";
import { kept } from "../state.js";
import { duration, html, nothing, whole } from "../widgets.js";

// What is new is in no snapshot but the newest.
async function find(wanted) {
  await showNewest();
  const [, search] = kept("search topics");
  search(wanted === "unfamiliar" ? "" : wanted);
}

function drawTrend({
  phrase,
  title,
  name,
  id,
  recent,
  expected,
  window,
  rising,
  last_rose: last,
  points,
}) {
  const word = !rising
    ? `${duration(Date.now() / 1000 - last)} ago`
    : expected < 1
      ? "new"
      : "rising";
  return html`
    <button class="opener" title="Find it among the topics" onClick=${() => find(phrase ?? name ?? id)}>
      <bdi>${phrase ? `“${phrase}”` : title || id}</bdi>
    </button>
    <span class="badge ${rising ? "good" : "muted"}">${word}</span>
    <span class="muted">${whole(recent)} of ${whole(window)}, up from ${whole(expected)}</span>
    <${Curve} name="Share of the newest utterances" values=${points} />
  `;
}

export function News({ trends }) {
  return html`<section class="panel news">
    <h2>New and rising</h2>
    <div>
      <${List} kind="trends" items=${trends ?? []} keyOf=${({ phrase, id }) => phrase ?? id} draw=${drawTrend} />
      ${trends?.length === 0 && nothing("Nothing stands out. What people begin to say more often appears here within seconds.")}
    </div>
  </section>`;
}
