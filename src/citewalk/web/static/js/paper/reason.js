// Why a paper was or was not selected.

import { html } from "../../vendor/preact.js";
import { capital } from "../base/text.js";
import { Icon } from "../ui/icon.js";
import { placeOf } from "./record.js";

const VERDICTS = {
  yes: "Selected.",
  maybe: "Maybe.",
  no: "Not selected.",
  unjudged: "Not judged.",
};

const line = (kind, verdict, text) =>
  html`<p class="reason"><b class=${kind}>${verdict}</b> ${text}</p>`;

export function Reason({ paper, finished }) {
  const { mark, judgement, judged_by: by, reason, quote } = paper;
  if (by === "user" || by === "assistant") {
    const where = paper.stage === "full-text" ? " on its full text" : "";
    if (mark)
      return line(mark, `${by === "user" ? "Marked" : "The assistant marked it"} ${mark}${where}.`);
    return paper.flags.includes("known") && line("yes", "You gave it as a seed.");
  }
  if (!by && !finished) return line("unjudged", "Not judged yet.");
  // The quote is shown where it stands in the abstract.
  const isShown = quote && (paper.abstract + paper.title).includes(quote);
  const text = isShown ? reason.replace(`“${quote}”`, "").replace(/:\s*$/, ".") : reason;
  return line(
    judgement === "no" ? "unjudged" : judgement,
    VERDICTS[judgement],
    capital(text.replace(/^Not judged: /, "")),
  );
}

/** In brief each condition is a chip; with `whole`, a line with its quote. */
export function Criteria({ paper: { criteria }, whole }) {
  const row = ({ criterion, wanted, preferred, verdict, quote, ...place }) => {
    const passes = (verdict === "met") === wanted;
    const [kind, icon] = passes
      ? ["yes", "check"]
      : verdict === "not stated" || preferred
        ? ["maybe", "maybe"]
        : ["no", "close"];
    const outcome = wanted ? verdict : passes ? "does not apply" : "applies";
    return html`
      <li class=${kind}>
        <${Icon} name=${icon} />
        <span>
          ${preferred ? "Prefer: " : !wanted && "Not: "}${criterion}${" "}
          <span class=${whole ? "hint" : "unseen"}>(${outcome})</span>
          ${whole && quote && html`<q>${quote}</q>`}
          ${whole && quote && html`<span class="hint">${placeOf(place)}</span>`}
        </span>
      </li>`;
  };
  if (!criteria.length) return null;
  return html`
    ${whole && html`<h4 class="label">Conditions</h4>`}
    <ul class=${whole ? "steps" : "checks"}>${criteria.map(row)}</ul>`;
}
