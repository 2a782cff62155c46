// The empty page: one box, with its options and examples.

import { ask } from "./answer.js";
import * as api from "./api.js";
import { app, canImport, go } from "./app.js";
import { button, el, icon, notice, put, refill, skeleton } from "./dom.js";
import { draft, lines, modeOf, replaceDraft, updateDraft } from "./draft.js";
import { chooseFiles } from "./files.js";
import { PANELS } from "./options.js";
import { count, sourceName } from "./text.js";

const EXAMPLES = {
  demo: [
    "Papers showing that less pre-training data can give better language models",
    "Dense retrieval that works zero-shot, without relevance labels",
    "Post-training quantization of language models to 4 bits, since 2023",
    "Which coagulation factor does emicizumab mimic?",
  ],
  other: [
    "Papers showing that less pre-training data can give better language models",
    "Randomised trials of exercise for depression in older adults, since 2015",
    "Graph neural networks for weather forecasting, excluding surveys",
    "Which gene is mutated in cystic fibrosis?",
  ],
};
const MODES = { search: "Find papers", ask: "Answer a question" };

export function homeView(_, signal) {
  let openPanel = draft.seeds.length ? "seeds" : null;
  let busy = false;
  const box = el(
    "textarea",
    {
      rows: 3,
      autofocus: true,
      "aria-label": "Your request or question",
      placeholder: "Describe the papers you need, or ask a question",
      oninput: () => change({ text: box.value }),
      onkeydown: (event) => {
        if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
        event.preventDefault();
        form.requestSubmit();
      },
    },
    draft.text,
  );
  const modes = el("div.segments", { role: "group", "aria-label": "What to do" });
  const submit = el("button.primary.submit");
  const toggles = el("div.toggles");
  const panel = el("div.panel");
  const outcome = el("div.outcome");
  const intro = el("p.lede");
  const below = el("div.below");
  const form = el(
    "form.composer",
    { onsubmit: send },
    el("div.box", box, el("div.box-foot", modes, submit)),
    toggles,
    panel,
  );

  function change(changes) {
    const before = modeOf(draft);
    updateDraft(changes);
    put(outcome);
    drawControls();
    if (modeOf(draft) !== before || "seeds" in changes) drawPanel();
  }

  const offered = () => Object.entries(PANELS).filter(([, each]) => each.applies(modeOf(draft)));

  function drawControls() {
    const mode = modeOf(draft);
    refill(
      modes,
      Object.entries(MODES).map(([key, label]) =>
        button("", null, label, () => change({ mode: key }), { "aria-pressed": key === mode }),
      ),
    );
    put(
      submit,
      el("span", mode === "ask" ? "Ask" : "Search"),
      busy ? el("span.spinner") : icon("arrow"),
    );
    refill(
      toggles,
      offered().map(([key, { glyph, label, summary }]) =>
        button(
          summary() ? ".toggle.set" : ".toggle",
          glyph,
          summary() || label,
          () => {
            openPanel = openPanel === key ? null : key;
            drawControls();
            drawPanel();
          },
          { "aria-expanded": openPanel === key, "data-key": key },
        ),
      ),
    );
  }

  function drawPanel() {
    put(
      panel,
      offered()
        .find(([key]) => key === openPanel)?.[1]
        .draw(change),
    );
  }

  function drawSurroundings() {
    const { library, sources } = app.server;
    const places = [
      library && (library.demo ? `the ${count(library.papers, "demo paper")}` : "your library"),
      ...sources.map(sourceName),
    ].filter(Boolean);
    const where = new Intl.ListFormat("en-GB").format(places);
    put(intro, `citewalk searches ${where}, follows citations, and says why each paper is there.`);
    if (canImport() && !library.papers) {
      const text = "Drop a BibTeX, RIS, CSV or PDF file anywhere on this page to fill it.";
      return put(
        below,
        el(
          "div.first-import",
          el("h2", "Your library is empty"),
          el("p", text),
          button("", "upload", "Choose a file", chooseFiles),
        ),
      );
    }
    const example = (text) => {
      const glyph = modeOf({ text, seeds: [] }) === "ask" ? "question" : "search";
      return el(
        "li",
        button(".example", glyph, text, () => {
          box.value = text;
          change({ text, mode: null });
          // In the user's own library, an example is only a pattern to edit.
          if (canImport()) box.focus();
          else form.requestSubmit();
        }),
      );
    };
    put(
      below,
      el("h2.label", "For example"),
      el("ul.examples", EXAMPLES[library?.demo ? "demo" : "other"].map(example)),
    );
  }

  async function send(event) {
    event.preventDefault();
    if (busy) return;
    const scope = {
      before: draft.before.trim() || null,
      after: draft.after.trim() || null,
      sources: app.server.sources.filter((name) => !draft.skippedSources.includes(name)),
    };
    if (modeOf(draft) === "ask" && draft.text.trim())
      return ask({ question: draft.text.trim(), ...scope });
    busy = true;
    drawControls();
    put(
      outcome,
      el("div.starting", el("p.hint", { role: "status" }, "Starting the search…"), skeleton(2)),
    );
    try {
      const { run } = await api.post("runs", {
        query: draft.text,
        must: lines(draft.must),
        must_not: lines(draft.mustNot),
        like: [...lines(draft.named), ...draft.seeds],
        depth: Number(draft.depth),
        effort: draft.effort,
        max_papers: draft.maxPapers ? Number(draft.maxPapers) : null,
        ...scope,
      });
      app.announce("history");
      if (signal.aborted) return;
      replaceDraft();
      go(`runs/${run}`);
    } catch (error) {
      busy = false;
      drawControls();
      put(outcome, notice("error", error.message));
    }
  }

  app.addEventListener("server", drawSurroundings, { signal });
  app.addEventListener(
    "seeds",
    () => {
      openPanel = "seeds";
      change({ seeds: draft.seeds });
    },
    { signal },
  );
  drawControls();
  drawPanel();
  drawSurroundings();
  return el("div.home", el("h1", "Which papers do you need?"), intro, form, outcome, below);
}
