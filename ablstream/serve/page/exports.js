// The served snapshot, in each format.

import { useState } from "preact/hooks";
import { ask, download } from "./api.js";
import { state } from "./state.js";
import { failure, html, percent } from "./widgets.js";

function Format({ format, description }) {
  const [outcome, setOutcome] = useState(null);
  const [all, setAll] = useState(false);
  async function write() {
    setOutcome("Writing…");
    const [snapshot, query] = [
      `snapshots/${state.overview.version}`,
      `format=${format}&all_intents=${all}`,
    ];
    try {
      const name = await download(`${snapshot}?${query}`);
      const { holds, coverage, left_out: leftOut } = await ask(`${snapshot}/report?${query}`);
      const rest = leftOut.length ? ` Left out: ${leftOut.join("; ")}.` : "";
      setOutcome(
        `${name} holds ${holds}, and covers about ${percent(coverage)} of the stream.${rest}`,
      );
    } catch (error) {
      setOutcome(failure(error.message));
    }
  }
  return html`<li>
    <b class="title">${format}</b>
    <div class="text">${description}<div class="muted" role="status">${outcome}</div></div>
    ${
      format === "hassil" &&
      html`<label class="muted">
      <input type="checkbox" onChange=${(event) => setAll(event.target.checked)} /> Unnamed too
    </label>`
    }
    <button aria-label="Download ${format}" onClick=${write}>Download</button>
  </li>`;
}

export const Exports = () => html`<section class="panel">
  <h2>Snapshot ${state.overview.version}, for other systems</h2>
  <ul class="lines">
    ${Object.entries(state.listing.descriptions).map(
      ([format, description]) => html`<${Format} key=${format} ...${{ format, description }} />`,
    )}
  </ul>
</section>`;
