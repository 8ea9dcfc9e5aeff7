// What the newest snapshot makes of utterances, in the form that the daemon's questions have.

import { request, withQuery } from "../api.js";
import { state } from "../state.js";

function asQuestion(text, { intent, alternatives = [], slots = [] }) {
  const named = intent?.name ? intent : alternatives[0];
  return {
    text,
    intent: named?.name,
    confidence: named?.confidence,
    intent_id: intent?.id,
    slots: slots.filter(({ name }) => name),
    values: slots.filter(({ name }) => !name),
  };
}

export async function guessesFor(texts) {
  const version = state.status.held && state.listing.snapshots.at(-1).version;
  const response = await request(withQuery("parse", { version, learn: "false" }), { body: texts });
  const lines = (await response.text()).split("\n");
  return texts.map((text, at) => asQuestion(text, JSON.parse(lines[at])));
}
