// Follow the daemon's status and snapshots, and send it edits.

import { ask, NO_ANSWER, tokenFor, withQuery } from "./api.js";
import { complain, notify, state, update } from "./state.js";
import { counted } from "./widgets.js";

const REFRESH_MILLISECONDS = 2000;
const [BRIEFLY, PATIENTLY] = [{ seconds: 6 }, { seconds: 60 }];
const NAMED_AT_MOST = 5;

// Versions start again in a fresh state, so a snapshot is known by its time too.
const stampOf = (status) => `${status?.snapshot} ${status?.snapshot_created}`;

async function readAnswers() {
  try {
    return tokenFor("owner")
      ? (await ask("answers", { role: "owner", ...PATIENTLY })).answers
      : null;
  } catch (error) {
    if (![401, 403].includes(error.status)) throw error;
    return null;
  }
}

// The daemon keeps the snapshots that are being read, so that names can go to what they show.
function readListing(version) {
  const versions = new Set([version, ...state.reading.values()]);
  const query = [...versions].filter(Boolean).map((version) => `reading=${version}`);
  return ask(`snapshots?${query.join("&")}`, BRIEFLY);
}

async function readSnapshot(version) {
  if (!version) return { overview: null, answers: null };
  const [overview, { topics }, answers] = await Promise.all([
    ask(`snapshots/${version}/overview`, PATIENTLY),
    ask(withQuery("topics", { version, count: state.topicCount }), PATIENTLY),
    readAnswers(),
    readListing(version),
  ]);
  // A row may stay on show after its snapshot has been replaced.
  for (const row of [...topics, ...overview.intents]) row.version = version;
  const classes = new Map(overview.classes.map((found) => [found.id, found]));
  return { overview: { ...overview, topics }, classes, answers };
}

// Whether nobody can be reading the snapshot on show, or it was erased, held back or lost.
function mustGiveWay(status, listing) {
  const { overview, status: before } = state;
  if (!overview?.intents.length || document.hidden || !(status.snapshot > before.snapshot))
    return true;
  return !listing.snapshots.some(({ version }) => version === overview.version);
}

async function readStatus(isWanted) {
  try {
    const [status, { points }] = await Promise.all([
      ask("status", BRIEFLY),
      ask("history", BRIEFLY),
    ]);
    const listing = await readListing(state.overview?.version);
    const news = { status, points, listing, problem: "", polls: state.polls + 1 };
    const isNew = stampOf(status) !== stampOf(state.status);
    if (isWanted || state.problem || (isNew && mustGiveWay(status, listing)))
      Object.assign(news, await readSnapshot(status.snapshot), { revision: state.revision + 1 });
    if (state.problem && state.notice?.text === NO_ANSWER) news.notice = null;
    update(news);
  } catch (error) {
    update({ problem: error.message });
  }
}

let reading = Promise.resolve();

// One at a time, so that an older answer never replaces a newer one.
const read = (isWanted) => (reading = reading.then(() => readStatus(isWanted)));

// Show the served snapshot, with the rows where they are.
export const refresh = () => read(true);

export async function showNewest() {
  await refresh();
  update({ sorting: state.sorting + 1 });
}

export async function follow() {
  await read(false);
  setTimeout(follow, REFRESH_MILLISECONDS);
}

function describe({ version, served = version, taken = [], notes = [] }, phrase) {
  const others = taken
    .slice(0, NAMED_AT_MOST)
    .map((m) => `${m.phrase === phrase ? "it" : `“${m.phrase}”`} from ${m.name ?? m.class}`);
  if (taken.length > NAMED_AT_MOST) others.push(counted(taken.length - NAMED_AT_MOST, "other"));
  return (
    notes.map((note) => ` ${note}`).join("") +
    (others.length ? ` That took ${others.join(", ")}.` : "") +
    (served === version ? "" : ` It is in snapshot ${version}, but ${served} is still served.`)
  );
}

// A step is [path, body]. `undo` are the steps that take them all back, or a function that does.
export async function edit(steps, done, undo = null) {
  notify("Publishing…", "busy");
  try {
    let answer;
    for (const [path, body] of steps) answer = await ask(path, { role: "edit", body });
    await refresh();
    const takeBack = Array.isArray(undo) ? () => edit(undo, "Undone") : undo;
    notify(`${done}.${describe(answer, steps[0][1].phrase)}`, "", takeBack);
    return true;
  } catch (error) {
    if (!error.status) update({ problem: error.message });
    complain(error);
    return false;
  }
}
