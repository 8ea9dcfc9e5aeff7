// The intents by traffic, with their rules, and the traffic that is unfamiliar.

import { useState } from "preact/hooks";
import { ask } from "./api.js";
import { edit } from "./daemon.js";
import { List } from "./list.js";
import { trySentence, TryOut } from "./parse.js";
import { notify, state, toneOf } from "./state.js";
import { Figure, Stream } from "./stream.js";
import { ClassChip, counted, html, nothing, percent, PLAIN } from "./widgets.js";
import { submitting, useSearch, whole } from "./widgets.js";

const RULES_AT_FIRST = 3;

// Intents that share a name are one row. Its oldest id stays longest.
const keyOf = ({ ids }) => Math.min(...ids.map((id) => Number(id.slice(1))));

function drawSlot(written) {
  const [, key, values] = written.match(/^\{([^:]*):?(.*)\}$/s);
  const found = state.classes.get(key) ?? state.overview.classes.find(({ name }) => name === key);
  const content = html`${key}${values && html`<small><bdi>${values}</bdi></small>`}`;
  if (found) return html`<${ClassChip} id=${found.id}>${content}<//>`;
  return html`<bdi class="chip ${key === "…" ? "wording" : toneOf(key)}">${content}</bdi>`;
}

// Slots have a direction of their own, so that the words decide which way a rule runs.
export const Rule = ({ text }) =>
  html`<span class="text rule" dir="auto">
    ${text.split(/(\{[^{}]+\}|[()[\]|])/).map((piece, place) => {
      if (place % 2 === 0) return piece;
      return piece.length === 1 ? html`<i>${piece}</i>` : drawSlot(piece);
    })}
  </span>`;

// A name comes from an edit, or from answers. Renaming changes both.
async function rename({ ids, name: old }, name) {
  const { names } = await ask("edits");
  // Only the owner may read answers, so they are asked for only if they could hold the name.
  const { answers } = old && state.status.answers ? await ask("answers") : { answers: [] };
  const taught = answers.filter(({ intent }) => intent === old);
  if (taught.length && !name) throw new Error(`Answers name ${old}. Withdraw them to unname it.`);
  const steps = (to) => [
    ...ids
      .filter((id) => !old || names[id])
      .map((id) => [`edits/${to ? "" : "un"}name`, { id, name: to }]),
    ...(taught.length ? [["answers", taught.map((answer) => ({ ...answer, intent: to }))]] : []),
  ];
  const title = old ?? ids[0];
  return edit(steps(name), name ? `${title} is now ${name}` : `${title} is unnamed`, steps(old));
}

function NameForm({ intent }) {
  const [typed, setTyped] = useState(null);
  const saved = intent.name ?? "";
  async function save() {
    if (typed === null || typed.trim() === saved) return setTyped(null);
    const done = await rename(intent, typed.trim()).catch(({ message }) =>
      notify(message, "error"),
    );
    if (done) setTyped((now) => (now === typed ? null : now));
  }
  return html`<form class="name" onSubmit=${submitting(save)}>
    <input aria-label="Name of ${intent.ids[0]}" placeholder="Name ${intent.ids[0]}…" ...${PLAIN}
      list="intent-names" value=${typed ?? saved} onInput=${(e) => setTyped(e.target.value)} />
    ${typed !== null && html`<button class="primary">Save</button>`}
  </form>`;
}

const drawRule = ({ text, uses }) =>
  html`<div class="line"><${Rule} text=${text} /><span class="count">${whole(uses)}</span></div>`;

const drawExample = (text) =>
  html`<div class="line">
    <q class="text" dir="auto">${text}</q>
    <button onClick=${() => trySentence(text)}>Try</button>
  </div>`;

function Intent({ intent }) {
  const [open, setOpen] = useState(false);
  const { share, uses, keywords, rules, examples } = intent;
  const first = [...rules.map(drawRule), ...examples.map(drawExample)];
  const rest = first.splice(rules.length ? Math.min(rules.length, RULES_AT_FIRST) : 1);
  const more = [
    rules.length > RULES_AT_FIRST && counted(rules.length - RULES_AT_FIRST, "more rule"),
    examples.length > 0 && "examples",
  ];
  return html`
    <div class="about">
      <${NameForm} intent=${intent} />
      <p class="share">
        <meter value=${share} max=${state.overview.intents[0]?.share ?? 1} aria-hidden="true" />
        <span><b>${percent(share)}</b> · ${whole(uses)}</span>
      </p>
      <p class="muted" dir="auto">${keywords.join(", ")}</p>
    </div>
    <div class="rules">
      ${first.length ? first : html`<p class="muted">No wording is common enough to show.</p>`}
      ${
        (open || rest.length > 0) &&
        html`<details onToggle=${(event) => setOpen(event.target.open)}>
        <summary>${more.filter(Boolean).join(" and ")}</summary>
        ${open && rest}
      </details>`
      }
    </div>
  `;
}

export function Intents() {
  const { intents } = state.overview;
  const [search, matches, query] = useSearch("Search names and words");
  const [unnamed, setUnnamed] = useState(false);
  const shown = intents.filter(
    ({ ids, name, keywords, rules }) =>
      !(unnamed && name) &&
      (ids.includes(query) || matches(name, ...keywords, ...rules.map(({ text }) => text))),
  );
  const named = intents.filter(({ name }) => name);
  const share = named.reduce((sum, intent) => sum + intent.share, 0);
  return html`
    <${Stream} />
    <${TryOut} />
    <section class="panel">
      <div class="row">
        <h2>What people ask</h2>
        <span class="muted grow">${whole(named.length)} named, with ${percent(share)} of traffic</span>
        <label class="muted">
          <input type="checkbox" onChange=${(event) => setUnnamed(event.target.checked)} /> Unnamed only
        </label>
        ${search}
      </div>
      <datalist id="intent-names">${named.map(({ name }) => html`<option value=${name} />`)}</datalist>
      <${List} kind="intents" size=${20} items=${shown} keyOf=${keyOf} query=${`${unnamed} ${query}`}
        draw=${(intent) => html`<${Intent} intent=${intent} />`} />
      ${
        shown.length === 0 &&
        nothing(intents.length ? "No intent matches." : "Too little has been said to find intents.")
      }
    </section>
  `;
}

export function Missed() {
  const { version, sentences, coverage, intents, uncovered } = state.overview;
  const topics = intents.filter(({ missed }) => missed).sort((a, b) => b.missed - a.missed);
  const drawTopic = ({ ids, name, keywords, missed, uses }) => html`
    <b class="title">${name ?? ids[0]}</b>
    <span class="text" dir="auto">${keywords.join(", ")}</span>
    <span class="count">${whole(missed)} of ${whole(uses)}</span>
  `;
  const drawUtterance = ([text, count]) => html`
    <span class="text" dir="auto">${text}</span>
    <span class="count">${whole(count)}</span>
    <button onClick=${() => trySentence(text)}>Try</button>
  `;
  return html`<section class="panel">
    <${Figure} value=${whole((1 - coverage) * sentences)}>
      of ${counted(sentences, "utterance")} (${percent(1 - coverage)}) are unfamiliar to
      snapshot ${version}, by estimate
    <//>
    ${topics.length > 0 && html`<h3>By topic</h3>`}
    <${List} items=${topics} keyOf=${keyOf} draw=${drawTopic} size=${15} />
    ${uncovered.length > 0 && html`<h3>Said often</h3>`}
    <${List} items=${uncovered} keyOf=${([text]) => text} draw=${drawUtterance} />
    ${
      coverage < 1 &&
      nothing(html`Rare utterances are private, so they are counted here but not listed. The
      state's owner can <a href="#label">label</a> them.`)
    }
  </section>`;
}
