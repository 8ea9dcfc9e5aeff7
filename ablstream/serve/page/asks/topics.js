// The topics by traffic, each of which opens into examples, intents and rules.

import { useMemo } from "preact/hooks";
import { showNewest } from "../daemon.js";
import { List } from "../list.js";
import { drafts } from "../naming.js";
import { kept, state, update } from "../state.js";
import { counted, html, nothing, percent, searching } from "../widgets.js";
import { Examples, Heading, Intent, Rules } from "./intents.js";

const SUBTITLES = 6;

// Intents that share a name are one row. Its oldest id stays longest.
export const keyOfIntent = ({ ids }) => Math.min(...ids.map((id) => Number(id.slice(1))));

function withIntents({ topics, intents }) {
  const byId = new Map(intents.flatMap((intent) => intent.ids.map((id) => [id, intent])));
  return topics.map((topic) => ({
    ...topic,
    intents: [...new Set(topic.intents.map((id) => byId.get(id)))],
  }));
}

const isTypedIn = ({ ids }) => drafts.has(ids[0]);

function Summary({ intents }) {
  const [{ rules, keywords }] = intents;
  if (intents.length === 1 && rules.length) return html`<${Rules} rules=${rules.slice(0, 1)} />`;
  const titles = intents
    .map(({ name, title }) => name ?? title)
    .filter(Boolean) // an intent of a few utterances has no public phrase
    .slice(0, SUBTITLES);
  const parts = intents.length > 1 ? [counted(intents.length, "intent"), ...titles] : keywords;
  return html`<p class="muted summary">${parts.map((text) => html`<span><bdi>${text}</bdi></span>`)}</p>`;
}

function Topic({ topic, matches, query, most, history }) {
  const { id, intents } = topic;
  const [open, setOpen] = kept(`open ${id} ${query}`, Boolean(query));
  const found = intents.filter(matches);
  const drawIntent = (intent) =>
    html`<${Intent} ...${{ intent, history }} most=${intents[0].share} />`;
  return html`
    <${Heading} group=${topic} ...${{ most, history, open }} onToggle=${() => setOpen(!open)} />
    <div class="inside">
      ${!open && html`<${Summary} intents=${intents} />`}
      ${open && intents.length === 1 && html`<${Rules} rules=${intents[0].rules} />`}
      ${open && !(query && intents.length > 1) && html`<${Examples} group=${topic} />`}
      ${
        open &&
        intents.length > 1 &&
        html`<${List} kind="groups intents" size=${10} items=${found.length ? found : intents}
          keyOf=${keyOfIntent} query=${query} isInUse=${isTypedIn} draw=${drawIntent} />`
      }
    </div>
  `;
}

function recount({ target }) {
  if (!target.reportValidity()) return;
  update({ topicCount: target.value });
  showNewest();
}

export function Topics({ history }) {
  const { overview, topicCount } = state;
  const topics = useMemo(() => withIntents(overview), [overview]);
  const [search, holds, query] = searching("topics");
  const [unnamed, setUnnamed] = kept("unnamed only", false);
  const matches = ({ ids, name, title, keywords, rules }) =>
    !(unnamed && name) &&
    (ids.includes(query) || holds(name, title, ...keywords, ...rules.map(({ text }) => text)));
  const shown = topics.filter(
    ({ id, title, intents }) => intents.some(matches) || (query && (id === query || holds(title))),
  );
  const named = overview.intents.filter(({ name }) => name);
  const share = named.reduce((sum, intent) => sum + intent.share, 0);
  const drawTopic = (topic) =>
    html`<${Topic} ...${{ topic, matches, query, history }} most=${topics[0]?.share ?? 1} />`;
  return html`<section class="panel">
    <div class="row">
      <h2>${counted(topics.length, "topic")}</h2>
      <span class="muted grow">
        ${counted(overview.intents.length, "intent")}; ${percent(share)} of traffic has a name
      </span>
    </div>
    <div class="row tools">
      ${search}
      <label class="muted">
        <input type="checkbox" checked=${unnamed} onChange=${({ target }) => setUnnamed(target.checked)} />
        Unnamed only
      </label>
      <label class="muted">
        How many topics
        <input type="number" min="1" placeholder=${topics.length} defaultValue=${topicCount} onChange=${recount} />
      </label>
    </div>
    <datalist id="intent-names">${named.map(({ name }) => html`<option value=${name} />`)}</datalist>
    <${List} kind="groups topics" size=${15} items=${shown} keyOf=${({ id }) => id} draw=${drawTopic}
      query=${`${unnamed} ${query}`} isInUse=${({ id, intents }) => drafts.has(id) || intents.some(isTypedIn)} />
    ${
      shown.length === 0 &&
      nothing(topics.length ? "No topic matches." : "Too little has been said to find topics.")
    }
  </section>`;
}
