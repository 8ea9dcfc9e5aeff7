// Classes as cards, and the dialog in which one is edited.

import { useRef } from "preact/hooks";
import { useAnswer } from "../api.js";
import { edit } from "../daemon.js";
import { Dialog, open } from "../dialog.js";
import { List } from "../list.js";
import { kept, state, toneOfClass } from "../state.js";
import { counted, html, nothing, PLAIN, searching, submitting, whole } from "../widgets.js";

const MEMBERS_ON_CARD = 10;

function matchesFirst(members, query) {
  const matches = ([phrase]) => phrase.includes(query);
  return [...members.filter(matches), ...members.filter((member) => !matches(member))];
}

function drawCard({ id, name, slot, uses, members }, query) {
  const shown = matchesFirst(members, query).slice(0, MEMBERS_ON_CARD);
  const rest = members.length - shown.length;
  const drawMember = ([phrase]) =>
    html`<${query && phrase.includes(query) ? "mark" : "span"} dir="auto">${phrase}<//>`;
  return html`<button class="card" onClick=${() => open(ClassDialog, { id, query })}>
    <span class="row">
      <span class="chip ${toneOfClass(id)}">${name ?? id}</span>
      <span class="muted">${slot ? "slot" : "wording"} · ${counted(uses, "use")}</span>
    </span>
    <span class="members">
      ${shown.map(drawMember)}
      ${!shown.length && html`<span class="muted">Only phrases too rare to show</span>`}
      ${rest > 0 && html`<span class="muted">${whole(rest)} more</span>`}
    </span>
  </button>`;
}

// The step that puts a phrase back as it was before a pin.
const unpinning = (phrase, pins) =>
  Object.hasOwn(pins, phrase)
    ? ["edits/pin", { phrase, id: pins[phrase] }]
    : ["edits/unpin", { phrase }];

function NewClass() {
  const pins = useAnswer("edits").data?.pins ?? {};
  async function create(form) {
    const name = form.elements.label.value.trim();
    const phrases = [
      ...new Set(form.elements.phrases.value.split(/[,，،]/).map((p) => p.trim())),
    ].filter(Boolean);
    const undo = [...phrases.map((p) => unpinning(p, pins)), ["edits/unname", { id: name }]];
    if (await edit([["edits/new_class", { name, phrases }]], `${name} is a class`, undo))
      form.reset();
  }
  return html`<details>
    <summary>Start a class of your own</summary>
    <form class="inline" onSubmit=${submitting(create)}>
      <input name="label" aria-label="Name of the new class" placeholder="Its name" required ...${PLAIN} />
      <input name="phrases" aria-label="Its phrases" placeholder="Its phrases, with commas between"
        class="wide" required ...${PLAIN} />
      <button class="primary">Create</button>
    </form>
  </details>`;
}

export function Classes() {
  const [search, matches, query] = searching("classes");
  const shown = state.overview.classes.filter(
    ({ id, name, members }) => id === query || matches(name) || members.some(([p]) => matches(p)),
  );
  return html`
    <div class="row"><span class="muted">Phrases that stand in for each other. A named class is a slot.</span>${search}</div>
    <${NewClass} />
    <${List} kind="cards" size=${24} items=${shown} keyOf=${({ id }) => id} query=${query}
      draw=${(found) => drawCard(found, query)} />
    ${!shown.length && nothing(query ? "No class matches." : "No phrase is common enough yet.")}
  `;
}

export const block = (phrase) =>
  edit([["edits/block", { phrase }]], `“${phrase}” is blocked`, [["edits/unblock", { phrase }]]);

export function ClassDialog({ id, query = "", children }) {
  // A new snapshot may drop the class while its dialog is open.
  const last = useRef({ members: [] });
  last.current = state.classes.get(id) ?? last.current;
  const { name, slot, open: isOpen, members } = last.current;
  const [typed, setTyped] = kept(`name ${id}`, name ?? "");
  const pins = useAnswer("edits").data?.pins ?? {};

  const naming = (to) => [[to ? "edits/name" : "edits/unname", { id, name: to }]];
  async function save(to) {
    const done = `${id} ${to ? `is called ${to}` : "has no name"}`;
    if (await edit(naming(to), done, naming(name))) setTyped(null);
  }
  async function pin(form) {
    const phrase = form.elements.phrase.value;
    const done = await edit([["edits/pin", { id, phrase }]], `“${phrase}” is pinned`, [
      unpinning(phrase, pins),
    ]);
    if (done && form.elements.phrase.value === phrase) form.reset();
  }
  function remove(phrase) {
    const undo = [
      ["edits/unremove", { id, phrase }],
      ...(pins[phrase] === id ? [unpinning(phrase, pins)] : []),
    ];
    edit([["edits/remove", { id, phrase }]], `“${phrase}” is removed from ${name ?? id}`, undo);
  }
  const drawMember = ([phrase, uses]) => html`
    <span class="text" dir="auto">${phrase}</span>
    <span class="count">${pins[phrase] === id && "pinned · "}${whole(uses)}</span>
    <button aria-label="Remove ${phrase}" title="From this class only" onClick=${() => remove(phrase)}>Remove</button>
    <button aria-label="Block ${phrase}" title="From the whole grammar" onClick=${() => block(phrase)}>Block</button>
  `;
  return html`<${Dialog} title=${name ? `${name} (${id})` : id}>
    <p class="muted">
      ${slot ? "A slot" : "Wording"} with ${counted(members.length, "member")}.
      ${isOpen && " It also takes unknown words."}
      ${!state.classes.has(id) && " The served snapshot no longer has it."}
    </p>
    <form class="inline" onSubmit=${submitting(() => save(typed.trim()))}>
      <input aria-label="Name" placeholder="A name, such as city" ...${PLAIN}
        value=${typed} onInput=${(event) => setTyped(event.target.value)} />
      <button class="primary">Save name</button>
    </form>
    <form class="inline" onSubmit=${submitting(pin)}>
      <input name="phrase" aria-label="Phrase to pin" placeholder="A phrase that belongs here" required ...${PLAIN} />
      <button>Pin</button>
    </form>
    <${List} items=${matchesFirst(members, query)} keyOf=${([phrase]) => phrase} draw=${drawMember} size=${100} />
    ${children}
  <//>`;
}
