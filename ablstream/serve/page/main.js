// Follows the daemon, and shows the chosen view of its latest snapshot.

import "./downloads.js";
import { ask } from "./api.js";
import { changesView } from "./changes.js";
import { classesView } from "./classes.js";
import { byId, html, nothing, whole } from "./dom.js";
import { editsView, templatesView, uncoveredView } from "./lists.js";
import { edit, events, loadSnapshot, state } from "./state.js";
import { duration, showStream } from "./stream.js";

const REFRESH_MILLISECONDS = 2000;
const VIEWS = {
  classes: ["Classes", classesView],
  templates: ["Templates", templatesView],
  uncovered: ["Not accepted", uncoveredView],
  changes: ["Changes", changesView],
  edits: ["Edits", editsView],
};

let newest = 0;

async function showView() {
  if (!state.overview) return;
  const turn = ++newest;
  const current = Object.keys(VIEWS).find((key) => `#${key}` === location.hash) ?? "classes";
  const tabs = Object.entries(VIEWS).map(([key, [title]]) => {
    const count = state.overview[key] && html("small", {}, whole(state.overview[key].length));
    return html("a", { href: `#${key}`, "aria-current": key === current && "page" }, title, count);
  });
  byId("tabs").replaceChildren(...tabs);
  const query = byId("search").value.normalize().toLowerCase().trim().replace(/\s+/g, " ");
  let view;
  try {
    view = await VIEWS[current][1](query);
  } catch (error) {
    view = nothing(error.message);
  }
  if (turn === newest) byId("view").replaceChildren(view);
}

function showHealth(word, problem = "") {
  byId("health").textContent = word;
  byId("health").className = `health ${problem ? "bad" : "good"}`;
  byId("problem").textContent = problem;
  byId("problem").hidden = !problem;
}

function showStatus(status) {
  const problems = status.sources.filter(({ problem }) => problem);
  if (!status.ready) showHealth("Restoring", "The trees are being rebuilt from the state.");
  else if (problems.length)
    showHealth("Waiting", problems.map(({ name, problem }) => `${name}: ${problem}`).join(" "));
  else showHealth("Learning");
  const age = status.held ? "held" : `${duration(Date.now() / 1000 - status.snapshot_created)} old`;
  byId("version").textContent =
    status.snapshot === null ? "" : `Snapshot ${status.snapshot}, ${age}`;
  byId("publish").hidden = !status.pending;
  byId("empty").hidden = status.snapshot !== null;
  byId("learned").hidden = status.snapshot === null;
}

async function refresh() {
  try {
    const status = await ask("status");
    if (status.snapshot !== null && status.snapshot !== state.overview?.version)
      await loadSnapshot();
    showStatus(status);
    showStream(status, (await ask("history")).points, state.overview);
  } catch (error) {
    showHealth("Not connected", error.message);
  }
  setTimeout(refresh, REFRESH_MILLISECONDS);
}

byId("feed-command").textContent =
  `curl --data-binary @sentences.txt ${new URL("v1/sentences", location)}`;
byId("publish").addEventListener("click", () => edit("snapshots", {}, "Everything so far is"));
byId("search").addEventListener("input", showView);
addEventListener("hashchange", showView);
events.addEventListener("snapshot", showView);
events.addEventListener("view", showView);
refresh();
