"""One crawl by the rules, with what every offer would have brought. Training replays it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from citewalk.core.paper import Paper
from citewalk.evaluation.queries import LabelledQuery
from citewalk.evaluation.search import run_query
from citewalk.search.crawling.executor import Executor
from citewalk.search.crawling.learned.offers import Offer
from citewalk.search.ranking.sparse import Array
from citewalk.search.run.actions import Action, Expand, Search
from citewalk.search.run.options import Options
from citewalk.search.run.state import Run
from citewalk.training.crawling.teacher import by_rule
from citewalk.workspace import Workspace

NO_PAPER = -1


@dataclass(frozen=True, slots=True)
class Recording:
    """Papers and subjects are numbered within it."""

    rows: Array
    rounds: Array
    origins: Array
    """For each offer, the paper that it starts from."""
    subjects: Array
    """Once an offer is taken, later rounds offer none with the same subject."""
    hit_offers: Array
    hit_papers: Array
    at_start: Array
    """For each paper, whether the opening searches find it."""
    shares: Array
    """For each paper, its share of the gold."""


class Recorder:
    def __init__(self, query: LabelledQuery, workspace: Workspace) -> None:
        assert workspace.library
        self._query, self._library = query, workspace.library
        self._tables: list[Array] = []
        self._offers: list[tuple[int, Action]] = []
        self._brought: dict[Action, list[Paper]] = {}
        self._at_start: list[Paper] = []

    async def choose(self, run: Run, offers: Sequence[Offer], rows: Array) -> Array:
        if not self._tables:
            self._at_start = [candidate.paper for candidate in run.candidates]
        actions: list[Action] = [o.action for o in offers if o.action not in self._brought]
        outcomes = await Executor([self._library], run.scope, run.paper).execute(actions)
        for action, outcome in zip(actions, outcomes, strict=True):
            self._brought[action] = [hit.paper for hit in outcome.hits]
        self._offers += [(len(self._tables), offer.action) for offer in offers]
        self._tables.append(rows)
        return by_rule(rows)

    def recording(self) -> Recording | None:
        """None for a request that leaves the policy nothing to choose."""
        if not self._offers:
            return None
        papers = {p.id: p for each in (self._at_start, *self._brought.values()) for p in each}
        numbers = {id: number for number, id in enumerate(papers)}
        subjects: dict[Hashable, int] = {}
        hits = [
            (number, numbers[paper.id])
            for number, (_, action) in enumerate(self._offers)
            for paper in self._brought[action]
        ]
        hit_offers, hit_papers = np.array(hits, np.int32).reshape(-1, 2).T
        gold, started = self._query.relevant, {paper.id for paper in self._at_start}
        return Recording(
            np.vstack(self._tables),
            np.array([round for round, _ in self._offers]),
            np.array([numbers.get(_origin(action), NO_PAPER) for _, action in self._offers]),
            np.array([subjects.setdefault(_subject(a), len(subjects)) for _, a in self._offers]),
            hit_offers,
            hit_papers,
            at_start=np.array([id in started for id in papers]),
            shares=np.array([n in gold for n in self._query.label([*papers.values()])]) / len(gold),
        )


async def record(query: LabelledQuery, workspace: Workspace) -> Recording | None:
    recorder = Recorder(query, workspace)
    await run_query(query, workspace, Options(max_papers=0), recorder.choose)
    return recorder.recording()


def _origin(action: Action) -> str:
    if isinstance(action, Search):
        return action.like[0] if len(action.like) == 1 else ""
    return getattr(action, "paper", "")


def _subject(action: Action) -> Hashable:
    return action.paper if isinstance(action, Expand) else action
