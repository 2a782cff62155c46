// A run's page: its head, the view that the address names, and the keys that all views share.

import { html, useLayoutEffect, useMemo } from "../../vendor/preact.js";
import { param } from "../base/address.js";
import { useEvent, useKeys } from "../base/hooks.js";
import { count } from "../base/text.js";
import { decide, undo } from "../paper/decision.js";
import { PaperPane } from "../paper/pane.js";
import { openLink } from "../paper/record.js";
import { Button, Tabs } from "../ui/controls.js";
import { Empty, Skeleton } from "../ui/states.js";
import { Head } from "./head.js";
import { RunStore } from "./store.js";
import { VIEWS } from "./views.js";

export function RunPage({ id }) {
  const run = useMemo(() => new RunStore(id), [id]);
  useLayoutEffect(() => run.follow(), [run]);
  const error = run.error.value;
  if (error?.status === 404)
    return html`
      <${Empty} icon="search" level="1" title="This search is not here" text=${error.message}>
        <a class="button primary" href="#/">Start a new search</a>
        <a href="#/deleted">Look among the deleted searches</a>
      <//>`;
  if (error?.status === 401)
    return html`
      <${Empty} icon="lock" level="1" title="No longer admitted" text=${error.message} />`;
  if (run.result.value) return html`<${Shown} run=${run} />`;
  if (error)
    return html`
      <${Empty} icon="warning" level="1" title="Can't show this search" text=${error.message} />`;
  return html`<div class="page"><${Skeleton} rows=${5} /></div>`;
}

function Shown({ run }) {
  const views = Object.fromEntries(
    Object.entries(VIEWS)
      .filter(([name, view]) => name === param("view") || (view.applies?.(run) ?? true))
      .map(([name, view]) => [name, { ...view, count: view.count?.(run) }]),
  );
  const name = param("view", views);
  const { View, showsPaper } = views[name];
  usePaperKeys(run);
  useEvent("beforeunload", (event) => {
    document.activeElement.blur(); // which saves a note
    if (run.marks.wouldBeLost) event.preventDefault();
  });
  return html`
    <div class="page" data-view=${name}>
      <${Head} run=${run} />
      <${Tabs} views=${views} resets=${{ paper: "" }} />
      <${View} run=${run} />
      ${!showsPaper && html`<${PaperPane} run=${run} />`}
      <${Prompt} run=${run} />
    </div>`;
}

/** They act on the paper that has the focus: in any view, an element with a `data-id`. */
function usePaperKeys(run) {
  const withPaper = (act) => (event) => {
    const node = document.activeElement.closest("[data-id]");
    const paper = run.paper(node?.dataset.id);
    if (paper && !event.repeat) act(paper, node);
  };
  const mark = (verdict) =>
    withPaper((paper, node) => {
      decide(run, paper, verdict);
      node.dispatchEvent(new Event("decided", { bubbles: true }));
    });
  useKeys({
    y: mark("yes"),
    m: mark("maybe"),
    n: mark("no"),
    c: withPaper((_, node) => node.querySelector(".write-note")?.click()),
    o: withPaper(openLink),
    u: (event) => event.repeat || undo(run),
    s: () => run.resume(),
  });
}

function Prompt({ run }) {
  const marked = [...run.marks.recent.value].filter((id) => run.paper(id)?.mark);
  if (!marked.length || !run.canResume.value) return null;
  return html`
    <div class="prompt">
      <div>
        <span>${count(marked.length, "new mark")}</span>
        <${Button} class="quiet" icon="undo" onClick=${() => undo(run)}>Undo<//>
        <${Button} class="primary onward" icon="arrow" onClick=${() => run.resume()}>
          Search on from them
        <//>
      </div>
    </div>`;
}
