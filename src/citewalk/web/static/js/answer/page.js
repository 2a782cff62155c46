// A question, and its answer once that has come.

import { html, useEffect } from "../../vendor/preact.js";
import * as api from "../base/api.js";
import { useTask, useTitle } from "../base/hooks.js";
import { shorten } from "../base/text.js";
import { editDraft } from "../home/draft.js";
import { Button } from "../ui/controls.js";
import { Busy, Empty, Failure, Preparations, Skeleton } from "../ui/states.js";
import { answers, keepAnswer } from "./kept.js";
import { Reply } from "./reply.js";

export function AnswerPage({ id }) {
  const kept = answers.value.find((each) => each.id === id);
  if (kept) return html`<${Question} kept=${kept} />`;
  return html`
    <${Empty} icon="question" level="1" title="This answer is not here"
      text="An answer is kept only in the browser that asked for it.">
      <a class="button primary" href="#/">Ask a question</a>
    <//>`;
}

function Question({ kept }) {
  const { question, before, after, choices = [] } = kept.asked;
  const { origin = null } = kept;
  const asking = useTask();
  const fetchReply = () =>
    asking.run(async () => {
      const reply = await api.post("answers", kept.asked);
      if (answers.value.some(({ id }) => id === kept.id)) keepAnswer({ ...kept, reply });
    });
  const rewrite = (mode) => () =>
    editDraft({
      text: question,
      mode,
      before: before ?? "",
      after: after ?? "",
      choices: choices.join("\n"),
      origin,
      joins: Boolean(origin) && mode === "ask",
    });
  useTitle(question);
  useEffect(() => void (kept.reply || fetchReply()), []);
  return html`
    <div class="answer-page">
      <div>
        <h1>${question}</h1>
        ${origin && html`
          <a class="hint" href="#/runs/${origin.run}">
            Asked of the papers selected for “${shorten(origin.title, 80)}”
          </a>`}
      </div>
      <div class="stack" aria-live="polite">
        ${kept.reply && html`<${Reply} ...${kept.reply} />`}
        ${!kept.reply && !asking.error && html`
          <${Busy}>Reading papers…<//><${Preparations} /><${Skeleton} rows=${3} />`}
        <${Failure} error=${asking.error} retry=${fetchReply} />
      </div>
      <div class="inline">
        <${Button} icon="search" onClick=${rewrite("search")}>Find papers on this<//>
        <${Button} class="quiet" icon="edit" onClick=${rewrite("ask")}>Edit the question<//>
      </div>
    </div>`;
}
