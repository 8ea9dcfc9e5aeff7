// What the views share. The whole page is drawn again from it, and Preact keeps what is unchanged.

export const state = {
  status: null,
  points: [], // the history of its counts
  problem: "", // why the daemon cannot be followed
  overview: null, // of the served snapshot
  listing: null,
  classes: new Map(),
  revision: 0, // grows whenever what the views have fetched may be out of date
  edits: 0, // made on this page
  notice: null,
  asking: null, // for a token
  opened: null, // the class in the dialog
  sentence: "", // being tried
};

export const changes = new EventTarget();

export function update(patch = {}) {
  Object.assign(state, patch);
  changes.dispatchEvent(new Event("change"));
}

export const titleOf = (id) => state.classes.get(id)?.name ?? id;

// A slot has the same colour everywhere, in every snapshot.
export const toneOf = (name) =>
  `tone${[...name].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 9973, 7) % 8}`;

export const toneOfClass = (id) => (state.classes.get(id)?.slot ? toneOf(titleOf(id)) : "wording");

let fading;

// `kind` is "busy", "error" or "". A notice that offers to undo stays until the next one.
export function notify(text, kind = "", undo = null) {
  clearTimeout(fading);
  update({ notice: text ? { text, kind, undo } : null });
  if (!kind && !undo) fading = setTimeout(() => update({ notice: null }), 8000);
}
