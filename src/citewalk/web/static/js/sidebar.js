// Past searches and answers, what the server holds, and the theme.

import { forgetAnswer, storedAnswers } from "./answer.js";
import * as api from "./api.js";
import { app, go } from "./app.js";
import { button, dialog, el, icon, iconButton, put, refill, toast } from "./dom.js";
import { chooseFiles } from "./files.js";
import { showKeys } from "./keys.js";
import { forGood } from "./memory.js";
import { count, shorten, sourceName } from "./text.js";

const PAGE = 50;
const STATES = { running: "Running", interrupted: "Stopped", failed: "Failed" };
const DAY = 86_400_000;

const past = el("div.past");
const holdings = el("div.holdings");
let limit = PAGE;
let runs = [];
let nextPoll;

export function applyTheme() {
  document.documentElement.dataset.theme = forGood.get("theme", "");
  app.announce("theme");
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (forGood.get("theme", "") || system) === "dark" ? "light" : "dark";
  forGood.set("theme", other === system ? "" : other);
  applyTheme();
}

export function startSidebar() {
  const sidebar = document.getElementById("sidebar");
  const brand = () =>
    el("a.brand", { href: "#/" }, el("img", { src: "static/icon.svg", alt: "" }), "citewalk");
  const menu = iconButton("menu", "Past searches", () => setOpen(!("open" in sidebar.dataset)));
  const setOpen = (open) => {
    sidebar.toggleAttribute("data-open", open);
    menu.setAttribute("aria-expanded", open);
  };
  const skip = button(".skip", null, "Skip to the content", () =>
    document.getElementById("view").focus(),
  );
  put(
    document.getElementById("top"),
    menu,
    brand(),
    iconButton("plus", "New search", () => go("")),
  );
  put(
    sidebar,
    skip,
    brand(),
    el("a.button.new-search", { href: "#/" }, icon("plus"), "New search"),
    past,
    holdings,
    el(
      "div.sidebar-tools",
      button(".quiet", "upload", "Import a file", chooseFiles),
      iconButton("keys", "Keyboard shortcuts", showKeys),
      iconButton("moon", "Switch between light and dark", switchTheme),
    ),
  );
  addEventListener("click", (event) => {
    if (
      !menu.contains(event.target) &&
      (!sidebar.contains(event.target) || event.target.closest("a"))
    ) {
      setOpen(false);
    }
  });
  addEventListener("keydown", (event) => event.key === "Escape" && setOpen(false));
  addEventListener("hashchange", drawPast);
  app.addEventListener("history", readPast);
  app.addEventListener("server", drawHoldings);
  setOpen(false);
  drawHoldings();
  readPast();
}

function drawHoldings() {
  const { library, sources, models } = app.server;
  const row = (glyph, name, detail) => el("p", icon(glyph), el("span", el("b", name), detail));
  put(
    holdings,
    library &&
      row("library", library.demo ? "Demo library" : library.name, [
        count(library.papers, "paper"),
        library.making_vectors > 0 && ` · reading ${count(library.making_vectors, "new one")}`,
      ]),
    sources.length > 0 && row("globe", "Live services", sources.map(sourceName).join(", ")),
    models.length > 0 && row("question", "Language model", models.join(", ")),
  );
}

async function readPast() {
  runs = await api.get(`runs?limit=${limit}`).catch(() => runs);
  drawPast();
  clearTimeout(nextPoll);
  if (runs.some((run) => run.state === "running")) nextPoll = setTimeout(readPast, 3000);
}

function drawPast() {
  const entries = [
    ...runs.map((run) => ({
      route: `runs/${run.run}`,
      text: run.query || "Papers like yours",
      state: run.state,
      at: Date.parse(run.created),
      forget: () => api.remove(`runs/${run.run}`),
    })),
    ...storedAnswers().map((stored) => ({
      route: `answers/${stored.id}`,
      text: stored.asked.question,
      isAnswer: true,
      at: stored.at,
      forget: () => forgetAnswer(stored.id),
    })),
  ].sort((one, other) => other.at - one.at);
  const showOlder = () => {
    limit += PAGE;
    readPast();
  };
  refill(
    past,
    [...Map.groupBy(entries, (entry) => period(entry.at))].map(([name, group]) => [
      el("p.label", name),
      el("ul", group.map(entryRow)),
    ]),
    entries.length === 0 && el("p.hint", "Your searches will be kept here."),
    runs.length === limit && button(".quiet", null, "Show older", showOlder),
  );
}

function period(time) {
  const days = Math.ceil((new Date().setHours(0, 0, 0, 0) - time) / DAY);
  return days <= 0 ? "Today" : days === 1 ? "Yesterday" : days <= 7 ? "Last 7 days" : "Earlier";
}

function entryRow(entry) {
  const href = `#/${entry.route}`;
  const text = shorten(entry.text, 200);
  return el(
    "li",
    el(
      "a",
      {
        href,
        title: text,
        "data-key": href,
        "aria-current": location.hash === href ? "page" : null,
      },
      entry.state === "running" ? el("span.spinner") : icon(entry.isAnswer ? "question" : "search"),
      el("span.entry", text),
      STATES[entry.state] && el("small", STATES[entry.state]),
    ),
    iconButton("trash", `Delete “${shorten(text, 40)}”`, () => confirmDeletion(entry)),
  );
}

function confirmDeletion(entry) {
  const forget = async () => {
    box.close();
    try {
      await entry.forget();
      if (location.hash === `#/${entry.route}`) go("");
    } catch (error) {
      toast(error.message);
    }
    readPast();
  };
  const lost = entry.isAnswer ? "its answer" : "its results and your marks";
  const box = dialog(`Delete this ${entry.isAnswer ? "question" : "search"}?`, [
    el("p", `“${shorten(entry.text, 120)}” will be deleted, with ${lost}.`),
    el(
      "div.dialog-actions",
      button("", null, "Keep it", () => box.close()),
      button(".danger", "trash", "Delete", forget),
    ),
  ]);
}
