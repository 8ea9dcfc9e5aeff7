// A long list, a part at a time, that holds still while it is in use.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { state } from "./state.js";
import { html, isInUse, whole } from "./widgets.js";

// The rows in their last order. One that learning has dropped stays too, until the next edit.
function steadied(last, rows, learned) {
  const kept = last.rows.filter(
    ([key]) => rows.has(key) || (learned && last.edits === state.edits),
  );
  return new Map([...kept, ...rows]);
}

// `query` is whatever chose the items. When it changes, the list starts afresh.
export function List({
  items,
  keyOf,
  draw,
  query = "",
  kind = "lines",
  size = 40,
  learned = true,
}) {
  const list = useRef();
  const last = useRef();
  const [shown, setShown] = useState(size);
  let rows = new Map(items.map((item) => [keyOf(item), item]));
  if (last.current?.query === query && isInUse(list.current))
    rows = steadied(last.current, rows, learned);
  last.current = { rows: [...rows], query, edits: state.edits };

  // If the row with the focus goes, the next one takes it.
  const focused = [...(list.current?.children ?? [])].findIndex((row) =>
    row.contains(document.activeElement),
  );
  useLayoutEffect(() => {
    if (focused < 0 || document.activeElement !== document.body) return;
    const row = list.current.children[focused] ?? list.current.lastElementChild;
    (row?.querySelector("input, button") ?? list.current).focus({ preventScroll: true });
  });

  const left = rows.size - shown;
  return html`
    <ul ref=${list} class=${kind} tabindex="-1">
      ${[...rows].slice(0, shown).map(([key, item]) => html`<li key=${key}>${draw(item)}</li>`)}
    </ul>
    ${
      rows.size > size &&
      html`<button class="more" aria-disabled=${left <= 0} onClick=${() => setShown(shown + 2 * size)}>
      ${left > 0 ? `Show more (${whole(left)} left)` : "That is all"}
    </button>`
    }
  `;
}
