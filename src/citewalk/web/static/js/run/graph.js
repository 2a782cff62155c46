// The citations among a run's papers, and where each paper goes on the map.

import { tierOf } from "./arranging.js";
import { isSelected } from "./store.js";

/** The room that a paper needs with its label, and the margin that holds the years. */
const [CELL_WIDTH, CELL_HEIGHT, GUTTER] = [84, 62, 44];
// With more room than the papers need, each finds a place near those that it is linked to.
const ROOMINESS = 1.5;
const SMOOTHINGS = 12;

/** For each id: `cites`, `citedBy` and `linked` as sets of ids, and `ties` to selected papers. */
export function graphOf(run, links) {
  const blank = () => ({ cites: new Set(), citedBy: new Set(), linked: new Set() });
  const graph = new Map(run.papers.value.map((paper) => [paper.id, blank()]));
  for (const link of links) {
    const [from, to] = link.map((id) => run.paper(id)?.id);
    if (!from || !to || from === to) continue;
    graph.get(from).cites.add(to);
    graph.get(from).linked.add(to);
    graph.get(to).citedBy.add(from);
    graph.get(to).linked.add(from);
  }
  for (const node of graph.values())
    node.ties = [...node.linked].filter((id) => isSelected(run.paper(id))).length;
  return graph;
}

/** The selected papers, then those most linked to them; of the rest, any that has a link. */
export function papersThatMatter(papers, graph, most) {
  const weight = (paper) => (isSelected(paper) ? most : graph.get(paper.id).ties);
  return papers
    .filter((paper) => tierOf(paper) < 2 || graph.get(paper.id).linked.size)
    .sort((one, other) => weight(other) - weight(one))
    .slice(0, most);
}

/** Newest at the top, so that citations point down. No two overlap. Gives [{id, year, x, y}]. */
export function placesOf(papers, graph, width) {
  const columns = Math.max(Math.floor((width - GUTTER) / CELL_WIDTH), 1);
  const step = Math.min((CELL_HEIGHT * ROOMINESS) / columns, CELL_HEIGHT);
  const dated = papers.toSorted((one, other) =>
    (other.published ?? "").localeCompare(one.published ?? "", "en"),
  );
  const sides = sidesOf(
    dated.map((paper) => paper.id),
    graph,
  );
  const lowest = Array(columns).fill(-Infinity);
  let [y, year] = [0, null];
  return dated.map(({ id, published }) => {
    const itsYear = published?.slice(0, 4) ?? "Undated";
    y += year === null ? CELL_HEIGHT / 2 : itsYear === year ? step : Math.max(step, 16);
    year = itsYear;
    const distance = (column) => Math.abs(column + 0.5 - sides.get(id) * columns);
    const free = [...lowest.keys()].filter((column) => y - lowest[column] >= CELL_HEIGHT);
    const column = free.sort((one, other) => distance(one) - distance(other))[0];
    lowest[column] = y;
    return { id, year, x: GUTTER + ((column + 0.5) * (width - GUTTER)) / columns, y };
  });
}

/** Each paper's place from left to right, in 0..1. Each round draws it towards its neighbours. */
function sidesOf(ids, graph) {
  const spread = (order) => new Map(order.map((id, place) => [id, (place + 0.5) / ids.length]));
  let sides = new Map(ids.map((id, place) => [id, (0.5 + place * 0.618) % 1]));
  for (let round = 0; round < SMOOTHINGS; round++) {
    const pull = (id) => {
      const near = [id, ...graph.get(id).linked].filter((other) => sides.has(other));
      return near.reduce((sum, other) => sum + sides.get(other), 0) / near.length;
    };
    const pulls = new Map(ids.map((id) => [id, pull(id)]));
    sides = spread(ids.toSorted((one, other) => pulls.get(one) - pulls.get(other)));
  }
  return sides;
}
