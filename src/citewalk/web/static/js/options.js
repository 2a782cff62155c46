// The panels under the box. Each has a summary, which its button shows once something is set.

import { app } from "./app.js";
import { button, el, iconButton } from "./dom.js";
import { draft, lines } from "./draft.js";
import { chooseSeedFiles } from "./files.js";
import { count, shorten, sourceName } from "./text.js";

const DEPTHS = { 0: "Not at all", 1: "One link away", 2: "Two links away", 3: "Three links away" };
const EFFORTS = { quick: "Quick", normal: "Normal", thorough: "Thorough" };
const BUDGETS = { "": "By effort", 250: "250", 500: "500", 1000: "1,000", 2000: "2,000" };
const forSearches = (mode) => mode === "search";

function field(tag, label, key, change, placeholder) {
  const oninput = () => change({ [key]: input.value });
  const input = el(tag, { placeholder, oninput, rows: tag === "textarea" && 3 });
  input.value = draft[key];
  return el("label.field", el("span", label), input);
}

function choice(label, key, options, change) {
  const option = ([value, text]) => el("option", { value, selected: value === draft[key] }, text);
  // An object lists its number keys first, and "" is the default.
  const entries = Object.entries(options).sort(([one], [other]) => one - other);
  const onchange = (event) => change({ [key]: event.target.value });
  return el("label.field", el("span", label), el("select", { onchange }, entries.map(option)));
}

const chosenSources = () =>
  app.server.sources.filter((name) => !draft.skippedSources.includes(name));

export const PANELS = {
  dates: {
    glyph: "calendar",
    label: "Dates",
    applies: () => true,
    summary: () =>
      [draft.after && `From ${draft.after}`, draft.before && `Before ${draft.before}`]
        .filter(Boolean)
        .map((bound) => shorten(bound, 24))
        .join(" · "),
    draw: (change) => [
      field("input", "From", "after", change, "2019"),
      field("input", "Before", "before", change, "2024-06"),
      el(
        "p.hint",
        "A year, a month or a day. Nothing from after the end is used, even as a step on the way.",
      ),
    ],
  },
  criteria: {
    glyph: "criteria",
    label: "Criteria",
    applies: forSearches,
    summary() {
      const given = lines(draft.must).length + lines(draft.mustNot).length;
      return given > 0 && count(given, "criterion", "criteria");
    },
    draw: (change) => [
      field("textarea", "A paper must", "must", change, "report experiments"),
      field("textarea", "A paper must not", "mustNot", change, "be a survey"),
      el("p.hint", "One on each line. Every paper is checked against each of them."),
    ],
  },
  seeds: {
    glyph: "paper",
    label: "Seed papers",
    applies: forSearches,
    summary() {
      const given = lines(draft.named).length + draft.seeds.length;
      return given > 0 && count(given, "seed paper");
    },
    draw(change) {
      const row = (seed) => {
        const drop = () => change({ seeds: draft.seeds.filter((other) => other !== seed) });
        const name = seed.title || seed.id;
        return el("li", el("span", name), iconButton("close", `Remove ${shorten(name, 40)}`, drop));
      };
      return el(
        "div.wide",
        field(
          "textarea",
          "Papers that you already have",
          "named",
          change,
          "A DOI, an arXiv link, a PMID or a title on each line",
        ),
        draft.seeds.length > 0 && el("ul.seeds", draft.seeds.map(row)),
        el(
          "div.inline",
          button("", "upload", "Add from a file", chooseSeedFiles),
          draft.seeds.length > 1 &&
            button(".quiet", null, "Remove all", () => change({ seeds: [] })),
        ),
      );
    },
  },
  sources: {
    glyph: "globe",
    label: "Sources",
    applies: () => true,
    summary() {
      const [chosen, all] = [chosenSources().length, app.server.sources.length];
      return chosen < all && `${chosen} of ${count(all, "service")}`;
    },
    draw(change) {
      const { library, sources } = app.server;
      const box = (name) => {
        const onchange = (event) => {
          const others = draft.skippedSources.filter((other) => other !== name);
          change({ skippedSources: event.target.checked ? others : [...others, name] });
        };
        const checked = chosenSources().includes(name);
        return el(
          "label.choice",
          el("input", { type: "checkbox", checked, onchange }),
          sourceName(name),
        );
      };
      return el(
        "div.wide",
        el(
          "div.inline",
          library &&
            el(
              "label.choice",
              el("input", { type: "checkbox", checked: true, disabled: true }),
              "Library",
            ),
          sources.map(box),
        ),
        sources.length === 0 &&
          el(
            "p.hint",
            "No live service is contacted. To add one, serve with ",
            el("code", "--source NAME"),
            ".",
          ),
      );
    },
  },
  effort: {
    glyph: "trail",
    label: "Effort",
    applies: forSearches,
    summary: () =>
      [
        draft.effort !== "normal" && EFFORTS[draft.effort],
        draft.depth !== "2" && `Depth ${draft.depth}`,
        draft.maxPapers && `Judge ${BUDGETS[draft.maxPapers]}`,
      ]
        .filter(Boolean)
        .join(" · "),
    draw: (change) => [
      choice("Effort", "effort", EFFORTS, change),
      choice("Follow citations", "depth", DEPTHS, change),
      choice("Papers to judge", "maxPapers", BUDGETS, change),
    ],
  },
};
