// A question's answer, with its evidence. The browser keeps the latest ones.

import * as api from "./api.js";
import { app, go } from "./app.js";
import { button, el, emptyState, notice, outLink, put, skeleton } from "./dom.js";
import { replaceDraft } from "./draft.js";
import { forGood } from "./memory.js";
import { count, highlighted } from "./text.js";

const KEPT = 100;
let inMemory = [];

export const storedAnswers = () => forGood.get("answers", inMemory);

function keep(answers) {
  inMemory = answers.slice(0, KEPT);
  forGood.set("answers", inMemory);
  app.announce("history");
}

export const forgetAnswer = (id) => keep(storedAnswers().filter((stored) => stored.id !== id));

export function ask(asked) {
  const at = Date.now();
  keep([{ id: at.toString(36), at, asked }, ...storedAnswers()]);
  replaceDraft();
  go(`answers/${at.toString(36)}`);
}

export function answerView(id) {
  const stored = storedAnswers().find((each) => each.id === id);
  if (!stored) {
    const again = el("a.button.primary", { href: "#/" }, "Ask a question");
    return emptyState(
      "question",
      el("h1", "This answer is not here"),
      "An answer is kept only in the browser that asked for it.",
      again,
    );
  }
  const { question, before, after } = stored.asked;
  const body = el("div.stack", { "aria-live": "polite" });
  const rewrite = (mode) => () => {
    replaceDraft({ text: question, mode, before: before ?? "", after: after ?? "" });
    go("");
  };

  async function fetchAnswer() {
    put(body, el("p.inline.hint", el("span.spinner"), "Reading papers…"), skeleton(3));
    try {
      const reply = await api.post("answers", stored.asked);
      keep(storedAnswers().map((each) => (each.id === id ? { ...each, reply } : each)));
      put(body, answerParts(reply));
    } catch (error) {
      put(
        body,
        notice("error", error.message, " ", button(".link", null, "Try again", fetchAnswer)),
      );
    }
  }

  if (stored.reply) put(body, answerParts(stored.reply));
  else fetchAnswer();
  document.title = `${question} · citewalk`;
  return el(
    "div.answer-page",
    el("h1", question),
    body,
    el(
      "div.inline",
      button("", "search", "Find papers on this", rewrite("search")),
      button(".quiet", "edit", "Edit the question", rewrite("ask")),
    ),
  );
}

function answerParts({ answer, evidence, answered_by: by, warnings }) {
  const how =
    by === "built-in"
      ? "The built-in reader picked these words from an abstract. Check them against the evidence."
      : `Answered by ${by}, from ${count(evidence.length, "paper")}.`;
  return [
    answer
      ? el(
          "section.answer",
          el("h2.label", "Answer"),
          el("p.answer-text", answer),
          el("p.hint", how),
        )
      : emptyState(
          "question",
          el("h2", "No paper gave an answer"),
          "Ask for one short fact in other words, or look for papers on the topic.",
        ),
    evidence.length > 0 && [
      el("h2.label", "Evidence"),
      el(
        "ol.evidence",
        evidence.map((each) => evidenceRow(each, answer)),
      ),
    ],
    warnings.map((warning) => notice("info", warning)),
  ];
}

function evidenceRow({ id, title, quote, link, retracted }, answer) {
  const start = quote.toLowerCase().indexOf(answer.toLowerCase());
  const asQuoted = start < 0 ? "" : quote.slice(start, start + answer.length);
  return el(
    "li",
    el("blockquote", highlighted(quote, asQuoted)),
    el(
      "p.source",
      retracted && el("span.tag.retracted", "Retracted"),
      outLink(link, title),
      el("span.hint", id),
    ),
  );
}
