// Follow the daemon's status and snapshots, and send it edits.

import { ask } from "./api.js";
import { notify, state, update } from "./state.js";
import { counted } from "./widgets.js";

const REFRESH_MILLISECONDS = 2000;
const PATIENCE = { seconds: 6 };
const NAMED_AT_MOST = 5;

// Versions start again in a fresh state, so a snapshot is known by its time too.
const stampOf = (status) => `${status?.snapshot} ${status?.snapshot_created}`;

async function readStatus() {
  try {
    const [status, { points }] = await Promise.all([
      ask("status", PATIENCE),
      ask("history", PATIENCE),
    ]);
    if (state.problem || stampOf(status) !== stampOf(state.status)) {
      const [listing, overview] = await Promise.all([
        ask("snapshots", PATIENCE),
        status.snapshot && ask("snapshots/latest/overview", { seconds: 60 }),
      ]);
      const classes = new Map(overview?.classes.map((found) => [found.id, found]));
      update({ listing, overview, classes, revision: state.revision + 1 });
    }
    update({ status, points, problem: "" });
  } catch (error) {
    update({ problem: error.message });
  }
}

let reading = Promise.resolve();

// One at a time, so that an older answer never replaces a newer one.
export const refresh = () => (reading = reading.then(readStatus));

export async function follow() {
  await refresh();
  setTimeout(follow, REFRESH_MILLISECONDS);
}

export async function showOwnChange() {
  await refresh();
  update({ edits: state.edits + 1, revision: state.revision + 1 });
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

// A step is [path, body]. `undo` are the steps that take them all back.
export async function edit(steps, done, undo = null) {
  notify("Publishing…", "busy");
  try {
    let answer;
    for (const [path, body] of steps) {
      answer = await ask(path, { role: "edit", [body instanceof Blob ? "file" : "body"]: body });
    }
    await showOwnChange();
    notify(`${done}.${describe(answer, steps[0][1].phrase)}`, "", undo);
    return true;
  } catch (error) {
    notify(error.message, "error");
    return false;
  }
}
