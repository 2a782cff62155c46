"""Turns references into papers, and fills papers in, across all the sources of a search."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from citewalk.core.identity import ids_conflict, merge, unrelated_titles
from citewalk.core.paper import Paper, Reference
from citewalk.core.source import Source
from citewalk.search.crawling.asking import Asker, is_live
from citewalk.search.run.actions import Hit, Outcome

if TYPE_CHECKING:
    from citewalk.sources.live import LiveSource

_ABSTRACTS_FILLED_PER_ROUND = 100

Found = tuple[str, Paper] | None
"""A paper, with the name of the source that had it."""
Citers = Mapping[Reference, Sequence[Paper]]


class Resolver:
    def __init__(self, sources: Sequence[Source], asker: Asker) -> None:
        self._sources = sources
        self._live = [source for source in sources if is_live(source)]
        self._asker = asker
        self._described: set[str] = set()
        """The ids of papers that have an abstract, or for which one has been sought."""

    async def resolve(
        self, references: Sequence[Reference], citers: Citers | None = None
    ) -> tuple[list[Found], bool]:
        """Titles are slow and dear to look up live, so every service first gets to try the ids."""
        found, failed = await self._asker.in_turn(self._sources, references, _by_id)
        left = [entry for entry, answer in zip(references, found, strict=True) if not answer]
        titled, failed_in_field = await self._in_their_fields(left, citers or {})
        left = [entry for entry in left if entry not in titled]
        general = [source for source in self._live if not source.field]
        answers, failed_at_last = await self._asker.in_turn(general, left, _by_title)
        titled |= zip(left, answers, strict=True)
        found = [answer or titled[entry] for entry, answer in zip(references, found, strict=True)]
        return found, failed or failed_in_field or failed_at_last

    async def with_abstracts(self, outcomes: list[Outcome]) -> list[Outcome]:
        """Ask the other services for the abstracts that the best hits came without."""
        hits = sorted((hit for outcome in outcomes for hit in outcome.hits), key=lambda h: h.rank)
        self._described |= {id for hit in hits if hit.paper.abstract for id in hit.paper.ids}
        lacking = {hit.paper.id: hit for hit in hits if self._described.isdisjoint(hit.paper.ids)}
        chosen = [*lacking.values()][:_ABSTRACTS_FILLED_PER_ROUND]
        self._described |= {id for hit in chosen for id in hit.paper.ids}

        async def records_in(source: "LiveSource") -> list[tuple[Paper, Paper | None]]:
            papers = [hit.paper for hit in chosen if hit.source != source.name]
            records, _ = await self._asker.ask(source, lambda asked: asked.records_of(papers))
            return [*zip(papers, records or (), strict=False)]

        filled: dict[str, Paper] = {}
        for pairs in await asyncio.gather(*map(records_in, self._live if chosen else ())):
            for paper, record in pairs:
                if record and record.abstract and not unrelated_titles(paper, record):
                    filled.setdefault(paper.id, record)

        def fill(hit: Hit) -> Hit:
            record = filled.get(hit.paper.id)
            return replace(hit, paper=merge(hit.paper, record)) if record else hit

        return [replace(outcome, hits=tuple(map(fill, outcome.hits))) for outcome in outcomes]

    async def _in_their_fields(
        self, references: list[Reference], citers: Citers
    ) -> tuple[dict[Reference, Found], bool]:
        """What only medical papers cite is not sought on arXiv, nor the other way round.

        A title under which two services hold different works is settled as None.
        """
        specialists = [source for source in self._live if source.field]
        if not (specialists and references):
            return {}, False
        from citewalk.sources.works import work_titled

        fields = {
            entry: {s.field for s in specialists for p in citers.get(entry, ()) if p.id_in(s.field)}
            for entry in references
        }

        async def ask(source: "LiveSource") -> tuple[list[tuple[Reference, Found]], bool]:
            own = [entry for entry, its in fields.items() if source.field in its or not its]
            answers, failed = await self._asker.in_turn([source], own, _by_title)
            return [*zip(own, answers, strict=True)], failed

        replies = await asyncio.gather(*map(ask, specialists))
        matches: dict[Reference, list[tuple[str, Paper]]] = {}
        for entry, answer in (pair for pairs, _ in replies for pair in pairs):
            if answer:
                matches.setdefault(entry, []).append(answer)
        settled: dict[Reference, Found] = {}
        for entry, answers in matches.items():
            work = work_titled(entry, [paper for _, paper in answers])
            settled[entry] = (answers[0][0], work) if work else None
        return settled, any(failed for _, failed in replies)


async def _by_id(source: Source, references: list[Reference]) -> list[Paper | None]:
    if is_live(source):
        return await source.resolve(references, by_title=False)
    return await source.resolve(references)


async def _by_title(source: "LiveSource", references: list[Reference]) -> list[Paper | None]:
    papers = await source.resolve([Reference(title=entry.title) for entry in references])
    return [
        None if paper is None or ids_conflict([entry.id], paper.ids) else paper
        for entry, paper in zip(references, papers, strict=True)
    ]
