// Pairs of papers that may be one work, for the user to settle.

import { html } from "../../vendor/preact.js";
import * as api from "../base/api.js";
import { useTask } from "../base/hooks.js";
import { hasOwnLibrary, readServer } from "../base/server.js";
import { capital, count, dotted } from "../base/text.js";
import { Abstract, Byline } from "../paper/record.js";
import { Button } from "../ui/controls.js";
import { toast } from "../ui/overlays.js";
import { Empty, Failure, Fetched } from "../ui/states.js";
import { Pager, usePage } from "./paging.js";
import { Heading } from "./papers.js";

const side = (paper) => html`
  <div class="paper-body">
    <${Heading} paper=${paper} />
    <${Byline} paper=${paper} whole />
    <${Abstract} paper=${paper} />
    <p class="hint">${dotted(paper.ids)}</p>
  </div>`;

function Pair({ papers, why }) {
  const settling = useTask();
  // The next pair moves into this one's place, so the second click of a double one is dropped.
  const settle = (route, outcome) => (event) =>
    event.detail > 1 ||
    settling.run(async () => {
      await api.post(`library/${route}`, { papers: papers.map((paper) => paper.id) });
      await readServer();
      toast(outcome);
    });
  return html`
    <li class="card stack">
      <div class="pair">${papers.map(side)}</div>
      <${Failure} error=${settling.error} />
      <div class="row">
        <p class="hint">${capital(why)}</p>
        ${hasOwnLibrary() && html`
          <${Button} onClick=${settle("distinct", "Both are kept.")}>Keep both<//>
          <${Button} class="primary"
            onClick=${settle("merge", "Merged. Open the paper to split it again.")}>
            Merge them
          <//>`}
      </div>
    </li>`;
}

const pair = (each) =>
  html`<${Pair} key=${each.papers.map(({ id }) => id).join(" ")} ...${each} />`;

const list = ({ total, pairs }) =>
  total
    ? html`
        <h2 class="label group">${count(total, "pair")} to settle</h2>
        <ul class="cards">
          ${pairs.map(pair)}
        </ul>
        <${Pager} total=${total} />`
    : html`<${Empty} icon="check" title="No possible duplicates"
        text="When an import is in doubt, it keeps both papers and lists them here." />`;

export const Duplicates = () => html`<${Fetched} from=${usePage("library/duplicates")}>${list}<//>`;
