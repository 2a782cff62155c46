"""What the live services have in common as a `Source`."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, TypeVar

from citewalk.core.errors import SourceError, UsageError
from citewalk.core.identity import names_author
from citewalk.core.ids import scheme_of
from citewalk.core.paper import Paper, Reference
from citewalk.core.source import Query, Scope
from citewalk.core.text import title_key
from citewalk.sources.works import is_searchable_title, papers_among, work_titled

BATCH_SECONDS = 25.0
"""After this long, a batch of requests is left with what it has."""

_T = TypeVar("_T")
_R = TypeVar("_R")
Bibliography = tuple[Reference, ...]


@dataclass(frozen=True, slots=True)
class Hits:
    """The answer to a query in a service's own syntax."""

    papers: list[Paper]
    total: int
    """How many records the service says match."""
    translation: str = ""
    """The query as the service understood it, where it tells."""
    dropped: tuple[str, ...] = ()
    """Terms that the service ignored."""
    cap: int | None = None
    """The most records that the service hands out for one query, if that cut the list short."""


class LiveSource:
    """One service for the length of one search.

    Shares are counts of requests, cached ones included, so that a repeated search asks for the
    very same things and finds them all in the cache.
    """

    name: ClassVar[str]
    schemes: ClassVar[tuple[str, ...]] = ()
    """The kinds of id that it can look up, best first."""
    ids_per_request: ClassVar[int] = 100
    titles_per_request: ClassVar[int] = 20
    title_requests_per_batch: ClassVar[int] = 2
    probe_id: ClassVar[str] = ""
    """A paper to look up when checking that the service answers."""

    def __init__(self, shares: Mapping[str, int]) -> None:
        self._shares = Counter(shares)
        self.problems: list[SourceError] = []
        """What went wrong in calls that still returned something."""

    async def search(self, query: Query, scope: Scope, limit: int) -> list[Paper] | None:
        if query.with_references or not self._spend("searches"):
            return None
        if (found := await self._search(query, scope, limit)) is None:
            return None
        unique = {paper.id: paper for paper in papers_among(found) if scope.admits(paper)}.values()
        return [p for p in unique if all(names_author(name, p) for name in query.authors)][:limit]

    async def resolve(self, references: Sequence[Reference]) -> list[Paper | None]:
        known = await self._look_up([r.id for r in references if scheme_of(r.id) in self.schemes])
        titles = {
            title_key(reference.title): reference.title
            for reference in references
            if reference.id not in known and is_searchable_title(reference.title)
        }
        batches = chunks([*titles.values()], self.titles_per_request)
        batches = self._afford("titles", batches[: self.title_requests_per_batch])
        namesakes = defaultdict(list)
        for found in await self._each(batches, self._by_titles, spare=bool(known)):
            for paper in papers_among(found or ()):
                namesakes[title_key(paper.title)].append(paper)
        return [
            known.get(reference.id)
            or (work_titled(reference, namesakes[key]) if key in titles else None)
            for reference in references
            for key in [title_key(reference.title)]
        ]

    async def records_of(self, papers: Sequence[Paper]) -> list[Paper | None]:
        """This service's own record of each paper, found by whichever id it can use."""
        ids = [self._usable_id(paper) for paper in papers]
        known = await self._look_up([*filter(None, ids)])
        return [known.get(id) for id in ids]

    async def bibliographies(self, papers: Sequence[Paper]) -> list[Bibliography | None]:
        return [None] * len(papers)

    async def citing(
        self, papers: Sequence[Paper], scope: Scope, limit: int
    ) -> list[list[Paper] | None]:
        return [None] * len(papers)

    async def full_text(self, paper: Paper) -> str | None:
        """The body, with each heading and paragraph on a line of its own."""
        return None

    async def verbatim(self, text: str, scope: Scope, limit: int) -> Hits:
        """Send a query in the service's own syntax unchanged, and page through its hits."""
        raise UsageError(f"{self.name} has no query language. Choose another --source.")

    async def _search(self, query: Query, scope: Scope, limit: int) -> list[Paper] | None:
        raise NotImplementedError

    async def _by_ids(self, ids: Sequence[str]) -> list[Paper]:
        raise NotImplementedError

    async def _by_titles(self, titles: Sequence[str]) -> list[Paper]:
        raise NotImplementedError

    async def _look_up(self, ids: Sequence[str]) -> dict[str, Paper]:
        batches = self._afford("lookups", chunks([*dict.fromkeys(ids)], self.ids_per_request))
        found = await self._each(batches, self._by_ids)
        return by_id(paper for papers in found for paper in papers_among(papers or ()))

    async def _widening(
        self, queries: Sequence[str], run: Callable[[str], Awaitable[list[Paper]]], limit: int
    ) -> list[Paper]:
        """The hits of each query in turn, until there are enough."""
        found: dict[str, Paper] = {}
        for query in queries:
            if len(found) < limit:
                (papers,) = await self._each([query], run, spare=bool(found))
                found |= {paper.id: paper for paper in papers or ()}
        return [*found.values()]

    async def _paged(
        self,
        page: Callable[[int], Awaitable[tuple[list[Paper], int]]],
        size: int,
        limit: int,
        depth: int,
    ) -> Hits:
        """Read by offset. `page` gives the papers from there on, and the total."""

        async def at(offset: str) -> tuple[list[Paper], int, str]:
            start = int(offset or 0)
            papers, total = await page(start)
            return (
                papers,
                total,
                str(start + size) if start + size < min(total, depth, limit) else "",
            )

        hits = await self._followed(at, min(limit, depth))
        return replace(hits, cap=depth if hits.total > depth and limit >= depth else None)

    async def _followed(
        self, page: Callable[[str], Awaitable[tuple[list[Paper], int, str]]], limit: int
    ) -> Hits:
        """Read by cursor. `page` also gives the next one. A failure keeps what has been read."""
        papers, total, cursor = await page("")
        passed = {""}
        while cursor not in passed and len(papers) < min(limit, total):
            passed.add(cursor)
            try:
                more, _, cursor = await page(cursor)
            except SourceError as error:
                self.problems.append(error)
                break
            if not more:
                break
            papers += more
        return Hits(papers[:limit], total)

    async def _each(
        self, items: Sequence[_T], work: Callable[[_T], Awaitable[_R]], *, spare: bool = False
    ) -> list[_R | None]:
        """Work on all items at once. One that fails gives None and is noted in `problems`.

        If all fail, that is an outage, unless the caller has something to `spare`.
        """
        deadline = asyncio.get_running_loop().time() + BATCH_SECONDS

        async def attempt(item: _T) -> _R | SourceError:
            try:
                async with asyncio.timeout_at(deadline):
                    return await work(item)
            except TimeoutError:
                return SourceError(f"It was still busy after {BATCH_SECONDS:g} s.")
            except SourceError as error:
                return error

        results = await asyncio.gather(*map(attempt, items))
        errors = [result for result in results if isinstance(result, SourceError)]
        if errors and len(errors) == len(items) and not spare:
            raise errors[0]
        self.problems += errors
        return [None if isinstance(result, SourceError) else result for result in results]

    def _usable_id(self, paper: Paper) -> str:
        return next((f"{s}:{value}" for s in self.schemes if (value := paper.id_in(s))), "")

    def _spend(self, share: str) -> bool:
        return bool(self._afford(share, [None]))

    def _afford(self, share: str, requests: Sequence[_T]) -> Sequence[_T]:
        """As many of the requests as this search still has a share for."""
        granted = requests[: self._shares[share]]
        self._shares[share] -= len(granted)
        return granted


def chunks(items: Sequence[_T], size: int) -> list[Sequence[_T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def by_id(papers: Iterable[Paper]) -> dict[str, Paper]:
    return {id: paper for paper in papers for id in paper.ids}


def bare(id: str) -> str:
    return id.partition(":")[2]


def admitted(papers: Iterable[Paper], scope: Scope, limit: int) -> list[Paper] | None:
    """Citing papers as a `Source` returns them. Every graph has gaps, so none means "ask on"."""
    return [paper for paper in papers_among(papers) if scope.admits(paper)][:limit] or None
