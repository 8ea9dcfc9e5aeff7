// What changed between two snapshots. In each list, what has a name comes first.

import { useMemo, useState } from "preact/hooks";
import { useAnswer } from "../api.js";
import { List } from "../list.js";
import { state, titleOf } from "../state.js";
import { counted, failure, html, nothing, percent, searching, whole } from "../widgets.js";
import { Rule } from "./rules.js";

const MOST_PHRASES = 30;

function phrases(list, tag, isRule) {
  const rest = list.length - MOST_PHRASES;
  return html`
    ${list.slice(0, MOST_PHRASES).map(
      (phrase) => html`<${tag} dir="auto">
      ${isRule ? html`<${Rule} text=${phrase} />` : phrase}
    <//>`,
    )}
    ${rest > 0 && html`<span class="muted">${whole(rest)} more</span>`}
  `;
}

const drawChange = ({ title, note, added = [], lost = [], isRule }) => html`
  <b class="title">${title}</b>
  <span class="text chips">${phrases(added, "ins", isRule)}${phrases(lost, "del", isRule)}</span>
  <span class="count">${note}</span>
`;

function sections({ intents, rules, classes, members, renamed }) {
  const both = (changes, describe) => [
    ...describe(changes.new, "added"),
    ...describe(changes.lost, "lost"),
  ];
  const ofIntents = (list, side) =>
    list.map(({ id, name, keywords, uses, rule }) => ({
      title: name ?? id,
      [side]: [rule ?? keywords.join(", ")].filter(Boolean),
      isRule: true,
      note: counted(uses, "utterance"),
    }));
  const ofRules = (list, side) =>
    list.map(({ intent, text, uses }) => ({
      title: intent,
      [side]: [text],
      note: whole(uses),
      isRule: true,
    }));
  const ofClasses = (table, side) =>
    Object.entries(table).map(([id, list]) => ({
      title: titleOf(id),
      [side]: list,
      note: `${side} class`,
    }));
  return {
    Intents: both(intents, ofIntents),
    Names: Object.entries(renamed).map(([id, [was, now]]) => ({
      title: id,
      added: now ? [now] : [],
      lost: was ? [was] : [],
    })),
    Classes: [
      ...both(classes, ofClasses),
      ...Object.entries(members).map(([id, { new: added, lost }]) => ({
        title: titleOf(id),
        added,
        lost,
      })),
    ],
    Rules: both(rules, ofRules),
  };
}

const isUnnamed = ({ title }) => /^[ix]\d+$/.test(title);

export function Changes() {
  const versions = state.listing.snapshots.map(({ version }) => version);
  const [search, matches, query] = searching("changes");
  const [chosen, choose] = useState(null);
  // From the oldest that is kept, as each edit makes a snapshot that differs little from the last.
  const to = state.status.snapshot;
  const widest = useMemo(() => ({ from: versions.find((v) => v < to), to }), [state.revision]);
  const pair = chosen ?? widest;
  const { data, error } = useAnswer(pair.from && `diff?from=${pair.from}&to=${pair.to}`);

  const picker = (end, label) => html`<label>
    ${label}${" "}
    <select value=${pair[end]} onChange=${({ target }) => choose({ ...pair, [end]: Number(target.value) })}>
      ${[...new Set([pair[end], ...versions])].sort((a, b) => a - b).map((v) => html`<option key=${v}>${v}</option>`)}
    </select>
  </label>`;
  const lists = Object.entries(data ? sections(data) : {}).map(([heading, changes]) => {
    const shown = changes
      .filter(({ title, added = [], lost = [] }) => matches(title, ...added, ...lost))
      .sort((one, other) => isUnnamed(one) - isUnnamed(other));
    return (
      shown.length > 0 &&
      html`<div key=${heading}>
      <h3>${heading}</h3>
      <${List} items=${shown} keyOf=${JSON.stringify} draw=${drawChange} size=${12} query=${`${data.versions} ${query}`} />
    </div>`
    );
  });
  if (!pair.from) return nothing("No earlier snapshot is kept to compare with.");
  return html`
    <div class="row">
      ${picker("from", "From snapshot")}${picker("to", "to")}
      <span class="muted grow">${data && `Familiar: ${data.coverage.map(percent).join(" → ")}`}</span>
      ${search}
    </div>
    ${String(data?.versions) !== `${pair.from},${pair.to}` && failure(error)}
    ${lists}
    ${data && !lists.some(Boolean) && nothing(query ? "No change matches." : "Only the counts changed.")}
  `;
}
