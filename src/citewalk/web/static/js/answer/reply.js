// An answer with its evidence.

import { html } from "../../vendor/preact.js";
import { count } from "../base/text.js";
import { Highlighted, OutLink } from "../ui/controls.js";
import { Empty, Notice } from "../ui/states.js";

export function Reply({ answer, evidence, answered_by: by, warnings }) {
  const how =
    by === "built-in"
      ? "The built-in reader picked these words from an abstract. Check them against the evidence."
      : `Answered by ${by}, from ${count(evidence.length, "paper")}.`;
  return html`
    ${answer
      ? html`
          <section class="answer">
            <h2 class="label">Answer</h2>
            <p class="answer-text">${answer}</p>
            <p class="hint">${how}</p>
          </section>`
      : html`<${Empty} icon="question" title="No paper gave an answer"
          text="Ask for one short fact in other words, or look for papers on the topic." />`}
    <${Quotes} title="Evidence" quotes=${evidence} answer=${answer} />
    ${warnings.map((warning) => html`<${Notice} kind="info">${warning}<//>`)}`;
}

const Quotes = ({ title, quotes, answer }) =>
  quotes.length > 0 &&
  html`
    <h2 class="label">${title}</h2>
    <ol class="evidence">
      ${quotes.map((each) => html`<${Quote} ...${each} answer=${answer} />`)}
    </ol>`;

function Quote({ id, title, quote, link, retracted, answer }) {
  const at = answer ? quote.toLowerCase().indexOf(answer.toLowerCase()) : -1;
  return html`
    <li>
      <blockquote>
        <${Highlighted} text=${quote} part=${at >= 0 && quote.slice(at, at + answer.length)} />
      </blockquote>
      <p class="source">
        ${retracted && html`<span class="tag retracted">Retracted</span>`}
        <${OutLink} to=${link}>${title}<//><span class="hint">${id}</span>
      </p>
    </li>`;
}
