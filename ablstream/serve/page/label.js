// One utterance at a time, with the model's guess to confirm or correct.

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { AnswerList, OwnerOnly } from "./answers.js";
import { useAnswer } from "./api.js";
import { overlaps, textOf, Words } from "./marking.js";
import { confirm, dropUntouched, refill, revise, send, skip, work } from "./questions.js";
import { notify, state, toneOf } from "./state.js";
import { Figure } from "./stream.js";
import { counted, failure, html, nothing, percent, PLAIN, submitting, whole } from "./widgets.js";

const NAMES_OFFERED = 8;
const RECENT_ANSWERS = 5;

// A box for a name, over the known names that hold what was typed. ↓ and ↑ go through them.
function NameBox({ box, value, known, onValue, onPick, colour, children, ...attributes }) {
  const [typed, setTyped] = useState("");
  const offered = [...new Set(known)]
    .filter((name) => name?.toLowerCase().includes(typed.toLowerCase()))
    .slice(0, NAMES_OFFERED);
  function onKeyDown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !offered.length) return;
    event.preventDefault();
    const at = offered.indexOf(value);
    onValue(offered.at(at < 0 ? Math.min(step, 0) : (at + step) % offered.length));
  }
  function onInput({ target }) {
    setTyped(target.value.trim());
    onValue(target.value);
  }
  const drawName = (name) => html`<button type="button" key=${name} tabindex="-1" dir="auto"
    class="chip ${colour ? toneOf(name) : "wording"}" aria-pressed=${name === value}
    onMouseDown=${(event) => event.preventDefault()} onClick=${() => onPick(name)}>${name}</button>`;
  return html`
    <div class="inline">
      <input ref=${box} maxlength="64" ...${PLAIN} ...${{ ...attributes, value, onInput, onKeyDown }} />
      ${children}
    </div>
    <div class="chips offered">${offered.map(drawName)}</div>
  `;
}

// The question's slots, once the chosen words are called `name`, or are in no slot without one.
function slotsWith({ slots, chosen }, name) {
  const others = (slots ?? []).filter((slot) => !overlaps(slot, chosen));
  return [...others, ...(name ? [{ ...chosen, name }] : [])].sort((a, b) => a.start - b.start);
}

function Question({ question, answers }) {
  const { text, intent, slots = [], values = [], chosen, slotName = "", confidence } = question;
  const [intentBox, slotBox] = [useRef(), useRef()];
  const toIntent = () => (
    intentBox.current.focus({ preventScroll: true }),
    intentBox.current.select()
  );
  useLayoutEffect(toIntent, []);

  const choose = (span) =>
    revise({
      chosen: span,
      slotName:
        slots.find((slot) => overlaps(slot, span))?.name ?? (question.typed ? slotName : ""),
    });
  function mark(name) {
    revise({ slots: slotsWith(question, name.trim()), chosen: null, slotName: "", typed: false });
    toIntent();
  }
  function onKeyDown({ key }) {
    if (key !== "Escape") return;
    revise({ chosen: null, slotName: "", typed: false });
    toIntent();
  }
  function finish() {
    // The newest state, as keys may come faster than the page is drawn.
    const now = work.queue[0];
    if (now?.text !== text) return;
    const marked = now.typed ? slotsWith(now, now.slotName.trim()) : now.slots;
    const name = now.intent?.trim() || undefined;
    if (!name && !marked?.length) return notify("Type a name for the intent, or skip this one.");
    confirm({
      text,
      intent: name,
      public: now.public,
      // Its text shows that a slot's offsets count characters, and not UTF-16.
      slots: marked?.map(({ start, end, name }) => ({
        start,
        end,
        name,
        text: textOf(text, { start, end }),
      })),
    });
  }

  const { intents, classes } = state.overview;
  const topic = intents.find(({ ids }) => ids.includes(question.intent_id));
  const slotNames = [
    ...answers.filter((answer) => answer.intent === intent).flatMap((answer) => answer.slots ?? []),
    ...answers.flatMap((answer) => answer.slots ?? []),
    ...classes,
  ].map(({ name }) => name);
  const intentNames = [
    ...answers.map((answer) => answer.intent),
    ...intents.map(({ name }) => name),
  ];
  return html`<div class="question" onKeyDown=${onKeyDown}>
    <p class="muted">
      ${topic && (topic.name ? `Our guess: ${topic.name}, ${percent(confidence)} sure` : "A topic with no name yet: ")}
      ${topic && !topic.name && html`<bdi>${topic.keywords.join(", ")}</bdi>`}
    </p>
    <${Words} ...${{ text, slots, values, chosen }} onChoose=${choose} onClear=${() => mark("")}
      onName=${() => (slotBox.current.focus({ preventScroll: true }), slotBox.current.select())} />
    <form class="slot ${chosen ? "" : "unused"}" onSubmit=${submitting(() => chosen && mark(slotBox.current.value))}>
      <label for="slot">${chosen ? html`Slot for “<bdi>${textOf(text, chosen)}</bdi>”` : "Select words to mark a slot"}</label>
      <${NameBox} id="slot" box=${slotBox} value=${slotName} known=${chosen ? slotNames : []} colour
        key=${slots.length} tabindex=${chosen ? 0 : -1} placeholder="Such as city" onPick=${mark}
        onValue=${(name) => work.queue[0].chosen && revise({ slotName: name, typed: true })}>
        <button disabled=${!chosen}>Mark</button>
        <button disabled=${!chosen} type="button" onClick=${() => mark("")}>No slot</button>
      <//>
    </form>
    <form onSubmit=${submitting(finish)}>
      <label for="intent">Intent</label>
      <${NameBox} id="intent" box=${intentBox} value=${intent ?? ""} known=${intentNames}
        placeholder="Such as book" enterkeyhint="done"
        onValue=${(name) => revise({ intent: name })} onPick=${(name) => revise({ intent: name })}>
        <button class="primary">Confirm</button>
        <button type="button" onClick=${skip}>Skip</button>
      <//>
    </form>
    <p class="muted keys">
      <span><kbd>Enter</kbd> confirms</span>
      <span><kbd>↓</kbd> a known name</span>
      <span><kbd>Shift</kbd>+<kbd>Tab</kbd> to the words</span>
      <span><kbd>←</kbd> <kbd>→</kbd> select, more with <kbd>Shift</kbd>; then type the slot</span>
    </p>
  </div>`;
}

function Waiting() {
  if ([401, 403].includes(work.error?.status))
    return html`<${OwnerOnly} title="Labelling is for the state's owner" />`;
  return (
    failure(work.error?.message) ||
    nothing(work.fetched ? "Nothing is left to label." : "Choosing an utterance…")
  );
}

function Accuracy() {
  const { data, error } = useAnswer("accuracy");
  const figure = (key, meaning) =>
    html`<${Figure} value=${data?.[key] == null ? "–" : `${Math.round(data[key])}%`}>${meaning}<//>`;
  return html`<aside class="panel accuracy">
    <h2>How well it does</h2>
    <div>
      ${figure("intent_accuracy", "intents right")}${figure("slot_f1", "slot F1")}
      ${figure("wrong", "acted on wrongly")}${figure("refused", "refused")}
      ${figure("exact", "wholly right")}
    </div>
    <p class="muted">
      ${
        error ??
        (data?.utterances
          ? `From ${counted(data.utterances, "answer")} that it guessed before it was taught them.
           These are the hard cases, so ordinary traffic does better.`
          : "Each answer first tests the model, and then teaches it. Figures start with the second.")
      }
    </p>
    <p class="saving" role="status">
      ${data && `${counted(data.answers, "answer")} saved`}
      ${work.outbox.length > 0 && `, ${whole(work.outbox.length)} on the way`}
    </p>
    ${work.unsent && html`<p class="bad">${work.unsent} <button onClick=${send}>Try again</button></p>`}
  </aside>`;
}

export function Label() {
  const saved = useAnswer("answers").data?.answers ?? [];
  const answers = [...saved, ...work.outbox].reverse();
  const [question] = work.queue;
  useLayoutEffect(dropUntouched, []);
  // New guesses come after each answer. A new snapshot matters only if there is nothing to ask.
  useEffect(() => void refill(), [(!question || work.error) && state.revision]);
  return html`<div class="labelling">
    <section class="panel">
      ${question ? html`<${Question} key=${question.text} ...${{ question, answers }} />` : html`<${Waiting} />`}
    </section>
    <${Accuracy} />
    ${
      saved.length > 0 &&
      html`<section class="panel recent">
      <h2>Your last answers</h2>
      <${AnswerList} answers=${saved.slice(-RECENT_ANSWERS)} query=${saved.length} />
    </section>`
    }
  </div>`;
}
