// Files that are dropped or chosen: into the library, or as seeds for the next search.

import * as api from "./api.js";
import { app, canImport, go, readServer } from "./app.js";
import { button, dialog, el, icon, notice, put } from "./dom.js";
import { draft, updateDraft } from "./draft.js";
import { count, number } from "./text.js";

const FORMATS = "BibTeX, RIS, CSV, Excel, PubMed, JSON Lines, PDF, or a list of ids";

export function acceptDrops() {
  const cover = el(
    "div.drop-cover",
    { hidden: true },
    el("div", icon("upload"), el("b", "Drop to import"), FORMATS),
  );
  document.body.append(cover);
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    cover.hidden = false;
  });
  cover.addEventListener("dragleave", () => (cover.hidden = true));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    cover.hidden = true;
    offer([...event.dataTransfer.files]);
  });
}

function choose(use) {
  const input = el("input", {
    type: "file",
    multiple: true,
    onchange: () => use([...input.files]),
  });
  input.click();
}

export const chooseFiles = () => choose(offer);

export const chooseSeedFiles = () => choose((files) => addSeeds(files, ...open(files)));

function open(files) {
  const body = el("div.stack", { "aria-live": "polite" });
  return [dialog(files.length === 1 ? files[0].name : count(files.length, "file"), body), body];
}

function offer(files) {
  if (!files.length) return;
  const [box, body] = open(files);
  const way = (glyph, name, detail, use, disabled) =>
    el(
      "button.way",
      { type: "button", disabled, onclick: () => use(files, box, body) },
      icon(glyph),
      el("span", el("b", name), detail),
    );
  const toLibrary = canImport()
    ? "Every later search will cover these papers."
    : "This needs a library of your own: citewalk serve --library DIR";
  put(
    body,
    way("library", "Add to the library", toLibrary, addToLibrary, !canImport()),
    way(
      "paper",
      "Use as seed papers",
      "Start a search from them, to find more like them.",
      addSeeds,
    ),
  );
}

/** Sends the files in turn. A file that fails does not stop the others. */
async function sendEach(files, route, body) {
  const [replies, problems] = [[], []];
  for (const file of files) {
    put(body, el("p.inline", el("span.spinner"), `Reading ${file.name}…`));
    if (file.size > app.server.upload_bytes) {
      const limit = number(app.server.upload_bytes / 1e6);
      problems.push(`${file.name} is over ${limit} MB. Use citewalk import for it.`);
      continue;
    }
    try {
      const reply = await api.post(`${route}?name=${encodeURIComponent(file.name)}`, file);
      replies.push(reply);
      problems.push(...reply.problems, ...(reply.warnings ?? []));
    } catch (error) {
      problems.push(error.message);
    }
  }
  return [replies, problems];
}

function report(box, body, summary, problems, next = () => {}) {
  const done = button(".primary", null, "Done", () => {
    box.close();
    next();
  });
  const list = el(
    "ul.problems",
    { tabindex: 0 },
    problems.map((problem) => el("li", problem)),
  );
  put(
    body,
    summary,
    problems.length > 0 && notice(summary ? "warning" : "error", list),
    el("div.dialog-actions", done),
  );
  done.focus();
}

async function addToLibrary(files, box, body) {
  const [replies, problems] = await sendEach(files, "imports", body);
  const figure = (key, label) =>
    el("div", el("b", number(replies.reduce((sum, reply) => sum + reply[key], 0))), label);
  const figures = [
    figure("added", "added"),
    figure("merged", "already there"),
    figure("skipped", "skipped"),
  ];
  report(box, body, replies.length > 0 && el("div.figures", figures), problems);
  readServer().catch(() => {});
}

async function addSeeds(files, box, body) {
  const [replies, problems] = await sendEach(files, "seeds", body);
  const papers = replies.flatMap((reply) => reply.papers);
  const show = () => {
    if (!papers.length) return;
    go("");
    app.announce("seeds");
  };
  if (papers.length) {
    const byId = new Map([...draft.seeds, ...papers].map((paper) => [paper.id, paper]));
    updateDraft({ seeds: [...byId.values()], mode: "search" });
  }
  if (problems.length) {
    return report(
      box,
      body,
      papers.length > 0 && el("p", `Read ${count(papers.length, "seed paper")}.`),
      problems,
      show,
    );
  }
  box.close();
  show();
}
