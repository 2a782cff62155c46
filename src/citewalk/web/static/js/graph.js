// The crawl as a tree, from the papers' trails: searches, their hits, and what those led to.

import { isSelected } from "./session.js";

const HIGH_RANK = 10;
const UNSEARCHED = { seed: "Your seeds", library: "The library", lookup: "Looked up" };

/** The search that ranked a paper highest. */
const originOf = (paper) =>
  paper?.found_by.filter((step) => !step.paper).sort((a, b) => (a.rank ?? 0) - (b.rank ?? 0))[0];

/**
 * The best `size` papers, each under the search or the paper that did most to find it.
 * A node is {kind, title, children, column, row}; a paper's also has `paper` (its id), `year`,
 * and `step`, by which its parent reached it. `links` are the other citations, as [from, to].
 */
export function crawlTree(session, size) {
  const best = session.papers
    .filter((paper) => paper.mark !== "no")
    .sort((one, other) => isSelected(other) - isSelected(one))
    .slice(0, size);
  const leading = new Set(best);
  const [roots, nodes] = [new Map(), new Map()];
  const linked = (step) => session.byId.get(step.paper);
  const isHighHit = (paper) => originOf(paper) && (originOf(paper).rank ?? 0) <= HIGH_RANK;

  function mainStep(paper) {
    if (!paper || isHighHit(paper)) return originOf(paper);
    const fromHighHit = (step) => leading.has(linked(step)) && isHighHit(linked(step));
    return paper.found_by.find(fromHighHit) ?? originOf(paper) ?? paper.found_by[0];
  }

  function rootFor(step) {
    const title = step?.query ?? UNSEARCHED[step?.action] ?? "Other ways";
    if (!roots.has(title)) roots.set(title, { kind: "search", title, children: [] });
    return roots.get(title);
  }

  function nodeFor(id, title, below = new Set()) {
    if (nodes.has(id)) return nodes.get(id);
    const paper = session.byId.get(id);
    const step = mainStep(paper);
    const parentId = step?.paper && (linked(step)?.id ?? step.paper);
    const isLinked = parentId && !below.add(id).has(parentId);
    const parent = isLinked ? nodeFor(parentId, step.title, below) : rootFor(step);
    const node = {
      kind: paper && isSelected(paper) ? "selected" : "other",
      paper: id,
      title: paper?.title ?? title,
      year: paper?.published?.slice(0, 4),
      step: isLinked ? step.action : "search",
      parent,
      children: [],
    };
    parent.children.push(node);
    return nodes.set(id, node).get(id);
  }

  for (const paper of best) nodeFor(paper.id);
  const links = [...nodes].flatMap(([id, node]) =>
    (session.byId.get(id)?.found_by ?? []).flatMap((step) => {
      const other = nodes.get(linked(step)?.id);
      if (!other || other === node.parent || other.parent === node) return [];
      return [step.action === "expand" ? [other, node] : [node, other]];
    }),
  );
  return { nodes: [...roots.values(), ...nodes.values()], links, rows: place(roots.values()) };
}

/** Each node starts in its first child's row, so the tree reads like an outline. */
function place(roots) {
  const spread = (node, column, row) => {
    Object.assign(node, { column, row });
    const next = node.children.reduce((at, child) => spread(child, column + 1, at), row);
    return Math.max(next, row + 1);
  };
  // A search's box is two rows high, and half a row parts it from the next.
  return [...roots].reduce((row, root) => Math.max(spread(root, 0, row), row + 2) + 0.5, 0);
}
