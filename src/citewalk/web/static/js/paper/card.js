// One paper of a run: what it is, why it is here, how it was found, and the user's decision.

import { html, useState } from "../../vendor/preact.js";
import { change, params } from "../base/address.js";
import { number } from "../base/text.js";
import { verdictOf } from "../run/store.js";
import { Button } from "../ui/controls.js";
import { Exclusion, Note, Verdicts } from "./decision.js";
import { Criteria, Reason } from "./reason.js";
import { Abstract, Byline, Links, Title } from "./record.js";
import { BriefTrail, Trail } from "./trail.js";

// The address names the open papers, so it keeps only the latest.
const MOST_OPEN = 10;

export function toggleDetails(id) {
  const open = params.value.getAll("open");
  change({
    open: open.includes(id)
      ? open.filter((other) => other !== id)
      : [...open, id].slice(-MOST_OPEN),
  });
}

/** `alone` is always open. `leaving` no longer passes the filter of the list that it is in. */
export function Card({ run, paper, open, alone, leaving, children }) {
  const [noting, setNoting] = useState(0);
  const whole = open || alone;
  return html`
    <article class="paper" tabindex="-1" data-id=${paper.id} data-verdict=${verdictOf(paper)}
      data-mark=${paper.mark} data-leaving=${leaving}>
      <span class="rank" title="Its place in this search's ranking">
        <span class="unseen">${"Rank "}</span>${number(paper.rank)}
      </span>
      <div class="paper-body">
        <${Title} paper=${paper} />
        <${Byline} paper=${paper} whole=${whole} />
        <${Reason} paper=${paper} finished=${run.finished.value} />
        <${Abstract} paper=${paper} whole=${whole} />
        <${Criteria} run=${run} paper=${paper} whole=${whole} />
        ${!alone && html`<${whole ? Trail : BriefTrail} paper=${paper} />`}
        <${Note} run=${run} paper=${paper} calls=${noting} />
        <div class="paper-foot">
          ${!alone && html`
            <${Button} class="quiet details" icon="down" aria-expanded=${open}
              onClick=${() => toggleDetails(paper.id)}>
              ${open ? "Less" : "Details"}
            <//>`}
          <${Button} class="quiet write-note" icon="note" onClick=${() => setNoting(noting + 1)}>
            Note
          <//>
          <${Links} paper=${paper} />
          ${paper.mark === "no" && html`<${Exclusion} run=${run} paper=${paper} />`}
          <${Verdicts} run=${run} paper=${paper} />
        </div>
        ${children}
        ${alone && html`<${Trail} paper=${paper} />`}
      </div>
    </article>`;
}
