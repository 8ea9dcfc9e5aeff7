// Requests to the daemon. A token is asked for when the daemon wants one, and lasts for the tab.

import { byId } from "./dom.js";

let asking = null;

function askForToken(role, refused) {
  const dialog = byId("token-dialog");
  asking ??= new Promise((resolve) => {
    byId("token-title").textContent = `Enter the ${role} token`;
    byId("token-hint").textContent = refused
      ? "The daemon refused that token."
      : `The daemon was given it as ABLSTREAM_${role.toUpperCase()}_TOKEN.`;
    byId("token").value = dialog.returnValue = "";
    dialog.onclose = () => {
      const given = dialog.returnValue === "use";
      if (given) sessionStorage.setItem(role, byId("token").value.trim());
      byId("token").value = "";
      asking = null;
      resolve(given);
    };
    dialog.showModal();
  });
  return asking;
}

// A header holds bytes, which fetch takes as one character each.
const asBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));

export async function request(path, { role = "read", body } = {}) {
  const token = sessionStorage.getItem(role);
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${asBytes(token)}`;
  const post = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`v1/${path}`, { headers, ...post }).catch(() => {
    throw new Error("The daemon does not answer.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  if (response.headers.has("WWW-Authenticate")) {
    sessionStorage.removeItem(role);
    if (await askForToken(role, Boolean(token))) return request(path, { role, body });
    throw new Error(`This needs the ${role} token.`);
  }
  throw new Error(error);
}

export const ask = async (path, options) => (await request(path, options)).json();
