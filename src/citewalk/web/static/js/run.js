// A run's page: the request, what is happening, and the tabs.

import { app, go } from "./app.js";
import { paperCard } from "./card.js";
import { button, dialog, el, emptyState, icon, notice, put, refill, skeleton } from "./dom.js";
import { replaceDraft } from "./draft.js";
import { showExport } from "./export.js";
import { onKeys, showKeys } from "./keys.js";
import { paperList } from "./list.js";
import { crawlMap } from "./map.js";
import { forTab } from "./memory.js";
import { showMissing } from "./missing.js";
import { overview } from "./overview.js";
import { Session, isSelected } from "./session.js";
import { count, number, shorten, sourceName } from "./text.js";

const TABS = { papers: "Papers", map: "Map", overview: "Coverage" };
const ENDINGS = {
  finished: "Finished",
  interrupted: "Stopped",
  "out of budget": "Out of budget",
  failed: "Failed",
  deleted: "Deleted",
};

export function runView(id, signal) {
  const session = new Session(id, signal);
  const page = el("div.run", el("div.run-head", skeleton(1)), el("div.run-body", skeleton(4)));
  session.open().then(
    () => build(page, session),
    (error) => {
      const missing = error.status === 404;
      const heading = el("h1", missing ? "This search is not here" : "Can't show this search");
      const action = missing
        ? el("a.button.primary", { href: "#/" }, "Start a new search")
        : button(".primary", null, "Try again", () => location.reload());
      page.replaceWith(emptyState(missing ? "search" : "warning", heading, error.message, action));
    },
  );
  return page;
}

function build(page, session) {
  const saved = {
    tab: "papers",
    show: "all",
    sort: "best",
    text: "",
    ...forTab.get(session.path, {}),
  };
  const save = (changes) => forTab.set(session.path, Object.assign(saved, changes));
  const list = paperList(session, saved, save, openPaper);
  const map = crawlMap(session, openPaper);
  const heading = el("h1");
  const understood = el("ul.understood", { "aria-label": "The request as it was understood" });
  const actions = el("div.actions");
  const activity = el("p.activity", { role: "status" });
  const tally = el("div.tally");
  const notices = el("div.notices");
  const tabs = el("div.tabs", { role: "group", "aria-label": "View" });
  const prompt = el("div.prompt");

  function openPaper(id) {
    if (!session.byId.has(id)) return showMissing(session, openPaper, id);
    document.querySelector("dialog")?.close();
    const card = paperCard(session, id, openPaper, { whole: true });
    const sheet = dialog("Paper", card.node, ".sheet");
    session.addEventListener("mark", card.update);
    sheet.addEventListener("close", () => session.removeEventListener("mark", card.update));
  }

  function searchOn() {
    if (session.running || session.run.cannot_resume) return;
    list.letMove();
    session.resume();
    scrollTo(0, 0);
  }

  function showTab(tab) {
    save({ tab });
    page.dataset.tab = tab;
    refill(
      tabs,
      Object.entries(TABS).map(([key, label]) =>
        button(`.tab.${key}-tab`, null, label, () => showTab(key), { "aria-pressed": key === tab }),
      ),
    );
    if (tab === "map") map.show();
  }

  function draw() {
    const { run, running, waitingFor, newMarks } = session;
    const title = run.query || "Papers like yours";
    document.title = `${shorten(title, 60)} · citewalk`;
    refill(heading, shorten(title, 300));
    refill(understood, understoodAs(run.understood));
    const next = { finished: "Search on", failed: "Try again" }[run.state] ?? "Resume";
    const steering = { "data-key": "steer", "aria-disabled": Boolean(waitingFor) };
    refill(
      actions,
      button(".quiet", "edit", "Edit", () => editRequest(session)),
      button("", "download", "Export", () => showExport(session, list.shown())),
      running
        ? button(".stop", "stop", "Stop", () => session.stop(), steering)
        : !run.cannot_resume && button(".primary", "arrow", next, searchOn, steering),
    );
    drawActivity(activity, session);
    put(tally, tallyOf(session));
    drawNotices(notices, session);
    refill(
      prompt,
      newMarks.size > 0 &&
        !running &&
        !run.cannot_resume &&
        !waitingFor &&
        el(
          "div",
          el("span", `${count(newMarks.size, "new mark")}`),
          button(".primary", "arrow", "Search on from them", searchOn),
        ),
    );
  }

  put(
    page,
    el(
      "div.run-head",
      el("div.title-row", el("div", heading, understood), actions),
      el("div.status", activity, tally),
      notices,
    ),
    tabs,
    el(
      "div.run-body",
      list.node,
      map.node,
      overview(session, () => showMissing(session, openPaper)),
    ),
    prompt,
  );
  for (const name of ["result", "status", "mark"]) session.addEventListener(name, draw);
  // Leaving a note's field saves it.
  addEventListener("beforeunload", () => document.activeElement.blur(), { signal: session.signal });
  onKeys({ s: searchOn, "?": showKeys }, session.signal);
  draw();
  showTab(saved.tab);
}

function understoodAs({ authors, after, before, must, must_not: mustNot }) {
  const chip = (name, value) => el("li", el("span", name), " ", shorten(value, 80));
  return [
    authors.map((name) => chip("By", name)),
    after && chip("From", after.replace(/-01-01$/, "")),
    before && chip("Before", before.replace(/-01-01$/, "")),
    must.map((criterion) => chip("Must", criterion)),
    mustNot.map((criterion) => chip("Not", criterion)),
  ];
}

/** Redrawn only on a change, or a screen reader would repeat it. */
function drawActivity(node, { run, running, waitingFor, offline }) {
  const busy = !offline && (running || waitingFor);
  const took =
    run.state === "finished" ? ` in ${run.seconds.toFixed(run.seconds < 10 ? 1 : 0)} s` : "";
  const text = offline
    ? "Waiting for the server"
    : ({ stop: "Stopping", resume: "Starting" }[waitingFor] ??
      (running ? run.activity : ENDINGS[run.state] + took));
  if (node.textContent === text) return;
  const glyph =
    offline || run.state === "failed" ? "warning" : run.state === "finished" ? "check" : "stop";
  put(
    node,
    busy ? (node.querySelector(".spinner") ?? el("span.spinner")) : icon(glyph),
    el("span", text),
  );
}

function tallyOf({ run, papers }) {
  const { found, judged, selected } = run.counts;
  const figure = (value, label) => el("span", el("b", number(value)), ` ${label}`);
  const source = ({ name, status, detail }) =>
    el(
      `span.source-state.${status}`,
      { title: detail || "No outage" },
      sourceName(name),
      status !== "ok" && ` (${status})`,
    );
  return [
    figure(papers.length >= found ? papers.filter(isSelected).length : selected, "selected"),
    figure(judged, "judged"),
    figure(found, "found"),
    el("span.source-states", run.sources.map(source)),
  ];
}

function drawNotices(node, { run, offline }) {
  const isOutage = (warning) =>
    run.sources.some(({ name, status }) => warning.startsWith(`${name} (${status})`));
  const failed = run.state === "failed";
  const all = [
    offline && [
      "error",
      "The server does not answer. The search so far is stored, and this page will catch up when it is back.",
    ],
    failed && ["error", run.activity],
    run.state === "interrupted" && [
      "warning",
      "This search stopped before its end, so papers may be missing. Resume it to finish.",
    ],
    ...run.warnings.map((warning) =>
      isOutage(warning) ? !failed && ["warning", warning] : ["info", warning],
    ),
    run.cannot_resume && ["info", run.cannot_resume],
  ].filter(Boolean);
  refill(
    node,
    all.map(([kind, text]) => notice(kind, text)),
  );
}

function editRequest({ run, papers }) {
  const { after, before, must, must_not: mustNot } = run.understood;
  // What was read from the text would otherwise outlive an edit of that text.
  const given = (value) =>
    value && !run.query.includes(value.replace(/-01-01$/, "")) ? value : "";
  const used = run.sources.map((source) => source.name);
  replaceDraft({
    text: run.query,
    mode: "search",
    after: given(after),
    before: given(before),
    must: must.filter(given).join("\n"),
    mustNot: mustNot.filter(given).join("\n"),
    skippedSources: run.cannot_resume
      ? []
      : app.server.sources.filter((name) => !used.includes(name)),
    seeds: papers
      .filter((paper) => paper.flags.includes("known"))
      .map(({ id, title, abstract, authors, published }) => ({
        id,
        title,
        abstract,
        authors,
        published: published ?? "",
      })),
  });
  go("");
}
