// Opens packed reviews, or merges them with their copies here.

import { html } from "../../vendor/preact.js";
import { go } from "../base/address.js";
import * as api from "../base/api.js";
import { useTask } from "../base/hooks.js";
import { readRuns } from "../base/server.js";
import { Form } from "../ui/controls.js";
import { closeDialog } from "../ui/overlays.js";
import { Failure } from "../ui/states.js";

export function Unpacking({ files }) {
  const task = useTask();
  const unpack = ({ by }) =>
    task.run(async () => {
      let opened;
      for (const file of files) opened = await api.post(api.withQuery("reviews", { by }), file);
      readRuns();
      closeDialog();
      go(`#/runs/${opened.run}`);
    });
  return html`
    <${Form} class="stack" onValues=${unpack}>
      <p>If this review is here already, the decisions are merged and none is lost.</p>
      <label class="field">
        <span>Who made its unnamed decisions, if not you</span>
        <input name="by" autofocus placeholder="A colleague's name" />
      </label>
      <${Failure} error=${task.error} />
      <div class="dialog-actions">
        <button class="primary" aria-disabled=${task.busy}>Open the review</button>
      </div>
    <//>`;
}
