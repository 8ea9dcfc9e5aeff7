// The frame of the page: a tab for each thing that people come for, dialogs and notices.

import { render } from "preact";
import { useEffect, useReducer } from "preact/hooks";
import { Asks } from "./asks/asks.js";
import { Stream } from "./asks/stream.js";
import { follow, showNewest } from "./daemon.js";
import { Header } from "./header.js";
import { drafts } from "./naming.js";
import { Ship } from "./ship/ship.js";
import { changes, notify, state, update } from "./state.js";
import { Teach } from "./teach/teach.js";
import { takeTokenFromAddress, TokenDialog } from "./tokens.js";
import { html, ONCE } from "./widgets.js";

const VIEWS = {
  asks: ["What people ask", Asks],
  teach: ["Teach it", Teach],
  ship: ["Ship it", Ship],
};

function Empty() {
  const token = state.status.guarded.includes("feed");
  const header = token ? '-H "Authorization: Bearer $ABLSTREAM_FEED_TOKEN" ' : "";
  return html`<main>
    <${Stream} />
    <section class="panel">
      <h2>No grammar yet</h2>
      <p>It appears here with the first snapshot. Send some utterances, one a line:</p>
      <pre>curl ${header}--data-binary @sentences.txt ${new URL("v1/sentences", location).href}</pre>
    </section>
  </main>`;
}

function Tabs() {
  const current = Object.keys(VIEWS).find((key) => `#${key}` === location.hash) ?? "asks";
  return html`
    <nav aria-label="Views">
      ${Object.entries(VIEWS).map(
        ([key, [title]]) =>
          html`<a href="#${key}" aria-current=${key === current ? "page" : undefined}>${title}</a>`,
      )}
    </nav>
    <main><${VIEWS[current][1]} /></main>
  `;
}

function Notice() {
  const { text, kind, undo } = state.notice ?? {};
  // These buttons go when they are pressed, so the focus is left where it was.
  const stay = (event) => event.preventDefault();
  return html`<div class="toast" role="status" data-kind=${kind} hidden=${!text} ...${ONCE}>
    <span>${text}</span>
    ${undo && html`<button onMouseDown=${stay} onClick=${undo}>Undo</button>`}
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
  const isEmpty = !(overview?.sentences || overview?.intents.length || status?.answers);
  // A modal dialog covers the page, so the notice moves into it.
  return html`
    <${Header} />
    ${status && html`<${overview && !isEmpty ? Tabs : Empty} />`}
    ${opened && overview && html`<${opened.view} key=${opened} ...${opened.properties}><${Notice} /><//>`}
    ${!opened && html`<${Notice} />`}
    ${asking && html`<${TokenDialog} key=${asking.promise} ...${asking} />`}
  `;
}

// Nobody is reading between two tabs, but a half-typed name belongs to the rows on show.
addEventListener("hashchange", () => {
  takeTokenFromAddress();
  update();
  if (state.overview?.version < state.status?.snapshot && !drafts.size) showNewest();
});
takeTokenFromAddress();
render(html`<${Page} />`, document.body);
