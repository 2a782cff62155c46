// The map's picture. Each paper is a real button, so a keyboard or a finger works as a mouse does.

import { html, useLayoutEffect, useMemo, useRef, useState } from "../../vendor/preact.js";
import { change } from "../base/address.js";
import { useKeys } from "../base/hooks.js";
import { count } from "../base/text.js";
import { placesOf } from "./graph.js";
import { isSelected, verdictOf } from "./store.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const FOOT = 48;

/** `lit` holds the papers that stand out, if any do. `centre` is the one whose citations do. */
export function Drawing({ run, papers, graph, edges, centre, lit, open, pointAt }) {
  const frame = useRef();
  const [width, setWidth] = useState(0);
  const [entry, setEntry] = useState(null); // the one paper that Tab stops at
  const places = useMemo(() => (width ? placesOf(papers, graph, width) : []), [papers, width]);
  const placeOf = new Map(places.map((place) => [place.id, place]));
  const nodeOf = (place) => frame.current.querySelectorAll(".node")[places.indexOf(place)];
  const current = () => placeOf.get(document.activeElement.closest(".node")?.dataset.id);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) =>
      setWidth(Math.floor(contentRect.width)),
    );
    observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(
    () => void nodeOf(placeOf.get(open))?.scrollIntoView({ block: "nearest" }),
    [open, width],
  );

  const step = (by) => nodeOf(places[current() ? places.indexOf(current()) + by : 0])?.focus();
  useKeys({
    j: () => step(1),
    k: () => step(-1),
    c: () => current() && change({ paper: current().id }),
  });
  function onKeyDown(event) {
    if (!Object.hasOwn(ARROWS, event.key)) return;
    event.preventDefault();
    nodeOf(nearest(places, current(), ARROWS[event.key]))?.focus();
  }

  const stop = [entry, open, papers[0].id].find((id) => placeOf.has(id));
  const node = ({ id, x, y }) => {
    const paper = run.paper(id);
    const { linked, ties } = graph.get(id);
    // A link counts in full if a selected paper is at either end.
    const weight = isSelected(paper) ? linked.size : ties + (linked.size - ties) / 8;
    const style = {
      left: `${x}px`,
      top: `${y}px`,
      "--size": `${Math.min(7 + 7 * Math.sqrt(weight), 40)}px`,
    };
    const onFocus = ({ target }) => {
      setEntry(id);
      if (target.matches(":focus-visible")) pointAt(id);
    };
    return html`
      <button key=${id} class="node ${verdictOf(paper)}" data-id=${id} style=${style}
        tabindex=${id === stop ? 0 : -1}
        data-faded=${Boolean(lit) && !lit.has(id)} aria-pressed=${id === open}
        aria-label="${nameOf(paper)}: ${paper.title}, ${count(linked.size, "link")}"
        onClick=${() => change({ paper: id !== open && id })} onFocus=${onFocus}
        onBlur=${() => pointAt(null)}
        onPointerMove=${(event) => event.pointerType === "mouse" && pointAt(id)}
        onPointerLeave=${() => pointAt(null)}>
        <i /><span>${nameOf(paper)}</span>
      </button>`;
  };
  const edge = ([from, to]) => {
    const [start, end] = [placeOf.get(from), placeOf.get(to)];
    const middle = (start.y + end.y) / 2;
    // Within a column it bows, to pass the papers between.
    const bow = start.x === end.x ? Math.min(Math.abs(start.y - end.y) / 6, 48) : 0;
    const isTie = [from, to].some((id) => isSelected(run.paper(id)));
    const kind = [from, to].includes(centre) ? "lit" : isTie ? "tie" : null;
    const curve = [start.x - bow, middle, end.x - bow, middle, end.x, end.y].join(" ");
    return html`<path key="${from} ${to}" class=${kind} d="M${start.x} ${start.y}C${curve}" />`;
  };
  const yearMark = ({ year, y }, at) =>
    year !== places[at - 1]?.year &&
    html`<span class="year" style=${{ top: `${y}px` }}>${year}</span>`;
  const titled = centre !== open && placeOf.get(centre);
  return html`
    <div ref=${frame} class="drawing" role="group"
      aria-label="Papers by date. The arrow keys move between them."
      data-lit=${Boolean(lit)} style=${{ height: `${(places.at(-1)?.y ?? 0) + FOOT}px` }}
      onKeyDown=${onKeyDown}>
      <div aria-hidden="true">${places.map(yearMark)}</div>
      <svg aria-hidden="true">${places.length > 0 && edges.map(edge)}</svg>
      ${places.map(node)}
      ${titled && html`
        <p class="tip" aria-hidden="true" style=${{ top: `${titled.y}px`, "--x": `${titled.x}px` }}>
          ${run.paper(centre).title}
        </p>`}
    </div>`;
}

/** What people call a paper: a name that opens its title ("GPTQ: …"), or its first author. */
function nameOf({ title, authors }) {
  const surname = authors[0]
    ?.split(",")[0]
    .replace(/( [A-Z]{1,3})$/, "")
    .split(" ")
    .at(-1);
  return title.match(/^(\S{2,14}):/)?.[1] ?? surname ?? title.split(" ").slice(0, 2).join(" ");
}

function nearest(places, from, [across, down]) {
  const ahead = ({ x, y }) => (x - from.x) * across + (y - from.y) * down;
  const aside = ({ x, y }) => Math.abs((x - from.x) * down + (y - from.y) * across);
  const cost = (place) => ahead(place) + 2 * aside(place);
  return places
    .filter((place) => ahead(place) > 0)
    .sort((one, other) => cost(one) - cost(other))[0];
}
