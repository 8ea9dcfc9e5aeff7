// Templates, utterances not yet accepted, and the edits in force.

import { ask } from "./api.js";
import { isCalled, openClass } from "./classes.js";
import { counted, html, nothing, paged, whole } from "./dom.js";
import { edit, state, titleOf, toneOf } from "./state.js";
import { trySentence } from "./tree.js";

function drawTemplate({ classes, parts, uses }) {
  const chips = classes.map((id, place) => {
    const { slot, members } = state.classes.get(id);
    return html(
      "button",
      {
        class: `chip ${toneOf(id)}`,
        dir: "auto",
        title: titleOf(id),
        onclick: () => openClass(id),
      },
      parts[place],
      slot && members.length > 0 && html("small", {}, `${members[0][0]}…`),
    );
  });
  return html(
    "div",
    { class: "line" },
    html("span", { class: "text chips" }, chips),
    html("span", { class: "count" }, whole(uses)),
  );
}

// A template matches if its classes hold each word of the query. Those that show it come first.
export function templatesView(query) {
  const holders = (text) =>
    new Set(
      state.overview.classes
        .filter(
          (found) =>
            isCalled(found, text) || found.members.some(([phrase]) => phrase.includes(text)),
        )
        .map((found) => found.id),
    );
  const wanted = query.split(" ").filter(Boolean).map(holders);
  const reads = ({ parts }) => parts.join(" ");
  const matches = state.overview.templates
    .filter(({ classes }) => wanted.every((ids) => classes.some((id) => ids.has(id))))
    .sort((one, other) => reads(other).includes(query) - reads(one).includes(query));
  if (!matches.length)
    return nothing(query ? "No template matches." : "No template is common enough yet.");
  return paged(matches, drawTemplate, "lines", 40);
}

export function uncoveredView(query) {
  const matches = state.overview.uncovered.filter(([text]) => text.includes(query));
  if (!matches.length) {
    return nothing(
      query ? "No utterance matches." : "Every utterance common enough to show is accepted.",
    );
  }
  const draw = ([text, count]) =>
    html(
      "div",
      { class: "line" },
      html("span", { class: "text", dir: "auto" }, text),
      html("span", { class: "count" }, whole(count)),
      html("button", { onclick: () => trySentence(text) }, "Try"),
    );
  return paged(matches, draw, "lines", 40);
}

function blockForm() {
  const input = html("input", {
    type: "text",
    dir: "auto",
    required: "",
    "aria-label": "Phrase to block",
    placeholder: "A phrase to keep out of the grammar",
  });
  function onsubmit(event) {
    event.preventDefault();
    edit("edits/block", { phrase: input.value }, `“${input.value}” is blocked`);
  }
  return html("form", { class: "inline", onsubmit }, input, html("button", {}, "Block"));
}

export async function editsView(query) {
  const { names, pins, blocks, hidden_blocks: hidden } = await ask("edits");
  const edits = [
    ...Object.entries(names).map(([id, name]) => [
      `${id} is called ${name}`,
      "unname",
      { class: id },
    ]),
    ...Object.entries(pins).map(([phrase, id]) => [
      `“${phrase}” is pinned in ${titleOf(id)}`,
      "unpin",
      { phrase },
    ]),
    ...blocks.map((phrase) => [`“${phrase}” is blocked`, "unblock", { phrase }]),
  ].filter(([text]) => text.toLowerCase().includes(query));
  const draw = ([text, verb, body]) =>
    html(
      "div",
      { class: "line" },
      html("span", { class: "text" }, text),
      html("button", { onclick: () => edit(`edits/${verb}`, body, "Undone") }, "Undo"),
    );
  return html(
    "div",
    {},
    blockForm(),
    edits.length
      ? paged(edits, draw, "lines", 40)
      : nothing("No edits to show. Open a class to name it, or to pin or block a phrase."),
    hidden > 0 && nothing(`Too rare to show: ${counted(hidden, "blocked phrase")}.`),
  );
}
