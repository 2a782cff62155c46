// The top of a run's page: the request, what can be done with it, and how the search stands.

import { html } from "../../vendor/preact.js";
import { linkTo } from "../base/address.js";
import { useTitle } from "../base/hooks.js";
import { isOwner, titleOf } from "../base/server.js";
import { count, number, shorten, sourceName } from "../base/text.js";
import { draftOf, editDraft } from "../home/draft.js";
import { Button } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Notice, Preparations } from "../ui/states.js";
import { showExport } from "./export.js";
import { verdictOf } from "./store.js";
import { Understood } from "./understood.js";

const ENDINGS = { interrupted: "Stopped", "out of budget": "Out of budget", failed: "Failed" };
const NEXT = { running: "Searching", finished: "Search on", failed: "Try again" };

export function Head({ run }) {
  const result = run.result.value;
  useTitle(titleOf(result));
  return html`
    <div class="run-head">
      <div class="title-row">
        <div>
          <h1>${shorten(titleOf(result), 300)}</h1>
          ${result.name && html`<p class="hint">${shorten(result.query, 300)}</p>`}
          <${Understood} run=${run} />
        </div>
        <div class="actions">
          <${Button} class="quiet" icon="edit" hidden=${!isOwner()}
            onClick=${() => editDraft(draftOf(result))}>
            Edit
          <//>
          <${Button} icon="download" onClick=${() => showExport(run)}>Export<//>
          ${isOwner() && !result.cannot_resume && html`
            <${Button} class="primary onward steer" icon="arrow"
              aria-disabled=${!run.canResume.value}
              onClick=${() => run.resume()}>${NEXT[result.state] ?? "Resume"}<//>`}
        </div>
      </div>
      <div class="status">
        <${Activity} run=${run} />
        <${Tally} run=${run} />
      </div>
      <${Notices} run=${run} />
    </div>`;
}

/** Stop stands far from Search on, so that the second click of a double one can't land on it. */
function Activity({ run }) {
  const { state, activity, seconds } = run.result.value;
  const [waitingFor, offline] = [run.waitingFor.value, Boolean(run.error.value)];
  const busy = !offline && (state === "running" || waitingFor);
  const said = {
    running: activity,
    finished: `Finished in ${seconds.toFixed(seconds < 10 ? 1 : 0)} s`,
  };
  const text =
    { stop: "Stopping", resume: "Starting" }[waitingFor] ?? said[state] ?? ENDINGS[state];
  const icon = offline || state === "failed" ? "warning" : state === "finished" ? "check" : "stop";
  return html`
    ${state === "running" && isOwner() && html`
      <${Button} class="stop" icon="stop" aria-disabled=${Boolean(waitingFor)}
        onClick=${() => run.stop()}>
        Stop
      <//>`}
    <p class="activity" role="status">
      ${busy ? html`<span class="spinner" />` : html`<${Icon} name=${icon} />`}
      <span>${offline ? "Waiting for the server" : text}</span>
    </p>`;
}

function Tally({ run }) {
  const { counts, sources } = run.result.value;
  const papers = run.papers.value;
  const having = (verdict, otherwise = 0) =>
    papers.length < counts.found
      ? otherwise
      : papers.filter((paper) => verdictOf(paper) === verdict).length;
  const maybe = having("maybe", counts.maybe);
  const figure = (value, label) => html`<span><b>${number(value)}</b> ${label}</span>`;
  const source = ({ name, status, detail }) => html`
    <span class="source-state ${status}" title=${detail || "No outage"}>
      ${sourceName(name)}${status !== "ok" && ` (${status})`}
    </span>`;
  return html`
    <div class="tally">
      ${figure(having("yes", counts.selected), "selected")}${maybe > 0 && figure(maybe, "maybe")}
      ${figure(counts.judged, "judged")}${figure(counts.found, "found")}
      <span class="source-states">${sources.map(source)}</span>
    </div>`;
}

function Notices({ run }) {
  const { state, activity, warnings, sources, news, cannot_resume: foreign } = run.result.value;
  const error = run.error.value;
  const isOutage = (warning) =>
    sources.some(({ name, status }) => warning.startsWith(`${name} (${status})`));
  const notice = (kind, text) => text && html`<${Notice} key=${text} kind=${kind}>${text}<//>`;
  return html`
    ${notice("error", error && `${error.message} This page will catch up when it can.`)}
    ${state === "running" && html`<${Preparations} />`}
    ${notice("error", state === "failed" && activity)}
    ${notice("warning", state === "interrupted" &&
      "This search stopped before its end, so papers may be missing. Resume it to finish.")}
    ${warnings.map((warning) =>
      isOutage(warning)
        ? notice("warning", state !== "failed" && warning)
        : notice("info", warning))}
    ${notice("info", isOwner() && foreign)}
    ${news && state !== "running" && !run.waitingFor.value && html`<${News} ...${news} />`}`;
}

function News({ found, selected }) {
  const parts = [
    found > 0 && `found ${count(found, "new paper")}`,
    selected > 0 && `selected ${number(selected)} more`,
  ];
  const told = parts.filter(Boolean).join(" and ");
  return html`
    <p class="news" role="status">
      <${Icon} name="spark" />
      <span>Searching on ${told || "found no new paper and selected no more"}.</span>
      ${told && html`<a href=${linkTo({ view: "", show: "new", q: "" })}>Show only these</a>`}
    </p>`;
}
