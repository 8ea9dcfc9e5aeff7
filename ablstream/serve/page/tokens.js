// Where a person gives a token, and what is shown to one who is not the owner.

import { askForToken } from "./api.js";
import { refresh } from "./daemon.js";
import { Dialog } from "./dialog.js";
import { state } from "./state.js";
import { html, submitting } from "./widgets.js";

export function TokenDialog({ role, refused, answer }) {
  const title = role === "owner" ? "Enter the owner's or edit token" : `Enter the ${role} token`;
  const hint =
    role === "owner"
      ? "The owner's is in the state folder, in the file owner-token."
      : `The daemon was given it as ABLSTREAM_${role.toUpperCase()}_TOKEN.`;
  const close = (form) => form.closest("dialog").close(form.elements.token.value.trim());
  return html`<${Dialog} title=${title} onClose=${(event) => answer(event.target.returnValue)}>
    ${refused && html`<p class="bad" role="alert">The daemon refused that token.</p>`}
    <p class="muted">${hint}</p>
    <form class="inline" onSubmit=${submitting(close)}>
      <input name="token" type="password" aria-label="Token" autocomplete="off" required autofocus />
      <button class="primary">Use token</button>
    </form>
  <//>`;
}

async function signIn() {
  for (let refused = false; await askForToken("owner", refused); refused = true) {
    await refresh();
    if (state.answers || state.problem) return;
  }
}

export const OwnerOnly = ({ title }) => html`
  <h2>${title}</h2>
  <p>They are whole stored utterances. Open the address that this command prints:</p>
  <pre>ablstream page --state FOLDER</pre>
  <p><button onClick=${signIn}>Enter a token instead</button></p>
`;

// `ablstream page` puts the owner's token in the address, from where it must not be copied on.
export function takeTokenFromAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  sessionStorage.setItem("owner", token);
  history.replaceState(null, "", location.pathname);
  refresh();
}
