// Whether the search is still finding papers, and what it drew on.

import { html } from "../../../vendor/preact.js";
import { isOwner } from "../../base/server.js";
import { count, number, shorten, sourceName } from "../../base/text.js";
import { editWithin } from "../../home/draft.js";
import { Button } from "../../ui/controls.js";
import { showMissing } from "../missing.js";

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [264, 150, 28, 8, 22];

export const label = "Coverage";

export function View({ run }) {
  const {
    coverage,
    counts,
    sources,
    understood,
    crawler,
    selector,
    usage,
    hits,
    run: id,
  } = run.result.value;
  const [running, hasCurve] = [run.running.value, coverage.curve.length > 0];
  const tokens = (usage.prompt_tokens ?? 0) + (usage.completion_tokens ?? 0);
  const fact = (name, value) => value && html`<dt>${name}</dt><dd>${value}</dd>`;
  const advice = coverage.levelled_off
    ? "More judging is unlikely to add much. Papers that no search or citation reached are not counted."
    : `There are likely to be more. Search on to judge the next of ${count(counts.found - counts.judged, "candidate")}.`;
  return html`
    <aside class="coverage" aria-label="Coverage">
      <h2 class="label">Discovery curve</h2>
      ${hasCurve && html`<${Curve} matches=${coverage.curve} />`}
      <p class="verdict">
        ${running ? "Still searching." : hasCurve ? coverage.summary : "Nothing has been judged."}
      </p>
      ${hasCurve && !running && html`<p class="hint">${advice}</p>`}
      <h2 class="label">This search</h2>
      <dl class="facts">
        ${fact("Topic", shorten(understood.topic, 240))}
        ${fact("Sources", sources.map((source) => sourceName(source.name)).join(", "))}
        ${fact("Hits", hits !== null && number(hits))}
        ${fact("Crawler", crawler)}${fact("Selector", selector)}
        ${fact("Tokens", tokens > 0 && number(tokens))}${fact("Run", id)}
      </dl>
      <${Button} icon="maybe" onClick=${() => showMissing(run)}>Why is a paper missing?<//>
      ${isOwner() && counts.selected > 0 && html`
        <${Button} icon="question" onClick=${() => editWithin(run.result.value, "ask")}>
          Ask the selected papers
        <//>`}
    </aside>`;
}

function Curve({ matches }) {
  const [judged, most] = [matches.length, matches.at(-1)];
  const x = (place) => LEFT + ((WIDTH - LEFT - 6) * place) / judged;
  const y = (value) => HEIGHT - BOTTOM - ((HEIGHT - BOTTOM - TOP) * value) / Math.max(most, 1);
  const rises = matches.map((value, place) =>
    value > (matches[place - 1] ?? 0) ? `H${x(place + 1)}V${y(value)}` : "",
  );
  const line = `M${x(0)} ${y(0)}${rises.join("")}H${x(judged)}`;
  const rule = (value) => html`
    <path class="grid" d="M${LEFT} ${y(value)}H${x(judged)}" />
    <text x=${LEFT - 6} y=${y(value) + 4} text-anchor="end">${number(value)}</text>`;
  return html`
    <svg class="curve" viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img"
      aria-label="${most} on topic after ${judged} judged">
      ${[...new Set([0, Math.round(most / 2), most])].map(rule)}
      <path class="area" d="${line}V${y(0)}Z" />
      <path class="line" d=${line} />
      <circle cx=${x(judged)} cy=${y(most)} r="3.5" />
      <text x=${LEFT} y=${HEIGHT - 4}>on topic, as papers were judged</text>
      <text x=${WIDTH - 2} y=${HEIGHT - 4} text-anchor="end">${number(judged)}</text>
    </svg>`;
}
