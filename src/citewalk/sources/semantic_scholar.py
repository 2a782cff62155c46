"""Semantic Scholar. Without a key it refuses most calls, so it is then asked only by name."""

import json
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar
from urllib.parse import quote

import httpx2

from citewalk.core.dates import DateRange
from citewalk.core.errors import SourceError
from citewalk.core.ids import scheme_of
from citewalk.core.paper import Paper, Reference, make_paper
from citewalk.core.source import Query, Scope
from citewalk.core.text import words
from citewalk.formats.fields.publication_types import normal_types
from citewalk.sources.failures import Passing, Refused
from citewalk.sources.http import Call, Service, Web, parse_object
from citewalk.sources.live import Bibliography, Hits, LiveSource, bare, closest
from citewalk.sources.settings import SourceSettings
from citewalk.sources.wording import days_of, surnames, terms_of

_SHARES = {"searches": 8, "lookups": 8, "records": 4, "titles": 16, "links": 40}
_PAPERS_PER_BATCH = 8
_PAGE, _LINKS_PAGE = 100, 1000
_MAX_TERMS = 12
_FIELDS = "externalIds,title,abstract,authors,year,publicationDate,venue,journal,publicationTypes"
_PREFIXES = {"s2": "", "arxiv": "ARXIV:", "pmid": "PMID:", "doi": "DOI:", "pmcid": "PMCID:"}
_CAPITAL = re.compile("(?<=[a-z])(?=[A-Z])")
_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Page:
    papers: list[Paper]
    total: int
    token: str


class SemanticScholar(LiveSource):
    name = "semantic-scholar"
    schemes = tuple(_PREFIXES)
    ids_per_request = 400
    titles_per_request = 1
    title_requests_per_batch = 6
    probe_id = "arxiv:1706.03762"

    def __init__(self, web: Web, settings: SourceSettings) -> None:
        key = settings.semantic_scholar_api_key.get_secret_value()
        self._api = Service(
            web,
            settings.semantic_scholar_url,
            1.1,
            key=key,
            headers={"x-api-key": key} if key else None,
            judge=_judge_with_key if key else _judge_without_key,
        )
        super().__init__(_SHARES, self._api)

    async def bibliographies(self, papers: Sequence[Paper]) -> list[Bibliography | None]:
        async def references(paper: Paper) -> Bibliography | None:
            call = _links(self._usable_id(paper), "references", "externalIds,title", _LINKS_PAGE)
            cited = await self._api.ask(call, lambda body: parse_links(body, "citedPaper"))
            known = ((p.id if scheme_of(p.id) != "local" else "", p.title) for p in cited)
            return tuple(Reference(id, title) for id, title in known if id or title) or None

        return await self._for_the_best(papers, references)

    async def citing(
        self, papers: Sequence[Paper], scope: Scope, limit: int
    ) -> list[list[Paper] | None]:
        async def citers(paper: Paper) -> list[Paper] | None:
            # The newest come first, so a date bound needs a longer list to choose from.
            call = _links(
                self._usable_id(paper), "citations", _FIELDS, 500 if scope.dates.before else _PAGE
            )
            found = await self._api.ask(call, lambda body: parse_links(body, "citingPaper"))
            return closest(paper, found, scope, limit)

        return await self._for_the_best(papers, citers)

    async def verbatim(self, text: str, scope: Scope, limit: int) -> Hits:
        """The bulk search, which alone has operators. Its hits come in no order of relevance."""
        params = {"query": text, "fields": _FIELDS, **_dated(scope.dates)}

        async def page(token: str) -> tuple[list[Paper], int, str]:
            onward = {"token": token} if token else {}
            found = await self._api.ask(Call("paper/search/bulk", params | onward), parse_page)
            return found.papers, found.total, found.token

        return await self._followed(page, limit)

    async def _search(self, query: Query, scope: Scope, limit: int) -> list[Paper] | None:
        terms = [*terms_of(query.text)[:_MAX_TERMS], *surnames(query.authors)]
        if not terms:
            return None
        text = " ".join(terms).replace("-", " ")  # a hyphenated word matches nothing
        params = {"query": text, "fields": _FIELDS, "limit": min(limit, _PAGE)}
        call = Call("paper/search", params | _dated(scope.dates))
        return (await self._api.ask(call, parse_page)).papers

    async def _by_ids(self, ids: Sequence[str]) -> list[Paper]:
        call = Call("paper/batch", {"fields": _FIELDS}, json={"ids": [*map(_name, ids)]}, days=7)
        found = await self._api.ask(call, parse_batch)
        return [
            paper if id in paper.ids else replace(paper, aliases=(*paper.aliases, id))
            for id, paper in zip(ids, found, strict=False)
            if paper and len(found) == len(ids)
        ]

    async def _by_titles(self, titles: Sequence[str]) -> list[Paper]:
        params = {"query": " ".join(words(titles[0])), "fields": _FIELDS}
        call = Call("paper/search/match", params, days=7, absent=(404,))
        return (await self._api.ask(call, parse_page)).papers

    async def _for_the_best(
        self, papers: Sequence[Paper], work: Callable[[Paper], Awaitable[_T]]
    ) -> list[_T | None]:
        """Links take a second for each paper."""
        asked = self._afford("links", [*filter(self._usable_id, papers)][:_PAPERS_PER_BATCH])
        found = dict(zip(asked, await self._each(asked, work), strict=True))
        return [found.get(paper) for paper in papers]


def parse_page(body: bytes) -> Page:
    page = parse_object(body or b'{"total": 0}')
    rows = page["data"] if "total" not in page else page.get("data") or ()  # no hits, no "data"
    return Page([*map(_paper, rows)], int(page.get("total", len(rows))), page.get("token") or "")


def parse_batch(body: bytes) -> list[Paper | None]:
    rows = json.loads(body)
    if not isinstance(rows, list):
        raise TypeError("not a list")
    return [_paper(row) if row else None for row in rows]


def parse_links(body: bytes, side: str) -> list[Paper]:
    rows = parse_object(body)["data"] if body else None  # null where the publisher withholds them
    return [_paper(row[side]) for row in rows or ()]


def _paper(record: dict[str, Any]) -> Paper:
    ids, journal = record.get("externalIds") or {}, record.get("journal") or {}
    prefixed = {"arxiv:": "ArXiv", "pmid:": "PubMed", "doi:": "DOI", "PMC": "PubMedCentral"}
    return make_paper(
        ids=[
            f"s2:{record['paperId'] or ''}",
            *(f"{prefix}{ids[name]}" for prefix, name in prefixed.items() if ids.get(name)),
        ],
        title=record.get("title"),
        abstract=record.get("abstract"),
        authors=[author.get("name") or "" for author in record.get("authors") or ()],
        published=record.get("publicationDate") or str(record.get("year") or ""),
        venue=record.get("venue") or journal.get("name"),
        volume=journal.get("volume"),
        pages=journal.get("pages"),
        types=normal_types(
            _CAPITAL.sub(" ", kind) for kind in record.get("publicationTypes") or ()
        ),
    )


def _name(id: str) -> str:
    return _PREFIXES[scheme_of(id)] + bare(id).removeprefix("PMC")


def _links(id: str, kind: str, fields: str, limit: int) -> Call:
    path = f"paper/{quote(_name(id), safe=':/').replace('/.', '%2F.')}/{kind}"
    return Call(path, {"fields": fields, "limit": limit}, days=7, absent=(404,), part=kind)


def _dated(dates: DateRange) -> dict[str, Any]:
    first, last = days_of(dates)
    span = f"{first if dates.after else ''}:{last if dates.before else ''}"
    return {"publicationDateOrYear": span} if dates else {}


def _judge_with_key(reply: httpx2.Response) -> SourceError | None:
    if reply.status_code == 403:
        return Refused("It does not accept the key. Mend or unset SEMANTIC_SCHOLAR_API_KEY.")
    return None


def _judge_without_key(reply: httpx2.Response) -> SourceError | None:
    if reply.status_code == 429:
        return Passing(
            "It refuses most calls without a key (HTTP 429). Set SEMANTIC_SCHOLAR_API_KEY."
        )
    return None
