// Requests to the daemon. A token is asked for when the daemon wants one, and lasts for the tab.

import { useEffect, useRef, useState } from "preact/hooks";
import { state, update } from "./state.js";

export const NO_ANSWER = "The daemon does not answer.";

// Roles whose dialog was cancelled. Only something that the person does opens it again.
export const declined = new Set();

export function askForToken(role, refused = false) {
  if (!state.asking) {
    const { promise, resolve } = Promise.withResolvers();
    function answer(token) {
      if (token) sessionStorage.setItem(role, token);
      declined[token ? "delete" : "add"](role);
      update({ asking: null });
      resolve(Boolean(token));
    }
    update({ asking: { role, refused, promise, answer } });
  }
  return state.asking.promise;
}

// The edit token opens all that the owner's does, and the owner's opens teaching.
const HOLDERS = { read: ["read"], edit: ["edit", "owner"], owner: ["edit", "owner"] };
const holderFor = (role) => HOLDERS[role].find((holder) => sessionStorage[holder]);
export const tokenFor = (role) => sessionStorage[holderFor(role)] ?? "";

// A header holds bytes, which fetch takes as one character each.
const asBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));

// The error has the refusal's `status`, or none if the daemon did not answer.
export async function request(path, options = {}) {
  const { body, role = "read", seconds } = options;
  const [holder, token] = [holderFor(role), tokenFor(role)];
  const response = await fetch(`v1/${path}`, {
    method: body ? "POST" : "GET",
    body: body instanceof Blob ? body : JSON.stringify(body),
    headers: {
      "Content-Type": "application/json",
      ...(token && { Authorization: `Bearer ${asBytes(token)}` }),
    },
    signal: seconds && AbortSignal.timeout(1000 * seconds),
  }).catch(() => {
    throw new Error(NO_ANSWER);
  });
  if (response.ok) return response;
  let { error } = await response.json().catch(() => ({ error: response.statusText }));
  const wanted = response.headers.get("WWW-Authenticate")?.match(/realm="(\w+)"/)[1];
  if (wanted) {
    const isWrong = response.status === 401 || holder === wanted;
    if (isWrong && sessionStorage[holder] === token) sessionStorage.removeItem(holder);
    if (tokenFor(role) && tokenFor(role) !== token) return request(path, options);
    const mayAsk = role === "edit" || (role === "read" && !declined.has(role));
    if (mayAsk && (await askForToken(wanted, isWrong && Boolean(token))))
      return request(path, options);
    error = `This needs the ${wanted === "owner" ? "owner's" : wanted} token.`;
  }
  throw Object.assign(new Error(error), { status: response.status });
}

export const ask = async (path, options) => (await request(path, options)).json();

// A path with those of the parameters that have a value.
export const withQuery = (path, query) =>
  `${path}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value))}`;

// {data, error}, fetched again at each revision, or as `turn` changes, one request at a time.
// The last data stays until the next has come.
export function useAnswer(path, { turn, ...options } = {}) {
  const [answer, setAnswer] = useState({});
  const last = useRef(Promise.resolve());
  useEffect(() => {
    let wanted = true;
    async function load() {
      if (!wanted) return;
      try {
        setAnswer(path ? { data: await ask(path, options) } : {});
      } catch (error) {
        setAnswer(({ data }) => ({ data, error: error.message }));
      }
    }
    last.current = last.current.then(load);
    return () => (wanted = false);
  }, [path, JSON.stringify(options), turn, state.revision]);
  return answer;
}

// Fetched, not linked, since a link cannot carry a token. Returns the file's name.
export async function download(path, name, role) {
  const response = await request(path, { role });
  const link = document.createElement("a");
  link.download = name ?? response.headers.get("Content-Disposition").match(/filename="(.+)"/)[1];
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return link.download;
}
