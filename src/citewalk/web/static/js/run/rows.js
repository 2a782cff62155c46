// The rows of the list, and how many of them are drawn.

import { useMemo, useState } from "../../vendor/preact.js";
import { param } from "../base/address.js";
import { arranged, tierOf } from "./arranging.js";

export const PAGE = 30;

/**
 * Nothing moves under the user's hands. Once they work in the list it holds its order, until they
 * change the filter or ask for a new one. Each row is {id, tier}.
 */
export function useRows(run) {
  const asked = JSON.stringify([
    ...["q", "show", "sort"].map((name) => param(name)),
    run.reorders.value,
  ]);
  const wanted = useMemo(
    () => arranged(run.papers.value).map((paper) => ({ id: paper.id, tier: tierOf(paper) })),
    [run.papers.value, asked],
  );
  const state = useMemo(() => ({ held: null, drawn: PAGE }), [asked]);
  const [, redraw] = useState();
  const hold = () => (state.held ??= { rows: wanted, result: run.result.value });
  const drawUpTo = (drawn) => drawn > state.drawn && redraw({ drawn: (state.drawn = drawn) });
  if (!state.held) return { rows: wanted, wanted, drawn: state.drawn, hold, drawUpTo };
  const byId = run.byId.value;
  const kept = state.held.rows.filter(({ id }) => byId.has(id));
  const keptPapers = new Set(kept.map(({ id }) => byId.get(id)));
  const rows = [...kept, ...wanted.filter(({ id }) => !keptPapers.has(byId.get(id)))];
  const isReranked =
    state.held.result !== run.result.value &&
    rows.slice(0, state.drawn).some(({ id }, place) => wanted[place]?.id !== id);
  const isStale = isReranked || rows.length > wanted.length;
  return { rows, wanted, drawn: state.drawn, hold, drawUpTo, isStale };
}
