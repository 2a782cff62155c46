// An answer with its evidence, or the nearest passages where there is none.

import { html } from "../../vendor/preact.js";
import { capital, count, dotted, percent } from "../base/text.js";
import { placeOf } from "../paper/record.js";
import { OutLink, Quotation } from "../ui/controls.js";
import { Notice } from "../ui/states.js";

const KINDS = { "yes-no": "Yes or no", list: "List", choice: "Choice" };

// Answers that this browser kept from an earlier release lack the keys that have defaults here.
export function Reply({
  kind,
  answer,
  confidence,
  evidence,
  items = [],
  against = [],
  nearest = [],
  answered_by: by,
  warnings,
}) {
  const notices = warnings.map((warning) => html`<${Notice} kind="info">${warning}<//>`);
  if (!answer)
    return html`
      <section class="answer">
        <h2>No sure answer was found</h2>
        <p class="hint">Ask for one thing in other words, or look for papers on the topic.</p>
      </section>
      <${Quotes} title="Nearest passages" quotes=${nearest} />
      ${notices}`;
  const isVerdict = kind === "yes-no" || kind === "choice";
  return html`
    <section class="answer">
      <h2 class="label">${dotted("Answer", KINDS[kind])}</h2>
      ${items.length
        ? html`<ul class="answer-items">${items.map((item) => html`<li>${item.answer}</li>`)}</ul>`
        : html`<p class="answer-text">${isVerdict ? capital(answer) : answer}</p>`}
      ${confidence > 0 && html`
        <label class="inline hint">
          <meter value=${confidence} />Confidence ${percent(confidence)}
        </label>`}
      <p class="hint">
        Answered by ${by === "built-in" ? "the built-in reader" : by}. Check it against the quotes.
      </p>
    </section>
    ${items.map((item) => html`
      <${Quotes} title=${dotted(item.answer, item.confidence && percent(item.confidence))}
        quotes=${item.evidence} answer=${item.answer} />`)}
    ${!items.length && (isVerdict
      ? html`<${Quotes} title="For · ${papersIn(evidence)}" side="for" quotes=${evidence} />`
      : html`<${Quotes} title="Evidence" quotes=${evidence} answer=${answer} />`)}
    <${Quotes} title="Against · ${papersIn(against)}" side="against" quotes=${against} />
    ${notices}`;
}

const papersIn = (quotes) => count(new Set(quotes.map((quote) => quote.id)).size, "paper");

function Quotes({ title, side = "", quotes, answer }) {
  const row = (each) => html`
    <li>
      <${Quotation} text=${each.quote} part=${answer} />
      <p class="source">
        ${each.retracted && html`<span class="tag retracted">Retracted</span>`}
        <${OutLink} to=${each.link}>${each.title}<//>
        <span class="hint">${dotted(placeOf(each), each.id)}</span>
      </p>
    </li>`;
  if (!quotes.length) return null;
  return html`
    <h2 class="quotes-title">${title}</h2><ol class="evidence ${side}">${quotes.map(row)}</ol>`;
}
