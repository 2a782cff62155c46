// Deleted searches, which can be brought back with their marks.

import { html } from "../../vendor/preact.js";
import { go } from "../base/address.js";
import * as api from "../base/api.js";
import { useFetched, useTitle } from "../base/hooks.js";
import { readRuns, runs, titleOf } from "../base/server.js";
import { count, dotted, moment, shorten } from "../base/text.js";
import { Button } from "../ui/controls.js";
import { toastError } from "../ui/overlays.js";
import { Empty, Fetched } from "../ui/states.js";

export const restoreRun = (id) =>
  api
    .post(`runs/${id}/restore`)
    .then(readRuns)
    .then(() => go(`#/runs/${id}`), toastError);

const row = (run) => html`
  <li key=${run.run} class="row">
    <div>
      <h2>${shorten(titleOf(run), 300)}</h2>
      <p class="hint">${dotted(`Started ${moment(run.created)}`, count(run.marks, "mark"))}</p>
    </div>
    <${Button} icon="undo" onClick=${() => restoreRun(run.run)}>Bring back<//>
  </li>`;

export function BinPage() {
  useTitle("Deleted searches");
  const deleted = useFetched("runs?deleted=true&limit=1000", runs.value);
  const list = (found) =>
    found.length
      ? html`<ul class="rows">${found.map(row)}</ul>`
      : html`<${Empty} icon="trash" title="Nothing is deleted"
          text="A search that you delete waits here, with its marks and notes." />`;
  return html`
    <div class="page narrow stack">
      <h1>Deleted searches</h1>
      <${Fetched} from=${deleted}>${list}<//>
    </div>`;
}
