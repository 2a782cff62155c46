import { html } from "../../vendor/preact.js";
import { change, linkTo, param } from "../base/address.js";
import { count } from "../base/text.js";
import { Byline } from "../paper/record.js";
import { Button, SearchField } from "../ui/controls.js";
import { Empty, Fetched } from "../ui/states.js";
import { Pager, usePage } from "./paging.js";

export const Heading = ({ paper }) =>
  html`<h3><a href=${linkTo({ paper: paper.id })}>${paper.title}</a></h3>`;

const row = (paper) => html`
  <li key=${paper.id} class="row">
    <div><${Heading} paper=${paper} /><${Byline} paper=${paper} /></div>
  </li>`;

const list = ({ total, papers }) =>
  total
    ? html`
        <h2 class="label group">${count(total, "paper")}</h2>
        <ul class="rows">${papers.map(row)}</ul>
        <${Pager} total=${total} />`
    : html`<${Empty} icon="search" title="No paper fits" text="Try fewer words, or other ones." />`;

export function Papers() {
  const page = usePage("library/papers", { q: param("q").trim(), import: param("import") });
  return html`
    <div class="toolbar">
      <${SearchField} label="Search the library" placeholder="Search by word, author or id"
        resets=${{ page: "" }} />
      ${param("import") && html`
        <${Button} class="toggle set onward" icon="close"
          onClick=${() => change({ import: "", page: "" })}>
          Only one import's papers
        <//>`}
    </div>
    <${Fetched} from=${page}>${list}<//>`;
}
