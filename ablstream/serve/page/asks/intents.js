// An intent's rules and examples, and what it shares with a topic: its share, curve and name.

import { useEffect } from "preact/hooks";
import { useAnswer, withQuery } from "../api.js";
import { Curve, series } from "../charts.js";
import { edit } from "../daemon.js";
import { List } from "../list.js";
import { NameForm, rename } from "../naming.js";
import { kept, state } from "../state.js";
import { Correct } from "../teach/correction.js";
import { Utterance } from "../teach/marking.js";
import { Aim } from "../teach/questions.js";
import { html, percent, whole } from "../widgets.js";
import { Rule } from "./rules.js";

const RULES_AT_FIRST = 5;
const EXAMPLES = 5;
const STRETCHES = 12; // in a curve of traffic

// In one step, if they still make a topic.
function unname(ids) {
  const key = String(ids.toSorted());
  const topic = state.overview.topics.find(({ intents }) => String(intents.toSorted()) === key);
  const steps = (topic ? [topic.id] : ids).map((id) => ["edits/unname", { id }]);
  return edit(steps, "Undone");
}

// An intent of a few utterances has no public phrase, and so no title.
const labelOf = ({ id, name, title }) => name ?? (title || id);

// The name goes to the utterances of the snapshot in which the row was shown.
function giveName(group, name) {
  const { id, version, intents } = group;
  const ids = intents.filter((intent) => !intent.name).map(({ ids }) => ids[0]);
  const steps = [["edits/name", { id, name, version }]];
  return edit(steps, `“${labelOf(group)}” is now ${name}`, () => unname(ids));
}

// The share of arriving utterances that had one of these names, over time.
function Traffic({ names, history }) {
  const counts = names.map((name) => history?.traffic[name]).filter(Boolean);
  if (!counts.length) return html`<span class="traffic" />`;
  const sum = (curves, at) => curves.reduce((total, curve) => total + (curve[at] ?? 0), 0);
  const all = Object.values(history.traffic);
  const points = history.times.map((time, at) => ({ time, at }));
  function shareOf({ at: from }, { at: to }) {
    const arrived = sum(all, to) - sum(all, from);
    const isCounted = counts.every((curve) => curve[from] !== null && curve[to] !== null);
    return isCounted && arrived > 0 ? (sum(counts, to) - sum(counts, from)) / arrived : null;
  }
  const values = series(points, shareOf, STRETCHES);
  return html`<span class="traffic">
    ${values.length > 1 && html`<${Curve} name="Share of arriving traffic" values=${values} />`}
  </span>`;
}

// A `group` is a topic or one intent: {id, title, name, share, version, intents}.
export function Heading({ group, most, history, open, onToggle }) {
  const { id, name, share, version, intents } = group;
  useEffect(() => {
    state.reading.set(id, version);
    return () => state.reading.delete(id);
  }, [id, version]);
  const names = intents.map((intent) => intent.name).filter(Boolean);
  const save = (typed) => (name ? rename("intent", name, typed) : giveName(group, typed));
  return html`<div class="heading ${names.length ? "named" : ""}">
    <button class="opener" aria-expanded=${open} onClick=${onToggle}><bdi>${labelOf(group)}</bdi></button>
    <${Traffic} ...${{ names, history }} />
    <span class="share"><meter value=${share} max=${most} aria-hidden="true" /><b>${percent(share)}</b></span>
    ${
      name || names.length < intents.length
        ? html`<${NameForm} ...${{ id, save }} label="Name of ${id}" list="intent-names"
            placeholder=${name ? "Rename…" : names.length ? "Name the rest…" : "Name it…"} />`
        : html`<span class="name muted">${whole(names.length)} named intents</span>`
    }
  </div>`;
}

const drawExample = ({ text, slots }) =>
  html`<${Utterance} ...${{ text, slots }} /><${Correct} text=${text} />`;

// The owner sees stored utterances, drawn by traffic. Anyone else sees only public ones.
export function Examples({ group }) {
  const { id, name, intents } = group;
  const query = { n: EXAMPLES, intent: id, random: true };
  const { data, error } = useAnswer(state.answers && withQuery("suggestions", query), {
    role: "owner",
  });
  if (state.answers && !data && !error) return html`<p class="muted">Drawing examples…</p>`;
  const names = new Set(intents.map((intent) => intent.name));
  const others = [
    ...(state.answers?.filter(({ intent }) => names.has(intent)) ?? []),
    ...intents.flatMap(({ examples }) => examples.map((text) => ({ text }))),
  ];
  const examples = data?.suggestions.length ? data.suggestions : others.slice(0, EXAMPLES);
  return html`
    <${List} kind="lines examples" items=${examples} keyOf=${({ text }) => text} draw=${drawExample} />
    ${error && !state.problem && html`<p class="muted">New text has moved these. Show the newest snapshot for more examples.</p>`}
    ${!examples.length && !state.answers && html`<p class="muted">Its utterances are private. <a href="#teach">The owner</a> sees examples.</p>`}
    ${state.answers && html`<p><${Aim} intent=${name ?? id} title=${labelOf(group)}>Ask me about these<//></p>`}
  `;
}

const drawRule = ({ text, uses }) =>
  html`<${Rule} text=${text} /><span class="count">${whole(uses)}</span>`;

export const Rules = ({ rules }) =>
  html`<${List} kind="lines rules" items=${rules} keyOf=${({ text }) => text} draw=${drawRule} size=${RULES_AT_FIRST} />`;

export function Intent({ intent, most, history }) {
  const group = { ...intent, id: intent.ids[0], intents: [intent] };
  const [open, setOpen] = kept(`open ${group.id}`, false);
  return html`
    <${Heading} ...${{ group, most, history, open }} onToggle=${() => setOpen(!open)} />
    <div class="inside">
      <${Rules} rules=${open ? intent.rules : intent.rules.slice(0, 1)} />
      ${open && html`<${Examples} group=${group} />`}
    </div>
  `;
}
