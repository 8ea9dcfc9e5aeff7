// Everything on the page is built here from text nodes, so an utterance can never become markup.

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const whole = (number) => Math.round(number).toLocaleString("en");
export const percent = (share) => `${Math.round(share * 100)}%`;
export const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
export const nothing = (text) => html("p", { class: "muted nothing" }, text);

// A long list, a part at a time.
export function paged(items, draw, className, size) {
  const list = html("div", { class: className });
  const more = html("button", { class: "more", onclick: extend });
  function extend() {
    list.append(...items.slice(list.children.length, list.children.length + size).map(draw));
    more.hidden = list.children.length === items.length;
    more.textContent = `Show more (${whole(items.length - list.children.length)} left)`;
  }
  extend();
  return html("div", {}, list, more);
}

let fading;

export function notify(text, kind = "") {
  // A modal dialog covers the page, so it has a place of its own for messages.
  const [place, other] = byId("class-dialog").open
    ? [byId("class-notice"), byId("notice")]
    : [byId("notice"), byId("class-notice")];
  other.textContent = "";
  place.textContent = text;
  place.dataset.kind = kind;
  clearTimeout(fading);
  if (kind !== "busy") fading = setTimeout(() => (place.textContent = ""), 8000);
}
