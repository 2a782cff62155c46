// How a paper was found.

import { html } from "../../vendor/preact.js";
import { linkTo } from "../base/address.js";
import { count, dotted, shorten, sourceName } from "../base/text.js";
import { Icon } from "../ui/icon.js";

const UNSEARCHED = { seed: "One of your seeds", library: "In the library" };

function wordsOf({ action, sections = [], rank, source, query = "" }, other) {
  const places = sections.slice(0, 2).map((section) => section.split(" > ").at(-1));
  if (action === "expand")
    return ["Cited by ", other, places.length > 0 && ` in ${places.join(", ")}`];
  if (action === "citing") return ["Cites ", other];
  if (rank) return `Hit ${rank} in ${sourceName(source)} for “${shorten(query, 160)}”`;
  return UNSEARCHED[action] ?? "Looked up by name";
}

export function BriefTrail({ paper: { found_by: steps } }) {
  const first = steps.find((step) => step.paper) ?? steps[0];
  const others = steps.filter((step) => step !== first);
  const links = others.filter((step) => step.paper).length;
  const searches = new Set(
    others.filter((step) => step.rank && step.query !== first.query).map((step) => step.query),
  ).size;
  const also = [
    links && count(links, "link"),
    searches && count(searches, "search", "searches"),
  ].filter(Boolean);
  return html`
    <p class="brief-trail">
      <${Icon} name="trail" />
      <span>${first ? wordsOf(first, `“${first.title}”`) : "Added by you"}</span>
      ${also.length > 0 && html`<span class="also">+ ${also.join(", ")}</span>`}
    </p>`;
}

export function Trail({ paper: { found_by: steps, probability, judged_by: by, ids } }) {
  const row = (icon, ...words) => html`<li><${Icon} name=${icon} /><span>${words}</span></li>`;
  const stepRow = (step) =>
    row(
      step.paper ? "trail" : "search",
      wordsOf(step, html`<a href=${linkTo({ paper: step.paper })}>${step.title}</a>`),
      step.sentence && html`<q>${step.sentence}</q>`,
    );
  const isRead = probability !== null && by !== "user" && by !== "assistant";
  const judge = by === "built-in" ? "the built-in Selector" : by;
  return html`
    <h4 class="label">How it was found</h4>
    <ul class="steps">
      ${steps.length ? steps.map(stepRow) : row("trail", "Added by you")}
      ${isRead && row("criteria", `Judged by ${judge}: probability ${probability.toFixed(2)}`)}
      ${row("paper", dotted(ids))}
    </ul>`;
}
