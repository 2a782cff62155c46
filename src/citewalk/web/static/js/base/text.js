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

export const percent = (share) => `${Math.round(share * 100)}%`;

export const count = (value, noun, plural = `${noun}s`) =>
  `${number(value)} ${value === 1 ? noun : plural}`;

export const shorten = (text, width) =>
  text.length <= width ? text : `${text.slice(0, width - 1).trimEnd()}…`;

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const dotted = (...parts) => parts.flat().filter(Boolean).join(" · ");

export const moment = (time) =>
  new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export const sourceName = (name) => SOURCE_NAMES[name.replace(/[^a-z]/g, "")] ?? name;

export const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

export const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
