// What a paper is: its title, authors, abstract and links. The library shows these too.

import { html } from "../../vendor/preact.js";
import { capital, dotted, shorten } from "../base/text.js";
import { Highlighted, OutLink } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";

const PLACES = {
  arxiv: [
    ["arXiv", "https://arxiv.org/abs/"],
    ["PDF", "https://arxiv.org/pdf/"],
  ],
  doi: [["DOI", "https://doi.org/"]],
  pmid: [["PubMed", "https://pubmed.ncbi.nlm.nih.gov/"]],
  pmcid: [["Full text", "https://pmc.ncbi.nlm.nih.gov/articles/"]],
};
const AUTHORS_IN_BRIEF = 3;
const EXCERPT = 300;

export const openLink = ({ link }) => /^https?:/i.test(link) && open(link, "_blank", "noreferrer");

/** Where in a paper a quote stands. */
export const placeOf = ({ section, page }) =>
  dotted(section?.replaceAll(" > ", " › "), page && `page ${page}`);

export const Title = ({ paper }) => html`<h3><${OutLink} to=${paper.link}>${paper.title}<//></h3>`;

export function Byline({ paper, whole }) {
  const { authors, published, venue, volume, issue, pages, flags = [] } = paper;
  const place = whole && [volume, issue && `(${issue})`, pages && ` p. ${pages}`].join("").trim();
  const isCut = !whole && authors.length > AUTHORS_IN_BRIEF + 1;
  const names = isCut
    ? `${authors.slice(0, AUTHORS_IN_BRIEF).join(", ")} et al.`
    : authors.join(", ");
  const tag = (flag) => html`
    <span class="tag ${flag.replaceAll(" ", "-")}">
      ${flag === "known" ? "Your seed" : capital(flag.replace("_", " "))}
    </span>`;
  return html`
    <p class="byline">
      ${flags.map(tag)}${dotted(names, whole ? published : published?.slice(0, 4), venue, place)}
    </p>`;
}

export const Abstract = ({ paper, whole }) =>
  paper.abstract &&
  html`
    <p class=${whole ? "abstract whole" : "abstract"}>
      <${Highlighted} text=${whole ? paper.abstract : excerpt(paper)} part=${paper.quote} />
    </p>`;

/** The quote with a little of what surrounds it, cut between words. */
function excerpt({ abstract, quote }) {
  const at = quote ? abstract.indexOf(quote) : -1;
  if (at < 0) return shorten(abstract, EXCERPT);
  const room = Math.max(EXCERPT - quote.length, 0);
  const lead = Math.min(room / 3, at);
  const start = at <= room / 2 ? 0 : Math.min(abstract.indexOf(" ", at - lead - 1) + 1, at);
  const most = Math.max(start + EXCERPT, at + quote.length);
  const end =
    most >= abstract.length ? most : Math.max(abstract.lastIndexOf(" ", most), at + quote.length);
  return `${start ? "… " : ""}${abstract.slice(start, end)}${end < abstract.length ? " …" : ""}`;
}

export function Links({ paper: { ids } }) {
  const linksIn = ([scheme, places]) => {
    const value = ids.find((id) => id.startsWith(`${scheme}:`))?.slice(scheme.length + 1);
    const path = value?.split("/").map(encodeURIComponent).join("/");
    const link = ([name, start]) =>
      html`<${OutLink} to=${start + path}>${name}<${Icon} name="link" /><//>`;
    return value && places.map(link);
  };
  return html`<span class="links">${Object.entries(PLACES).map(linksIn)}</span>`;
}
