// The utterances that wait for an answer, and the answers that wait for the daemon.
// Both are kept for the tab, so that neither a reload nor a restart loses what was typed.

import { ask } from "./api.js";
import { showOwnChange } from "./daemon.js";
import { notify, update } from "./state.js";

const AHEAD = 10;
const MOST_SUGGESTIONS = 1000;
const RETRY_MILLISECONDS = 2000;

export const work = {
  queue: [], // the first is on show, with all that has been typed and marked
  outbox: [],
  skipped: [],
  ...JSON.parse(sessionStorage.getItem("work")),
  fetched: false,
  error: null, // of the last request for questions
  unsent: null, // why the outbox is not being emptied
};

export function change(patch) {
  const { queue, outbox, skipped } = Object.assign(work, patch);
  sessionStorage.setItem("work", JSON.stringify({ queue, outbox, skipped }));
  update();
}

// Questions that nobody has begun on may be of another state by now, or erased.
export const dropUntouched = () =>
  change({ queue: work.queue.filter(({ touched }) => touched), fetched: false });

export const revise = (patch) =>
  change({ queue: [{ ...work.queue[0], ...patch, touched: true }, ...work.queue.slice(1)] });

export function reopen(answer) {
  const others = work.queue.filter(({ text }) => text !== answer.text);
  change({ queue: [{ ...answer, touched: true }, ...others] });
  location.hash = "label";
}

const answeredMeanwhile = new Set();
let fetching = false;

// The question on show stays, and so does any that has been worked on. The rest get new guesses.
export async function refill() {
  if (fetching) return;
  fetching = true;
  answeredMeanwhile.clear();
  for (const { text } of work.outbox) answeredMeanwhile.add(text);
  try {
    const count = Math.min(AHEAD + work.skipped.length + work.outbox.length, MOST_SUGGESTIONS);
    const { suggestions } = await ask(`suggestions?n=${count}`, { role: "owner" });
    const kept = work.queue.filter(({ touched }, place) => touched || place === 0);
    const known = new Set([...kept.map(({ text }) => text), ...work.skipped, ...answeredMeanwhile]);
    const fresh = suggestions.filter(({ text }) => !known.has(text));
    change({ queue: [...kept, ...fresh], fetched: true, error: null });
  } catch (error) {
    change({ error });
  }
  fetching = false;
}

export function skip() {
  const [{ text }, ...queue] = work.queue;
  answeredMeanwhile.add(text);
  change({ queue, skipped: [...work.skipped, text], fetched: false });
  if (queue.length < AHEAD / 2) refill();
}

export function confirm(answer) {
  answeredMeanwhile.add(answer.text);
  change({ queue: work.queue.slice(1), outbox: [...work.outbox, answer], fetched: false });
  if (work.queue.length < AHEAD / 2) refill();
  send();
}

let sending = false;

// Answers that are given during one request share the next.
export async function send() {
  if (sending || !work.outbox.length) return;
  sending = true;
  for (let size = Infinity; work.outbox.length;) {
    const batch = work.outbox.slice(0, size);
    try {
      await ask("answers", { role: "edit", body: batch });
      await showOwnChange();
      change({ outbox: work.outbox.slice(batch.length), unsent: null });
      refill();
    } catch (error) {
      if (error.status === 400 && batch.length > 1) {
        size = 1; // to find the one that is refused
      } else if (error.status === 400) {
        // It comes back after the question on show, which may be half answered.
        const queue = work.queue.toSpliced(1, 0, { ...batch[0], touched: true });
        change({ queue, outbox: work.outbox.slice(1) });
        const cause = error.message.replace(/^line 1: /, "");
        notify(`“${batch[0].text}” was not taken, and is asked again: ${cause}`, "error");
      } else {
        change({ unsent: error.message });
        if (![401, 403].includes(error.status)) setTimeout(send, RETRY_MILLISECONDS);
        break;
      }
    }
  }
  sending = false;
}

addEventListener("beforeunload", (event) => work.outbox.length && event.preventDefault());
send();
