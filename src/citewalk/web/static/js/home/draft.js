// The request that is being written.

import { computed, signal } from "../../vendor/preact.js";
import { go } from "../base/address.js";
import * as api from "../base/api.js";
import { remembered } from "../base/memory.js";
import { readRuns, server, titleOf } from "../base/server.js";
import { lines } from "../base/text.js";

const SENT_KEPT = 100;
const BLANK = {
  text: "",
  /** "search" or "ask" once the user has chosen; until then it follows the text. */
  mode: null,
  /** The run that this was taken from, as {run, title}, and whether to work within it. */
  origin: null,
  joins: false,
  after: "",
  before: "",
  must: "",
  mustNot: "",
  /** Once the user has edited them, these replace the criteria and those in the text. */
  conditions: null,
  venue: "",
  cites: "",
  citedBy: "",
  choices: "",
  named: "",
  seeds: [],
  skippedSources: [],
  effort: "normal",
  depth: "2",
  maxPapers: "",
};

const written = remembered("draft", {}, "sessionStorage");
/** The drafts that started the latest runs, as [run, draft]. A run keeps only their outcome. */
const sent = remembered("sent", []);
export const draft = computed(() => ({ ...BLANK, ...written.value }));
/** The panel of options that is open under the box. */
export const openPanel = signal(null);

export const updateDraft = (changes) => (written.value = { ...written.value, ...changes });

export function replaceDraft(values = {}) {
  written.value = values;
  openPanel.value = values.conditions ? "criteria" : values.seeds?.length ? "seeds" : null;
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

const QUESTION =
  /^\s*(wh(at|ich|o|ere|en)|how (many|much|long|often)|is|are|was|were|do|does|did|can)\b.{0,200}\?\s*$/i;
const FOR_PAPERS =
  /\b(papers?|stud(y|ies)|works?|research|articles?|literature|trials|methods|approaches|evidence|known)\b/i;

/** A question for a fact is answered. One that asks for papers, or is long, is searched for. */
export function modeOf({ mode, text, seeds, ...rest }) {
  const asksForFact = QUESTION.test(text) && !FOR_PAPERS.test(text);
  const isNarrowed = ["named", "must", "mustNot", "venue", "cites", "citedBy"].some(
    (key) => rest[key],
  );
  return mode ?? (asksForFact && !seeds.length && !isNarrowed ? "ask" : "search");
}

const scopeOf = (draft) => ({
  before: draft.before.trim() || null,
  after: draft.after.trim() || null,
  sources: chosenSources(draft),
});

export const asQuestion = (draft) => ({
  question: draft.text.trim(),
  choices: lines(draft.choices),
  run: draft.joins ? draft.origin.run : null,
  ...scopeOf(draft),
});

const asSearch = (draft) => ({
  query: draft.text,
  into: draft.joins ? draft.origin.run : null,
  ...(draft.conditions
    ? { conditions: draft.conditions.filter(({ text }) => text.trim()) }
    : { must: lines(draft.must), must_not: lines(draft.mustNot) }),
  venue: lines(draft.venue),
  cites: lines(draft.cites),
  cited_by: lines(draft.citedBy),
  like: [...lines(draft.named), ...draft.seeds],
  depth: Number(draft.depth),
  effort: draft.effort,
  max_papers: draft.maxPapers ? Number(draft.maxPapers) : null,
  ...scopeOf(draft),
});

export function keepDraft(run, values) {
  const others = sent.value.filter(([other]) => other !== run).slice(0, SENT_KEPT);
  sent.value = [[run, { ...values, seeds: [], named: "" }], ...others];
}

/** Gives the run's id. */
export async function startSearch(values) {
  const { run } = await api.post("runs", asSearch({ ...BLANK, ...values }));
  if (run !== values.origin?.run) keepDraft(run, values);
  readRuns();
  return run;
}

/** Starts a search that joins this run, or a question to its selected papers. */
export const editWithin = (result, mode) =>
  editDraft({ mode, origin: { run: result.run, title: titleOf(result) }, joins: true });

/** The draft that would search for the same again. */
export function draftOf(result) {
  const { run, query, understood, sources, papers, cannot_resume: isForeign } = result;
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
    after: given(understood.after),
    before: given(understood.before),
    must: understood.must.filter(given).join("\n"),
    mustNot: understood.must_not.filter(given).join("\n"),
    skippedSources: server.value.sources.filter(isUnused),
    ...new Map(sent.value).get(run),
    mode: "search",
    origin: isForeign ? null : { run, title: titleOf(result) },
    joins: false,
    seeds: papers.filter((paper) => paper.flags.includes("known")).map(asSeed),
  };
}
