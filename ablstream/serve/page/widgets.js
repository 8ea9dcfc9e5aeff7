// Small parts that several views use. Preact writes every value as text, never as markup.

import htm from "htm";
import { h } from "preact";
import { kept } from "./state.js";

export const html = htm.bind(h);

export const whole = (number) => Math.round(number).toLocaleString("en");
export const percent = (share) => `${(100 * share).toFixed(share && share < 0.1 ? 1 : 0)}%`;
export const counted = (number, noun, plural = `${noun}s`) =>
  `${whole(number)} ${number === 1 ? noun : plural}`;

export function duration(seconds) {
  if (seconds < 120) return `${Math.max(0, Math.round(seconds))} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172800) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

export const nothing = (text) => html`<p class="muted nothing">${text}</p>`;
export const failure = (text) => text && html`<p class="bad">${text}</p>`;

export const PLAIN = {
  dir: "auto",
  autocomplete: "off",
  autocapitalize: "none",
  spellcheck: false,
};

// A handler for a form that stays on the page.
export const submitting = (act) => (event) => {
  event.preventDefault();
  act(event.currentTarget);
};

// For an element whose buttons give way to others: a double click or a held key acts once.
export const ONCE = {
  onClickCapture(event) {
    if (event.detail < 2 || !event.target.closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  onKeyDownCapture: (event) => event.repeat && event.key === "Enter" && event.preventDefault(),
};

// The search box, whether any of some texts match what it holds, and that query.
export function searching(what) {
  const [typed, setTyped] = kept(`search ${what}`, "");
  const query = typed.normalize().toLowerCase().trim().replace(/\s+/g, " ");
  const box = html`<input type="search" aria-label="Search ${what}" placeholder="Search ${what}"
    ...${PLAIN} value=${typed} onInput=${(event) => setTyped(event.target.value)} />`;
  return [box, (...texts) => texts.some((text) => text?.toLowerCase().includes(query)), query];
}

// A panel that is drawn, and so fetches, only while it is open.
export function Fold({ title, count, children }) {
  const [open, setOpen] = kept(`fold ${title}`, false);
  return html`<details class="panel fold" open=${open} onToggle=${({ target }) => setOpen(target.open)}>
    <summary><h2>${title}</h2>${count > 0 && html`<small>${whole(count)}</small>`}</summary>
    ${open && children}
  </details>`;
}
