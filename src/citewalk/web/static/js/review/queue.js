// The papers that are next to screen. A few are fetched ahead, so that nobody waits for one.

import { useEffect, useMemo, useState } from "../../vendor/preact.js";
import * as api from "../base/api.js";
import { decide } from "../paper/decision.js";

const AHEAD = 3;

export function useQueue(run, stage) {
  const [{ reply, error }, setState] = useState({});
  // `shown` is never swapped under the reader's eyes. The server has yet to hear of the `decided`.
  const turn = useMemo(() => ({ shown: null, decided: new Set() }), []);
  const path = api.withQuery(`${run.path}/next`, { stage, count: AHEAD });

  async function load(beforeShowing) {
    const state = await run.marks
      .inTurn(() => api.get(path))
      .then(
        (reply) => ({ reply }),
        (error) => ({ error }),
      );
    beforeShowing?.(state.reply);
    setState(state);
  }

  const sought = run.sought.value;
  useEffect(() => {
    if (!sought) return;
    run.sought.value = null;
    load((fresh) => (turn.shown = fresh?.papers.find(({ ids }) => ids.includes(sought.id))));
  }, [sought]);
  // With nothing to screen, a colleague's decision or the search may bring more.
  const awaited = reply?.papers.length === 0 && run.marks.revision.value;
  useEffect(() => void load(), [run.running.value, run.result.value.counts.found, awaited]);

  turn.shown ??= reply?.papers.find(({ id }) => !turn.decided.has(id));
  const paper = turn.shown && run.marks.applyTo(turn.shown);

  function decideShown(verdict, reason) {
    turn.decided.add(paper.id);
    turn.shown = null;
    setState((state) => ({ ...state }));
    decide(run, paper, verdict, { stage, reason });
    load(() => turn.decided.delete(paper.id));
  }

  return { reply, paper, error, load: () => load(), decide: decideShown };
}
