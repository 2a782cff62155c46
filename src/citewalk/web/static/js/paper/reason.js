// Why a paper was or was not selected.

import { html } from "../../vendor/preact.js";
import { capital, shorten } from "../base/text.js";
import { Icon } from "../ui/icon.js";
import { placeOf } from "./record.js";

const VERDICTS = {
  yes: "Selected.",
  maybe: "Maybe.",
  no: "Not selected.",
  unjudged: "Not judged.",
};

const VERDICT_ICONS = { yes: "check", maybe: "maybe", no: "close", unjudged: "dash" };
/** The Selector's own bound, from which an exclusion that is not stated makes a paper a maybe. */
const DOUBT = 0.15;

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

/** How a reading looks, and what to call it. A paper passes an exclusion that it never mentions. */
function outcomeOf({ wanted, preferred, verdict, probability }) {
  if (!verdict) return ["unjudged", "not read"];
  const isDoubted = verdict === "not stated" && (wanted || probability >= DOUBT);
  if (isDoubted) return [preferred ? "unjudged" : "maybe", wanted ? verdict : "in doubt"];
  if ((verdict === "met") === wanted) return ["yes", "passes"];
  return preferred ? ["unjudged", verdict] : ["no", "fails"];
}

/** In brief each reading is a chip. With `whole`, every condition has a line, with its quote. */
export function Criteria({ run, paper: { criteria }, whole }) {
  const unread = (whole ? run.result.value.understood.conditions : [])
    .filter(({ text }) => !criteria.some(({ criterion }) => criterion === text))
    .map(({ text, kind }) => ({
      criterion: text,
      wanted: kind !== "excluded",
      preferred: kind === "preferred",
    }));
  const row = (reading) => {
    const { criterion, wanted, preferred, quote } = reading;
    const [kind, outcome] = outcomeOf(reading);
    return html`
      <li class=${kind} title=${whole ? null : capital(outcome)}>
        <${Icon} name=${VERDICT_ICONS[kind]} />
        <span>
          ${preferred ? "Prefer: " : !wanted && "Not: "}
          ${whole ? criterion : shorten(criterion, 60)}
          <span class=${whole ? "hint" : "unseen"}>${` (${outcome})`}</span>
          ${whole && quote && html`<q>${quote}</q><span class="hint">${placeOf(reading)}</span>`}
        </span>
      </li>`;
  };
  if (!criteria.length && !unread.length) return null;
  return html`
    ${whole && html`<h4 class="label">Conditions</h4>`}
    <ul class=${whole ? "steps" : "checks"}>${[...criteria, ...unread].map(row)}</ul>`;
}
