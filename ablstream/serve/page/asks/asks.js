// What people ask, and what is new.

import { useAnswer } from "../api.js";
import { state } from "../state.js";
import { TryOut } from "../teach/try_out.js";
import { Fold, html } from "../widgets.js";
import { Changes } from "./changes.js";
import { Classes } from "./classes.js";
import { News } from "./news.js";
import { Stream } from "./stream.js";
import { Topics } from "./topics.js";
import { Unfamiliar } from "./unfamiliar.js";

export function Asks() {
  const history = useAnswer("trends/history", { turn: state.polls }).data;
  return html`
    <${TryOut} />
    <div class="beside">
      <${Topics} history=${history} />
      <div class="stack"><${News} trends=${history?.trends} /><${Stream} /></div>
    </div>
    <${Fold} title="Unfamiliar utterances"><${Unfamiliar} /><//>
    <${Fold} title="Classes of phrases" count=${state.overview.classes.length}><${Classes} /><//>
    <${Fold} title="Changes between snapshots"><${Changes} /><//>
  `;
}
