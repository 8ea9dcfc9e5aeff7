// What the views share. The whole page is drawn again from it, and Preact keeps what is unchanged.

export const OUT_OF_SCOPE = "out_of_scope";

export const state = {
  status: null,
  points: [], // the history of its counts
  polls: 0,
  problem: "", // why the daemon cannot be followed
  listing: null, // of the snapshots that are kept
  overview: null, // of the snapshot on show, which new text does not replace unasked
  reading: new Map(), // the version of each topic and intent on show, by its id
  topicCount: "",
  classes: new Map(),
  answers: null, // unless the owner is here
  revision: 0, // grows whenever what the views have fetched may be out of date
  sorting: 0, // grows when the person asks for a newer snapshot, so that rows may move
  notice: null,
  asking: null, // for a token
  opened: null, // a dialog's component and its properties
};

export const changes = new EventTarget();

export function update(patch = {}) {
  Object.assign(state, patch);
  changes.dispatchEvent(new Event("change"));
}

const typedAndOpened = new Map();

// A value and its setter, like `useState`, but it outlives its view.
export const kept = (key, initial) => [
  typedAndOpened.get(key) ?? initial,
  (value) => (typedAndOpened.set(key, value), update()),
];

export const titleOf = (id) => state.classes.get(id)?.name ?? id;

// A slot has the same colour everywhere, in every snapshot.
export const toneOf = (name) =>
  `tone${[...name].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 9973, 7) % 8}`;

export const toneOfClass = (id) => (state.classes.get(id)?.slot ? toneOf(titleOf(id)) : "wording");

let fading;

// `kind` is "busy", "error" or "". A notice that can `undo` stays until the next one.
export function notify(text, kind = "", undo = null) {
  clearTimeout(fading);
  update({ notice: text ? { text, kind, undo } : null });
  if (!kind && !undo) fading = setTimeout(() => update({ notice: null }), 8000);
}

export const complain = (error) => notify(error.message, "error");
