// The papers: filtered, sorted, and drawn a screenful at a time.

import { paperCard } from "./card.js";
import { button, el, emptyState, icon, put, select, skeleton } from "./dom.js";
import { onKeys } from "./keys.js";
import { isSelected } from "./session.js";
import { count, fold, number } from "./text.js";

const PAGE = 30;
const FILTERS = {
  all: ["All papers", () => true],
  selected: ["Selected", isSelected],
  unmarked: ["Not marked yet", (paper) => !paper.mark],
  yes: ["Marked yes", (paper) => paper.mark === "yes"],
  maybe: ["Marked maybe", (paper) => paper.mark === "maybe"],
  no: ["Marked no", (paper) => paper.mark === "no"],
  linked: [
    "Found by citation only",
    (paper) => paper.found_by.length > 0 && paper.found_by.every((step) => step.paper),
  ],
};
const collator = new Intl.Collator("en");
const byDate = (sign) => (one, other) =>
  !one.published - !other.published || sign * collator.compare(one.published, other.published);
const links = (paper) => paper.found_by.filter((step) => step.paper).length;
const ORDERS = {
  best: ["Best match", (one, other) => isSelected(other) - isSelected(one)],
  newest: ["Newest", byDate(-1)],
  oldest: ["Oldest", byDate(1)],
  linked: ["Most linked", (one, other) => links(other) - links(one)],
  title: ["Title", (one, other) => collator.compare(one.title, other.title)],
};
const labels = (table) =>
  Object.fromEntries(Object.entries(table).map(([key, [label]]) => [key, label]));

const searchable = new WeakMap();

function textOf(paper) {
  if (!searchable.has(paper)) {
    const { title, abstract, authors, venue, published, ids, note } = paper;
    searchable.set(paper, fold([title, abstract, authors, venue, published, ids, note].join(" ")));
  }
  return searchable.get(paper);
}

export function paperList(session, saved, save, openPaper) {
  const cards = new Map();
  /** The ids in their order on the page. A mark never moves a paper by itself. */
  let order = [];
  let selectedAtTop = 0;
  let drawn = PAGE;
  /** While the user works in the list, a new ranking waits for them to ask for it. */
  let held = false;

  const rows = el("div.papers");
  const message = el("div");
  const waiting = el("div.waiting");
  const total = el("span.hint.total", { role: "status" });
  const more = button(".more", null, "Show more", showMore);
  const filter = el("input", {
    type: "search",
    value: saved.text,
    placeholder: "Filter by word, author or year",
    "aria-label": "Filter the papers",
    oninput: () => choose({ text: filter.value }),
  });
  const show = select("Show", labels(FILTERS), saved.show, (value) => choose({ show: value }));
  const sort = select("Sort by", labels(ORDERS), saved.sort, (value) => choose({ sort: value }));
  const toolbar = el("div.toolbar", el("label.filter", icon("search"), filter), show, sort);
  const node = el(
    "section.list",
    { "aria-label": "Papers" },
    toolbar,
    waiting,
    message,
    rows,
    el("div.list-foot", more, total),
  );

  function choose(changes) {
    save(changes);
    drawn = PAGE;
    letMove();
  }

  function letMove() {
    held = false;
    arrange();
  }

  function arrange() {
    const words = fold(saved.text).split(/\s+/).filter(Boolean);
    const papers = session.papers
      .filter(FILTERS[saved.show][1])
      .filter((paper) => words.every((word) => textOf(paper).includes(word)))
      .sort(ORDERS[saved.sort][1]);
    const ids = papers.map((paper) => paper.id);
    const moved = order.slice(0, drawn).some((id, place) => ids[place] !== id);
    const reorder = () => {
      letMove();
      node.scrollIntoView({ block: "start" });
    };
    put(
      waiting,
      held &&
        moved &&
        button(".primary", null, "The ranking has changed. Update the list", reorder),
    );
    if (!held || !moved) {
      order = ids;
      selectedAtTop = papers.filter(isSelected).length;
    }
    draw();
  }

  function cardOf(id) {
    if (!cards.has(id)) cards.set(id, paperCard(session, id, openPaper));
    return cards.get(id);
  }

  const groups = { selected: el("h2.label.group"), others: el("h2.label.group") };

  function draw() {
    order = order.filter((id) => session.byId.has(id));
    const shown = order.slice(0, drawn).map(cardOf);
    for (const card of shown) card.update();
    const nodes = shown.map((card) => card.node);
    const split = saved.sort === "best" ? selectedAtTop : 0;
    if (split < nodes.length) nodes.splice(split, 0, put(groups.others, othersHeading(split)));
    if (split) nodes.unshift(put(groups.selected, `Selected · ${number(split)}`));
    // Moving a node would take the focus from it, so only those out of place are touched.
    const wanted = new Set(nodes);
    for (const child of [...rows.children]) if (!wanted.has(child)) child.remove();
    nodes.forEach(
      (child, place) =>
        rows.children[place] === child || rows.insertBefore(child, rows.children[place] ?? null),
    );
    more.hidden = order.length <= drawn;
    put(total, order.length > 0 && totalText());
    put(message, order.length === 0 && nothingToShow());
  }

  function othersHeading(split) {
    if (split) return "Other candidates";
    if (saved.sort !== "best" || saved.show !== "all" || saved.text)
      return count(order.length, "paper");
    return session.run.state === "finished"
      ? "None was selected. These came nearest"
      : "Leading candidates";
  }

  function totalText() {
    const { found } = session.run.counts;
    return order.length === found
      ? count(found, "paper")
      : `${number(order.length)} of ${count(found, "paper")}`;
  }

  function nothingToShow() {
    if (session.papers.length) {
      const reset = () => {
        [filter.value, show.value] = ["", "all"];
        choose({ text: "", show: "all" });
      };
      const text = `None of the ${count(session.papers.length, "paper")} fits it.`;
      return emptyState(
        "search",
        el("h2", "Nothing passes this filter"),
        text,
        button("", null, "Clear the filter", reset),
      );
    }
    if (session.running) return skeleton(4);
    if (session.run.state !== "finished") {
      return emptyState(
        "stop",
        el("h2", "No papers yet"),
        "The search ended before it had found any.",
      );
    }
    return emptyState(
      "search",
      el("h2", "No papers were found"),
      "Try other words, wider dates or fewer conditions.",
    );
  }

  function showMore() {
    drawn += PAGE;
    draw();
  }

  const currentId = () => document.activeElement.closest(".papers .paper")?.dataset.id;

  function move(step) {
    const inSight = (id) => cardOf(id).node.getBoundingClientRect().bottom > 120;
    const place = currentId()
      ? order.indexOf(currentId()) + step
      : order.slice(0, drawn).findIndex(inSight);
    if (!order[place]) return;
    if (place >= drawn) showMore();
    const card = cardOf(order[place]).node;
    card.focus({ preventScroll: true });
    card.scrollIntoView({ block: "nearest" });
  }

  const withCurrent = (action) => () => currentId() && action(cardOf(currentId()));
  const markAndMove = (verdict) =>
    withCurrent((card) => {
      card.mark(verdict);
      move(1);
    });
  onKeys(
    {
      j: () => move(1),
      k: () => move(-1),
      y: markAndMove("yes"),
      m: markAndMove("maybe"),
      n: markAndMove("no"),
      u: withCurrent((card) => card.mark(null)),
      o: withCurrent((card) => card.node.querySelector("h3 a")?.click()),
      Enter: withCurrent((card) => card.toggle()),
      "/": () => filter.focus(),
    },
    session.signal,
  );

  const nearEnd = new IntersectionObserver(([entry]) => entry.isIntersecting && showMore(), {
    rootMargin: "900px",
  });
  nearEnd.observe(more);
  session.signal.addEventListener("abort", () => nearEnd.disconnect());
  for (const name of ["focusin", "click"]) rows.addEventListener(name, () => (held = true));
  session.addEventListener("result", arrange);
  session.addEventListener("mark", () =>
    order.slice(0, drawn).forEach((id) => cardOf(id).update()),
  );
  arrange();
  return { node, letMove, shown: () => order };
}
