// Whether the search is still finding papers, and what it drew on.

import { button, el, refill, svg } from "./dom.js";
import { count, number, shorten, sourceName } from "./text.js";

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [264, 150, 28, 8, 22];

export function overview(session, showMissing) {
  const figures = el("div");
  const draw = () => {
    const { coverage, counts, sources, understood, crawler, selector, usage } = session.run;
    const tokens = (usage.prompt_tokens ?? 0) + (usage.completion_tokens ?? 0);
    const unjudged = counts.found - counts.judged;
    const fact = (name, value) => value && [el("dt", name), el("dd", value)];
    refill(
      figures,
      el("h2.label", "Discovery curve"),
      coverage.curve.length > 0 && curve(coverage.curve),
      el(
        "p.verdict",
        session.running
          ? "Still searching."
          : coverage.curve.length
            ? coverage.summary
            : "Nothing has been judged.",
      ),
      coverage.curve.length > 0 && !session.running && el("p.hint", advice(coverage, unjudged)),
      el("h2.label", "This search"),
      el(
        "dl.facts",
        fact("Topic", shorten(understood.topic, 240)),
        fact("Sources", sources.map((source) => sourceName(source.name)).join(", ")),
        fact("Crawler", crawler),
        fact("Selector", selector),
        fact("Tokens", tokens > 0 && number(tokens)),
        fact("Run", session.run.run),
      ),
    );
  };
  session.addEventListener("result", draw);
  draw();
  return el(
    "aside.overview",
    { "aria-label": "Coverage" },
    figures,
    button("", "maybe", "Why is a paper missing?", showMissing),
  );
}

function advice({ levelled_off: levelledOff }, unjudged) {
  if (levelledOff)
    return "More judging is unlikely to add much. Papers that no search or citation reached are not counted.";
  return `There are likely to be more. Search on to judge the next of ${count(unjudged, "candidate")}.`;
}

function curve(selected) {
  const [judged, most] = [selected.length, selected.at(-1)];
  const x = (place) => LEFT + ((WIDTH - LEFT - 6) * place) / judged;
  const y = (value) => HEIGHT - BOTTOM - ((HEIGHT - BOTTOM - TOP) * value) / Math.max(most, 1);
  const rises = selected.map((value, place) =>
    value > (selected[place - 1] ?? 0) ? `H${x(place + 1)}V${y(value)}` : "",
  );
  const line = `M${x(0)} ${y(0)}${rises.join("")}H${x(judged)}`;
  const text = (left, top, anchor, words) =>
    svg("text", { x: left, y: top, "text-anchor": anchor }, words);
  return svg(
    "svg",
    {
      class: "curve",
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: "img",
      "aria-label": `${most} selected after ${judged} judged`,
    },
    [...new Set([0, Math.round(most / 2), most])].map((value) => [
      svg("path", { class: "grid", d: `M${LEFT} ${y(value)}H${x(judged)}` }),
      text(LEFT - 6, y(value) + 4, "end", number(value)),
    ]),
    svg("path", { class: "area", d: `${line}V${y(0)}Z` }),
    svg("path", { class: "line", d: line }),
    svg("circle", { cx: x(judged), cy: y(most), r: 3.5 }),
    text(LEFT, HEIGHT - 4, "start", "selected, as papers were judged"),
    text(WIDTH - 2, HEIGHT - 4, "end", number(judged)),
  );
}
