// The utterances that wait for an answer.

import { ask, withQuery } from "../api.js";
import { complain, notify } from "../state.js";
import { html } from "../widgets.js";
import { guessesFor } from "./guesses.js";
import { change, give, work } from "./outbox.js";

const AHEAD = 10;
const MOST_SUGGESTIONS = 1000;

// Questions that nobody has begun on may be of another state by now, or erased.
export const dropUntouched = () =>
  change({ queue: work.queue.filter(({ touched }) => touched), fetched: false });

export const revise = (patch) =>
  change({ queue: [{ ...work.queue[0], ...patch, touched: true }, ...work.queue.slice(1)] });

const skipping = new Set();
let passedMeanwhile = new Set();

// The question on show stays, and so does any that has been worked on. The rest are replaced.
async function fetchQuestions() {
  const { aim: wanted, outbox, queue } = work;
  passedMeanwhile = new Set([...outbox.map(({ text }) => text), ...skipping]);
  const n = Math.min(AHEAD + passedMeanwhile.size, MOST_SUGGESTIONS);
  const query = { n, intent: wanted.intent, random: wanted.random };
  const [{ suggestions }, [guess]] = await Promise.all([
    ask(withQuery("suggestions", query), { role: "owner" }),
    queue.length ? guessesFor([queue[0].text]) : [],
  ]);
  if (work.aim !== wanted) return;
  const kept = work.queue
    .filter(({ touched }, place) => touched || place === 0)
    .map((question) => (!question.touched && question.text === guess?.text ? guess : question));
  const known = new Set([...kept.map(({ text }) => text), ...passedMeanwhile]);
  const fresh = suggestions.filter(({ text }) => !known.has(text));
  change({ queue: [...kept, ...fresh], fetched: true, error: null });
}

let [fetching, isDue] = [false, false];

export async function refill() {
  isDue = true;
  if (fetching) return;
  for (fetching = true; isDue;) {
    isDue = false;
    await fetchQuestions().catch(({ message, status }) => {
      // Answers can dissolve an unnamed topic. What it has become is the name that they gave.
      const heir = status === 400 && work.aim.heir;
      change(heir ? { aim: { intent: heir, title: heir } } : { error: message });
      isDue ||= Boolean(heir);
    });
  }
  fetching = false;
}

export function aim(at) {
  change({ aim: at, queue: [], fetched: false, error: null });
  if (location.hash === "#teach") refill();
  location.hash = "teach";
  scrollTo(0, 0);
}

export const Aim = ({ children, ...at }) =>
  html`<button onClick=${({ target }) => (target.blur(), aim(at))}>${children}</button>`;

// Moves on, and returns what brings the question back.
function pass() {
  const [question, ...queue] = work.queue;
  passedMeanwhile.add(question.text);
  change({ queue, fetched: false });
  return () => {
    const others = work.queue.filter(({ text }) => text !== question.text);
    change({ queue: [{ ...question, touched: true }, ...others] });
  };
}

export function confirm(answer) {
  if (work.aim.intent) work.aim.heir = answer.intent;
  give(answer, pass());
  if (work.queue.length < AHEAD / 2) refill();
}

export async function skip() {
  const [{ text }] = work.queue;
  const bringBack = pass();
  async function post(path) {
    await ask(path, { role: "edit", body: { text } });
    change({ skips: work.skips + 1 });
  }
  const undo = () => post("skips/withdraw").then(() => (bringBack(), notify("Undone.")), complain);
  skipping.add(text);
  await post("skips").then(() => notify(`“${text}” is skipped.`, "", undo), complain);
  skipping.delete(text);
  if (work.queue.length < AHEAD / 2) refill();
}
