"""Spends the encoders and the Selector on the most promising candidates first."""

import asyncio
from collections.abc import Callable

from citewalk.core.request import Selector
from citewalk.core.text import count
from citewalk.library.library import Library
from citewalk.models.encoders import Embedder
from citewalk.search.ranking.ranker import Ranker
from citewalk.search.results.coverage import has_levelled_off
from citewalk.search.run.state import Candidate, Run

_BATCH = 20


class Triage:
    """`checkpoint` stores the run and tells the user what is happening; it runs in a thread."""

    def __init__(
        self,
        ranker: Ranker,
        selector: Selector,
        embedder: Embedder,
        library: Library | None,
        checkpoint: Callable[[str], None],
    ) -> None:
        self._ranker = ranker
        self._selector = selector
        self._embedder = embedder
        self._library = library
        self._checkpoint = checkpoint
        self._attempted: set[Candidate] = set()

    async def rank(self, run: Run) -> None:
        await asyncio.to_thread(self._rank, run)

    async def rank_as_is(self, run: Run) -> None:
        """Rank with no further embedding."""
        await asyncio.to_thread(self._ranker.rank, run)

    async def judge_leaders(self, run: Run, depth: int) -> None:
        """Judge what is new among the best `depth`, so that the Crawler can steer by it."""
        leaders = [c for c in run.eligible() if not c.user_verdict]
        leaders = leaders if run.options.preset else leaders[:depth]
        waiting = [candidate for candidate in leaders if self._is_waiting(candidate)]
        for start in range(0, len(waiting), _BATCH):
            if not await self._judge(run, waiting[start : start + _BATCH]):
                return

    async def judge_rest(self, run: Run) -> None:
        """Work down the ranking until the budget or the yield runs out."""
        batch = max(_BATCH, len(run.candidates) // 100)  # each one costs a ranking of the pool
        while not _has_run_dry(run):
            if not await self._judge(run, [*filter(self._is_waiting, run.eligible())][:batch]):
                return

    def _is_waiting(self, candidate: Candidate) -> bool:
        return not (candidate.is_judged or candidate.user_verdict or candidate in self._attempted)

    async def _judge(self, run: Run, batch: list[Candidate]) -> bool:
        if not (batch := batch[: judgements_left(run)]):
            return False
        self._attempted.update(batch)
        made = await self._selector.judge(run.request, [candidate.paper for candidate in batch])
        run.record_judgements(batch, made)
        await self.rank_as_is(run)
        await asyncio.to_thread(self._checkpoint, f"Judged {count(len(run.judged), 'paper')}")
        return any(candidate.is_judged for candidate in batch)

    def _rank(self, run: Run) -> None:
        if self._library:
            lacking = [candidate for candidate in run.candidates if candidate.vector is None]
            stored = self._library.stored_vectors([candidate.paper for candidate in lacking])
            for candidate, vector in zip(lacking, stored, strict=True):
                candidate.vector = vector
        self._ranker.rank(run)
        self._checkpoint(f"Ranked {count(len(run.candidates), 'paper')}")
        if not run.options.preset and (lacking := self._worth_embedding(run)):
            vectors = self._embedder.papers([candidate.paper.text for candidate in lacking])
            for candidate, vector in zip(lacking, vectors, strict=True):
                candidate.vector = vector
            self._ranker.rank(run)
            self._checkpoint(f"Read {count(len(lacking), 'paper')} for meaning")

    def _worth_embedding(self, run: Run) -> list[Candidate]:
        depth = run.options.amounts.embedded * (run.rounds + 2) // 3 + run.header.judged_before_leg
        marked = (candidate for candidate in run.candidates[depth:] if candidate.user_verdict)
        return [c for c in (*run.candidates[:depth], *marked) if c.vector is None]


def judgements_left(run: Run) -> int:
    budget = run.options.max_papers
    if budget is None:
        budget = len(run.candidates) if run.options.judges_all else run.options.amounts.judged
    return max(budget - (len(run.judged) - run.header.judged_before_leg), 0)


def _has_run_dry(run: Run) -> bool:
    if run.options.max_papers is not None or run.options.judges_all:
        return False
    judged = len(run.judged) - run.header.judged_before_leg
    return judged >= run.options.amounts.least_judged and has_levelled_off(run)
