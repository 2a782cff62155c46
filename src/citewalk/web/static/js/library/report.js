// What an import did: its figures, and the lines behind them.

import { html } from "../../vendor/preact.js";
import { number } from "../base/text.js";

const FIGURES = { added: "added", merged: "merged", skipped: "skipped", deleted: "deleted" };
const LISTS = {
  deletions: "Deleted",
  problems: "Skipped or damaged",
  differences: "The file has other values",
  merges: "Merged with a paper already there",
};

/** The reports of several files as one. */
export const joinReports = (reports) =>
  Object.fromEntries([
    ...Object.keys(FIGURES).map((key) => [
      key,
      reports.reduce((sum, report) => sum + report[key], 0),
    ]),
    ...[...Object.keys(LISTS), "warnings"].map((key) => [
      key,
      reports.flatMap((report) => report[key] ?? []),
    ]),
  ]);

/** With `open`, all but the merges are unfolded, since the user may have to act on them. */
export function ImportReport({ report, open }) {
  const figure = ([key, label]) =>
    html`<div class=${report[key] > 0 && key}><b>${number(report[key])}</b> ${label}</div>`;
  const list = ([key, title]) =>
    report[key].length > 0 &&
    html`
      <details class=${key} open=${open && key !== "merges"}>
        <summary>${title}</summary>
        <ul class="lines" tabindex="0">${report[key].map((line) => html`<li>${line}</li>`)}</ul>
      </details>`;
  return html`
    <div class="report">
      <div class="figures">${Object.entries(FIGURES).map(figure)}</div>
      ${Object.entries(LISTS).map(list)}
    </div>`;
}
