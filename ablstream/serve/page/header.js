// The daemon's health, the snapshot on show, and whatever keeps a change from being served.

import { askForToken, declined } from "./api.js";
import { edit, refresh, showNewest } from "./daemon.js";
import { release } from "./ship/snapshots.js";
import { state } from "./state.js";
import { send, work } from "./teach/outbox.js";
import { counted, duration, html } from "./widgets.js";

function health({ status, problem }) {
  if (problem) return ["Not connected", problem];
  if (!status) return ["Connecting"];
  if (!status.ready) return ["Restoring", "The trees are being rebuilt from the state."];
  const problems = status.sources.filter((source) => source.problem);
  if (!problems.length) return ["Learning"];
  return ["Waiting", problems.map((source) => `${source.name}: ${source.problem}`).join(" ")];
}

async function publish() {
  if (!state.status?.pending) return;
  await edit([["snapshots", {}]], "Everything so far is published");
  await showNewest();
}

function Hold({ held, gate }) {
  if (!gate?.blocked)
    return html`<p class="banner">
      <span>Snapshot ${held} is held, so newer ones are not served.</span>
      <button onClick=${release}>Release</button>
    </p>`;
  return html`<p class="banner">
    <span>The gate keeps serving snapshot ${held}: ${gate.reason}.</span>
    <a class="button" href="#ship">See what came since</a>
  </p>`;
}

export function Header() {
  const { status, overview } = state;
  const [word, problem] = health(state);
  const age = duration(Date.now() / 1000 - status?.snapshot_created);
  const isBehind = overview && overview.version !== status.snapshot;
  const enter = () => askForToken("read").then(refresh);
  return html`
    <header>
      <h1><img src="page/icon.svg" alt="" width="26" height="26" /> ablstream</h1>
      <span class="health ${problem ? "bad" : status && "good"}">${word}</span>
      <span class="muted version">${status?.snapshot && `Snapshot ${status.snapshot}, ${age} old`}</span>
      <button class=${isBehind ? "primary" : ""} aria-disabled=${!isBehind} onClick=${showNewest}
        title=${overview && `Snapshot ${overview.version} is on show`}>Show newest</button>
      <button aria-disabled=${!status?.pending} onClick=${publish}>Publish now</button>
    </header>
    ${
      problem &&
      html`<p class="banner bad" role="alert">
      <span>${problem}</span>
      ${declined.has("read") && html`<button onClick=${enter}>Enter it</button>`}
    </p>`
    }
    ${
      work.unsent &&
      html`<p class="banner bad unsent">
      <span>Not yet saved: ${counted(work.outbox.length, "answer")}. ${work.unsent !== problem && work.unsent}</span>
      <button onClick=${send}>Try again</button>
    </p>`
    }
    ${status?.held && html`<${Hold} ...${status} />`}
  `;
}
