// "Why is this paper missing?"

import { html, useEffect, useRef } from "../../vendor/preact.js";
import { change } from "../base/address.js";
import * as api from "../base/api.js";
import { useTask } from "../base/hooks.js";
import { capital } from "../base/text.js";
import { Button } from "../ui/controls.js";
import { closeDialog, showDialog, toast } from "../ui/overlays.js";
import { Busy, Failure } from "../ui/states.js";

const STAGES = ["In a source", "In scope", "Reached", "Judged", "Selected"];
// How many of the stages a paper passed.
const PASSED = {
  "in no source": 0,
  "outside the dates": 1,
  "filtered out": 1,
  "never reached": 2,
  unjudged: 3,
  rejected: 4,
  maybe: 4,
  selected: 5,
};

export const showMissing = (run, name) =>
  showDialog("Why is a paper missing?", html`<${Missing} run=${run} name=${name} />`);

function Missing({ run, name }) {
  const input = useRef();
  const asking = useTask();
  const explain = (event) => {
    event?.preventDefault();
    asking.run(() => api.get(api.withQuery(`${run.path}/why`, { paper: input.current.value })));
  };
  useEffect(() => void (name && explain()), []);
  const show = (id) => {
    closeDialog();
    change({ view: "", show: "", q: "", paper: "", open: id });
    run.sought.value = { id };
  };
  const include = (id) =>
    asking.run(async () => {
      await run.include(id);
      show(id);
      toast("It is in the result now. Search on to follow its citations.");
    });
  return html`
    <p class="hint">Name a paper that you expected, to see how far it got.</p>
    <form class="inline" onSubmit=${explain}>
      <input ref=${input} defaultValue=${name} required autofocus maxlength="2000"
        aria-label="The paper's title or id" placeholder="A title, DOI, arXiv link or PMID" />
      <button class="primary">Explain</button>
    </form>
    <div class="stack" aria-live="polite">
      ${asking.busy && html`<${Busy}>Looking it up…<//>`}
      <${Failure} error=${asking.error} />
      ${asking.data && html`<${Explanation} ...${asking.data} ...${{ run, show, include }} />`}
    </div>`;
}

function Explanation({ stage, detail, id, title, run, show, include }) {
  const passed = PASSED[stage];
  const step = (label, place) =>
    html`<li class=${place < passed ? "passed" : place === passed ? "lost" : null}>${label}</li>`;
  return html`
    ${title && html`<h3>${title}</h3>`}
    ${passed >= 0 && html`<ol class="stages" aria-hidden="true">${STAGES.map(step)}</ol>`}
    <p><b>${capital(stage)}.</b> ${detail}</p>
    ${passed > 1 && html`
      <div class="dialog-actions">
        ${run.paper(id) && html`<${Button} onClick=${() => show(id)}>Show the paper<//>`}
        ${stage !== "selected" && html`
          <${Button} class="primary" icon="check" onClick=${() => include(id)}>Mark it yes<//>`}
      </div>`}`;
}
