// The snapshot on show, and the edits that replace it.

import { ask } from "./api.js";
import { notify } from "./dom.js";

export const state = { overview: null, classes: new Map(), listing: null };
export const events = new EventTarget();

export const titleOf = (id) => state.classes.get(id)?.name ?? id;

// The same slot has the same colour everywhere, in every snapshot.
export const toneOf = (id) =>
  state.classes.get(id)?.slot ? `tone${Number(id.replace(/\D/g, "")) % 6}` : "wording";

export async function loadSnapshot() {
  const [listing, overview] = await Promise.all([
    ask("snapshots"),
    ask("snapshots/latest/overview"),
  ]);
  const classes = new Map(overview.classes.map((found) => [found.id, found]));
  Object.assign(state, { overview, classes, listing });
  events.dispatchEvent(new Event("snapshot"));
}

export async function edit(path, body, done) {
  notify("Publishing…", "busy");
  try {
    const { version } = await ask(path, { role: "edit", body });
    await loadSnapshot();
    const held = state.listing.held ? `, but version ${state.listing.held} is held` : "";
    notify(`${done} in snapshot ${version}${held}.`);
    return true;
  } catch (error) {
    notify(error.message, "error");
    return false;
  }
}
