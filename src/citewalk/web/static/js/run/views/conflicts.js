// The papers on which two screeners differ, and how well each pair agrees.

import { html } from "../../../vendor/preact.js";
import { linkTo } from "../../base/address.js";
import { useFetched } from "../../base/hooks.js";
import { capital, count, dotted, number, percent } from "../../base/text.js";
import { STAGES, VERDICTS, decide } from "../../paper/decision.js";
import { Button } from "../../ui/controls.js";
import { Empty, Fetched } from "../../ui/states.js";

export const label = "Conflicts";
export const applies = (run) => Boolean(run.review.value?.is_team);
const waiting = (run) => run.review.value?.conflicts;
export { waiting as count };

export function View({ run }) {
  const fetched = useFetched(`${run.path}/conflicts`, run.marks.revision.value);
  const card = (each) =>
    html`<${Conflict} key="${each.stage} ${each.paper}" run=${run} ...${each} />`;
  const draw = ({ conflicts, agreement }) => html`
    <ul class="agreement">${agreement.map(pair)}</ul>
    ${conflicts.length
      ? html`
          <h2 class="label">${count(conflicts.length, "paper")} to settle</h2>
          <ul class="cards">${conflicts.map(card)}</ul>`
      : html`<${Empty} icon="check" title="No conflicts"
          text="A paper comes here once two screeners have decided differently." />`}`;
  return html`<div class="reading"><${Fetched} from=${fetched}>${draw}<//></div>`;
}

const pair = ({ stage, screeners, papers, agreed, kappa }) => html`
  <li class="card">
    <p class="hint">${dotted(screeners.join(" and "), STAGES[stage])}</p>
    <p>
      <b>${percent(agreed / papers)}</b> agreed, ${number(agreed)} of ${number(papers)}
    </p>
    <p>Cohen's kappa <b>${kappa === null ? "undefined" : kappa.toFixed(2)}</b></p>
  </li>`;

const vote = ({ by, verdict, reason, note }) => html`
  <li class="reason">
    <b>${capital(by)}: </b><b class=${verdict}>${verdict}</b>${reason && `, ${reason}`}
    ${note && html`<q>${note}</q>`}
  </li>`;

function Conflict({ run, paper: id, title, abstract, stage, decisions }) {
  const own = decisions.find(({ by }) => by === run.review.value?.you);
  // The next conflict moves into this one's place, so the second click of a double one is dropped.
  const settle = (verdict) => async (event) => {
    if (event.detail > 1 || verdict === own?.verdict) return;
    const reason = decisions.find((each) => each.verdict === verdict)?.reason;
    await decide(run, { id }, verdict, { stage, reason });
    await run.marks.read().catch(() => {});
  };
  const button = ([verdict, [text, icon]]) => html`
    <${Button} class=${verdict} icon=${icon} aria-pressed=${verdict === own?.verdict}
      onClick=${settle(verdict)}>
      ${text}
    <//>`;
  return html`
    <li class="card paper-body">
      <h3><a href=${linkTo({ paper: id })}>${title}</a></h3>
      <p class="abstract">${abstract}</p>
      <ul class="votes">${decisions.map(vote)}</ul>
      <div class="paper-foot">
        <p class="hint">
          ${dotted(STAGES[stage], own ? "Change yours, or ask a third" : "Yours settles it")}
        </p>
        <div class="marks" role="group" aria-label="Your verdict">
          ${Object.entries(VERDICTS).map(button)}
        </div>
      </div>
    </li>`;
}
