// An utterance with its slots, and the choosing of words for a slot by pointer or keyboard.
// Offsets count characters, as the daemon does, and not JavaScript's UTF-16 units.

import { useRef } from "preact/hooks";
import { toneOf } from "../state.js";
import { html } from "../widgets.js";

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const WORD = new RegExp(String.raw`[${UNSPACED}]\p{M}*|[^\s${UNSPACED}]+`, "gu");

export const overlaps = (one, other) => one.start < other.end && other.start < one.end;
export const textOf = (text, { start, end }) => [...text].slice(start, end).join("");

// The text in order, as stretches that are a slot or lie between slots.
function stretches(text, slots) {
  const edges = [0, ...slots.flatMap(({ start, end }) => [start, end]), [...text].length];
  return edges
    .slice(1)
    .map((end, i) => ({ start: edges[i], end, name: i % 2 && slots[i >> 1].name }));
}

function wordsOf(text, stretch) {
  const part = textOf(text, stretch);
  return [...part.matchAll(WORD)].map(({ 0: word, index }) => {
    const start = stretch.start + [...part.slice(0, index)].length;
    return { word, start, end: start + [...word].length };
  });
}

export const Marked = ({ name, firstWord, children }) =>
  html`<span class="marked ${toneOf(name)}"><span>${children}</span><small dir="auto" data-word=${firstWord}>${name}</small></span>`;

export const Utterance = ({ text, slots = [] }) =>
  html`<span class="text" dir="auto">
    ${stretches(text, slots).map((part) =>
      part.name ? html`<${Marked} name=${part.name}>${textOf(text, part)}<//>` : textOf(text, part),
    )}
  </span>`;

// `chosen` is {start, end} or null. `values` are unnamed classes' phrases, offered as likely slots.
export function Words({ text, slots, values, chosen, onChoose, onName, onClear }) {
  const parts = stretches(text, slots).map((part) => ({ ...part, words: wordsOf(text, part) }));
  const words = parts.flatMap((part) => part.words);
  const ends = useRef({ anchor: 0, cursor: 0, pressed: -1 }).current;

  function select(anchor, cursor) {
    Object.assign(ends, { anchor, cursor });
    onChoose({
      start: words[Math.min(anchor, cursor)].start,
      end: words[Math.max(anchor, cursor)].end,
    });
  }
  // A first tap takes the slot or likely slot under it, a tap outside the choice extends it,
  // and a tap inside narrows it to that word.
  function tap(at) {
    if (chosen && overlaps(chosen, words[at])) return select(at, at);
    const slot = slots.find((span) => overlaps(span, words[at]));
    if (chosen && !slot)
      return select(
        at < ends.anchor ? Math.max(ends.anchor, ends.cursor) : Math.min(ends.anchor, ends.cursor),
        at,
      );
    const span = slot ?? values.find((value) => overlaps(value, words[at])) ?? words[at];
    select(
      words.findIndex((word) => overlaps(span, word)),
      words.findLastIndex((word) => overlaps(span, word)),
    );
  }
  const wordAt = ({ clientX, clientY }) =>
    Number(document.elementFromPoint(clientX, clientY)?.dataset.word ?? -1);
  const pointer = {
    onMouseDown: (event) => event.preventDefault(), // or the focus would choose the first word
    onPointerDown: (event) => Object.assign(ends, { pressed: wordAt(event), dragged: false }),
    onPointerMove(event) {
      const at = wordAt(event);
      if (!event.buttons || ends.pressed < 0 || at < 0 || (at === ends.pressed && !ends.dragged))
        return;
      ends.dragged = true;
      select(ends.pressed, at);
    },
    onPointerUp() {
      if (ends.pressed < 0) return;
      if (!ends.dragged) tap(ends.pressed);
      ends.pressed = -1;
      onName();
    },
  };
  function onKeyDown(event) {
    const forward = event.currentTarget.matches(":dir(rtl)") ? -1 : 1;
    const step = { ArrowRight: forward, ArrowLeft: -forward, Home: -Infinity, End: Infinity }[
      event.key
    ];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (step) {
      const at = Math.max(0, Math.min(ends.cursor + step, words.length - 1));
      select(event.shiftKey ? ends.anchor : at, at);
    } else if (["Delete", "Backspace"].includes(event.key)) onClear();
    else if (["Enter", " "].includes(event.key)) onName();
    else return (event.key.length === 1 || event.key === "Process") && onName(); // the key lands there
    event.preventDefault();
  }
  function drawWord(word) {
    const kinds = [
      chosen && overlaps(chosen, word) && "chosen",
      values.some((v) => overlaps(v, word)) && "likely",
    ];
    const gap = /\s/.test(textOf(text, { start: word.end, end: word.end + 1 })) ? " " : "";
    return html`<span class="word ${kinds.filter(Boolean).join(" ")}" data-word=${words.indexOf(word)}>${word.word}</span>${gap}`;
  }
  function drawPart({ name, words: own }) {
    if (!name) return own.map(drawWord);
    return html`<${Marked} name=${name} firstWord=${words.indexOf(own[0])}>${own.map(drawWord)}<//>${" "}`;
  }
  const last = Math.min(ends.cursor, words.length - 1);
  return html`<div class="words" dir="auto" tabindex="0" role="group" aria-label="The utterance"
    ...${pointer} onKeyDown=${onKeyDown} onFocus=${() => chosen || select(last, last)}>
    ${parts.map(drawPart)}
  </div>`;
}
