// Requests to the daemon. A token is asked for when the daemon wants one, and lasts for the tab.

import { useEffect, useState } from "preact/hooks";
import { state, update } from "./state.js";

// Roles whose dialog was cancelled. Only something that the person does opens it again.
export const declined = new Set();

export function askForToken(role, refused = false) {
  if (!state.asking) {
    const { promise, resolve } = Promise.withResolvers();
    function answer(token) {
      if (token) sessionStorage.setItem(role, token);
      declined[token ? "delete" : "add"](role);
      update({ asking: null, revision: state.revision + Number(Boolean(token)) });
      resolve(Boolean(token));
    }
    update({ asking: { role, refused, promise, answer } });
  }
  return state.asking.promise;
}

const tokenFor = (role) => sessionStorage[role] || (role === "owner" && sessionStorage.edit) || "";

// Answers are private, so where edits need no token, withdrawing one still needs the owner's.
function roleFor(path, { role = "read" }) {
  const isOpen = role === "read" || !state.status?.guarded.includes("edit");
  const isPrivate = role === "read" ? path.startsWith("answers") : path === "answers/withdraw";
  return isOpen && isPrivate ? "owner" : role;
}

// A header holds bytes, which fetch takes as one character each.
const asBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));

// The error has the refusal's `status`, or none if the daemon did not answer.
export async function request(path, options = {}) {
  const { body, file, seconds } = options;
  const role = roleFor(path, options);
  const token = tokenFor(role);
  const response = await fetch(`v1/${path}`, {
    method: body || file ? "POST" : "GET",
    body: file ?? JSON.stringify(body),
    headers: {
      "Content-Type": "application/json",
      ...(token && { Authorization: `Bearer ${asBytes(token)}` }),
    },
    signal: seconds && AbortSignal.timeout(1000 * seconds),
  }).catch(() => {
    throw new Error("The daemon does not answer.");
  });
  if (response.ok) return response;
  let { error } = await response.json().catch(() => ({ error: response.statusText }));
  if (response.headers.has("WWW-Authenticate")) {
    if (tokenFor(role) && tokenFor(role) !== token) return request(path, options); // one was entered meanwhile
    sessionStorage.removeItem(role);
    const mayAsk = role === "edit" || (role === "read" && !declined.has(role));
    if (mayAsk && (await askForToken(role, Boolean(token)))) return request(path, options);
    error = `This needs the ${role === "owner" ? "owner's" : role} token.`;
  }
  throw Object.assign(new Error(error), { status: response.status });
}

export const ask = async (path, options) => (await request(path, options)).json();

// {data, error, status}, fetched again at each revision. The last data stays until the next has come.
export function useAnswer(path, body) {
  const [answer, setAnswer] = useState({});
  useEffect(() => {
    let wanted = true;
    if (!path) setAnswer({});
    else
      ask(path, { body }).then(
        (data) => wanted && setAnswer({ data }),
        ({ message, status }) =>
          wanted && setAnswer((last) => ({ data: last.data, error: message, status })),
      );
    return () => (wanted = false);
  }, [path, JSON.stringify(body), state.revision]);
  return answer;
}

// Fetched, not linked, since a link cannot carry a token. Returns the file's name.
export async function download(path, name) {
  const response = await request(path);
  const link = document.createElement("a");
  link.download = name ?? response.headers.get("Content-Disposition").match(/filename="(.+)"/)[1];
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return link.download;
}
