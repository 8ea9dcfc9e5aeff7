// The box that draws the tree of any sentence.

import { ask } from "./api.js";
import { byId, nothing, svg } from "./dom.js";
import { events, state, titleOf, toneOf } from "./state.js";

const LEVEL = 22;
const GAP = 26;
const SMALLEST_SCALE = 0.7;
const RIGHT_TO_LEFT = /^\P{L}*[\p{Script=Arabic}\p{Script=Hebrew}]/u;

const ruler = document.createElement("canvas").getContext("2d");

// The edges of each token's column, wide enough for the word and for its phrase's label.
function columns({ tokens, phrases }) {
  ruler.font = `16px ${getComputedStyle(document.body).fontFamily}`;
  const widths = tokens.map((token) => Math.max(ruler.measureText(token).width, 18) + GAP);
  for (const [start, end, id] of phrases) {
    const least = (0.8 * ruler.measureText(titleOf(id)).width + GAP) / (end - start);
    for (let token = start; token < end; token++) widths[token] = Math.max(widths[token], least);
  }
  const edges = [0];
  for (const width of widths) edges.push(edges.at(-1) + width);
  return RIGHT_TO_LEFT.test(tokens.join("")) ? edges.map((edge) => edges.at(-1) - edge) : edges;
}

// Brackets never cross, so taken from the shortest up, each joins the nodes standing inside it.
function nodesOf({ tokens, brackets }, edges) {
  const standing = tokens.map((_, at) => ({ x: (edges[at] + edges[at + 1]) / 2, height: 0 }));
  return brackets
    .filter(([start, end]) => end - start > 1 || tokens.length === 1)
    .sort((one, other) => one[1] - one[0] - (other[1] - other[0]))
    .map(([start, end, label]) => {
      const children = [...new Set(standing.slice(start, end))];
      const height = 1 + Math.max(...children.map((child) => child.height));
      const node = { label, children, height, x: (children[0].x + children.at(-1).x) / 2 };
      standing.fill(node, start, end);
      return node;
    });
}

function drawTree(analysis) {
  const edges = columns(analysis);
  const nodes = nodesOf(analysis, edges);
  const base = 12 + LEVEL * Math.max(0, ...nodes.map((node) => node.height));
  const y = (node) => base - LEVEL * node.height;
  const middle = (start, end) => (edges[start] + edges[end]) / 2;
  const branches = nodes.flatMap((node) =>
    node.children.map((child) =>
      svg("path", { d: `M${node.x} ${y(node)}H${child.x}V${y(child)}`, class: "branch" }),
    ),
  );
  // Only a class's label means something to a person. The others show on hovering.
  const labels = nodes.map((node) =>
    state.classes.has(node.label)
      ? svg("text", { x: node.x, y: y(node) + 4, class: "label" }, titleOf(node.label))
      : svg("circle", { cx: node.x, cy: y(node), r: 3.5 }, svg("title", {}, node.label)),
  );
  const phrases = analysis.phrases.map(([start, end, id]) => {
    const x = Math.min(edges[start], edges[end]) + 3;
    const width = Math.abs(edges[end] - edges[start]) - 6;
    return svg(
      "g",
      { class: `phrase ${toneOf(id)}` },
      svg("rect", { x, y: base, width, height: 48, rx: 7 }),
      svg("text", { x: middle(start, end), y: base + 39 }, titleOf(id)),
    );
  });
  const words = analysis.tokens.map((token, at) =>
    svg("text", { x: middle(at, at + 1), y: base + 21, class: "word" }, token),
  );
  const width = Math.max(edges[0], edges.at(-1));
  const frame = { viewBox: `0 0 ${width} ${base + 50}`, role: "img", "aria-label": "The tree" };
  const tree = svg("svg", frame, branches, labels, phrases, words);
  tree.style.width = `clamp(${SMALLEST_SCALE * width}px, 100%, ${width}px)`;
  return tree;
}

let newest = 0;

async function parse() {
  const text = byId("sentence").value;
  const turn = ++newest;
  const analysis = text.trim()
    ? await ask("parse", { body: [text] }).catch((error) => ({ error: error.message }))
    : {};
  if (turn !== newest) return;
  const parsed = !analysis.error && analysis.tokens?.length > 0;
  byId("verdict").textContent = parsed ? (analysis.accepted ? "Accepted" : "Not accepted") : "";
  byId("verdict").className = analysis.accepted ? "good" : "bad";
  byId("tree").replaceChildren(
    parsed ? drawTree(analysis) : analysis.error ? nothing(analysis.error) : "",
  );
}

export function trySentence(text) {
  byId("sentence").value = text;
  byId("sentence").scrollIntoView({ block: "center" });
  parse();
}

function offerExample() {
  const longestFirst = state.overview.templates
    .slice(0, 5)
    .map(({ classes }) => classes.map((id) => state.classes.get(id).members[0]?.[0]))
    .filter((phrases) => phrases.every(Boolean))
    .sort((one, other) => other.length - one.length);
  byId("sentence").value ||= longestFirst[0]?.join(" ") ?? "";
}

byId("sentence").addEventListener("input", parse);
events.addEventListener("snapshot", offerExample, { once: true });
events.addEventListener("snapshot", parse);
