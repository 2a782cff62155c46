// One paper: what it is, why it is here, how it was found, and the user's verdict.

import { button, el, icon, outLink, refill } from "./dom.js";
import { isSelected } from "./session.js";
import { count, highlighted, shorten, sourceName } from "./text.js";

const VERDICTS = { yes: ["Yes", "check"], maybe: ["Maybe", "maybe"], no: ["No", "close"] };
const PLACES = {
  arxiv: [
    ["arXiv", "https://arxiv.org/abs/"],
    ["PDF", "https://arxiv.org/pdf/"],
  ],
  doi: [["DOI", "https://doi.org/"]],
  pmid: [["PubMed", "https://pubmed.ncbi.nlm.nih.gov/"]],
  pmcid: [["Full text", "https://pmc.ncbi.nlm.nih.gov/articles/"]],
};
const FLAGS = { retracted: "Retracted", known: "Your seed" };
const AUTHORS_IN_BRIEF = 3;
const EXCERPT = 300;

/** With `whole`, the card is always open. */
export function paperCard(session, id, openPaper, { whole = false } = {}) {
  const node = el("article.paper", { tabindex: -1, "data-id": id });
  let [open, drawn] = [whole, ""];

  function mark(verdict) {
    const paper = session.byId.get(id);
    if (verdict !== paper.mark) session.mark(paper.id, verdict, verdict ? paper.note : "");
  }

  function toggle() {
    open = !open;
    update();
  }

  function update() {
    const paper = session.byId.get(id);
    const state = JSON.stringify([paper, open, session.run.state]);
    const isTyping = node.querySelector("input") === document.activeElement;
    if (!paper || state === drawn || isTyping) return;
    drawn = state;
    node.dataset.verdict = paper.mark ?? (isSelected(paper) ? "selected" : "other");
    const press = (verdict) => () => mark(verdict === session.byId.get(id).mark ? null : verdict);
    const verdictButton = ([verdict, [label, glyph]]) =>
      button(`.${verdict}`, glyph, label, press(verdict), {
        "aria-pressed": verdict === paper.mark,
      });
    const details = button(".quiet.details", "down", open ? "Less" : "Details", toggle, {
      "aria-expanded": open,
      "data-key": "details",
    });
    refill(
      node,
      score(paper),
      el(
        "div.paper-body",
        el("h3", outLink(paper.link, paper.title)),
        byline(paper, open),
        reason(paper, session.run.state === "finished"),
        paper.abstract &&
          el("p.abstract", highlighted(open ? paper.abstract : excerpt(paper), paper.quote)),
        open ? [criteria(paper), trail(paper, openPaper), note(paper, session)] : briefTrail(paper),
        el(
          "div.paper-foot",
          !whole && details,
          el("span.links", links(paper)),
          el(
            "div.marks",
            { role: "group", "aria-label": "Your verdict" },
            Object.entries(VERDICTS).map(verdictButton),
          ),
        ),
      ),
    );
  }

  update();
  return { node, update, toggle, mark };
}

function score(paper) {
  const percent = Math.round(paper.score * 100);
  const node = el(
    "div.score",
    { title: "The score, out of 100. It compares papers within this search." },
    el("span.unseen", "Score "),
    `${percent}`,
  );
  node.style.setProperty("--share", `${percent}%`);
  return node;
}

function byline({ authors, published, venue, flags }, open) {
  const cut = !open && authors.length > AUTHORS_IN_BRIEF + 1;
  const names = cut
    ? `${authors.slice(0, AUTHORS_IN_BRIEF).join(", ")} et al.`
    : authors.join(", ");
  const tag = (flag) =>
    el(
      flag === "retracted" ? "span.tag.retracted" : "span.tag",
      FLAGS[flag] ?? flag[0].toUpperCase() + flag.slice(1),
    );
  return el(
    "p.byline",
    flags.map(tag),
    [names, open ? published : published?.slice(0, 4), venue].filter(Boolean).join(" · "),
  );
}

function reason(paper, finished) {
  const { mark, judgement, judged_by: by, quote, abstract } = paper;
  const line = (kind, verdict, text) =>
    el("p.reason", el(`b.${kind}`, verdict), text && ` ${text}`);
  if (by === "user") {
    if (mark) return line(mark, `You said ${mark}.`, paper.note);
    return paper.flags.includes("known") && line("yes", "You gave it as a seed.");
  }
  if (!by && !finished) return line("unjudged", "Not judged yet.");
  // The quote is shown where it stands in the abstract.
  const text =
    quote && (abstract + paper.title).includes(quote)
      ? paper.reason.replace(`“${quote}”`, "").replace(/:\s*$/, ".")
      : paper.reason;
  if (judgement === "unjudged")
    return line(
      "unjudged",
      "Not judged.",
      text.replace(/^Not judged: (.)/, (_, first) => first.toUpperCase()),
    );
  return line(
    judgement === "yes" ? "yes" : "rejected",
    judgement === "yes" ? "Selected." : "Not selected.",
    text,
  );
}

/** The quote with a little of what surrounds it, cut between words. */
function excerpt({ abstract, quote }) {
  const at = quote ? abstract.indexOf(quote) : -1;
  if (at < 0) return shorten(abstract, EXCERPT);
  const room = Math.max(EXCERPT - quote.length, 0);
  const lead = Math.min(room / 3, at);
  const start = at <= room / 2 ? 0 : Math.min(abstract.indexOf(" ", at - lead - 1) + 1, at);
  const most = Math.max(start + EXCERPT, at + quote.length);
  const end =
    most >= abstract.length ? most : Math.max(abstract.lastIndexOf(" ", most), at + quote.length);
  return `${start ? "… " : ""}${abstract.slice(start, end)}${end < abstract.length ? " …" : ""}`;
}

function criteria(paper) {
  const row = ({ criterion, wanted, verdict, quote }) => {
    const passes = (verdict === "met") === wanted;
    const [kind, glyph] = passes
      ? ["yes", "check"]
      : verdict === "not stated"
        ? ["maybe", "maybe"]
        : ["no", "close"];
    const outcome = wanted ? verdict : passes ? "does not apply" : "applies";
    return el(
      `li.${kind}`,
      icon(glyph),
      el(
        "span",
        `${wanted ? "Must" : "Must not"}: ${criterion} (${outcome})`,
        quote && el("q", quote),
      ),
    );
  };
  return (
    paper.criteria.length > 0 && [
      el("h4.label", "Criteria"),
      el("ul.steps", paper.criteria.map(row)),
    ]
  );
}

function stepWords(step, named) {
  if (step.action === "expand") {
    const places = (step.sections ?? []).slice(0, 2).map((section) => section.split(" > ").at(-1));
    return ["Cited by ", named(step), places.length > 0 && ` in ${places.join(", ")}`];
  }
  if (step.action === "citing") return ["Cites ", named(step)];
  if (step.rank)
    return [
      `Hit ${step.rank} in ${sourceName(step.source)} for “${shorten(step.query ?? "", 160)}”`,
    ];
  return [
    { seed: "One of your seeds", library: "In the library" }[step.action] ?? "Looked up by name",
  ];
}

function briefTrail({ found_by: steps }) {
  const cited = steps.filter((step) => step.paper);
  const searches = new Set(steps.filter((step) => step.rank).map((step) => step.query)).size;
  const first = cited[0] ?? steps[0];
  if (!first) return el("p.brief-trail", icon("trail"), el("span", "Added by you"));
  const also = [
    cited.length > 1 && count(cited.length - 1, "more link"),
    searches > Number(!cited.length) &&
      count(
        searches - Number(!cited.length),
        cited.length ? "search" : "more search",
        cited.length ? "searches" : "more searches",
      ),
  ].filter(Boolean);
  return el(
    "p.brief-trail",
    icon("trail"),
    el(
      "span",
      stepWords(first, (step) => `“${shorten(step.title, 70)}”`),
    ),
    also.length > 0 && el("span.also", `+ ${also.join(", ")}`),
  );
}

function trail(paper, openPaper) {
  const named = (step) => {
    const onclick = (event) => {
      event.preventDefault();
      openPaper(step.paper);
    };
    return el("a", { href: location.hash, onclick }, step.title);
  };
  const row = (step) =>
    el(
      "li",
      icon(step.paper ? "trail" : "search"),
      el("span", stepWords(step, named), step.sentence && el("q", step.sentence)),
    );
  const judge = paper.judged_by === "built-in" ? "the built-in Selector" : paper.judged_by;
  const judged =
    paper.probability !== null &&
    judge !== "user" &&
    `Judged by ${judge}: ${paper.probability.toFixed(2)}, where 0.5 is a yes`;
  return [
    el("h4.label", "How it was found"),
    el(
      "ul.steps",
      paper.found_by.map(row),
      judged && el("li", icon("criteria"), el("span", judged)),
      el("li", icon("paper"), el("span", paper.ids.join(" · "))),
    ),
  ];
}

function note(paper, session) {
  if (!paper.mark) return null;
  const onchange = (event) =>
    session.mark(paper.id, session.byId.get(paper.id).mark, event.target.value);
  const onkeydown = (event) => event.key === "Enter" && event.target.closest(".paper").focus();
  const attributes = {
    value: paper.note,
    maxlength: 2000,
    placeholder: "Add a note on your decision",
    onchange,
    onkeydown,
  };
  return el("input.note", { ...attributes, "aria-label": "Your note" });
}

function links({ ids }) {
  return Object.entries(PLACES).map(([scheme, places]) => {
    const value = ids.find((id) => id.startsWith(`${scheme}:`))?.slice(scheme.length + 1);
    const path = value?.split("/").map(encodeURIComponent).join("/");
    return value && places.map(([name, start]) => outLink(start + path, name, icon("link")));
  });
}
