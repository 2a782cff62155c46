"""PubMed, through NCBI's E-utilities."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import httpx2

from citewalk.core.dates import DateRange
from citewalk.core.errors import SourceError
from citewalk.core.ids import scheme_of
from citewalk.core.paper import Paper, Reference
from citewalk.core.source import Query, Scope
from citewalk.core.text import clean
from citewalk.formats.bibliographic.pubmed_xml import ARTICLE_TAGS, paper_from_pubmed
from citewalk.formats.io.markup import Element, parse_xml, text_in
from citewalk.sources.failures import Passing, Refused, Rejected, quoted
from citewalk.sources.http import Call, Service, Web, parse_object
from citewalk.sources.live import Bibliography, Hits, LiveSource, bare, closest
from citewalk.sources.settings import SourceSettings
from citewalk.sources.wording import (
    all_of,
    days_of,
    strict_then_loose,
    surnames,
    terms_of,
    with_initial,
)

_SHARES = {"searches": 8, "lookups": 8, "records": 4, "citers": 8, "titles": 4, "links": 16}
_MAX_HITS = 200
_PAGE, _DEPTH = 200, 9999
_PAPERS_PER_LINK_REQUEST = 50
_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Found:
    pmids: list[str]
    total: int
    translation: str
    dropped: tuple[str, ...]


class PubMed(LiveSource):
    name = "pubmed"
    schemes = ("pmid", "doi")
    field = "pmid"
    ids_per_request = 200
    id_requests_per_batch = 2
    titles_per_request = 10
    title_requests_per_batch = 1
    probe_id = "pmid:20516115"

    def __init__(self, web: Web, settings: SourceSettings) -> None:
        key = settings.ncbi_api_key.get_secret_value()
        caller = {"tool": "citewalk", "email": settings.email, "api_key": key}
        self._api = Service(
            web,
            settings.pubmed_url,
            0.125 if key else 0.4,
            key=key,
            form={name: value for name, value in caller.items() if value},
            judge=_judge,
        )
        super().__init__(_SHARES, self._api)

    async def bibliographies(self, papers: Sequence[Paper]) -> list[Bibliography | None]:
        rows = await self._linked(papers, "pubmed_pubmed_refs")
        return [tuple(map(Reference, row)) or None for row in rows]

    async def citing(
        self, papers: Sequence[Paper], scope: Scope, limit: int
    ) -> list[list[Paper] | None]:
        # Newest first, unless a date bound would take just those away.
        rows = [
            sorted(row, key=lambda id: int(bare(id)), reverse=not scope.dates.before)[:limit]
            for row in await self._linked(papers, "pubmed_pubmed_citedin")
        ]
        known = await self._look_up([id for row in rows for id in row], "citers")
        return [
            closest(paper, (known[id] for id in row if id in known), scope, limit)
            for paper, row in zip(papers, rows, strict=True)
        ]

    async def verbatim(self, text: str, scope: Scope, limit: int) -> Hits:
        async def page(start: int) -> tuple[list[Paper], int]:
            return await self._fetch(found.pmids[start : start + _PAGE]), found.total

        found = await self._find(text, scope.dates, min(limit, _DEPTH))
        hits = await self._paged(page, _PAGE, limit, _DEPTH)
        return replace(hits, translation=found.translation, dropped=found.dropped)

    async def _search(self, query: Query, scope: Scope, limit: int) -> list[Paper] | None:
        terms = terms_of(query.text)
        people = [f"{name}[au]" for name in map(with_initial, query.authors) if name]
        if not (terms or people):
            return None
        limit = min(limit, _MAX_HITS)
        pmids: list[str] = []
        for words in strict_then_loose(terms):
            # Without "AND" between them, words are mapped to subject headings as phrases.
            term = all_of([words.replace(" AND ", " "), *people])
            found = await self._find(term, scope.dates, limit)
            if any(name in " ".join(found.dropped).lower() for name in surnames(query.authors)):
                return []  # it ignored an unknown author, and answered for everyone
            pmids = [*dict.fromkeys((*pmids, *found.pmids))][:limit]
            if len(pmids) == limit:
                break
        return await self._fetch(pmids)

    async def _by_ids(self, ids: Sequence[str]) -> list[Paper]:
        pmids = [bare(id) for id in ids if scheme_of(id) == "pmid"]
        dois = [bare(id).replace('"', "") for id in ids if scheme_of(id) == "doi"]
        if dois:
            term = " OR ".join(f'"{doi}"[doi]' for doi in dois)
            pmids += (await self._find(term, DateRange(), len(dois))).pmids
        return await self._fetch(pmids)

    async def _by_titles(self, titles: Sequence[str]) -> list[Paper]:
        # A long quoted phrase is seldom in PubMed's index, so the words are asked for singly.
        each = (" AND ".join(f"{term}[ti]" for term in terms_of(title)[:10]) for title in titles)
        term = " OR ".join(f"({words})" for words in each if words)
        return await self._fetch((await self._find(term, DateRange(), 60)).pmids) if term else []

    async def _find(self, term: str, dates: DateRange, limit: int) -> Found:
        form = {"term": term, "retmode": "json", "sort": "relevance", "retmax": limit}
        if dates:  # one bound alone is ignored
            first, last = (f"{day:%Y/%m/%d}" for day in days_of(dates))
            form |= {"datetype": "pdat", "mindate": first, "maxdate": last}
        return await self._ask("esearch", form, parse_found, days=1)

    async def _fetch(self, pmids: Sequence[str]) -> list[Paper]:
        if not pmids:
            return []
        form = {"id": ",".join(pmids), "retmode": "xml"}
        papers = {p.id_in("pmid"): p for p in await self._ask("efetch", form, parse_papers, days=7)}
        return [papers[pmid] for pmid in dict.fromkeys(pmids) if pmid in papers]

    async def _linked(self, papers: Sequence[Paper], link: str) -> list[list[str]]:
        pmids = [paper.id_in("pmid") for paper in papers]
        # Each id is a parameter of its own: joined by commas, their links come as one set.
        wanted = [*dict.fromkeys(filter(None, pmids))][:_PAPERS_PER_LINK_REQUEST]
        links: dict[str, list[str]] = {}
        if wanted and self._spend("links"):
            form = {"dbfrom": "pubmed", "linkname": link, "id": wanted}
            links = await self._ask("elink", form, lambda body: parse_links(body, link), days=7)
        return [links.get(pmid, []) for pmid in pmids]

    async def _ask(
        self, tool: str, form: dict[str, Any], parse: Callable[[bytes], _T], days: float
    ) -> _T:
        # Always a POST, which keeps the key out of the addresses that proxies and logs record.
        call = Call(f"{tool}.fcgi", form={"db": "pubmed", **form}, days=days, part=tool)
        return await self._api.ask(call, parse)


def parse_found(body: bytes) -> Found:
    result = parse_object(body)["esearchresult"]
    if "ERROR" in result:
        raise _failure(result["ERROR"])
    errors, warnings = result.get("errorlist", {}), result.get("warninglist", {})
    dropped = (
        *errors.get("phrasesnotfound", ()),
        *(f"[{name}]" for name in errors.get("fieldsnotfound", ())),
        *warnings.get("quotedphrasesnotfound", ()),
        *warnings.get("phrasesignored", ()),
    )
    return Found(
        [str(int(pmid)) for pmid in result["idlist"]],
        int(result["count"]),
        clean(result.get("querytranslation", "")),
        tuple(map(clean, dropped)),
    )


def parse_papers(body: bytes) -> list[Paper]:
    records = _root(body, "PubmedArticleSet").iterchildren(*ARTICLE_TAGS)
    return [replace(paper_from_pubmed(record), references=()) for record in records]


def parse_links(body: bytes, link: str) -> dict[str, list[str]]:
    return {
        text_in(links.find("IdList/Id")): [
            f"pmid:{int(text_in(id))}" for id in links.iterfind(f"*[LinkName='{link}']/Link/Id")
        ]
        for links in _root(body, "eLinkResult").iterfind("LinkSet")
        if len(links.findall("IdList/Id")) == 1
    }


def _root(body: bytes, tag: str) -> Element:
    root = parse_xml(body)
    if (error := next(root.iter("ERROR"), None)) is not None:
        raise _failure(text_in(error))
    if root.tag != tag:
        raise ValueError(f"not a {tag}")
    return root


def _failure(said: str) -> SourceError:
    """Failures come with status 200, and would pass for an empty result."""
    is_ours = any(word in said.lower() for word in ("invalid", "empty", "syntax"))
    return (Rejected if is_ours else Passing)(f"It reported an error ({quoted(said)}).")


def _judge(reply: httpx2.Response) -> SourceError | None:
    if reply.status_code == 400 and b"API key" in reply.content:
        return Refused("It does not accept the key. Mend or unset NCBI_API_KEY.")
    return None
