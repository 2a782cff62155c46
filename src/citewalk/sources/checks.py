"""Finds out whether the services answer, and whether each still does what is assumed of it."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from datetime import date

from citewalk.core.cache import Cache
from citewalk.core.dates import DateRange
from citewalk.core.errors import SourceError
from citewalk.core.paper import Paper, Reference
from citewalk.core.source import Query, Scope, SourceStatus
from citewalk.sources import open_sources
from citewalk.sources.live import LiveSource

# A topic in every service's field, and old enough to have been cited.
_TOPIC = "machine learning"
_SCOPE = Scope(DateRange(before=date(2023, 1, 1), after=date(2018, 1, 1)))
_SAMPLE = 8


async def check_sources(names: Sequence[str], cache: Cache, thorough: bool) -> list[SourceStatus]:
    async with open_sources(names, cache, fresh=True) as sources:
        return await asyncio.gather(*(_check(source, thorough) for source in sources))


async def _check(source: LiveSource, thorough: bool) -> SourceStatus:
    try:
        if source.probe_id and not thorough:
            await source.resolve([Reference(source.probe_id)])  # it costs no credit
            return SourceStatus(source.name, "ok", "It answers.")
        papers = await source.search(Query(_TOPIC), _SCOPE, _SAMPLE)
    except SourceError as error:
        return SourceStatus(source.name, "failed", str(error))
    if not papers:
        return SourceStatus(source.name, "failed", f'A search for "{_TOPIC}" found nothing.')
    working, faults = ["search"], []
    for ability, attempt in _abilities(source, papers).items() if thorough else ():
        try:
            if any(await attempt()):
                working.append(ability)
            else:
                faults.append(f"Nothing came back for: {ability}.")
        except SourceError as error:
            faults.append(f"Failed at {ability}: {error}")
    faults += dict.fromkeys(map(str, source.problems))
    detail = " ".join((f"Works: {', '.join(working)}.", *faults))
    return SourceStatus(source.name, "partial" if faults else "ok", detail)


def _abilities(
    source: LiveSource, papers: list[Paper]
) -> dict[str, Callable[[], Awaitable[Sequence[object]]]]:
    """Each is tried on several papers, since any one of them may lack what is asked for."""

    async def by_author() -> list[Paper]:
        author = next((paper.authors[0] for paper in papers if paper.authors), "")
        return await source.search(Query(_TOPIC, (author,)), _SCOPE, 50) or []

    async def verbatim() -> list[Paper]:
        return (await source.verbatim(f'"{_TOPIC}"', _SCOPE, _SAMPLE)).papers

    if not source.schemes:
        return {}
    abilities: dict[str, Callable[[], Awaitable[Sequence[object]]]] = {
        "search by author": by_author,
        "verbatim search": verbatim,
        "lookup by id": lambda: source.records_of(papers),
        "lookup by title": lambda: source.resolve([Reference(title=p.title) for p in papers]),
        "references": lambda: source.bibliographies(papers),
    }
    if type(source).citing is not LiveSource.citing:
        abilities["citing papers"] = lambda: source.citing(papers, Scope(), 3)
    return abilities
