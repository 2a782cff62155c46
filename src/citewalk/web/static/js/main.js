// Starts the page, and shows the part that the address names.

import { html, render, useLayoutEffect, useRef } from "../vendor/preact.js";
import { AnswerPage } from "./answer/page.js";
import { path } from "./base/address.js";
import { server } from "./base/server.js";
import { HomePage } from "./home/page.js";
import { LibraryPage } from "./library/page.js";
import { RunPage } from "./run/page.js";
import { BinPage } from "./shell/bin.js";
import { DropCover } from "./shell/files.js";
import { Gate } from "./shell/gate.js";
import { Sidebar } from "./shell/sidebar.js";
import { Overlays, closeDialog } from "./ui/overlays.js";

const PAGES = { runs: RunPage, answers: AnswerPage, library: LibraryPage, deleted: BinPage };

function Main() {
  const main = useRef();
  const { screener } = server.value;
  const [kind, id] = screener ? ["runs", screener.run] : path.value.split("/");
  const Page = Object.hasOwn(PAGES, kind) ? PAGES[kind] : HomePage;
  useLayoutEffect(() => {
    closeDialog();
    scrollTo(0, 0);
    (main.current.querySelector(".box textarea") ?? main.current).focus({ preventScroll: true });
  }, [path.value]);
  return html`<main ref=${main} tabindex="-1"><${Page} key=${path.value} id=${id || "last"} /></main>`;
}

render(html`<${Gate}><${Sidebar} /><${Main} /><${DropCover} /><${Overlays} /><//>`, document.body);
