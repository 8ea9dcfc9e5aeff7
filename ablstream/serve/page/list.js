// A long list, a part at a time, whose rows keep their places when an edit brings a new snapshot.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { state } from "./state.js";
import { html, whole } from "./widgets.js";

// `query` is whatever chose the items. When it changes, the list is sorted afresh.
// A row that has left `items` stays for as long as it `isInUse`.
export function List({ items, keyOf, draw, query = "", kind = "lines", size = 40, isInUse }) {
  const list = useRef();
  const last = useRef({});
  const [shown, setShown] = useState(size);
  const order = `${state.sorting} ${query}`;
  const given = new Map(items.map((item) => [keyOf(item), item]));
  const staying = [...(last.current.rows ?? [])].filter(([key, item]) =>
    given.has(key) ? last.current.order === order : last.current.query === query && isInUse?.(item),
  );
  const rows = new Map([...staying, ...given]);
  last.current = { rows, order, query };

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
