import { el } from "./dom.js";

const SOURCE_NAMES = {
  arxiv: "arXiv",
  europepmc: "Europe PMC",
  openalex: "OpenAlex",
  pubmed: "PubMed",
  semanticscholar: "Semantic Scholar",
  serper: "Google",
  library: "Library",
};

export const number = (value) => value.toLocaleString("en");

export const count = (value, noun, plural = `${noun}s`) =>
  `${number(value)} ${value === 1 ? noun : plural}`;

export const shorten = (text, width) =>
  text.length <= width ? text : `${text.slice(0, width - 1).trimEnd()}…`;

export const sourceName = (name) => SOURCE_NAMES[name.replace(/[^a-z]/g, "")] ?? name;

export const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** The text, with the first occurrence of `part` highlighted. */
export function highlighted(text, part) {
  const start = part ? text.indexOf(part) : -1;
  if (start < 0) return [text];
  return [text.slice(0, start), el("mark", part), text.slice(start + part.length)];
}
