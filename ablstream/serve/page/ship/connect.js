// How Home Assistant and Rasa call the parser.

import { OUT_OF_SCOPE, state } from "../state.js";
import { html } from "../widgets.js";

export function Connect() {
  const address = new URL(".", location).href.replace(/\/$/, "");
  const intent = state.overview.intents.find(({ name }) => name && name !== OUT_OF_SCOPE);
  const handler = `intent_script:\n  ${JSON.stringify(intent?.name ?? "book_flight")}:\n    speech:\n      text: Done`;
  const token = state.status.guarded.includes("read") ? "\n  token: ${ABLSTREAM_READ_TOKEN}" : "";
  return html`<div class="columns connect">
    <section class="panel">
      <h2>Connect Home Assistant</h2>
      <p>Start a parser that follows this daemon. Wyoming has no authentication, so give it an address on a network that you trust.</p>
      <pre>ablstream serve --snapshot ${address} --listen 127.0.0.1:8643 --wyoming 127.0.0.1:10500</pre>
      <p>
        Add the <b>Wyoming Protocol</b> integration with that host and port, and make it your
        assistant's conversation agent. Each intent needs a handler in <code>configuration.yaml</code>,
        unless it has the name of a built-in one:
      </p>
      <pre>${handler}</pre>
    </section>
    <section class="panel">
      <h2>Connect Rasa</h2>
      <p>Point Rasa at this daemon in <code>endpoints.yml</code>, and list the intents and entities in its domain:</p>
      <pre>${`nlu:\n  url: ${address}${token}`}</pre>
      <p>What is refused arrives as <code>nlu_fallback</code>. Any other program can post to the parser:</p>
      <pre>curl ${token && '-H "Authorization: Bearer $ABLSTREAM_READ_TOKEN" '}${address}/v1/parse -d '["hello"]'</pre>
    </section>
  </div>`;
}
