// Starts the page, and shows the view that the address names.

import { answerView } from "./answer.js";
import * as api from "./api.js";
import { readServer } from "./app.js";
import { button, el, emptyState, notice, put } from "./dom.js";
import { acceptDrops } from "./files.js";
import { homeView } from "./home.js";
import { runView } from "./run.js";
import { applyTheme, startSidebar } from "./sidebar.js";

const view = document.getElementById("view");
let leaving = new AbortController();

function route() {
  leaving.abort();
  leaving = new AbortController();
  for (const open of document.querySelectorAll("dialog")) open.close();
  const [, kind, id] = location.hash.match(/^#\/(runs|answers)\/([\w-]+)$/) ?? [];
  const show = { runs: runView, answers: answerView }[kind] ?? homeView;
  document.title = "citewalk";
  put(view, show(id, leaving.signal));
  scrollTo(0, 0);
  (view.querySelector("[autofocus]") ?? view).focus({ preventScroll: true });
}

function askForToken(wasWrong) {
  const input = el("input", {
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    "aria-label": "Token",
    placeholder: "Token",
    autocomplete: "current-password",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    api.useToken(input.value.trim());
    start(true);
  };
  put(
    view,
    emptyState(
      "lock",
      el("h1", "This server needs its token"),
      "Whoever started citewalk chose it. This browser will remember it.",
      el("form.inline", { onsubmit }, input, el("button.primary", "Continue")),
      wasWrong && notice("error", "That is not the token."),
    ),
  );
  input.focus();
}

async function start(tokenGiven) {
  try {
    await readServer();
  } catch (error) {
    if (error.status === 401) return askForToken(tokenGiven);
    const again = button(".primary", null, "Try again", () => start());
    return put(view, emptyState("warning", el("h1", "Can't start"), error.message, again));
  }
  startSidebar();
  acceptDrops();
  addEventListener("hashchange", route);
  route();
}

applyTheme();
start();
