import { html, useState } from "../../vendor/preact.js";
import * as api from "../base/api.js";
import { useTask } from "../base/hooks.js";
import { number } from "../base/text.js";
import { Choice, Way } from "../ui/controls.js";
import { closeDialog, showDialog } from "../ui/overlays.js";
import { Failure } from "../ui/states.js";
import { arranged, tierOf } from "./arranging.js";

const FORMATS = {
  bibtex: ["BibTeX", "For LaTeX and JabRef"],
  ris: ["RIS", "For Zotero and EndNote"],
  csv: ["CSV", "A table, with your marks"],
  markdown: ["Markdown", "A reading list with reasons"],
  "csl-json": ["CSL-JSON", "For Pandoc and citation styles"],
  json: ["JSON", "Everything, for scripts"],
  report: ["Search record", "What was searched, for a methods section"],
};

const inTiers =
  (...tiers) =>
  (papers) =>
    tiers.flatMap((tier) => papers.filter((paper) => tierOf(paper) === tier));
const DECIDED = {
  included: "Included by people",
  excluded: "Excluded",
  unscreened: "Still to screen",
};
const PARTS = {
  selected: ["Selected", inTiers(0)],
  maybe: ["Selected and maybe", inTiers(0, 1)],
  filtered: ["The list as filtered", arranged],
};

export const showExport = (run) => showDialog("Export", html`<${Export} run=${run} />`);

/** A file follows the server's marks, and all its papers, not those that happen to be shown. */
async function scopeOf(run, part) {
  await run.marks.read();
  if (part in DECIDED) return { part };
  await run.readAll();
  return { papers: PARTS[part][1](run.papers.value).map((paper) => paper.id) };
}

function Export({ run }) {
  const sizeOf = (part) => PARTS[part][1](run.papers.value).length;
  const [part, setPart] = useState(() => {
    const isFiltered = sizeOf("filtered") < run.papers.value.length;
    return isFiltered || !sizeOf("maybe") ? "filtered" : sizeOf("selected") ? "selected" : "maybe";
  });
  const saving = useTask();
  const save = (format) =>
    saving.run(async () => {
      await api.download(`${run.path}/export`, { format, ...(await scopeOf(run, part)) });
      closeDialog();
    });
  const decided = ([name, label]) => html`
    <${Choice} type="radio" name="part" checked=${name === part} onChange=${() => setPart(name)}>
      ${label}
    <//>`;
  const choice = ([name, [label]]) =>
    (name !== "maybe" || sizeOf("maybe") > sizeOf("selected")) &&
    html`
      <${Choice} type="radio" name="part" checked=${name === part} onChange=${() => setPart(name)}>
        ${label} (${number(sizeOf(name))})
      <//>`;
  const way = ([format, [name, use]]) =>
    html`<${Way} icon="download" name=${name} onClick=${() => save(format)}>${use}<//>`;
  return html`
    <div class="inline" role="radiogroup" aria-label="Which papers">
      ${Object.entries(PARTS).map(choice)}
      ${run.marks.revision.value > 0 && Object.entries(DECIDED).map(decided)}
    </div>
    <div class="ways">${Object.entries(FORMATS).map(way)}</div>
    <${Failure} error=${saving.error} />`;
}
