// The map of the crawl. Cytoscape is loaded when the map is first shown.

import { app } from "./app.js";
import { el, emptyState, put, select } from "./dom.js";
import { crawlTree } from "./graph.js";
import { shorten } from "./text.js";

const SIZES = { 25: "Best 25", 50: "Best 50", 100: "Best 100" };
const LEGEND = { selected: "Selected", other: "Not selected", cites: "Cites" };
const COLUMNS = ["Searches", "What they found", "Through citations", "A link further"];
const [ROW, BOX, GAP, MARGIN, SEARCH_WIDTH, FONT_SIZE] = [34, 27, 44, 20, 190, 12.5];
const [NARROWEST, WIDEST] = [250, 520];

export function crawlMap(session, openPaper) {
  let size = "25";
  let graph = null;
  const canvas = el("div.canvas", {
    role: "img",
    "aria-label":
      "A map of searches, papers and citations. Each paper's details give its trail in words.",
  });
  const headings = el("div.columns", { "aria-hidden": true });
  const message = el("div");
  const frame = el(
    "div.frame",
    { tabindex: 0, role: "group", "aria-label": "The map" },
    message,
    headings,
    canvas,
  );
  const setSize = (value) => {
    size = value;
    show();
  };
  const node = el(
    "section.map",
    { "aria-label": "Map" },
    el(
      "div.toolbar",
      el(
        "ul.legend",
        Object.entries(LEGEND).map(([kind, name]) => el(`li.${kind}`, name)),
        el("li.how", "Point at a paper to see all its links. Click to open it."),
      ),
      select("Papers on the map", SIZES, size, setSize),
    ),
    frame,
  );

  async function start() {
    const { default: cytoscape } = await import("../vendor/cytoscape-3.35.1.js");
    if (graph || session.signal.aborted) return;
    // The map is drawn at reading size and scrolls with the page, so it needs no zoom.
    graph = cytoscape({
      container: canvas,
      style: style(canvas),
      userZoomingEnabled: false,
      userPanningEnabled: false,
      boxSelectionEnabled: false,
      multiClickDebounceTime: 80,
      autoungrabify: true,
      autounselectify: true,
    });
    // "onetap" waits for the click to end, which would otherwise land on the opened paper.
    graph.on("onetap", "node[paper]", (event) => openPaper(event.target.data("paper")));
    graph.on("mouseover", "node", ({ target }) => {
      const related = target.closedNeighborhood();
      related.addClass("lit");
      graph.elements().difference(related).addClass("faded");
      canvas.title = target.data("title");
      canvas.style.cursor = target.data("paper") ? "pointer" : "";
    });
    graph.on("mouseout tap", "node", () => {
      graph.elements().removeClass("lit faded");
      canvas.title = canvas.style.cursor = "";
    });
    const restyle = () => graph.style(style(canvas));
    const { signal } = session;
    app.addEventListener("theme", restyle, { signal });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", restyle, { signal });
    signal.addEventListener("abort", () => graph.destroy());
  }

  async function show() {
    if (!node.offsetParent) return;
    try {
      if (!graph) await start();
    } catch {
      return put(
        message,
        emptyState(
          "warning",
          el("h2", "The map could not be loaded"),
          "Reload the page to try again.",
        ),
      );
    }
    if (session.signal.aborted) return;
    const tree = crawlTree(session, Number(size));
    const isEmpty = tree.nodes.length === 0;
    put(
      message,
      isEmpty &&
        emptyState(
          "trail",
          el("h2", "Nothing to map yet"),
          "Searches, papers and citations appear here as they are found.",
        ),
    );
    headings.hidden = canvas.hidden = isEmpty;
    if (isEmpty) return;
    const depth = Math.max(...tree.nodes.map((each) => each.column));
    const room = (frame.clientWidth - 2 * MARGIN - SEARCH_WIDTH) / depth - GAP;
    const width = Math.floor(Math.min(Math.max(room, NARROWEST), WIDEST));
    headings.style.gridTemplateColumns = `${SEARCH_WIDTH + GAP}px repeat(${depth}, ${width + GAP}px)`;
    headings.style.width =
      canvas.style.width = `${2 * MARGIN + SEARCH_WIDTH + depth * (width + GAP)}px`;
    canvas.style.height = `${tree.rows * ROW + MARGIN / 2}px`;
    put(
      headings,
      COLUMNS.slice(0, depth + 1).map((name) => el("span.label", name)),
    );
    // On a phone, the papers matter more than the searches to their left.
    if (graph.elements().empty() && frame.clientWidth < 2 * NARROWEST)
      frame.scrollLeft = SEARCH_WIDTH + GAP;
    graph.resize();
    graph.elements().remove();
    graph.add(
      elementsOf(tree, width, getComputedStyle(canvas).fontFamily, session.run.understood.keywords),
    );
  }

  for (const name of ["result", "mark"]) session.addEventListener(name, show);
  addEventListener("resize", show, { signal: session.signal });
  return { node, show };
}

function elementsOf({ nodes, links }, width, font, keywords) {
  const ruler = Object.assign(document.createElement("canvas").getContext("2d"), {
    font: `${FONT_SIZE}px ${font}`,
  });
  const idOf = (node) => `n${nodes.indexOf(node)}`;

  function paperBox({ kind, paper, title, year, column, row }) {
    const labelOf = (letters) => `${year ? `${year}   ` : ""}${shorten(title, letters)}`;
    let letters = Math.min(title.length, 120);
    while (letters > 1 && ruler.measureText(labelOf(letters)).width > width - 20) letters -= 1;
    return {
      data: { kind, paper, title, width, height: BOX, label: labelOf(letters) },
      position: {
        x: MARGIN + SEARCH_WIDTH + column * (width + GAP) - width / 2,
        y: (row + 0.5) * ROW,
      },
    };
  }

  function searchBox({ kind, title, row }) {
    // Later searches repeat the request's words, so they are named by what they add.
    const label = shorten(
      title.startsWith(`${keywords} `) ? `+${title.slice(keywords.length)}` : title,
      64,
    );
    return {
      data: { kind, title, label, width: SEARCH_WIDTH, height: BOX + ROW },
      position: { x: MARGIN + SEARCH_WIDTH / 2, y: (row + 1) * ROW },
    };
  }

  const edge = (from, to, kind, more) => ({
    data: { source: idOf(from), target: idOf(to), kind, ...more },
  });
  const arc = (from, to) =>
    Math.sign(from.row - to.row) * Math.min(40 + 6 * Math.abs(from.row - to.row), 2 * GAP);
  return [
    ...nodes.map((node) => {
      const { data, position } = (node.paper ? paperBox : searchBox)(node);
      return { data: { ...data, id: idOf(node) }, position };
    }),
    ...nodes.filter((node) => node.parent).map((node) => edge(node.parent, node, node.step)),
    ...links.map(([from, to]) =>
      edge(from, to, "link", {
        bend: from.column === to.column ? -arc(from, to) : 0,
        from: from.column < to.column ? "50% 0" : "-50% 0",
        to: to.column < from.column ? "50% 0" : "-50% 0",
      }),
    ),
  ];
}

function style(canvas) {
  // The theme's colours depend on the colour scheme, which only an element can resolve.
  const colour = (name) => {
    canvas.style.color = `var(--${name})`;
    return getComputedStyle(canvas).color;
  };
  const rules = {
    core: { "active-bg-opacity": 0 },
    node: {
      shape: "round-rectangle",
      "corner-radius": 7,
      width: "data(width)",
      height: "data(height)",
      label: "data(label)",
      "font-family": getComputedStyle(canvas).fontFamily,
      "font-size": FONT_SIZE,
      "text-valign": "center",
      color: colour("muted"),
      "background-color": colour("surface"),
      "border-color": colour("line-strong"),
      "border-width": 1,
      "overlay-opacity": 0,
    },
    "node[paper]": { "text-halign": "right", "text-margin-x": (node) => 9 - node.data("width") },
    "node[kind='selected']": {
      "background-color": colour("accent-wash"),
      "border-color": colour("accent-line"),
      color: colour("ink"),
    },
    "node[kind='search']": {
      "background-color": colour("sunken"),
      "border-width": 0,
      color: colour("ink"),
      "font-weight": 500,
      "text-wrap": "wrap",
      "text-max-width": SEARCH_WIDTH - 22,
      "line-height": 1.3,
    },
    edge: {
      width: 1.2,
      events: "no",
      "line-color": colour("line-strong"),
      "curve-style": "round-taxi",
      "taxi-direction": "rightward",
      "taxi-turn": GAP / 2,
      "taxi-radius": 8,
      "taxi-turn-min-distance": 0,
      "arrow-scale": 0.8,
      "source-arrow-color": colour("accent"),
      "target-arrow-color": colour("accent"),
    },
    "edge[kind!='search']": { "line-color": colour("accent-line") },
    "edge[kind='expand'], edge[kind='link']": { "target-arrow-shape": "triangle" },
    "edge[kind='citing']": { "source-arrow-shape": "triangle" },
    "edge[kind='link']": {
      visibility: "hidden",
      "curve-style": "unbundled-bezier",
      "edge-distances": "endpoints",
      "control-point-distances": "data(bend)",
      "source-endpoint": "data(from)",
      "target-endpoint": "data(to)",
    },
    "edge.lit": { visibility: "visible", "line-color": colour("accent") },
    "node.lit": { "border-color": colour("accent"), color: colour("ink") },
    ".faded": { opacity: 0.4 },
  };
  return Object.entries(rules).map(([selector, values]) => ({ selector, style: values }));
}
