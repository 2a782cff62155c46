// The server's library: its papers, what each import did, and the possible duplicates.

import { html } from "../../vendor/preact.js";
import { param } from "../base/address.js";
import { useTitle } from "../base/hooks.js";
import { hasOwnLibrary, server } from "../base/server.js";
import { count, dotted } from "../base/text.js";
import { FirstImport } from "../home/page.js";
import { chooseFiles } from "../shell/files.js";
import { Button, Tabs } from "../ui/controls.js";
import { Empty } from "../ui/states.js";
import { Duplicates } from "./duplicates.js";
import { Imports } from "./imports.js";
import { PaperPane } from "./paper.js";
import { Papers } from "./papers.js";

const VIEWS = {
  papers: { label: "Papers", View: Papers },
  imports: { label: "Imports", View: Imports },
  duplicates: { label: "Possible duplicates", View: Duplicates },
};

export function LibraryPage() {
  const { library } = server.value;
  const { View } = VIEWS[param("view", VIEWS)];
  useTitle("Library");
  if (!library)
    return html`<${Empty} icon="library" level="1" title="This server has no library"
      text="To keep papers of your own, start it with citewalk serve --library DIR." />`;
  return html`
    <div class="page narrow">
      <div class="title-row">
        <div>
          <h1>${library.demo ? "Demo library" : "Library"}</h1>
          <p class="hint">
            ${dotted(count(library.papers, "paper"), library.demo ? "Read-only" : library.name)}
          </p>
        </div>
        ${hasOwnLibrary() && html`
          <${Button} class="primary" icon="upload" onClick=${chooseFiles}>Import<//>`}
      </div>
      <${Tabs} views=${VIEWS} resets=${{ q: "", page: "", import: "", paper: "" }} />
      ${library.papers || View === Imports ? html`<${View} />` : html`<${FirstImport} />`}
      <${PaperPane} />
    </div>`;
}
