// The papers as a list: filtered, sorted, and drawn a screenful at a time.

import { html, useEffect, useLayoutEffect, useMemo, useRef } from "../../../vendor/preact.js";
import { change, param, params } from "../../base/address.js";
import { useKeys } from "../../base/hooks.js";
import { count, number } from "../../base/text.js";
import { Card, toggleDetails } from "../../paper/card.js";
import { Button, SearchField, Select } from "../../ui/controls.js";
import { Empty, Skeleton } from "../../ui/states.js";
import { FILTERS, ORDERS } from "../arranging.js";
import { PAGE, useRows } from "../rows.js";
import { View as Coverage } from "./coverage.js";

const TIERS = ["Selected", "Maybe", "Other candidates", "Marked no"];

export const label = "Papers";

export const View = ({ run }) => html`
  <div class="with-aside">
    <section class="list" aria-label="Papers">
      <${Toolbar} run=${run} /><${List} run=${run} />
    </section>
    <${Coverage} run=${run} />
  </div>`;

function Toolbar({ run }) {
  const papers = run.papers.value;
  const counted = ([text, passes]) => `${text} (${number(papers.filter(passes).length)})`;
  const filters = useMemo(() => Object.values(FILTERS).map(counted), [papers]);
  const orders = Object.values(ORDERS).map(([text]) => text);
  const menu = (name, title, choices, texts) => html`
    <${Select} aria-label=${title} value=${param(name, choices)}
      options=${Object.keys(choices).map((key, place) => [key, texts[place]])}
      onChoose=${(key) => change({ [name]: key !== Object.keys(choices)[0] && key })} />`;
  return html`
    <div class="toolbar">
      <${SearchField} label="Filter the papers" placeholder="Filter by word, author or note" />
      ${menu("show", "Show", FILTERS, filters)}${menu("sort", "Sort by", ORDERS, orders)}
    </div>`;
}

function List({ run }) {
  const { rows, passing, drawn, hold, drawUpTo, isStale } = useRows(run);
  const [list, more] = [useRef(), useRef()];
  const open = params.value.getAll("open");
  const sought = run.sought.value;
  const placeOf = (id) => rows.findIndex((row) => run.paper(row.id) === run.paper(id));
  const cards = () => [...list.current.querySelectorAll(".paper")];
  const current = () => document.activeElement.closest(".papers .paper");

  function move(step) {
    const place = current()
      ? cards().indexOf(current()) + step
      : cards().findIndex((card) => card.getBoundingClientRect().bottom > 120);
    if (rows[place]) run.sought.value = { id: rows[place].id };
  }

  useKeys({
    j: () => move(1),
    k: () => move(-1),
    Enter: () => current() && toggleDetails(current().dataset.id),
  });
  useLayoutEffect(() => void (open.length && (run.sought.value ??= { id: open.at(-1) })), []);
  useLayoutEffect(() => {
    if (!sought) return;
    const place = placeOf(sought.id);
    if (place >= drawn) return void drawUpTo(place + PAGE);
    cards()[place]?.focus({ preventScroll: true });
    cards()[place]?.scrollIntoView({ block: "nearest" });
    const isStillToCome = !run.paper(sought.id) && rows.length < run.result.value.counts.found;
    if (!isStillToCome) run.sought.value = null;
  });
  useEffect(() => {
    const onSight = ([entry]) => entry.isIntersecting && drawUpTo(drawn + PAGE);
    const nearEnd = new IntersectionObserver(onSight, { rootMargin: "900px" });
    nearEnd.observe(more.current);
    return () => nearEnd.disconnect();
  }, [rows, drawn]);

  const isTiered = param("sort", ORDERS) === "best";
  const row = ({ id, tier, leaving }, place) => [
    (place === 0 || (isTiered && tier !== rows[place - 1].tier)) &&
      html`
        <h2 key="above ${id}" class="label group">
          ${headingOf(run, rows, isTiered && tier, place)}
        </h2>`,
    html`<${Card} key=${id} run=${run} paper=${run.paper(id)} open=${open.includes(id)}
      leaving=${leaving} />`,
  ];
  const update = () => {
    run.reorders.value++;
    list.current.parentNode.scrollIntoView({ block: "start" });
  };
  const { found } = run.result.value.counts;
  const share = passing < found ? `${number(passing)} of ` : "";
  return html`
    <div class="waiting">${isStale && html`<${Button} onClick=${update}>Update the list<//>`}</div>
    ${!rows.length && html`<${Nothing} run=${run} />`}
    <div ref=${list} class="papers" onFocusIn=${hold} onPointerDown=${hold}
      ondecided=${() => move(1)}>
      ${rows.slice(0, drawn).flatMap(row).filter(Boolean)}
    </div>
    <div class="list-foot">
      <button ref=${more} hidden=${rows.length <= drawn} onClick=${() => drawUpTo(drawn + PAGE)}>
        Show more
      </button>
      <span class="hint total" role="status">
        ${rows.length > 0 && share + count(found, "paper")}
      </span>
    </div>`;
}

function headingOf(run, rows, tier, place) {
  if (tier === false) return count(rows.length, "paper");
  if (tier === 2 && place === 0 && rows.length === run.papers.value.length)
    return run.finished.value ? "None was selected. These came nearest" : "Leading candidates";
  return `${TIERS[tier]} · ${number(rows.filter((row) => row.tier === tier).length)}`;
}

function Nothing({ run }) {
  const held = run.papers.value.length;
  if (held)
    return html`
      <${Empty} icon="search" title="Nothing passes this filter"
        text="None of the ${count(held, "paper")} fits it.">
        <${Button} onClick=${() => change({ q: "", show: "" })}>Clear the filter<//>
      <//>`;
  if (run.running.value) return html`<${Skeleton} rows=${4} />`;
  return run.finished.value
    ? html`<${Empty} icon="search" title="No papers were found"
      text="Try other words, wider dates or fewer conditions." />`
    : html`<${Empty} icon="stop" title="No papers yet"
      text="The search ended before it had found any." />`;
}
