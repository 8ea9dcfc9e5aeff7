// Modal dialogs. The browser's Back closes them, and leaves the tab behind as it was.

import { useLayoutEffect, useRef } from "preact/hooks";
import { update } from "./state.js";
import { html } from "./widgets.js";

// Dialogs share one entry in the history. It stays when they close, and Back then passes over it.
let entry = null;

addEventListener("popstate", () => {
  const dialogs = document.querySelectorAll("dialog[open]");
  for (const dialog of dialogs) dialog.close("");
  if (!dialogs.length && entry === location.hash && !history.state) history.back();
  entry = history.state ? location.hash : null;
});

export const open = (view, properties) => update({ opened: { view, properties } });
export const close = () => document.querySelector("dialog[open]")?.close();

export function Dialog({ title, onClose = () => update({ opened: null }), children }) {
  const dialog = useRef();
  useLayoutEffect(() => {
    dialog.current.showModal();
    if (!history.state) history.pushState("dialog", "");
    entry = location.hash;
  }, []);
  return html`<dialog ref=${dialog} aria-label=${title} onClose=${onClose}>
    <form class="row" method="dialog"><h2 dir="auto">${title}</h2><button>Close</button></form>
    ${children}
  </dialog>`;
}
