// What changed between two snapshots.

import { ask } from "./api.js";
import { html, nothing, paged, percent, whole } from "./dom.js";
import { events, state, titleOf, toneOf } from "./state.js";

const MOST_PHRASES = 30;
const chosen = { from: null, to: null };

function picker(end, version, versions) {
  function onchange(event) {
    chosen[end] = Number(event.target.value);
    events.dispatchEvent(new Event("view"));
  }
  const options = versions.map((kept) => html("option", { selected: kept === version }, kept));
  return html(
    "label",
    {},
    `${end === "from" ? "From snapshot" : "to"} `,
    html("select", { onchange }, options),
  );
}

function phrases(list, tag) {
  const rest = list.length - MOST_PHRASES;
  return [
    ...list.slice(0, MOST_PHRASES).map((phrase) => html(tag, { dir: "auto" }, phrase)),
    rest > 0 && html("span", { class: "muted" }, `${whole(rest)} more`),
  ];
}

function drawChange({ id, note, added = [], lost = [] }) {
  return html(
    "div",
    { class: "line" },
    id && html("span", { class: `chip ${toneOf(id)}` }, titleOf(id)),
    html("span", { class: "text chips" }, phrases(added, "ins"), phrases(lost, "del")),
    note && html("span", { class: "count" }, note),
  );
}

function sections({ classes, members, renamed, templates }) {
  const each = (changes, describe) =>
    Object.entries(changes).map(([id, change]) => ({ id, ...describe(change) }));
  return {
    Classes: [
      ...each(classes.new, (added) => ({ added, note: "new" })),
      ...each(classes.lost, (lost) => ({ lost, note: "lost" })),
      ...each(renamed, ([was, now]) => ({
        added: now ? [now] : [],
        lost: was ? [was] : [],
        note: "renamed",
      })),
    ],
    Members: each(members, (change) => ({ added: change.new, lost: change.lost })),
    Templates: [
      ...templates.new.map(({ text, uses }) => ({ added: [text], note: whole(uses) })),
      ...templates.lost.map(({ text, uses }) => ({ lost: [text], note: whole(uses) })),
    ],
  };
}

export async function changesView(query) {
  const versions = state.listing.snapshots.map(({ version }) => version);
  if (versions.length < 2) return nothing("Changes appear with the second snapshot.");
  const to = versions.includes(chosen.to) ? chosen.to : state.overview.version;
  const from = versions.includes(chosen.from)
    ? chosen.from
    : (versions.findLast((kept) => kept < to) ?? to);
  const diff = await ask(`diff?from=${from}&to=${to}`);
  const matches = ({ id = "", added = [], lost = [] }) =>
    [id, titleOf(id), ...added, ...lost].some((text) => text.toLowerCase().includes(query));
  const lists = Object.entries(sections(diff)).flatMap(([title, changes]) => {
    const shown = changes.filter(matches);
    return shown.length ? [html("h3", {}, title), paged(shown, drawChange, "lines", 12)] : [];
  });
  const coverage = html(
    "span",
    { class: "muted" },
    `Coverage ${diff.coverage.map(percent).join(" → ")}`,
  );
  return html(
    "div",
    {},
    html(
      "p",
      { class: "chips" },
      picker("from", from, versions),
      picker("to", to, versions),
      coverage,
    ),
    lists.length ? lists : nothing(query ? "No change matches." : "Only the counts changed."),
  );
}
