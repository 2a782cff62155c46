"""Where one screener stands: the verdicts that they may see, and the papers drawn for them."""

from collections.abc import Iterable

import numpy as np

from citewalk.core.text import count
from citewalk.review.screening_pool import ScreeningPool
from citewalk.review.stopping import CLAIM, Stopping, stopping_test
from citewalk.search.ranking.sparse import Array
from citewalk.search.run.decisions import ASSISTANT, STAGES, Ledger, Stage
from citewalk.search.run.state import Run
from citewalk.search.run.turns import Line, Turn

OPEN, NO, MAYBE, YES = range(4)
_CODES = {"no": NO, "maybe": MAYBE, "yes": YES}
_GONE = -1


class Sheet:
    """Arrays over the pool's places."""

    def __init__(self, pool: ScreeningPool, screener: str) -> None:
        self.pool = pool
        self.screener = screener
        self.verdicts = {stage: np.zeros(len(pool.papers), np.int8) for stage in STAGES}
        self.verdicts["abstract"][pool.seeds] = YES
        self._passed = pool.seeds.copy()
        self._line = np.zeros((0, 3), np.intp)
        """For each turn: the paper's place, and the turn's `unread` and `pool`."""

    def take_in(self, ledger: Ledger) -> None:
        """The ledger holds every decision on the papers that it names."""
        for paper in ledger.papers:
            if (place := self.pool.place_of.get(paper)) is None:
                continue
            (abstract, holds), (full_text, _) = (self._verdict(ledger, paper, s) for s in STAGES)
            if not abstract and (full_text or self.pool.seeds[place]):
                abstract, holds = YES, True
            self.verdicts["abstract"][place] = abstract
            self.verdicts["full-text"][place] = full_text
            self._passed[place] = holds and abstract >= MAYBE

    def take_turns(self, turns: Iterable[Turn]) -> None:
        kept, added = len(self._line), list[tuple[int, int, int]]()
        for turn in turns:
            kept = min(kept, turn.place)
            place = self.pool.place_of.get(turn.paper, _GONE)
            added[turn.place - kept :] = [(place, turn.unread, turn.pool)]
        self._line = np.vstack([self._line[:kept], np.array(added, np.intp).reshape(-1, 3)])

    def waiting(self, stage: Stage) -> Array:
        due = self.pool.admitted if stage == "abstract" else self._passed
        return np.asarray(due & (self.verdicts[stage] == OPEN))

    def labels(self) -> Array:
        """A maybe teaches nothing."""
        verdicts = self.verdicts["abstract"]
        return np.asarray((verdicts == YES).astype(np.int8) - (verdicts == NO))

    def draw(self, scores: Array, most: int) -> tuple[list[int], list[Turn]]:
        """The next papers, and the turns that put them in line if they are not there yet.

        Papers that were skipped come first, then the one that was next. So a screener can't
        choose their own sample, and a page may show a paper before it asks again.
        """
        waiting, line = self.waiting("abstract"), self._line[:, 0]
        is_due = np.append(waiting, False)[line]
        kept = min(int(np.flatnonzero(~is_due).max(initial=-1)) + 2, len(line))
        due = [*dict.fromkeys(line[:kept][is_due[:kept]].tolist())]
        waiting[due] = False
        rest = np.flatnonzero(waiting)
        fresh = rest[np.argsort(-scores[rest], kind="stable")[: max(most - len(due), 0)]].tolist()
        is_in_line = fresh == line[kept : kept + len(fresh)].tolist()
        ids = [] if is_in_line else [self.pool.papers[place].paper.id for place in fresh]
        turns = [
            Turn(self.screener, kept + n, id, len(rest) - n, self.pool.found)
            for n, id in enumerate(ids)
        ]
        return [*due, *fresh][:most], turns

    def stopping(self) -> Stopping:
        """A maybe counts as relevant. Seeds do not, or the test could lean on them."""
        verdicts, waiting = self.verdicts["abstract"], self.waiting("abstract")
        # Earlier draws say nothing about papers that joined the pool after them.
        start = int(np.flatnonzero(self._line[:, 2] < self.pool.found).max(initial=-1)) + 1
        line = self._line[start:][self._line[start:, 0] != _GONE]
        line = line[: np.flatnonzero(waiting[line[:, 0]]).min(initial=len(line))]
        places, unread, _ = line[verdicts[line[:, 0]] != OPEN].T
        found, left = int(((verdicts >= MAYBE) & ~self.pool.seeds).sum()), int(waiting.sum())
        return stopping_test(verdicts[places] >= MAYBE, unread, found=found, left=left)

    def _verdict(self, ledger: Ledger, paper: str, stage: Stage) -> tuple[int, bool]:
        """The verdict that this screener may see, and whether it holds for everybody."""
        settled = ledger.settled(paper, stage)
        shown = settled or ledger.vote(paper, stage, self.screener)
        return _CODES.get((shown and shown.verdict) or "", OPEN), bool(settled)


def stopping_statements(run: Run, lines: dict[str, Line]) -> list[str]:
    """For the search record. A test under way gives no figure, which could unblind a team."""
    if not (lines := {name: line for name, line in lines.items() if name != ASSISTANT}):
        return []
    pool, statements = ScreeningPool(run), []
    for screener, line in lines.items():
        sheet = Sheet(pool, screener)
        sheet.take_in(run.ledger)
        sheet.take_turns(line)
        test, left = sheet.stopping(), int(sheet.waiting("abstract").sum())
        if not (test.sampled and left):
            continue
        p = "p < 0.001" if test.p < 0.001 else f"p = {test.p:.3f}"
        outcome = f"was met ({p}): {CLAIM}" if test.can_stop else "is not met yet"
        statements.append(
            f"{screener or 'The reviewer'} screened {count(test.sampled, 'record')} in the order "
            f"that active learning chose, and left {left:,} unread. The stopping criterion of "
            f"Callaghan and Müller-Hansen (2020) {outcome}. It speaks of the records that the "
            "searches found, not of the literature."
        )
    return statements
