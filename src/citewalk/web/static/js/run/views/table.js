// The evidence table: the selected papers down, the user's questions across.

import { html, useEffect } from "../../../vendor/preact.js";
import { placeOf } from "../../paper/record.js";
import { linkTo } from "../../base/address.js";
import * as api from "../../base/api.js";
import { useEvent, useFetched } from "../../base/hooks.js";
import { isOwner } from "../../base/server.js";
import { count, dotted, shorten } from "../../base/text.js";
import { Button, IconButton } from "../../ui/controls.js";
import { toastError } from "../../ui/overlays.js";
import { Busy, Empty, Fetched, Notice, Preparations } from "../../ui/states.js";
import { showCell, showColumn } from "../cells.js";

const FORMATS = { csv: "CSV", xlsx: "Excel", json: "JSON" };
const CORRECTORS = { user: "Corrected by you", assistant: "Set by the assistant" };
const BETWEEN_READS = 1000;

export const label = "Table";
export const applies = isOwner;

export function View({ run }) {
  const path = `${run.path}/table`;
  const fetched = useFetched(path, run.result.value, run.marks.revision.value);
  useEvent("focus", fetched.reload);
  useEffect(() => {
    const timer =
      (fetched.data?.running || fetched.error?.status === 0) &&
      setTimeout(fetched.reload, BETWEEN_READS);
    return () => clearTimeout(timer);
  }, [fetched.data, fetched.error]);
  const send = (route, body) => api.post(path + route, body).then(fetched.reload);
  return html`
    <${Fetched} from=${fetched}>${(table) => html`<${Table} ...${{ table, path, send }} />`}<//>`;
}

function Table({ table, path, send }) {
  const { columns, questions, rows, running, pending, error, warnings } = table;
  const add = html`
    <${Button} class="primary" icon="plus" onClick=${() => showColumn(table, send)}>
      Add a column
    <//>`;
  if (!rows.length)
    return html`<${Empty} icon="table" title="No paper is selected"
      text="The table has a row for each selected paper. Mark some yes, and they appear here." />`;
  if (!columns.length)
    return html`
      <${Empty} icon="table" title="Ask every paper the same question"
        text="Each question becomes a column, with an answer and a quote from each selected paper.">
        ${add}
      <//>`;
  const file = ([format, name]) => html`
    <${Button} class="quiet" icon="download"
      onClick=${() => api.download(`${path}/export?format=${format}`).catch(toastError)}>
      ${name}
    <//>`;
  const heading = (name) => html`
    <th key=${name} scope="col">
      <div>
        <p>${name}<span class="hint">${questions[name]}</span></p>
        <${IconButton} icon="edit" label="Edit ${name}"
          onClick=${() => showColumn(table, send, name)} />
      </div>
    </th>`;
  const line = (row) => html`
    <tr key=${row.id}>
      <th scope="row">
        <a href=${linkTo({ paper: row.id })}>${shorten(row.title, 140)}</a>
        ${row.read && html`<span class="hint">From the ${row.read}</span>`}
      </th>
      ${columns.map((name) => html`
        <td key=${name}><${Cell} ...${row.cells[name]}
          onClick=${() => showCell(table, send, row, name)} /></td>`)}
    </tr>`;
  const left = count(pending, "cell");
  return html`
    <div class="toolbar">
      ${add}
      ${running && html`
        <${Button} icon="stop" onClick=${() => send("/stop").catch(toastError)}>Stop reading<//>
        <${Busy}>${left} to read<//>`}
      ${!running && pending > 0 && html`
        <${Button} onClick=${() => send("", { columns: [] }).catch(toastError)}>
          Read the other ${left}
        <//>`}
      <div class="files" role="group" aria-label="Export the table">
        ${Object.entries(FORMATS).map(file)}
      </div>
    </div>
    <div class="stack">
      ${error && html`<${Notice} kind="error">${error}<//>`}
      ${running && html`<${Preparations} />`}
      <div class="sheet" role="region" aria-label="Evidence table" tabindex="0">
        <table>
          <thead><tr><th scope="col">Paper</th>${columns.map(heading)}</tr></thead>
          <tbody>${rows.map(line)}</tbody>
        </table>
      </div>
      ${warnings.map((warning) => html`<${Notice} kind="info">${warning}<//>`)}
    </div>`;
}

const Cell = ({ value, quote, by, onClick, ...place }) => html`
  <button class="cell" onClick=${onClick}>
    ${value === null ? html`<i>${by ? "Not stated" : "Not read yet"}</i>` : html`<b>${value}</b>`}
    ${quote && html`<q>${shorten(quote, 140)}</q>`}
    <small>${dotted(CORRECTORS[by], placeOf(place))}</small>
  </button>`;
