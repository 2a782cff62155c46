// Which papers the address asks for, and in what order.

import { param } from "../base/address.js";
import { fold } from "../base/text.js";
import { isSelected, verdictOf } from "./store.js";

const marked = (mark) => (paper) => paper.mark === mark;
const links = (paper) => paper.found_by.filter((step) => step.paper).length;

const isNew = (paper) => paper.flags.includes("new") || paper.flags.includes("newly selected");

export const FILTERS = {
  all: ["All papers", () => true],
  selected: ["Selected", isSelected],
  unsure: ["Maybe", (paper) => verdictOf(paper) === "maybe"],
  new: ["New", isNew],
  unmarked: ["Not marked yet", marked(null)],
  yes: ["Marked yes", marked("yes")],
  maybe: ["Marked maybe", marked("maybe")],
  no: ["Marked no", marked("no")],
  noted: ["With a note", (paper) => paper.note],
  linked: [
    "Found by citation only",
    (paper) => paper.found_by.length > 0 && paper.found_by.every((step) => step.paper),
  ],
};

const TIERS = { yes: 0, maybe: 1 };

/** 0 is selected, 1 maybe, 2 any other candidate, and 3 one that the user marked no. */
export const tierOf = (paper) => (paper.mark === "no" ? 3 : (TIERS[verdictOf(paper)] ?? 2));

const { compare } = new Intl.Collator("en");
const byDate = (sign) => (one, other) =>
  !one.published - !other.published || sign * compare(one.published, other.published);

export const ORDERS = {
  best: ["Best match", (one, other) => tierOf(one) - tierOf(other)],
  newest: ["Newest", byDate(-1)],
  oldest: ["Oldest", byDate(1)],
  linked: ["Most linked", (one, other) => links(other) - links(one)],
  title: ["Title", (one, other) => compare(one.title, other.title)],
};

// By a paper's list of ids, which stays the same object when its mark or note changes.
const folded = new WeakMap();

function holds({ title, abstract, authors, venue, published, ids, note }, word) {
  if (!folded.has(ids))
    folded.set(ids, fold([title, abstract, authors, venue, published, ids].join(" ")));
  return folded.get(ids).includes(word) || (note && fold(note).includes(word));
}

export function arranged(papers) {
  const words = fold(param("q")).split(/\s+/).filter(Boolean);
  return papers
    .filter(FILTERS[param("show", FILTERS)][1])
    .filter((paper) => words.every((word) => holds(paper, word)))
    .sort(ORDERS[param("sort", ORDERS)][1]);
}
