import { dialog, el, icon, notice, put } from "./dom.js";
import { isSelected } from "./session.js";
import { number } from "./text.js";

const FORMATS = {
  bibtex: ["BibTeX", "For LaTeX and JabRef"],
  ris: ["RIS", "For Zotero and EndNote"],
  csv: ["CSV", "A table, with your marks"],
  markdown: ["Markdown", "A reading list with reasons"],
  "csl-json": ["CSL-JSON", "For Pandoc and citation styles"],
  json: ["JSON", "Everything, for scripts"],
  report: ["Search record", "What was searched, for a methods section"],
};

/** `shown` holds the ids that pass the list's filter, in its order. */
export function showExport(session, shown) {
  const kept = session.papers.filter((paper) => isSelected(paper) || paper.mark === "maybe");
  const maybe = kept.some((paper) => paper.mark === "maybe") ? " and maybe" : "";
  const radio = (checked) => el("input", { type: "radio", name: "which", checked });
  const onlySelected = radio(kept.length > 0);
  const problem = el("div");
  const save = async (format) => {
    try {
      await session.download({ format, papers: onlySelected.checked ? null : shown });
      box.close();
    } catch (error) {
      put(problem, notice("error", error.message));
    }
  };
  const way = ([format, [name, use]]) =>
    el(
      "button.way",
      { type: "button", onclick: () => save(format) },
      icon("download"),
      el("span", el("b", name), use),
    );
  const box = dialog("Export", [
    el(
      "div.inline",
      { role: "radiogroup", "aria-label": "Which papers" },
      el("label.choice", onlySelected, `Selected${maybe} (${number(kept.length)})`),
      el(
        "label.choice",
        radio(kept.length === 0),
        `The list as filtered (${number(shown.length)})`,
      ),
    ),
    el("div.ways", Object.entries(FORMATS).map(way)),
    problem,
  ]);
}
