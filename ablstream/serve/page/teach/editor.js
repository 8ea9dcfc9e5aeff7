// One utterance, with the model's guess to confirm or correct.

import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { intentNames, slotNames } from "../naming.js";
import { notify, OUT_OF_SCOPE, state } from "../state.js";
import { html, ONCE, percent } from "../widgets.js";
import { overlaps, textOf, Words } from "./marking.js";
import { NameBox } from "./name_box.js";
import { work } from "./outbox.js";

const GLANCE_MILLISECONDS = 300; // a guess that is confirmed sooner has not been read
const UNCHOSEN = { chosen: null, slotName: "", typed: false };

// The question's slots, once the chosen words are called `name`, or are in no slot without one.
function slotsWith({ slots, chosen }, name) {
  const others = (slots ?? []).filter((slot) => !overlaps(slot, chosen));
  return [...others, ...(name ? [{ ...chosen, name }] : [])].sort((a, b) => a.start - b.start);
}

function Guess({ intent, confidence, intent_id: id, touched }) {
  const about = state.overview.intents.find(({ ids }) => ids.includes(id));
  const guess = useRef("");
  if (!touched && intent === OUT_OF_SCOPE) guess.current = "Our guess: out of scope. ";
  else if (!touched && intent && confidence != null)
    guess.current = `Our guess: ${intent}, ${percent(confidence)} sure. `;
  return html`<p class="muted guess">
    ${guess.current}${about && !about.name && html`It is like “<bdi>${about.title}</bdi>”, which has no name yet.`}
  </p>`;
}

const Keys = ({ canSkip }) => html`<p class="muted keys">
  <span><kbd>Enter</kbd> confirms</span>
  <span><kbd>-</kbd> out of scope</span>
  ${canSkip && html`<span><kbd>?</kbd> skips</span><span><kbd>Ctrl</kbd>+<kbd>Z</kbd> undoes</span>`}
  <span><kbd>↓</kbd> a known name</span>
  <span><kbd>Shift</kbd>+<kbd>Tab</kbd> to the words; <kbd>←</kbd> <kbd>→</kbd> select, more with <kbd>Shift</kbd>; type the slot</span>
</p>`;

const enter = (box) => (box.current.focus({ preventScroll: true }), box.current.select());

// `current` returns the newest state of the question, as keys may come faster than it is drawn.
export function Editor({ current, revise, onAnswer, onSkip, children }) {
  const question = current();
  const { text, intent, slots = [], values = [], chosen, slotName = "", touched } = question;
  const [intentBox, slotBox, shownAt] = [useRef(), useRef(), useRef(0)];
  const has = (box) => document.activeElement === box.current;
  useLayoutEffect(() => {
    if (!document.activeElement.matches("input, select, main button, summary")) enter(intentBox);
  }, []);
  // Typing replaces a name that the page has filled in.
  useLayoutEffect(() => {
    if (touched) return;
    shownAt.current = performance.now();
    if (has(intentBox)) enter(intentBox);
  }, [intent]);
  useLayoutEffect(() => void (has(slotBox) && !question.typed && enter(slotBox)), [chosen]);

  const choose = (span) =>
    revise({
      chosen: span,
      slotName: current().typed
        ? current().slotName
        : (slots.find((slot) => overlaps(slot, span))?.name ?? ""),
    });
  function mark(name) {
    if (current().chosen) revise({ slots: slotsWith(current(), name), ...UNCHOSEN });
    enter(intentBox);
  }
  function finish(name) {
    const now = current();
    if (now?.text !== text) return;
    if (!now.touched && performance.now() - shownAt.current < GLANCE_MILLISECONDS) return;
    const marked = now.typed ? slotsWith(now, now.slotName.trim()) : now.slots;
    if (!name && !marked?.length) return notify("Type a name for the intent, or mark a slot.");
    // Its text shows that a slot's offsets count characters, and not UTF-16.
    const spans = marked?.map(({ start, end, name }) => ({
      start,
      end,
      name,
      text: textOf(text, { start, end }),
    }));
    onAnswer({
      text,
      intent: name || undefined,
      slots: name === OUT_OF_SCOPE ? undefined : spans,
      public: now.public,
    });
  }
  const refuse = () => onAnswer({ text, intent: OUT_OF_SCOPE, public: current().public });

  // A key that would replace all of the intent's box is a command instead.
  function commandFor({ key, ctrlKey, metaKey, target }) {
    const { value, selectionStart: start, selectionEnd: end } = intentBox.current;
    if (target !== intentBox.current || end - start < value.length) return null;
    if (ctrlKey || metaKey) return key === "z" && !current().touched && state.notice?.undo;
    return { "-": refuse, "?": onSkip }[key];
  }
  function onKeyDown(event) {
    const unchoose = () => (revise(UNCHOSEN), enter(intentBox));
    const command = event.key === "Escape" ? current().chosen && unchoose : commandFor(event);
    if (!command) return;
    event.preventDefault();
    if (!event.repeat) command();
  }

  const answers = useMemo(
    () => [...(state.answers ?? []), ...work.outbox],
    [state.answers, work.outbox],
  );
  const intents = useMemo(() => intentNames(answers), [answers, state.overview]);
  const knownSlots = useMemo(
    () => slotNames([...answers, ...answers.filter((each) => each.intent === intent), { slots }]),
    [answers, intent, question.slots],
  );
  const label = chosen
    ? html`Slot for “<bdi>${textOf(text, chosen)}</bdi>”`
    : "Select words to mark a slot";
  return html`<div class="question" onKeyDown=${onKeyDown} ...${ONCE}>
    <${Guess} ...${question} />
    <${Words} ...${{ text, slots, values, chosen }} onChoose=${choose} onClear=${() => mark("")}
      onName=${() => enter(slotBox)} />
    <${NameBox} noun="slot" key=${question.slots} label=${label} box=${slotBox} value=${slotName}
      known=${knownSlots} unused=${!chosen} placeholder="Such as city" onName=${mark} onPick=${mark}
      onValue=${(name) => current().chosen && revise({ slotName: name, typed: true })}>
      <button disabled=${!chosen}>Mark</button>
      <button disabled=${!chosen} type="button" onClick=${() => mark("")}>No slot</button>
    <//>
    <${NameBox} noun="intent" label="Intent" box=${intentBox} value=${intent ?? ""} known=${intents}
      placeholder="Such as book_flight" enterkeyhint="done" autofocus=${!onSkip} onName=${finish}
      onValue=${(name) => revise({ intent: name })} onPick=${(name) => revise({ intent: name })}>
      <button class="primary">Confirm</button>
      <button type="button" onClick=${refuse}>Out of scope</button>
      ${onSkip && html`<button type="button" onClick=${onSkip}>Skip</button>`}
    <//>
    ${children}
    <${Keys} canSkip=${onSkip} />
  </div>`;
}
