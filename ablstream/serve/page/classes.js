// Classes as cards, and the dialog in which one is named and its members are blocked.

import { byId, counted, html, nothing, paged, whole } from "./dom.js";
import { edit, events, state, titleOf, toneOf } from "./state.js";

const MEMBERS_ON_CARD = 10;
const dialog = byId("class-dialog");
let opened = { id: null, query: "" };

export const isCalled = (found, query) =>
  found.id === query || Boolean(found.name?.toLowerCase().includes(query));

function matchesFirst(members, query) {
  const matches = ([phrase]) => phrase.includes(query);
  return [...members.filter(matches), ...members.filter((member) => !matches(member))];
}

function drawCard(found, query) {
  const members = matchesFirst(found.members, query).slice(0, MEMBERS_ON_CARD);
  const rest = found.members.length - members.length;
  return html(
    "button",
    { class: "card", onclick: () => openClass(found.id, query) },
    html(
      "span",
      { class: "row" },
      html("span", { class: `chip ${toneOf(found.id)}` }, titleOf(found.id)),
      html(
        "span",
        { class: "muted" },
        `${found.slot ? "slot" : "wording"} · ${counted(found.uses, "use")}`,
      ),
    ),
    html(
      "span",
      { class: "members" },
      members.map(([phrase]) =>
        html(query && phrase.includes(query) ? "mark" : "span", { dir: "auto" }, phrase),
      ),
      !members.length && html("span", { class: "muted" }, "Only phrases too rare to show"),
      rest > 0 && html("span", { class: "muted" }, `${whole(rest)} more`),
    ),
  );
}

export function classesView(query) {
  const matches = state.overview.classes.filter(
    (found) => isCalled(found, query) || found.members.some(([phrase]) => phrase.includes(query)),
  );
  if (!matches.length)
    return nothing(query ? "No class matches." : "No phrase is common enough yet.");
  return paged(matches, (found) => drawCard(found, query), "cards", 24);
}

function drawMember([phrase, uses]) {
  const block = () => edit("edits/block", { phrase }, `“${phrase}” is blocked`);
  return html(
    "div",
    { class: "line" },
    html("span", { class: "text", dir: "auto" }, phrase),
    html("span", { class: "count" }, whole(uses)),
    html("button", { onclick: block, "aria-label": `Block ${phrase}` }, "Block"),
  );
}

function showClass() {
  const found = state.classes.get(opened.id);
  if (!found) return dialog.close();
  byId("class-title").textContent = found.name ? `${found.name} (${found.id})` : found.id;
  byId("class-kind").textContent =
    `${found.slot ? "A slot" : "Wording"} with ${counted(found.members.length, "member")}.` +
    (found.open ? " It also takes unknown words." : "");
  const members = matchesFirst(found.members, opened.query);
  byId("class-members").replaceChildren(paged(members, drawMember, "lines", 100));
}

export function openClass(id, query = "") {
  opened = { id, query };
  byId("name-form").elements.label.value = state.classes.get(id).name ?? "";
  byId("class-notice").textContent = "";
  showClass();
  dialog.showModal();
}

byId("name-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const name = event.target.elements.label.value.trim();
  if (name) edit("edits/name", { class: opened.id, name }, `${opened.id} is called ${name}`);
  else edit("edits/unname", { class: opened.id }, `${opened.id} has no name`);
});

byId("pin-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const phrase = event.target.elements.phrase.value;
  if (await edit("edits/pin", { class: opened.id, phrase }, `“${phrase}” is pinned`))
    event.target.reset();
});

events.addEventListener("snapshot", () => dialog.open && showClass());
