// Files that are dropped or chosen: into the library, or as seeds for the next search.

import { html, useState } from "../../vendor/preact.js";
import { go } from "../base/address.js";
import * as api from "../base/api.js";
import { useEvent } from "../base/hooks.js";
import { hasOwnLibrary, isOwner, readServer, server } from "../base/server.js";
import { count, number } from "../base/text.js";
import { addSeeds } from "../home/draft.js";
import { ImportReport, joinReports } from "../library/report.js";
import { Unpacking } from "../review/unpacking.js";
import { Button, Way } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { closeDialog, showDialog } from "../ui/overlays.js";
import { Busy, Notice } from "../ui/states.js";

export function DropCover() {
  const [shown, setShown] = useState(false);
  const withFiles = (act) => (event) => {
    if (!isOwner() || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    setShown(event.type === "dragover");
    act?.([...event.dataTransfer.files]);
  };
  useEvent("dragover", withFiles());
  useEvent("drop", withFiles(offer));
  return html`
    <aside class="drop-cover" aria-label="Drop a file" hidden=${!shown}
      onDragLeave=${() => setShown(false)}>
      <div>
        <${Icon} name="upload" /><b>Drop to import</b>
        A database's or a reference manager's export, a spreadsheet, a PDF or a list of ids
      </div>
    </aside>`;
}

function choose(use) {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  input.onchange = () => use([...input.files]);
  input.click();
}

export const chooseFiles = () => choose(offer);
export const chooseSeedFiles = () => choose(takeAsSeeds);

const show = (files, content) =>
  showDialog(files.length === 1 ? files[0].name : count(files.length, "file"), content);

function offer(files) {
  if (!files.length) return;
  if (files.every((file) => file.name.endsWith(".review")))
    return show(files, html`<${Unpacking} files=${files} />`);
  show(
    files,
    html`
    <${Way} icon="library" name="Add to the library" disabled=${!hasOwnLibrary()}
      onClick=${() => addToLibrary(files)}>
      ${hasOwnLibrary()
        ? "Every later search will cover these papers."
        : "This needs a library of your own: citewalk serve --library DIR"}
    <//>
    <${Way} icon="paper" name="Use as seed papers" onClick=${() => takeAsSeeds(files)}>
      Start a search from them, to find more like them.
    <//>`,
  );
}

/** Sends the files in turn. A file that fails does not stop the others. */
async function sendEach(files, route, options) {
  const [replies, failures, limit] = [[], [], server.value.upload_bytes];
  for (const file of files) {
    show(files, html`<${Busy}>Reading ${file.name}…<//>`);
    try {
      if (file.size > limit)
        throw new Error(
          `${file.name} is over ${number(limit / 1e6)} MB. Use citewalk import for it.`,
        );
      replies.push(await api.post(api.withQuery(route, { name: file.name, ...options }), file));
    } catch (error) {
      failures.push(error.message);
    }
  }
  return [replies, failures];
}

const Problems = ({ kind, lines }) =>
  lines.length > 0 &&
  html`
    <${Notice} kind=${kind}>
      <ul class="lines" tabindex="0">${lines.map((line) => html`<li>${line}</li>`)}</ul>
    <//>`;

const Done = ({ onClick, children }) => html`
  <div class="dialog-actions">
    ${children}<${Button} class="primary" autofocus onClick=${onClick}>Done<//>
  </div>`;

async function addToLibrary(files, replace = false) {
  const [replies, failures] = await sendEach(files, "imports", { replace });
  const report = joinReports(replies);
  await readServer().catch(() => {});
  show(
    files,
    html`
    ${replies.length > 0 && html`<${ImportReport} report=${report} open />`}
    <${Problems} kind="error" lines=${failures} />
    <${Problems} kind="warning" lines=${report.warnings} />
    <${Done} onClick=${closeDialog}>
      ${report.differences.some((line) => line.includes("(not taken)")) && html`
        <${Button} onClick=${() => addToLibrary(files, true)}>Take the file's values<//>`}
    <//>`,
  );
}

async function takeAsSeeds(files) {
  const [replies, failures] = await sendEach(files, "seeds");
  const papers = replies.flatMap((reply) => reply.papers);
  const problems = [...failures, ...replies.flatMap((reply) => reply.problems)];
  const finish = () => {
    closeDialog();
    if (papers.length) go("#/");
  };
  if (papers.length) addSeeds(papers);
  if (!problems.length) return finish();
  show(
    files,
    html`
    ${papers.length > 0 && html`<p>Read ${count(papers.length, "seed paper")}.</p>`}
    <${Problems} kind=${papers.length ? "warning" : "error"} lines=${problems} />
    <${Done} onClick=${finish} />`,
  );
}
