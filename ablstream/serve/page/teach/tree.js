// The brackets of a parse as a tree, over its words and phrases.

import { titleOf, toneOfClass } from "../state.js";
import { html } from "../widgets.js";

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

export function Tree({ analysis }) {
  const edges = columns(analysis);
  const nodes = nodesOf(analysis, edges);
  const base = 12 + LEVEL * Math.max(0, ...nodes.map((node) => node.height));
  const y = (node) => base - LEVEL * node.height;
  const middle = (start, end) => (edges[start] + edges[end]) / 2;
  const width = Math.max(edges[0], edges.at(-1));
  const drawBranches = (node) =>
    node.children.map((child) => html`<path d="M${node.x} ${y(node)}H${child.x}V${y(child)}" />`);
  const drawPhrase = ([start, end, id]) => html`<g class="phrase ${toneOfClass(id)}">
    <rect x=${Math.min(edges[start], edges[end]) + 3} y=${base} height="48" rx="7"
      width=${Math.abs(edges[end] - edges[start]) - 6} />
    <text x=${middle(start, end)} y=${base + 39}>${titleOf(id)}</text>
  </g>`;
  const drawWord = (word, at) =>
    html`<text class="word" x=${middle(at, at + 1)} y=${base + 21}>${word}</text>`;
  return html`<div class="tree">
    <svg viewBox="0 0 ${width} ${base + 50}" role="img" aria-label="The tree"
      style=${{ width: `clamp(${SMALLEST_SCALE * width}px, 100%, ${width}px)` }}>
      ${nodes.map(drawBranches)}
      ${nodes.map((node) => html`<circle cx=${node.x} cy=${y(node)} r="3" />`)}
      ${analysis.phrases.map(drawPhrase)} ${analysis.tokens.map(drawWord)}
    </svg>
  </div>`;
}
