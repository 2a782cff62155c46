// One paper of the library, with the imported records that it is made of.

import { html } from "../../vendor/preact.js";
import { change, param } from "../base/address.js";
import * as api from "../base/api.js";
import { useFetched } from "../base/hooks.js";
import { hasOwnLibrary, readServer, server } from "../base/server.js";
import { count, dotted, shorten } from "../base/text.js";
import { editDraft } from "../home/draft.js";
import { Abstract, Byline, Links, Title } from "../paper/record.js";
import { Button } from "../ui/controls.js";
import { Pane, confirmThen, toast, toastError } from "../ui/overlays.js";
import { Fetched } from "../ui/states.js";

const close = () => change({ paper: "" });

export const PaperPane = () =>
  param("paper") &&
  html`
    <${Pane} key=${param("paper")} title="Paper" close=${close}>
      <${Paper} id=${param("paper")} />
    <//>`;

function Paper({ id }) {
  const paper = useFetched(api.withQuery("library/paper", { id }), server.value);
  return html`<${Fetched} from=${paper}>${(data) => html`<${Details} paper=${data} />`}<//>`;
}

const record = (each) => html`
  <li>
    <p class="hint">${each.where}</p>
    <b>${each.title}</b>
    <${Byline} paper=${each} whole />
    <p class="hint">${dotted(each.ids)}</p>
  </li>`;

function Details({ paper }) {
  const { id, title, records } = paper;
  const done = (message) => () => {
    close();
    toast(message);
    return readServer();
  };
  const split = () =>
    api
      .post("library/split", { paper: id })
      .then(done("Its records are separate papers now."))
      .catch(toastError);
  const remove = () =>
    confirmThen(
      "Remove this paper?",
      `“${shorten(title, 200)}” leaves the library. Past searches keep it, with your marks.`,
      "Remove",
      () => api.remove(api.withQuery("library/paper", { id })).then(done("The paper was removed.")),
    );
  return html`
    <div class="paper-body">
      <${Title} paper=${paper} />
      <${Byline} paper=${paper} whole />
      <${Abstract} paper=${paper} whole />
      <${Links} paper=${paper} />
      <div class="inline">
        <${Button} icon="search"
          onClick=${() => editDraft({ mode: "search", seeds: [{ id, title }] })}>
          Find more like it
        <//>
        ${hasOwnLibrary() && records.length > 1 && html`
          <${Button} onClick=${split}>Split into its records<//>`}
        ${hasOwnLibrary() && html`
          <${Button} class="quiet" icon="trash" onClick=${remove}>Remove<//>`}
      </div>
      <h4 class="label">Made of ${count(records.length, "record")}</h4>
      <ul class="records">${records.map(record)}</ul>
    </div>`;
}
