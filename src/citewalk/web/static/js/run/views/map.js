// The map: the papers that matter, by date, with every citation among them.

import { html, useMemo, useState } from "../../../vendor/preact.js";
import { change, linkTo, param } from "../../base/address.js";
import { useFetched } from "../../base/hooks.js";
import { count, dotted, number, shorten } from "../../base/text.js";
import { PaperPane } from "../../paper/pane.js";
import { Select } from "../../ui/controls.js";
import { Empty, Fetched } from "../../ui/states.js";
import { Drawing } from "../drawing.js";
import { graphOf, papersThatMatter } from "../graph.js";
import { isSelected } from "../store.js";

const SIZES = [
  ["25", "Up to 25"],
  ["50", "Up to 50"],
  ["", "Up to 100"],
  ["300", "Up to 300"],
];
const LEGEND = { yes: "Selected", maybe: "Maybe", other: "Not selected" };
const LEADERS = 8;
const FIRST_HITS = 10;

const searchesOf = ({ found_by: steps }) => [
  ...new Set(
    steps.filter((step) => step.rank <= FIRST_HITS && step.query).map((step) => step.query),
  ),
];

export const label = "Map";
export const showsPaper = true;

export function View({ run }) {
  const links = useFetched(`${run.path}/links`, run.result.value.counts.found, run.running.value);
  const draw = (data) => html`<${CitationMap} run=${run} links=${data.links} />`;
  return html`<${Fetched} from=${links}>${draw}<//>`;
}

function CitationMap({ run, links }) {
  const size = new Map(SIZES).has(param("size")) ? param("size") : "";
  const [pointedAt, pointAt] = useState(null);
  // A mark changes a paper's colour, but not which papers are drawn or where.
  const [graph, papers] = useMemo(() => {
    const graph = graphOf(run, links);
    return [graph, papersThatMatter(run.papers.value, graph, Number(size || 100))];
  }, [run.result.value, links, size]);
  if (!papers.length)
    return html`<${Empty} icon="trail" title="Nothing to map yet"
      text="Papers appear here once they are selected, or linked by a citation." />`;
  const drawn = new Set(papers.map((paper) => paper.id));
  const edges = papers.flatMap(({ id }) =>
    [...graph.get(id).cites].filter((to) => drawn.has(to)).map((to) => [id, to]),
  );
  const open = run.paper(param("paper"));
  const centre = [pointedAt, open?.id].find((id) => graph.has(id));
  const isHit = (paper) => searchesOf(paper).includes(param("search"));
  const hits = param("search") && new Set(papers.filter(isHit).map((paper) => paper.id));
  const lit = centre ? new Set([centre, ...graph.get(centre).linked]) : hits;
  const list = (title, ids, figure) =>
    html`<${Linked} ...${{ run, title, ids, figure, pointAt }} />`;
  const citedBySelected = (id) =>
    [...graph.get(id).citedBy].filter((from) => isSelected(run.paper(from))).length;
  const leaders = [...drawn]
    .filter(citedBySelected)
    .sort((one, other) => citedBySelected(other) - citedBySelected(one));
  return html`
    <div class="map">
      <section aria-label="Map">
        <div class="toolbar">
          <ul class="legend">
            <li><b>${count(papers.length, "paper")}, ${count(edges.length, "citation")}</b></li>
            ${Object.entries(LEGEND).map(([kind, name]) => html`<li class=${kind}>${name}</li>`)}
          </ul>
          <${Select} aria-label="Papers on the map" options=${SIZES} value=${size}
            onChoose=${(chosen) => change({ size: chosen })} />
        </div>
        <p class="hint">
          A paper cites those below it, and grows with its links to the selected ones.
        </p>
        <${Drawing} ...${{ run, papers, graph, edges, centre, lit, pointAt }} open=${open?.id} />
      </section>
      <aside aria-label="About the map">
        <${PaperPane} run=${run}>
          ${open && list("Cited by", [...graph.get(open.id).citedBy])}
          ${open && list("Cites", [...graph.get(open.id).cites])}
        <//>
        <div hidden=${Boolean(param("paper"))}>
          ${list("Most cited by the selected papers", leaders.slice(0, LEADERS), citedBySelected)}
          <${Searches} papers=${papers} keywords=${run.result.value.understood.keywords} />
        </div>
      </aside>
    </div>`;
}

function Linked({ run, title, ids, figure, pointAt }) {
  const row = (id) => {
    const { title, published } = run.paper(id);
    return html`
      <li key=${id}>
        <a href=${linkTo({ paper: id })} onPointerMove=${() => pointAt(id)}
          onPointerLeave=${() => pointAt(null)}
          onClick=${() => pointAt(null)}>
          <span>${shorten(title, 110)}</span>
          <small>${figure ? `${figure(id)}×` : published?.slice(0, 4)}</small>
        </a>
      </li>`;
  };
  if (!ids.length) return null;
  return html`
    <${figure ? "h2" : "h4"} class="label">${dotted(title, !figure && number(ids.length))}<//>
    <ul class="linked">${ids.map(row)}</ul>`;
}

function Searches({ papers, keywords }) {
  const queries = papers.flatMap(searchesOf);
  const row = ([query, hits]) => {
    const isChosen = query === param("search");
    // Later searches repeat the request's words, so they are named by what they add.
    const name = query.startsWith(`${keywords} `) ? `+${query.slice(keywords.length)}` : query;
    return html`
      <li key=${query}>
        <button aria-pressed=${isChosen} onClick=${() => change({ search: !isChosen && query })}>
          <span>${shorten(name, 110)}</span><small>${number(hits.length)}</small>
        </button>
      </li>`;
  };
  if (!queries.length) return null;
  return html`
    <h2 class="label">The first hits of each search</h2>
    <ul class="linked">${[...Map.groupBy(queries, (query) => query)].map(row)}</ul>`;
}
