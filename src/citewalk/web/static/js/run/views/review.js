// The run as a systematic review: its flow diagram and record, and how it is set up.

import { html, useEffect, useMemo } from "../../../vendor/preact.js";
import * as api from "../../base/api.js";
import { useLoaded } from "../../base/hooks.js";
import { isOwner } from "../../base/server.js";
import { Screeners } from "../../review/screeners.js";
import { Searches, Settings } from "../../review/settings.js";
import { Button } from "../../ui/controls.js";
import { toastError } from "../../ui/overlays.js";
import { Fetched } from "../../ui/states.js";

const FILES = { svg: "Diagram", report: "Search record", review: "Whole review" };

export const label = "Review";

export function View({ run }) {
  const path = `${run.path}/export`;
  const review = run.review.value;
  const diagram = useLoaded(
    () => api.text(path, { format: "svg" }),
    run.marks.revision.value,
    run.running.value,
  );
  const file = ([format, name]) => html`
    <${Button} icon="download" onClick=${() => api.download(path, { format }).catch(toastError)}>
      ${name}
    <//>`;
  return html`
    <div class="review">
      <section class="stack">
        <div class="row"><h2>PRISMA 2020 flow</h2>${Object.entries(FILES).map(file)}</div>
        <${Fetched} from=${diagram}>${(svg) => html`<${Diagram} svg=${svg} />`}<//>
        <p class="hint">
          The whole review is one file, for a backup or a colleague. Drop it on the page to open it,
          or to merge a colleague's decisions.
        </p>
      </section>
      ${review && html`
        <div class="setup">
          <${Searches} run=${run} review=${review} />
          ${isOwner() && html`
            <${Settings} run=${run} review=${review} />
            <${Screeners} run=${run} review=${review} />`}
        </div>`}
    </div>`;
}

/** It is shown as a picture, in which nothing can run. */
function Diagram({ svg }) {
  const address = useMemo(
    () => URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" })),
    [svg],
  );
  useEffect(() => () => URL.revokeObjectURL(address), [address]);
  const words = [...svg.matchAll(/>([^<]+)<\/text>/g)].map(([, text]) => text).join(" ");
  return html`
    <div class="diagram" role="group" aria-label="The flow diagram" tabindex="0">
      <img src=${address} alt=${words} />
    </div>`;
}
