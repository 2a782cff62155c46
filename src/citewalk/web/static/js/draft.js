// The request that is being written.

import { forTab } from "./memory.js";

const blank = () => ({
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
});

export const draft = { ...blank(), ...forTab.get("draft", {}) };

export function updateDraft(changes) {
  forTab.set("draft", Object.assign(draft, changes));
}

export function replaceDraft(values = {}) {
  updateDraft({ ...blank(), ...values });
}

export const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** A question for a fact is answered. One that asks for papers, or is long, is searched for. */
export function modeOf({ mode, text, seeds, named, must, mustNot }) {
  const asksForFact =
    /^\s*(what|which|who|where|when|how (many|much|long|often))\b[^?\n]{0,200}\?\s*$/i.test(text) &&
    !/\b(papers?|stud(y|ies)|works?|research|articles?|literature|trials|methods|approaches|evidence|known)\b/i.test(
      text,
    );
  return mode ?? (asksForFact && !(seeds.length || named || must || mustNot) ? "ask" : "search");
}
