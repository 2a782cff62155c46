"""Gets the papers for a question from all the sources, with their full texts."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence

from citewalk.core.errors import CitewalkError, SourceError
from citewalk.core.identity import merge, same_work
from citewalk.core.ids import canonical_id
from citewalk.core.paper import Paper, Reference
from citewalk.core.source import Query, Scope, Source, SourceStatus, full_texts
from citewalk.core.text import clean, shorten
from citewalk.library.library import Library, fuse
from citewalk.qa.sentences import Text

PAPERS = 20
_FETCHED = 5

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

    async def named(self, names: Sequence[str]) -> list[Paper]:
        """The paper for each id or whole title."""
        spellings = [
            (Reference(canonical_id(name), name), *[Reference(f"pmid:{name}")] * name.isdecimal())
            for name in dict.fromkeys(map(clean, names))
        ]
        found: dict[Reference, Paper] = {}
        for source in self._sources:
            asked = [ref for each in spellings if found.keys().isdisjoint(each) for ref in each]
            try:
                papers = await source.resolve(asked)
            except SourceError as error:
                self._outages[source.name] = str(error)
                continue
            self._answered[source.name] += 1
            found |= {ref: paper for ref, paper in zip(asked, papers, strict=True) if paper}
        for each in spellings:
            if found.keys().isdisjoint(each):
                why = " ".join(self._outages.values()) or "Give its id, as `search` shows it."
                raise CitewalkError(f'No paper "{shorten(each[0].title, 80)}" was found. {why}')
        papers = [next(found[ref] for ref in each if ref in found) for each in spellings]
        return list({paper.id: paper for paper in papers if paper}.values())

    async def texts(self, papers: Sequence[Paper], fetched: int = _FETCHED) -> list[Text]:
        """A library lends all the full texts it has. Live services are asked for the first few."""

        def note(source: Source, error: SourceError) -> None:
            self._outages[source.name] = str(error)

        near = [source for source in self._sources if isinstance(source, Library)]
        bodies = [
            *await full_texts(self._sources, papers[:fetched], note),
            *await full_texts(near, papers[fetched:], note),
        ]
        return await asyncio.to_thread(lambda: [*map(Text.of, papers, bodies)])

    @property
    def statuses(self) -> tuple[SourceStatus, ...]:
        for source in self._sources:  # what went wrong in calls that still gave something
            for problem in getattr(source, "problems", ())[:1]:
                self._answered[source.name] += 1
                self._outages.setdefault(source.name, str(problem))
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
