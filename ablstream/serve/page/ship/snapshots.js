// Which snapshot is served: holding one, and what came since the gate held one.

import { useAnswer } from "../api.js";
import { edit } from "../daemon.js";
import { List } from "../list.js";
import { state } from "../state.js";
import { AnswerList, withdraw } from "../teach/answers.js";
import { OwnerOnly } from "../tokens.js";
import { counted, duration, failure, html, nothing, percent } from "../widgets.js";

const hold = (version) => edit([["hold", { version }]], `Snapshot ${version} is served`);

export const release = () =>
  edit([["release", {}]], "The newest snapshot is served", [
    ["hold", { version: state.status.held }],
  ]);

function Since({ held }) {
  const turn = state.listing.snapshots.at(-1).version;
  const { data, error } = useAnswer(`answers?since=${held}`, { role: "owner", turn });
  if (!data) return failure(error);
  if (!data.answers.length)
    return nothing("No answer came since. The cause is an edit, a withdrawn answer or new text.");
  return html`
    <div class="row">
      <h3>${counted(data.answers.length, "answer")} came since</h3>
      <button onClick=${() => withdraw(data.answers)}>Withdraw them all</button>
    </div>
    <${AnswerList} answers=${data.answers} query=${turn} />
  `;
}

export function Blocked() {
  const { held, gate } = state.status;
  return html`<section class="panel blocked">
    <h2>The newest snapshot does worse on the gate's file</h2>
    <p>
      It gets ${percent(gate.newest)} wholly right, and snapshot ${held} gets ${percent(gate.served)}.
      Correct or withdraw what caused that, and it is served again.
    </p>
    ${state.answers ? html`<${Since} held=${held} />` : html`<${OwnerOnly} title="The owner sees which answers came since" />`}
    <details>
      <summary>Overrule the gate</summary>
      <p>The worse snapshot then becomes the one that later ones are compared with.</p>
      <button onClick=${release}>Serve the worse snapshot</button>
    </details>
  </section>`;
}

function drawSnapshot({ version, created }) {
  const { snapshot, held } = state.status;
  return html`
    <b class="title">Snapshot ${version}</b>
    <span class="text muted">${duration(Date.now() / 1000 - created)} old${version === snapshot && ", served"}</span>
    ${version !== held && html`<button aria-label="Hold snapshot ${version}" onClick=${() => hold(version)}>Hold</button>`}
  `;
}

export const Snapshots = () => html`
  <p class="muted">A held snapshot is served until you release it, whatever is learned or taught meanwhile.</p>
  <${List} items=${state.listing.snapshots.toReversed()} keyOf=${({ version }) => version} draw=${drawSnapshot} />
`;
