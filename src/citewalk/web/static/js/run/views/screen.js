// Screening: one paper at a time, in an order that learns from each decision.

import { html, useLayoutEffect, useRef, useState } from "../../../vendor/preact.js";
import { change, param } from "../../base/address.js";
import { useKeys } from "../../base/hooks.js";
import { capital, dotted, number } from "../../base/text.js";
import { Note, STAGES, VERDICTS, reasonsAt, undo } from "../../paper/decision.js";
import { Criteria } from "../../paper/reason.js";
import { Abstract, Byline, Links, Title, openLink, placeOf } from "../../paper/record.js";
import { useQueue } from "../../review/queue.js";
import { Button, IconButton } from "../../ui/controls.js";
import { Empty, Failure, Notice, Skeleton } from "../../ui/states.js";

const COUNTS = ["decided", "included", "left"];

export const label = "Screen";
export const showsPaper = true;

export function View({ run }) {
  const stage = param("stage", STAGES);
  return html`<${Stage} key=${stage} run=${run} stage=${stage} />`;
}

function Stage({ run, stage }) {
  const { reply, paper, error, load, decide } = useQueue(run, stage);
  const stageButton = ([name, text], place) => html`
    <${Button} aria-pressed=${name === stage} onClick=${() => change({ stage: place > 0 && name })}>
      ${text}
    <//>`;
  const isDone = reply && !reply.papers.length;
  return html`
    <div class="screening">
      <div class="toolbar">
        <div class="segments" role="group" aria-label="Stage">
          ${Object.entries(STAGES).map(stageButton)}
        </div>
        <p class="hint progress">
          ${reply && dotted(COUNTS.map((key) => `${number(reply[key])} ${key}`))}
        </p>
      </div>
      <div class="stack">
        <${Failure} error=${error} retry=${load} />
        ${paper && html`<${Paper} key=${paper.id} ...${{ run, paper, stage, decide }} />`}
        ${!paper && !isDone && !error && html`<${Skeleton} rows=${2} />`}
        ${!paper && isDone && html`
          <${Empty} icon="check" title="Nothing is left to screen"
            text=${stage === "abstract"
              ? "The papers that were kept wait at the full-text stage."
              : "A paper comes here once it is kept on its title and abstract."}>
            ${reply.decided > 0 && html`
              <${Button} icon="undo" onClick=${() => undo(run)}>Undo the last decision<//>`}
          <//>`}
      </div>
      <aside class="stack" aria-label="Progress">
        ${reply?.stopping && html`<${Stopping} ...${reply.stopping} />`}
        ${reply?.warnings.map((warning) => html`<${Notice} kind="info">${warning}<//>`)}
      </aside>
    </div>`;
}

const Stopping = ({ can_stop: canStop, sampled, more_needed: needed, summary }) => html`
  <div class=${canStop ? "stopping reached" : "stopping"}>
    <h2 class="label">When to stop</h2>
    <progress aria-label="Progress towards the stopping rule" max=${sampled + needed || 1}
      value=${canStop ? sampled || 1 : sampled} />
    <p>${summary}</p>
  </div>`;

const passage = (each) => html`
  <li><p class="hint">${placeOf(each)}</p><blockquote>${each.text}</blockquote></li>`;

function Paper({ run, paper, stage, decide }) {
  const article = useRef();
  const [noting, setNoting] = useState(0);
  const reasons = reasonsAt(run, stage);
  // The next paper is there at once, so a held key or a double click must not decide on it too.
  const give = (verdict, reason) => (event) =>
    event.repeat || event.detail > 1 || decide(verdict, reason);
  useKeys({
    ...Object.fromEntries(
      reasons.slice(0, 9).map((reason, place) => [place + 1, give("no", reason)]),
    ),
    y: give("yes"),
    m: give("maybe"),
    n: give("no"),
    c: () => setNoting(noting + 1),
    o: () => openLink(paper),
  });
  useLayoutEffect(() => {
    article.current.focus({ preventScroll: true });
    if (article.current.getBoundingClientRect().top < 0) article.current.scrollIntoView();
  }, []);
  const verdictButton = ([verdict, [text, icon]]) => html`
    <${Button} class=${verdict} icon=${icon} aria-keyshortcuts=${verdict[0]}
      onClick=${give(verdict)}>
      ${text}
    <//>`;
  const reasonButton = (reason, place) => html`
    <button onClick=${give("no", reason)}>
      ${place < 9 && html`<kbd>${place + 1}</kbd>`}${capital(reason)}
    </button>`;
  return html`
    <article ref=${article} class="card paper-body focused" tabindex="-1" aria-label=${paper.title}>
      <h2 class="unseen">The next paper</h2>
      <${Title} paper=${paper} />
      <${Byline} paper=${paper} whole />
      <${Abstract} paper=${paper} whole />
      ${!paper.abstract && html`<p class="hint">It has no abstract.</p>`}
      <${Criteria} run=${run} paper=${paper} whole />
      ${stage === "full-text" && html`
        <h4 class="label">From its full text</h4>
        ${paper.passages?.length
          ? html`<ol class="evidence">${paper.passages.map(passage)}</ol>`
          : html`<p
            class="hint">citewalk does not hold it. Follow a link, or import its PDF.</p>`}`}
      <${Links} paper=${paper} />
      <${Note} run=${run} paper=${paper} calls=${noting} />
    </article>
    <div class="deciding">
      ${reasons.length > 0 && html`
        <div class="reasons" role="group" aria-label="Exclude for a reason">
          <span class="hint">No, because</span>${reasons.map(reasonButton)}
        </div>`}
      <div class="marks" role="group" aria-label="Your verdict">
        <${IconButton} icon="undo" label="Undo the last decision" onClick=${() => undo(run)} />
        ${Object.entries(VERDICTS).map(verdictButton)}
        <${IconButton} icon="note" label="Write a note" onClick=${() => setNoting(noting + 1)} />
      </div>
    </div>`;
}
