"""One paper at a time: its record, what it cites and what cites it."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from citewalk.core.dates import DateRange
from citewalk.core.errors import CitewalkError
from citewalk.core.paper import Paper, Reference
from citewalk.core.source import Scope, outages
from citewalk.core.text import clean, shorten
from citewalk.search.crawling.executor import Executor
from citewalk.search.run.actions import Citing
from citewalk.search.understanding.named_paper import as_reference
from citewalk.workspace import Workspace


class Lookups:
    def __init__(self, workspace: Workspace, sources: Sequence[str]) -> None:
        self._workspace = workspace
        self._sources = sources
        self.warnings: list[str] = []
        """The outages that the latest lookup met."""

    async def paper(self, name: str) -> Paper:
        async with self._looked_up(name) as (paper, _):
            return paper

    async def references(
        self, name: str, offset: int, limit: int
    ) -> tuple[list[tuple[Reference, Paper | None]], int]:
        """A part of the bibliography with the papers that it names, and its whole length."""
        async with self._looked_up(name) as (paper, executor):
            [bibliography] = await executor.bibliographies([paper])
            entries = bibliography[offset : offset + limit]
            return [*zip(entries, await executor.resolve(entries), strict=True)], len(bibliography)

    async def citing(self, name: str, dates: DateRange, limit: int) -> list[Paper]:
        async with self._looked_up(name) as (paper, executor):
            executor.scope = Scope(dates)
            [outcome] = await executor.execute([Citing(paper.id, limit)])
            return [hit.paper for hit in outcome.hits]

    @asynccontextmanager
    async def _looked_up(self, name: str) -> AsyncIterator[tuple[Paper, Executor]]:
        known: dict[str, Paper] = {}
        async with self._workspace.sources(self._sources) as sources:
            executor = Executor(sources, Scope(), known.__getitem__)
            [paper] = await executor.resolve([as_reference(clean(name))])
            if paper is None:
                advice = " ".join(outages(executor.statuses())) or "Try search_papers."
                name = shorten(clean(name), 80)
                raise CitewalkError(f'No single paper has the id or exact title "{name}". {advice}')
            known[paper.id] = paper
            yield paper, executor
            self.warnings = outages(executor.statuses())
