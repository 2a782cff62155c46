// The rows of the list, and how many of them are drawn.

import { useMemo, useState } from "../../vendor/preact.js";
import { param } from "../base/address.js";
import { arranged, tierOf } from "./arranging.js";

export const PAGE = 30;

/**
 * Nothing moves under the user's hands. Once they work in the list it holds its order, until they
 * change the filter or ask for a new one. Each row is {id, tier}, and `leaving` if it has ceased
 * to pass the filter.
 */
export function useRows(run) {
  const asked = JSON.stringify([param("q"), param("show"), param("sort"), run.reorders.value]);
  const wanted = useMemo(
    () => arranged(run.papers.value).map((paper) => ({ id: paper.id, tier: tierOf(paper) })),
    [run.papers.value, asked],
  );
  const state = useMemo(() => ({ held: null, drawn: PAGE }), [asked]);
  const { held, drawn } = state;
  const [, redraw] = useState();
  const rows = useMemo(() => (held ? keeping(held.rows, wanted, run) : wanted), [held, wanted]);
  const isReranked =
    held &&
    held.result !== run.result.value &&
    rows.slice(0, drawn).some(({ id }, place) => wanted[place]?.id !== id);
  return {
    rows,
    drawn,
    passing: wanted.length,
    isStale: isReranked || rows.length > wanted.length,
    hold: () => (state.held ??= { rows: wanted, result: run.result.value }),
    drawUpTo: (most) => most > state.drawn && redraw({ drawn: (state.drawn = most) }),
  };
}

/** The held rows in their order, and then any that are new. */
function keeping(held, wanted, run) {
  const others = new Map(wanted.map((row) => [row.id, row]));
  const kept = held.flatMap((row) => {
    const paper = run.paper(row.id);
    if (!paper) return [];
    return others.delete(paper.id) ? row : { ...row, leaving: true };
  });
  return [...kept, ...others.values()];
}
