// The frame's left side: past searches, what the server holds, and the theme.

import { html, useEffect, useState } from "../../vendor/preact.js";
import { go, path } from "../base/address.js";
import { useEvent, useKeys } from "../base/hooks.js";
import { remembered } from "../base/memory.js";
import { readServer, server } from "../base/server.js";
import { count, dotted, sourceName } from "../base/text.js";
import { Button, IconButton } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { chooseFiles } from "./files.js";
import { leave } from "./gate.js";
import { showKeys } from "./help.js";
import { Past } from "./past.js";

/** "light" or "dark", or "" to follow the system. */
const theme = remembered("theme", "");
theme.subscribe((name) => (document.documentElement.dataset.theme = name));

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (theme.value || system) === "dark" ? "light" : "dark";
  theme.value = other === system ? "" : other;
}

const Brand = () =>
  html`<a class="brand" href="#/"><img src="static/icon.svg" alt="" />citewalk</a>`;

export function Sidebar() {
  const [open, setOpen] = useState(false); // on a narrow screen
  const { screener } = server.value;
  const showBin = () => {
    setOpen(false);
    go("#/deleted");
  };
  useKeys({ "?": showKeys });
  useEvent("keydown", (event) => event.key === "Escape" && setOpen(false));
  useEvent("click", ({ target }) => {
    if (target.closest("a") || !target.closest(".sidebar, [aria-controls=sidebar]")) setOpen(false);
  });
  return html`
    <header class="top">
      <${IconButton} icon="menu" label="Past searches" aria-controls="sidebar"
        aria-expanded=${open} onClick=${() => setOpen(!open)} />
      <${Brand} />
      <${IconButton} icon="plus" label="New search" hidden=${Boolean(screener)}
        onClick=${() => go("#/")} />
    </header>
    <nav id="sidebar" class="sidebar" aria-label="Searches" data-open=${open}>
      <${Button} class="skip" onClick=${() => document.querySelector("main").focus()}>
        Skip to the content
      <//>
      <${Brand} />
      ${screener
        ? html`<p class="past">Screening as <b>${screener.name}</b></p>`
        : html`
            <a class="button new-search" href="#/"><${Icon} name="plus" />New search</a>
            <${Past} />
            <${Holdings} />`}
      <div class="sidebar-tools">
        ${screener
          ? html`<${Button} class="quiet" icon="lock" onClick=${leave}>Leave<//>`
          : html`
              <${Button} class="quiet" icon="upload" onClick=${chooseFiles}>Import a file<//>
              <${IconButton} icon="trash" label="Deleted searches" onClick=${showBin} />`}
        <${IconButton} icon="keys" label="Keyboard shortcuts" onClick=${showKeys} />
        <${IconButton} icon="moon" label="Switch between light and dark" onClick=${switchTheme} />
      </div>
    </nav>`;
}

function Holdings() {
  const { library, sources, models } = server.value;
  const reading = library?.making_vectors;
  useEffect(() => {
    const timer = reading && setInterval(() => readServer().catch(() => {}), 2000);
    return () => clearInterval(timer);
  }, [reading]);
  const row = (icon, name, detail) =>
    html`<${Icon} name=${icon} /><span><b>${name}</b>${detail}</span>`;
  return html`
    <div class="holdings">
      ${library && html`
        <a href="#/library" aria-current=${path.value === "library" ? "page" : null}>
          ${row("library", library.demo ? "Demo library" : "Library", dotted(
            !library.demo && library.name,
            count(library.papers, "paper"),
            reading && `reading ${count(reading, "new one")}`,
          ))}
        </a>`}
      ${sources.length > 0 && html`
        <p>${row("globe", "Live services", sources.map(sourceName).join(", "))}</p>`}
      ${models.length > 0 && html`<p>${row("question", "Language model", models.join(", "))}</p>`}
    </div>`;
}
