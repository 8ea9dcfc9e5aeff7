// The answers that wait for the daemon. They are kept for the browser's tab, with the question on
// show, so that neither a reload nor a restart loses what was typed.

import { ask } from "../api.js";
import { edit, refresh } from "../daemon.js";
import { notify, OUT_OF_SCOPE, state, update } from "../state.js";

const RETRY_MILLISECONDS = 2000;

export const work = {
  queue: [], // of questions. The first is on show, with all that has been typed and marked
  aim: {}, // {intent, random, title}: what they are about
  outbox: [],
  ...JSON.parse(sessionStorage.getItem("work")),
  fetched: false,
  skips: 0, // grows whenever what is skipped changes
  error: null, // of the last request for questions
  unsent: null, // why the outbox is not being emptied
};

export function change(patch) {
  const { queue, aim, outbox } = Object.assign(work, patch);
  sessionStorage.setItem("work", JSON.stringify({ queue, aim, outbox }));
  update();
}

// The daemon heeds neither case nor punctuation.
const wordsOf = (text) =>
  text
    .normalize()
    .toLowerCase()
    .replace(/[\p{P}\s]+/gu, " ")
    .trim();

export function answerFor(text) {
  const words = wordsOf(text);
  return [...(state.answers ?? []), ...work.outbox].findLast(
    (each) => wordsOf(each.text) === words,
  );
}

async function sendBatch(batch) {
  await ask("answers", { role: "edit", body: batch });
  await refresh();
  change({ outbox: work.outbox.slice(batch.length), unsent: null });
}

// Answers that are given during one request share the next.
async function sendAll() {
  for (let size = Infinity; work.outbox.length;) {
    const batch = work.outbox.slice(0, size);
    try {
      await sendBatch(batch);
    } catch (error) {
      if (error.status === 400 && batch.length > 1) {
        size = 1; // to find the one that is refused
      } else if (error.status === 400) {
        // It comes back after the question on show, which may be half answered.
        const queue = work.queue.toSpliced(1, 0, { ...batch[0], touched: true });
        change({ queue, outbox: work.outbox.slice(1), unsent: null });
        const cause = error.message.replace(/^line 1: /, "");
        notify(`“${batch[0].text}” was not taken, and is asked again: ${cause}`, "error");
      } else {
        change({ unsent: error.message });
        if (![401, 403].includes(error.status)) setTimeout(send, RETRY_MILLISECONDS);
        return;
      }
    }
  }
}

let sending = null;

export const send = () => (sending ??= sendAll().finally(() => (sending = null)));

async function takeBack(answer, earlier) {
  notify("Undoing…", "busy");
  await sending;
  if (!work.outbox.includes(answer)) {
    const step = earlier ? ["answers", [earlier]] : ["answers/withdraw", { text: answer.text }];
    return edit([step], "Undone");
  }
  const outbox = work.outbox.filter((each) => each !== answer);
  change({ outbox, unsent: outbox.length ? work.unsent : null });
  notify("Undone.");
  return true;
}

// Only the owner can tell what an answer replaces, and so undo it.
export function give(answer, onUndone) {
  const earlier = answerFor(answer.text);
  const undo = async () => (await takeBack(answer, earlier)) && onUndone?.();
  const said = answer.intent === OUT_OF_SCOPE ? "out of scope" : (answer.intent ?? "marked");
  change({ outbox: [...work.outbox, answer] });
  notify(`“${answer.text}” is ${said}.`, "", state.answers && undo);
  send();
}

addEventListener("beforeunload", (event) => work.outbox.length && event.preventDefault());
send();
