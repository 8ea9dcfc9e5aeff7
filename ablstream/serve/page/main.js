// The frame of the page: the daemon's health, the tabs, dialogs and notices.

import { render } from "preact";
import { useEffect, useReducer } from "preact/hooks";
import { Answers } from "./answers.js";
import { askForToken, declined } from "./api.js";
import { Changes } from "./changes.js";
import { ClassDialog, Classes } from "./classes.js";
import { edit, follow, refresh } from "./daemon.js";
import { Edits } from "./edits.js";
import { Exports } from "./exports.js";
import { Intents, Missed } from "./intents.js";
import { Label } from "./label.js";
import { changes, notify, state, update } from "./state.js";
import { Stream } from "./stream.js";
import { Dialog, duration, html, submitting, whole } from "./widgets.js";

const VIEWS = {
  intents: ["Intents", Intents, () => state.overview.intents.length],
  label: ["Label", Label],
  answers: ["Answers", Answers, () => state.status.answers],
  classes: ["Classes", Classes, () => state.overview.classes.length],
  uncovered: ["Unfamiliar", Missed],
  changes: ["Changes", Changes],
  edits: ["Edits", Edits],
  export: ["Export", Exports],
};

function health({ status, problem }) {
  if (problem) return ["Not connected", problem];
  if (!status) return ["Connecting"];
  if (!status.ready) return ["Restoring", "The trees are being rebuilt from the state."];
  const problems = status.sources.filter((source) => source.problem);
  if (!problems.length) return ["Learning"];
  return ["Waiting", problems.map((source) => `${source.name}: ${source.problem}`).join(" ")];
}

function Header() {
  const { status } = state;
  const [word, problem] = health(state);
  const age = duration(Date.now() / 1000 - status?.snapshot_created);
  const gate = status?.gate?.blocked && ` The gate holds it: ${status.gate.reason}.`;
  const publish = () => edit([["snapshots", {}]], "Everything so far is published");
  const release = () => edit([["release", {}]], "The newest snapshot is served");
  return html`
    <header>
      <h1><img src="page/icon.svg" alt="" width="26" height="26" /> ablstream</h1>
      <span class="health ${problem ? "bad" : status && "good"}">${word}</span>
      <span class="muted version">${status?.snapshot && `Snapshot ${status.snapshot}, ${age} old`}</span>
      <button aria-disabled=${!status?.pending} onClick=${publish}>Publish now</button>
    </header>
    ${
      problem &&
      html`<p class="banner bad" role="alert">
      <span>${problem}</span>
      ${
        declined.has("read") &&
        html`<button onClick=${() => askForToken("read").then(refresh)}>Enter it</button>`
      }
    </p>`
    }
    ${
      status?.held &&
      html`<p class="banner">
      <span>Snapshot ${status.held} is held, so newer ones are not served.${gate}</span>
      <button onClick=${release}>Release</button>
    </p>`
    }
  `;
}

function Empty() {
  const token = state.status.guarded.includes("feed");
  const header = token ? '-H "Authorization: Bearer $ABLSTREAM_FEED_TOKEN" ' : "";
  return html`
    <${Stream} />
    <section class="panel">
      <h2>No grammar yet</h2>
      <p>It appears here with the first snapshot. Send some utterances, one a line:</p>
      <pre>curl ${header}--data-binary @sentences.txt ${new URL("v1/sentences", location).href}</pre>
    </section>
  `;
}

function Tabs() {
  const current = Object.keys(VIEWS).find((key) => `#${key}` === location.hash) ?? "intents";
  return html`
    <nav aria-label="Views">
      ${Object.entries(VIEWS).map(
        ([key, [title, , count]]) =>
          html`<a href="#${key}" aria-current=${key === current ? "page" : undefined}>
            ${title}${count?.() > 0 && html`<small>${whole(count())}</small>`}
          </a>`,
      )}
    </nav>
    <main><${VIEWS[current][1]} /></main>
  `;
}

function TokenDialog({ role, refused, answer }) {
  const title = role === "owner" ? "Enter the owner's or edit token" : `Enter the ${role} token`;
  const hint =
    role === "owner"
      ? "The owner's is in the state folder, in the file owner-token."
      : `The daemon was given it as ABLSTREAM_${role.toUpperCase()}_TOKEN.`;
  const close = (form) => form.closest("dialog").close(form.elements.token.value.trim());
  return html`<${Dialog} title=${title} onClose=${(event) => answer(event.target.returnValue)}>
    <h2>${title}</h2>
    <p class="muted">${refused ? "The daemon refused that token." : hint}</p>
    <form class="inline" onSubmit=${submitting(close)}>
      <input name="token" type="password" aria-label="Token" autocomplete="off" required />
      <button class="primary">Use token</button>
      <button type="button" onClick=${(event) => event.target.closest("dialog").close("")}>
        Cancel
      </button>
    </form>
  <//>`;
}

function Notice() {
  const { text, kind, undo } = state.notice ?? {};
  // These buttons go when they are pressed, so the focus is left where it was.
  const stay = (event) => event.preventDefault();
  return html`<div class="toast" role="status" data-kind=${kind} hidden=${!text}>
    <span>${text}</span>
    ${undo && html`<button onMouseDown=${stay} onClick=${() => edit(undo, "Undone")}>Undo</button>`}
    <button class="quiet" aria-label="Dismiss" onMouseDown=${stay} onClick=${() => notify("")}>×</button>
  </div>`;
}

function Page() {
  const [, redraw] = useReducer((turn) => turn + 1, 0);
  useEffect(() => {
    changes.addEventListener("change", redraw);
    follow();
  }, []);
  const { status, overview, opened, asking } = state;
  // A modal dialog covers the page, so the notice moves into it.
  return html`
    <${Header} />
    ${status && (overview ? html`<${Tabs} />` : html`<main><${Empty} /></main>`)}
    ${opened && html`<${ClassDialog} key=${opened.id} ...${opened}><${Notice} /><//>`}
    ${!opened && html`<${Notice} />`}
    ${asking && html`<${TokenDialog} key=${asking.promise} ...${asking} />`}
  `;
}

// `ablstream page` puts the owner's token in the address, from where it must not be copied on.
function readAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    sessionStorage.setItem("owner", token);
    history.replaceState(null, "", location.pathname);
  }
  update();
}

addEventListener("hashchange", readAddress);
readAddress();
render(html`<${Page} />`, document.body);
