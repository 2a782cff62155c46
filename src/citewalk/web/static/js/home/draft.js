// The request that is being written.

import { computed, signal } from "../../vendor/preact.js";
import { go } from "../base/address.js";
import { remembered } from "../base/memory.js";
import { server } from "../base/server.js";
import { lines } from "../base/text.js";

const BLANK = {
  text: "",
  /** "search" or "ask" once the user has chosen; until then it follows the text. */
  mode: null,
  after: "",
  before: "",
  must: "",
  mustNot: "",
  named: "",
  seeds: [],
  skippedSources: [],
  effort: "normal",
  depth: "2",
  maxPapers: "",
};

const written = remembered("draft", {}, "sessionStorage");
export const draft = computed(() => ({ ...BLANK, ...written.value }));
/** The panel of options that is open under the box. */
export const openPanel = signal(null);

export const updateDraft = (changes) => (written.value = { ...written.value, ...changes });

export function replaceDraft(values = {}) {
  written.value = values;
  openPanel.value = values.seeds?.length ? "seeds" : null;
}

export function editDraft(values) {
  replaceDraft(values);
  go("#/");
}

export function addSeeds(papers) {
  const byId = new Map([...draft.value.seeds, ...papers].map((paper) => [paper.id, paper]));
  updateDraft({ seeds: [...byId.values()], mode: "search" });
  openPanel.value = "seeds";
}

export const chosenSources = ({ skippedSources }) =>
  server.value.sources.filter((name) => !skippedSources.includes(name));

/** A question for a fact is answered. One that asks for papers, or is long, is searched for. */
export function modeOf({ mode, text, seeds, named, must, mustNot }) {
  const asksForFact =
    /^\s*(what|which|who|where|when|how (many|much|long|often))\b[^?\n]{0,200}\?\s*$/i.test(text) &&
    !/\b(papers?|stud(y|ies)|works?|research|articles?|literature|trials|methods|approaches|evidence|known)\b/i.test(
      text,
    );
  return mode ?? (asksForFact && !(seeds.length || named || must || mustNot) ? "ask" : "search");
}

const scopeOf = (draft) => ({
  before: draft.before.trim() || null,
  after: draft.after.trim() || null,
  sources: chosenSources(draft),
});

export const asQuestion = (draft) => ({ question: draft.text.trim(), ...scopeOf(draft) });

export const asSearch = (draft) => ({
  query: draft.text,
  must: lines(draft.must),
  must_not: lines(draft.mustNot),
  like: [...lines(draft.named), ...draft.seeds],
  depth: Number(draft.depth),
  effort: draft.effort,
  max_papers: draft.maxPapers ? Number(draft.maxPapers) : null,
  ...scopeOf(draft),
});

/** The draft that would search for the same again. */
export function draftOf({ query, understood, sources, papers, cannot_resume: isForeign }) {
  // What was read from the text would otherwise outlive an edit of that text.
  const given = (value) => (value && !query.includes(value.replace(/-01-01$/, "")) ? value : "");
  const isUnused = (name) => !isForeign && !sources.some((source) => source.name === name);
  const asSeed = ({ id, title, abstract, authors, published }) => ({
    id,
    title,
    abstract,
    authors,
    published: published ?? "",
  });
  return {
    text: query,
    mode: "search",
    after: given(understood.after),
    before: given(understood.before),
    must: understood.must.filter(given).join("\n"),
    mustNot: understood.must_not.filter(given).join("\n"),
    skippedSources: server.value.sources.filter(isUnused),
    seeds: papers.filter((paper) => paper.flags.includes("known")).map(asSeed),
  };
}
