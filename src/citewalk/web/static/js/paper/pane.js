// The paper that the address names, beside whatever view is shown.

import { html } from "../../vendor/preact.js";
import { change, param } from "../base/address.js";
import { showMissing } from "../run/missing.js";
import { Button } from "../ui/controls.js";
import { Pane } from "../ui/overlays.js";
import { Empty } from "../ui/states.js";
import { Card } from "./card.js";

export function PaperPane({ run, children }) {
  const id = param("paper");
  const paper = run.paper(id);
  if (!id) return null;
  return html`
    <${Pane} key=${id} title="Paper" close=${() => change({ paper: "" })}>
      ${paper
        ? html`<${Card} run=${run} paper=${paper} alone>${children}<//>`
        : html`
            <${Empty} icon="paper" level="3" title="This paper is not in the list" text=${id}>
              <${Button} onClick=${() => showMissing(run, id)}>Why not?<//>
            <//>`}
    <//>`;
}
