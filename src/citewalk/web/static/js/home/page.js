// The empty page: one box, with its options and examples.

import { html, useEffect, useRef } from "../../vendor/preact.js";
import { ask } from "../answer/kept.js";
import { go } from "../base/address.js";
import { useTask, useTitle } from "../base/hooks.js";
import { hasOwnLibrary, server } from "../base/server.js";
import { count, shorten, sourceName } from "../base/text.js";
import { chooseFiles } from "../shell/files.js";
import { Button, Choice } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Busy, Failure, Skeleton } from "../ui/states.js";
import { asQuestion, draft, modeOf, replaceDraft, startSearch, updateDraft } from "./draft.js";
import { Options } from "./options.js";

const EXAMPLES = {
  demo: [
    "Papers showing that less pre-training data can give better language models",
    "Dense retrieval that works zero-shot, without relevance labels",
    "Post-training quantization of language models to 4 bits, since 2023",
    "What is the brand name of emicizumab?",
  ],
  other: [
    "Papers showing that less pre-training data can give better language models",
    "Randomised trials of exercise for depression in older adults, since 2015",
    "Graph neural networks for weather forecasting, excluding surveys",
    "Which gene is mutated in cystic fibrosis?",
  ],
};
const MODES = { search: "Find papers", ask: "Answer a question" };
const JOINING = {
  search: (title) => `Add what it finds to “${title}”, which keeps your marks`,
  ask: (title) => `Ask only the papers selected for “${title}”`,
};

export function HomePage() {
  const box = useRef();
  const starting = useTask();
  const mode = modeOf(draft.value);
  const { origin, joins } = draft.value;
  useTitle("");
  useEffect(() => void starting.reset(), [draft.value]);

  function send(event) {
    event?.preventDefault();
    if (modeOf(draft.value) === "ask" && draft.value.text.trim()) {
      ask(asQuestion(draft.value), draft.value.joins ? draft.value.origin : null);
      return replaceDraft();
    }
    starting.run(async () => {
      const run = await startSearch(draft.value);
      if (!box.current) return; // the user has gone elsewhere
      replaceDraft();
      go(`#/runs/${run}`);
    });
  }

  function takeExample(text) {
    updateDraft({ text, mode: null });
    // In the user's own library, an example is only a pattern to edit.
    if (hasOwnLibrary()) box.current.focus();
    else send();
  }

  const onKeyDown = (event) =>
    event.key === "Enter" && !event.shiftKey && !event.isComposing && send(event);
  const modeButton = ([name, label]) => html`
    <${Button} aria-pressed=${name === mode} onClick=${() => updateDraft({ mode: name })}>
      ${label}
    <//>`;
  return html`
    <div class="home">
      <h1>Which papers do you need?</h1>
      <p class="lede">
        citewalk searches ${places()}, follows citations, and says why each paper is there.
      </p>
      <form onSubmit=${send}>
        <div class="box">
          <textarea ref=${box} rows="3" aria-label="Your request or question"
            placeholder="Describe the papers you need, or ask a question" value=${draft.value.text}
            onInput=${(event) => updateDraft({ text: event.target.value })}
            onKeyDown=${onKeyDown} />
          <div class="box-foot">
            <div class="segments" role="group" aria-label="What to do">
              ${Object.entries(MODES).map(modeButton)}
            </div>
            <button class="primary submit">
              <span>${mode === "ask" ? "Ask" : "Search"}</span>
              ${starting.busy ? html`<span class="spinner" />` : html`<${Icon} name="arrow" />`}
            </button>
          </div>
        </div>
        <${Options} />
        ${origin && html`
          <${Choice} type="checkbox" checked=${joins}
            onChange=${() => updateDraft({ joins: !joins })}>
            ${JOINING[mode](shorten(origin.title, 50))}
          <//>`}
      </form>
      <${Failure} error=${starting.error} />
      <div class="below">
        ${starting.busy
          ? html`<${Busy}>Starting the search…<//><${Skeleton} rows=${2} />`
          : html`<${Suggestions} take=${takeExample} />`}
      </div>
    </div>`;
}

function places() {
  const { library, sources } = server.value;
  const held =
    library && (library.demo ? `the ${count(library.papers, "demo paper")}` : "your library");
  return new Intl.ListFormat("en-GB").format([held, ...sources.map(sourceName)].filter(Boolean));
}

export const FirstImport = () => html`
  <div class="first-import">
    <h2>Your library is empty</h2>
    <p>Drop a BibTeX, RIS, CSV or PDF file anywhere on this page to fill it.</p>
    <${Button} icon="upload" onClick=${chooseFiles}>Choose a file<//>
  </div>`;

function Suggestions({ take }) {
  const { library } = server.value;
  if (hasOwnLibrary() && !library.papers) return html`<${FirstImport} />`;
  const example = (text) => html`
    <li>
      <${Button} class="example"
        icon=${modeOf({ text, seeds: [] }) === "ask" ? "question" : "search"}
        onClick=${() => take(text)}>${text}<//>
    </li>`;
  return html`
    <h2 class="label">For example</h2>
    <ul class="examples">${EXAMPLES[library?.demo ? "demo" : "other"].map(example)}</ul>`;
}
