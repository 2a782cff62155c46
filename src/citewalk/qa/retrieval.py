"""One search over all the sources, for questions."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence

from citewalk.core.errors import SourceError
from citewalk.core.identity import merge, same_work
from citewalk.core.paper import Paper
from citewalk.core.source import Query, Scope, Source, SourceStatus
from citewalk.library.library import fuse

Retrieve = Callable[[str, int], Awaitable[list[Paper]]]
"""The best papers for a search, up to a limit."""


class Retrieval:
    """A `Retrieve` that unites the sources' hits and remembers their outages."""

    def __init__(self, sources: Sequence[Source], scope: Scope) -> None:
        self._sources = sources
        self._scope = scope
        self._answered: Counter[str] = Counter()
        self._outages: dict[str, str] = {}

    async def __call__(self, text: str, limit: int) -> list[Paper]:
        replies = await asyncio.gather(*(self._hits(each, text, limit) for each in self._sources))
        if self._outages and not self._answered:
            raise SourceError(f"No source answered. {' '.join(self._outages.values())}")
        works: list[Paper] = []
        rankings = [[_place(paper, works) for paper in papers] for papers in replies]
        return [works[place] for place in fuse(*rankings)[:limit]]

    @property
    def statuses(self) -> tuple[SourceStatus, ...]:
        return tuple(self._status(source.name) for source in self._sources)

    async def _hits(self, source: Source, text: str, limit: int) -> list[Paper]:
        try:
            papers = await source.search(Query(text), self._scope, limit)
        except SourceError as error:
            self._outages[source.name] = str(error)
            return []
        if papers is not None:
            self._answered[source.name] += 1
        return [paper for paper in papers or [] if self._scope.admits(paper)]

    def _status(self, name: str) -> SourceStatus:
        if name not in self._outages:
            return SourceStatus(name, "ok")
        return SourceStatus(
            name, "partial" if self._answered[name] else "failed", self._outages[name]
        )


def _place(paper: Paper, works: list[Paper]) -> int:
    for place, known in enumerate(works):
        if not set(known.ids).isdisjoint(paper.ids) or same_work(known, paper):
            works[place] = merge(known, paper)
            return place
    works.append(paper)
    return len(works) - 1
