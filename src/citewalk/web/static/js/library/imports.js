import { html } from "../../vendor/preact.js";
import { linkTo } from "../base/address.js";
import * as api from "../base/api.js";
import { useFetched } from "../base/hooks.js";
import { hasOwnLibrary, readServer, server } from "../base/server.js";
import { count, dotted, moment, shorten } from "../base/text.js";
import { IconButton } from "../ui/controls.js";
import { confirmThen } from "../ui/overlays.js";
import { Empty, Fetched } from "../ui/states.js";
import { ImportReport } from "./report.js";

const nameOf = ({ file }) => file.split(/[\\/]/).at(-1);

const remove = (done) =>
  confirmThen(
    "Remove this import?",
    `The records of ${nameOf(done)} leave the library. ` +
      "A paper that another file also gave stays, and so do past searches and your marks.",
    "Remove",
    () => api.remove(`library/imports/${done.id}`).then(readServer),
  );

const row = (done) => html`
  <li key=${done.id} class="card stack">
    <div class="row">
      <div>
        <h2 title=${done.file}>${nameOf(done)}</h2>
        <p class="hint">${dotted(done.at && moment(done.at), count(done.read, "record"))}</p>
      </div>
      <a class="button" href=${linkTo({ view: "", import: done.id })}>Its papers</a>
      ${hasOwnLibrary() && html`
        <${IconButton} icon="trash" label="Remove ${shorten(nameOf(done), 40)}"
          onClick=${() => remove(done)} />`}
    </div>
    <${ImportReport} report=${done} />
  </li>`;

const list = (imports) =>
  imports.length
    ? html`<ul class="cards">${imports.map(row)}</ul>`
    : html`<${Empty} icon="upload" title="No imports"
      text="Each file that you import is listed here, with what it changed." />`;

export const Imports = () =>
  html`<${Fetched} from=${useFetched("library/imports", server.value)}>${list}<//>`;
