// Is it good enough to ship, and how is it connected?

import { state } from "../state.js";
import { Fold, html } from "../widgets.js";
import { Connect } from "./connect.js";
import { Estimate } from "./estimate.js";
import { Exports } from "./exports.js";
import { Blocked, Snapshots } from "./snapshots.js";

export const Ship = () => html`
  ${state.status.gate?.blocked && html`<${Blocked} />`}
  <${Estimate} />
  <${Connect} />
  <${Fold} title="Exports"><${Exports} /><//>
  <${Fold} title="Snapshots" count=${state.listing.snapshots.length}><${Snapshots} /><//>
`;
