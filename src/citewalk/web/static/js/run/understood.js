// The request as it was understood, and a way to put its conditions right.

import { html, useState } from "../../vendor/preact.js";
import { useTask } from "../base/hooks.js";
import { isOwner } from "../base/server.js";
import { capital, shorten } from "../base/text.js";
import { Conditions, KINDS } from "../home/conditions.js";
import { draftOf, keepDraft } from "../home/draft.js";
import { Button } from "../ui/controls.js";
import { closeDialog, showDialog } from "../ui/overlays.js";
import { Failure } from "../ui/states.js";

const FIELDS = { dates: "from", author: "by", cites: "citing", cited_by: "cited by" };

const chip = (name, value, kind) =>
  value && html`<li class=${kind} title=${value}><span>${name}</span> ${shorten(value, 80)}</li>`;
const day = (name, value) => chip(name, value?.replace(/-01-01$/, ""));
const filter = ({ field, values, negated }) =>
  chip(capital(`${negated ? "not " : ""}${FIELDS[field] ?? field}`), values.join(" or "));

export function Understood({ run }) {
  const result = run.result.value;
  const { authors, after, before, filters, named, boolean, conditions } = result.understood;
  const edit = () => showDialog("Conditions", html`<${Editor} run=${run} />`);
  return html`
    <ul class="understood" aria-label="The request as it was understood">
      ${chip("Named", named)}${chip("Boolean", boolean)}${authors.map((name) => chip("By", name))}
      ${day("From", after)}${day("Before", before)}${filters.map(filter)}
      ${conditions.map(({ text, kind }) => chip(KINDS[kind], text, kind))}
      <li class="plain" hidden=${!isOwner() || !run.canResume.value}>
        <${Button} class="toggle" icon=${conditions.length ? "edit" : "plus"} onClick=${edit}>
          ${conditions.length ? "Edit the conditions" : "Add a condition"}
        <//>
      </li>
    </ul>`;
}

function Editor({ run }) {
  const result = run.result.value;
  const read = result.understood.conditions;
  const [conditions, setConditions] = useState(
    read.length ? read : [{ text: "", kind: "required" }],
  );
  const starting = useTask();
  const onSubmit = (event) => {
    event.preventDefault();
    starting.run(async () => {
      await run.readAgain(conditions.filter(({ text }) => text.trim()));
      keepDraft(result.run, { ...draftOf(result), conditions });
      closeDialog();
    });
  };
  return html`
    <form class="stack" onSubmit=${onSubmit}>
      <p class="hint">
        Each paper is read for each condition. Keep one short and positive, such as
        “uses dense vectors” or “mice”, and choose Not to rule it out.
      </p>
      <${Conditions} conditions=${conditions} onChange=${setConditions} />
      <${Failure} error=${starting.error} />
      <div class="row">
        <p class="hint">Your marks stay. Only what changed is read again.</p>
        <${Button} onClick=${closeDialog}>Cancel<//>
        <button class="primary" aria-disabled=${starting.busy}>Judge again</button>
      </div>
    </form>`;
}
