// Past searches and questions, newest first.

import { html, useEffect } from "../../vendor/preact.js";
import { answers, forgetAnswer, keepAnswer } from "../answer/kept.js";
import { go, path } from "../base/address.js";
import * as api from "../base/api.js";
import { useEvent } from "../base/hooks.js";
import { RUNS_PER_PAGE, readRuns, runs, runsWanted, titleOf } from "../base/server.js";
import { count, shorten } from "../base/text.js";
import { Button, IconButton } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { confirmThen, toast } from "../ui/overlays.js";
import { restoreRun } from "./bin.js";

const STATES = { running: "Running", interrupted: "Stopped", failed: "Failed" };
const DAY = 86_400_000;

const runEntry = (run) => ({
  kind: "search",
  route: `runs/${run.run}`,
  text: titleOf(run),
  state: run.state,
  at: Date.parse(run.created),
  fate: `moves to Deleted searches${run.marks ? `, with its ${count(run.marks, "mark")}` : ""}`,
  forget: () => api.remove(`runs/${run.run}`).then(readRuns),
  restore: () => restoreRun(run.run),
});

const answerEntry = (kept) => ({
  kind: "question",
  route: `answers/${kept.id}`,
  text: kept.asked.question,
  at: kept.at,
  fate: "will be deleted, with its answer",
  forget: () => forgetAnswer(kept.id),
  restore: () => keepAnswer(kept),
});

function period({ at }) {
  const days = Math.ceil((new Date().setHours(0, 0, 0, 0) - at) / DAY);
  return days <= 0 ? "Today" : days === 1 ? "Yesterday" : days <= 7 ? "Last 7 days" : "Earlier";
}

export function Past() {
  const anyRunning = runs.value.some((run) => run.state === "running");
  useEvent("focus", readRuns);
  useEffect(() => {
    readRuns();
    const timer = anyRunning && setInterval(readRuns, 3000);
    return () => clearInterval(timer);
  }, [anyRunning, runsWanted.value]);
  const entries = [...runs.value.map(runEntry), ...answers.value.map(answerEntry)];
  entries.sort((one, other) => other.at - one.at);
  const group = ([name, members]) => html`
    <div key=${name}>
      <p class="label">${name}</p>
      <ul>${members.map((entry) => html`<${Entry} key=${entry.route} ...${entry} />`)}</ul>
    </div>`;
  return html`
    <div class="past">
      ${[...Map.groupBy(entries, period)].map(group)}
      ${!entries.length && html`<p class="hint">Your searches will be kept here.</p>`}
      ${runs.value.length === runsWanted.value && html`
        <${Button} class="quiet" onClick=${() => (runsWanted.value += RUNS_PER_PAGE)}>
          Show older
        <//>`}
    </div>`;
}

function Entry({ kind, route, text, state, fate, forget, restore }) {
  const remove = () =>
    confirmThen(`Delete this ${kind}?`, `“${shorten(text, 200)}” ${fate}.`, "Delete", async () => {
      await forget();
      if (path.value === route) go("#/");
      toast(`The ${kind} was deleted.`, restore);
    });
  return html`
    <li>
      <a href="#/${route}" title=${shorten(text, 200)}
        aria-current=${path.value === route ? "page" : null}>
        ${state === "running" ? html`<span class="spinner" />` : html`<${Icon} name=${kind} />`}
        <span class="entry">${shorten(text, 200)}</span>
        ${STATES[state] && html`<small>${STATES[state]}</small>`}
      </a>
      <${IconButton} icon="trash" label="Delete “${shorten(text, 40)}”" onClick=${remove} />
    </li>`;
}
