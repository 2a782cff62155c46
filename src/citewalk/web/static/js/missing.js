// "Why is this paper missing?"

import * as api from "./api.js";
import { button, dialog, el, notice, put, toast } from "./dom.js";

const STAGES = ["In a source", "In scope", "Reached", "Judged", "Selected"];
// How many of the stages a paper passed.
const PASSED = {
  "in no source": 0,
  "outside the dates": 1,
  "filtered out": 1,
  "never reached": 2,
  unjudged: 3,
  rejected: 4,
  selected: 5,
};

export function showMissing(session, openPaper, name = "") {
  const input = el("input", {
    value: name,
    required: true,
    autofocus: true,
    maxlength: 2000,
    "aria-label": "The paper's title or id",
    placeholder: "A title, DOI, arXiv link or PMID",
  });
  const outcome = el("div.stack", { "aria-live": "polite" });

  async function explain(event) {
    event?.preventDefault();
    put(outcome, el("p.inline.hint", el("span.spinner"), "Looking it up…"));
    try {
      put(
        outcome,
        explanation(await api.get(`${session.path}/why?paper=${encodeURIComponent(input.value)}`)),
      );
    } catch (error) {
      put(outcome, notice("error", error.message));
    }
  }

  async function include(id) {
    try {
      await session.include(id);
      box.close();
      toast("It is in the result now. Search on to follow its citations.");
    } catch (error) {
      put(outcome, notice("error", error.message));
    }
  }

  function explanation({ stage, detail, id, title }) {
    const passed = PASSED[stage];
    const kind = (place) => (place < passed ? "li.passed" : place === passed ? "li.lost" : "li");
    return [
      title && el("h3", title),
      passed !== undefined &&
        el(
          "ol.stages",
          { "aria-hidden": true },
          STAGES.map((label, place) => el(kind(place), label)),
        ),
      el("p", el("b", `${stage[0].toUpperCase()}${stage.slice(1)}. `), detail),
      passed > 1 &&
        el(
          "div.dialog-actions",
          session.byId.has(id) && button("", null, "Show the paper", () => openPaper(id)),
          stage !== "selected" && button(".primary", "check", "Mark it yes", () => include(id)),
        ),
    ];
  }

  const box = dialog("Why is a paper missing?", [
    el("p.hint", "Name a paper that you expected, to see how far it got."),
    el("form.inline", { onsubmit: explain }, input, el("button.primary", "Explain")),
    outcome,
  ]);
  if (name) explain();
}
