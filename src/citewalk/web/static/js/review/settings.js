// A review's searches, its name, and its reasons for exclusion.

import { html } from "../../vendor/preact.js";
import * as api from "../base/api.js";
import { useTask } from "../base/hooks.js";
import { readRuns, titleOf } from "../base/server.js";
import { lines, shorten } from "../base/text.js";
import { editWithin } from "../home/draft.js";
import { Button, Form } from "../ui/controls.js";
import { toast } from "../ui/overlays.js";
import { Failure } from "../ui/states.js";

export function Searches({ run, review }) {
  const add = () => editWithin(run.result.value, "search");
  return html`
    <section class="card stack">
      <h2>Searches</h2>
      <ol class="searches">
        ${review.searches.map((query) => html`<li>${shorten(titleOf({ query }), 200)}</li>`)}
      </ol>
      ${run.canResume.value && html`
        <${Button} icon="plus" onClick=${add}>Add a search<//>
        <${Button} icon="spark" onClick=${() => run.update()}>Look for newer papers<//>`}
    </section>`;
}

export function Settings({ run, review }) {
  const saving = useTask();
  const reasons = review.reasons.join("\n");
  const save = (values) =>
    saving.run(async () => {
      await api.patch(`${run.path}/review`, { name: values.title, reasons: lines(values.reasons) });
      await Promise.all([run.readReview(), run.refresh(), readRuns()]);
      toast("Saved.");
    });
  return html`
    <${Form} class="card stack" onValues=${save}>
      <h2>Name and reasons</h2>
      <label class="field">
        <span>Name</span><input name="title" defaultValue=${review.name} />
      </label>
      <label class="field">
        <span>Reasons for exclusion</span>
        <textarea name="reasons" rows="4" placeholder="One on each line" defaultValue=${reasons} />
      </label>
      <${Failure} error=${saving.error} />
      <button>Save</button>
    <//>`;
}
