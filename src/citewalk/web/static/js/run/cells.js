// The evidence table's dialogs: a column's question, and a cell's correction.

import { html } from "../../vendor/preact.js";
import { placeOf } from "../paper/record.js";
import { useTask } from "../base/hooks.js";
import { dotted, lines, percent } from "../base/text.js";
import { Button, Form, Quotation } from "../ui/controls.js";
import { closeDialog, confirmThen, showDialog } from "../ui/overlays.js";
import { Failure } from "../ui/states.js";

/** `send(route, body)` posts to the table. With no `name`, the column is a new one. */
export const showColumn = (table, send, name) =>
  showDialog(name ?? "Add a column", html`<${Column} ...${{ table, send, name }} />`);

export const showCell = (table, send, row, name) =>
  showDialog(name, html`<${Correction} ...${{ table, send, row, name }} />`);

function Column({ table, send, name }) {
  const saving = useTask();
  const save = ({ heading, question, choices }) =>
    saving.run(async () => {
      if (!name && table.columns.includes(heading.trim()))
        throw new Error(`There is a column “${heading.trim()}” already. Choose another name.`);
      await send("", { columns: [{ name: name ?? heading, question, choices: lines(choices) }] });
      closeDialog();
    });
  const remove = () =>
    confirmThen(
      "Remove this column?",
      `“${name}” leaves the table. Add it again to get its cells back.`,
      "Remove",
      () => send("/remove", { column: name }),
    );
  return html`
    <${Form} class="stack" onValues=${save}>
      ${!name && html`
        <label class="field">
          <span>Name</span><input name="heading" required autofocus placeholder="Sample size" />
        </label>`}
      <label class="field">
        <span>Question</span>
        <input name="question" required autofocus defaultValue=${name && table.questions[name]}
          placeholder="How many patients took part?" />
      </label>
      <label class="field">
        <span>Choices, if the answer is one of a few</span>
        <textarea name="choices" rows="3" placeholder="One on each line"
          defaultValue=${name && table.choices[name]?.join("\n")} />
      </label>
      <${Failure} error=${saving.error} />
      <div class="dialog-actions">
        ${name && html`
          <${Button} class="quiet" icon="trash" onClick=${remove}>Remove the column<//>`}
        <button class="primary" aria-disabled=${saving.busy}>Read the papers</button>
      </div>
    <//>`;
}

function Correction({ table, send, row, name }) {
  const cell = row.cells[name];
  const saving = useTask();
  const save = (change) =>
    saving.run(() => send("/cells", { paper: row.id, column: name, ...change }).then(closeDialog));
  return html`
    <div><h3>${row.title}</h3><p class="hint">${table.questions[name]}</p></div>
    ${cell.quote && html`
      <ol class="evidence">
        <li>
          <${Quotation} text=${cell.quote} part=${cell.value} />
          <p class="hint">
            ${dotted(placeOf(cell), cell.confidence && `confidence ${percent(cell.confidence)}`)}
          </p>
        </li>
      </ol>`}
    <${Form} class="stack" onValues=${({ value }) => save({ value: value.trim() || null })}>
      <label class="field">
        <span>Value</span>
        <input name="value" autofocus defaultValue=${cell.value} placeholder="Not stated"
          list="choices" />
      </label>
      <datalist id="choices">
        ${table.choices[name]?.map((choice) => html`<option value=${choice} />`)}
      </datalist>
      <p class="hint">
        Your value stays when the papers are read again. Leave it empty if the paper does not say.
      </p>
      <${Failure} error=${saving.error} />
      <div class="dialog-actions">
        ${["user", "assistant"].includes(cell.by) && html`
          <${Button} class="quiet" icon="undo" onClick=${() => save({ value: null, reset: true })}>
            Take the correction back
          <//>`}
        <button class="primary">Save</button>
      </div>
    <//>`;
}
