// The served snapshot, in each format.

import { useState } from "preact/hooks";
import { ask, download } from "../api.js";
import { complain, state } from "../state.js";
import { html, percent } from "../widgets.js";

function Format({ format, description }) {
  const [outcome, setOutcome] = useState(null);
  const [all, setAll] = useState(false);
  async function write() {
    setOutcome("Writing…");
    const [snapshot, query] = [
      `snapshots/${state.status.snapshot}`,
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
      setOutcome(null);
      complain(error);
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

export const Exports = () => html`
  <p class="muted">The served snapshot's rules, as files. They match fewer utterances than the parser does.</p>
  <ul class="lines">
    ${Object.entries(state.listing.descriptions).map(
      ([format, description]) => html`<${Format} key=${format} ...${{ format, description }} />`,
    )}
  </ul>
`;
