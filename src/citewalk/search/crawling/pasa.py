"""PaSa's own loop: one search session, then layers of Expand, with the paper's defaults."""

import asyncio
import sys
from collections.abc import Sequence

from citewalk.search.crawling.model import PAPERS_PER_LAYER, Sessions, members, united
from citewalk.search.crawling.sessions import Sampling
from citewalk.search.run.actions import Action
from citewalk.search.run.state import Run
from citewalk.search.run.values import Candidate

_HITS = 10


class PasaCrawler:
    """Each member of an ensemble has its own queue, and the run unites them.

    It retraces its steps through the run, so a resumed crawl goes on where it stopped.
    """

    reads = sys.maxsize

    def __init__(self, sessions: Sessions, ensemble: int) -> None:
        self.name = sessions.name
        self._sessions = sessions
        self._members = members(ensemble, temperature=2.0, top_p=0.8)
        self._played: dict[tuple[Sampling, int], Sequence[Action]] = {}

    async def next_actions(self, run: Run) -> list[Action]:
        return united(await asyncio.gather(*(self._next(run, each) for each in self._members)))

    async def _next(self, run: Run, member: Sampling) -> list[Action]:
        # An update sets aside what earlier legs did, and searches afresh.
        done = {step.action for step in run.steps if step.leg >= (run.header.updated_in_leg or 0)}
        seen: set[Candidate] = set()
        added: list[Candidate] = []
        for layer in range(run.options.depth + 1):
            if (member, layer) not in self._played:
                self._played[member, layer] = await self._play(run, member, layer, added)
            actions = self._played[member, layer]
            if waiting := [action for action in actions if action not in done]:
                return waiting
            added = [c for c in _found_by(run, set(actions)) if c not in seen]
            seen.update(added)
        return []

    async def _play(
        self, run: Run, member: Sampling, layer: int, added: list[Candidate]
    ) -> Sequence[Action]:
        if not layer:
            return await self._sessions.searches(run.request, _HITS, member)
        best = sorted(added, key=lambda candidate: (-selector_score(candidate), candidate.paper.id))
        papers = [
            candidate.paper for candidate in (best if layer == 1 else best[:PAPERS_PER_LAYER])
        ]
        return await self._sessions.expansions(run.request, papers, member)


def selector_score(candidate: Candidate) -> float:
    return (candidate.judgement and candidate.judgement.probability) or 0.0


def _found_by(run: Run, actions: set[Action]) -> list[Candidate]:
    return [c for c in run.candidates if any(each.step.action in actions for each in c.findings)]
