// Exports are fetched, not linked, since a link cannot carry a token.

import { ask, request } from "./api.js";
import { byId, html, notify, percent } from "./dom.js";
import { events, state } from "./state.js";

async function download(format) {
  notify(`Writing ${format}…`, "busy");
  try {
    const snapshot = `snapshots/${state.overview.version}`;
    const response = await request(`${snapshot}?format=${format}`);
    const [, name] = response.headers.get("Content-Disposition").match(/filename="(.+)"/);
    const href = URL.createObjectURL(await response.blob());
    html("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    const { holds, coverage, left_out: leftOut } = await ask(`${snapshot}/report?format=${format}`);
    byId("report").hidden = false;
    byId("report").textContent =
      `${name} holds ${holds}, and covers about ${percent(coverage)} of the stream.` +
      (leftOut.length ? ` Left out: ${leftOut.join("; ")}.` : "");
    notify("");
  } catch (error) {
    notify(error.message, "error");
  }
}

events.addEventListener("snapshot", () => {
  const button = (format) => html("button", { onclick: () => download(format) }, format);
  byId("downloads").replaceChildren(...state.listing.formats.map(button));
});
