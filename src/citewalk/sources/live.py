"""What the live services have in common as a `Source`."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import ClassVar, TypeVar

from citewalk.core.document import Document
from citewalk.core.errors import SourceError, UsageError
from citewalk.core.identity import names_author
from citewalk.core.ids import scheme_of
from citewalk.core.paper import Paper, Reference
from citewalk.core.source import Query, Scope
from citewalk.core.text import content_words, count, title_key
from citewalk.sources.http import Service
from citewalk.sources.works import is_searchable_title, papers_among, work_titled

CALL_SECONDS = 40.0
"""After this long, a call is left with what it has."""
PATIENCE_SECONDS = 90.0
"""How long one search waits for one service in all."""
_PATIENT_SECONDS = 3600.0
_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)

_TOO_SLOW = "It was too slow for the time that the search could give it."

_T = TypeVar("_T")
_R = TypeVar("_R")
Bibliography = tuple[Reference, ...]


@dataclass(frozen=True, slots=True)
class Hits:
    """The answer to a query in a service's own syntax."""

    papers: list[Paper]
    total: int
    """How many records the service says match."""
    sent: str = ""
    """What went to the service, where that is more than the query as typed."""
    translation: str = ""
    """The query as the service understood it, where it tells."""
    dropped: tuple[str, ...] = ()
    """Terms that the service ignored."""
    cap: int | None = None
    """The most records that the service hands out for one query, if that cut the list short."""
    notices: int = 0
    """Records that were fetched and left out as errata, figures and the like."""

    def report(self, source: str, limit: int) -> str:
        """What a librarian records of a search."""
        fetched = len(self.papers) + self.notices
        parts = [f"{source} reports {count(self.total, 'hit')}; {fetched:,} fetched."]
        if self.cap:
            parts.append(f"It hands out no more than {self.cap:,}: split the search by date.")
        elif limit <= fetched < self.total:
            parts.append(f"--max-papers {self.total} fetches and judges them all.")
        if self.notices:
            parts.append(f"Left out as errata, notices or figures: {self.notices:,}.")
        if self.dropped:
            parts.append(f"It ignored: {', '.join(self.dropped)}.")
        if self.sent:
            parts.append(f"The query was sent as: {self.sent}")
        if self.translation:
            parts.append(f"It read the query as: {self.translation}")
        return " ".join(parts)


class LiveSource:
    """One service for the length of one search.

    Shares are counts of requests, cached ones included, so that a repeated search asks for the
    very same things and finds them all in the cache.
    """

    name: ClassVar[str]
    schemes: ClassVar[tuple[str, ...]] = ()
    """The kinds of id that it can look up, best first."""
    field: ClassVar[str] = ""
    """The kind of id that marks the papers of its field; "" if it covers all fields."""
    knows_who_has_references: ClassVar[bool] = False
    ids_per_request: ClassVar[int] = 100
    id_requests_per_batch: ClassVar[int] = 1
    titles_per_request: ClassVar[int] = 20
    title_requests_per_batch: ClassVar[int] = 2
    probe_id: ClassVar[str] = ""
    """A paper to look up when checking that the service answers."""

    def __init__(self, shares: Mapping[str, int], *services: Service) -> None:
        self._shares = Counter(shares)
        self._services = services
        self._waited = 0.0
        self._busy_since = 0.0
        self._calls = 0
        self.problems: list[SourceError] = []
        """What went wrong in calls that still returned something."""
        self.unsent_searches = 0
        """Those that came after its share was used up."""

    @property
    def has_answered(self) -> bool:
        return any(service.has_answered for service in self._services)

    @asynccontextmanager
    async def allowance(self, seconds: float | None, patient: bool) -> AsyncIterator[None]:
        """Bounds the calls inside. A batch that runs out of time keeps the answers that it has."""
        clock = asyncio.get_running_loop().time
        start = clock()
        usual = _PATIENT_SECONDS if patient else min(CALL_SECONDS, PATIENCE_SECONDS - self._waited)
        seconds = usual if seconds is None else min(usual, seconds)
        if seconds <= 0:
            raise SourceError(_TOO_SLOW)
        self._busy_since = self._busy_since if self._calls else start
        self._calls += 1
        token = _deadline.set(start + 0.95 * seconds)
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError:
            raise SourceError(_TOO_SLOW) from None
        finally:
            _deadline.reset(token)
            self._calls -= 1
            if not self._calls:  # calls may overlap
                self._waited += clock() - self._busy_since

    async def search(self, query: Query, scope: Scope, limit: int) -> list[Paper] | None:
        if query.with_references and not self.knows_who_has_references:
            return None
        if not self._spend("searches"):
            self.unsent_searches += 1
            return None
        if (found := await self._search(query, scope, limit)) is None:
            return None
        unique = {paper.id: paper for paper in papers_among(found) if scope.admits(paper)}.values()
        return [p for p in unique if all(names_author(name, p) for name in query.authors)][:limit]

    async def resolve(
        self, references: Sequence[Reference], *, by_title: bool = True
    ) -> list[Paper | None]:
        known = await self._look_up([r.id for r in references if scheme_of(r.id) in self.schemes])
        titles = {
            title_key(reference.title): reference.title
            for reference in references
            if by_title and reference.id not in known and is_searchable_title(reference.title)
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
        known = await self._look_up([*filter(None, ids)], "records")
        return [known.get(id) for id in ids]

    async def bibliographies(self, papers: Sequence[Paper]) -> list[Bibliography | None]:
        return [None] * len(papers)

    async def citing(
        self, papers: Sequence[Paper], scope: Scope, limit: int
    ) -> list[list[Paper] | None]:
        return [None] * len(papers)

    async def full_text(self, papers: Sequence[Paper]) -> list[Document | None]:
        async with self.allowance(CALL_SECONDS, patient=True):  # the crawl may have used its own
            return await self._full_text(papers)

    async def verbatim(self, text: str, scope: Scope, limit: int) -> Hits:
        """Send a query in the service's own syntax unchanged, and page through its hits."""
        raise UsageError(f"{self.name} has no query language. Choose another --source.")

    async def _search(self, query: Query, scope: Scope, limit: int) -> list[Paper] | None:
        raise NotImplementedError

    async def _full_text(self, papers: Sequence[Paper]) -> list[Document | None]:
        return [None] * len(papers)

    async def _by_ids(self, ids: Sequence[str]) -> list[Paper]:
        raise NotImplementedError

    async def _by_titles(self, titles: Sequence[str]) -> list[Paper]:
        raise NotImplementedError

    async def _look_up(self, ids: Sequence[str], share: str = "lookups") -> dict[str, Paper]:
        """Calls that run side by side draw on different shares, so their timing decides nothing."""
        batches = chunks([*dict.fromkeys(ids)], self.ids_per_request)
        batches = self._afford(share, batches[: self.id_requests_per_batch])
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
            (onward,) = await self._each([cursor], page, spare=True)
            if not (onward and onward[0]):
                break
            papers, cursor = papers + onward[0], onward[2]
        kept = papers_among(papers[:limit])
        return Hits(kept, total, notices=len(papers[:limit]) - len(kept))

    async def _each(
        self, items: Sequence[_T], work: Callable[[_T], Awaitable[_R]], *, spare: bool = False
    ) -> list[_R | None]:
        """Work on all items at once. One that fails gives None and is noted in `problems`.

        If all fail, that is an outage, unless the caller has something to `spare`.
        """

        async def attempt(item: _T) -> _R | SourceError:
            try:
                async with asyncio.timeout_at(_deadline.get()):
                    return await work(item)
            except TimeoutError:
                return SourceError(_TOO_SLOW)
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

    def _afford(self, share: str, requests: list[_T]) -> list[_T]:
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


def closest(cited: Paper, citers: Iterable[Paper], scope: Scope, limit: int) -> list[Paper] | None:
    """The citing papers whose titles are nearest in topic. Graphs have gaps, so none is None."""
    title, text = set(content_words(cited.title)), set(content_words(cited.text))

    def distance(paper: Paper) -> float:
        words = set(content_words(paper.title))
        return -(len(words & title) + len(words & text)) / (len(words) + 3)

    return sorted(filter(scope.admits, papers_among(citers)), key=distance)[:limit] or None
