"""Europe PMC: PubMed and life-science preprints, with open-access full texts and citations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

from citewalk.core.dates import DateRange
from citewalk.core.document import Document
from citewalk.core.ids import parse_id, scheme_of
from citewalk.core.paper import Paper, Reference, make_paper
from citewalk.core.source import Query, Scope
from citewalk.formats.articles.full_text import Article
from citewalk.formats.articles.jats import article_from_jats
from citewalk.formats.fields.languages import language_code
from citewalk.formats.fields.publication_types import normal_types
from citewalk.formats.io.markup import parse_xml, strip_tags
from citewalk.sources.failures import Rejected, quoted
from citewalk.sources.http import Call, Service, Web, parse_object
from citewalk.sources.live import Bibliography, Hits, LiveSource, bare, chunks, closest
from citewalk.sources.settings import SourceSettings
from citewalk.sources.wording import (
    all_of,
    days_of,
    phrase,
    strict_then_loose,
    surnames,
    terms_of,
    title_words,
)
from citewalk.sources.works import without_padded_day
from citewalk.text.mentions import with_mentions

_SHARES = {
    "searches": 12,
    "lookups": 30,
    "records": 12,
    "titles": 12,
    "references": 100,
    "citations": 100,
    "citers": 30,
    "openness": 40,
    "texts": 40,
}
_PAPERS_PER_BATCH = 30
_MAX_HITS = 200
_PAGE = 500
_LINKS_PAGE = 1000
_CLAUSES = {"pmid": "(EXT_ID:{} AND SRC:MED)", "pmcid": "PMCID:{}", "doi": 'DOI:"{}"'}


@dataclass(frozen=True, slots=True)
class Entry:
    paper: Paper
    path: str
    """How the service names the record, such as "MED/28815688"."""
    is_open: bool
    has_references: bool
    citations: int


@dataclass(frozen=True, slots=True)
class Page:
    entries: list[Entry]
    total: int
    cursor: str = ""

    @property
    def papers(self) -> list[Paper]:
        return [entry.paper for entry in self.entries]


class EuropePmc(LiveSource):
    name = "europepmc"
    schemes = ("pmid", "pmcid", "doi")
    field = "pmid"
    ids_per_request = 50
    id_requests_per_batch = 10
    titles_per_request = 15
    title_requests_per_batch = 4
    probe_id = "pmid:20516115"

    def __init__(self, web: Web, settings: SourceSettings) -> None:
        self._api = Service(web, settings.europepmc_url, 0.125)
        super().__init__(_SHARES, self._api)

    async def bibliographies(self, papers: Sequence[Paper]) -> list[Bibliography | None]:
        async def bibliography(entry: Entry) -> Bibliography | None:
            if entry.is_open:
                (article,) = await self._each([entry], self._article, spare=entry.has_references)
                if article and article.paper.references:
                    return with_mentions(article.paper.references, article.paper.related_work)
            if not entry.has_references:
                return None
            return await self._api.ask(_links(entry, "references"), parse_references) or None

        entries = await self._entries(papers)
        wanted = [e for e in entries if e and (e.is_open or e.has_references)][:_PAPERS_PER_BATCH]
        asked = self._afford("references", wanted)
        found = dict(zip(asked, await self._each(asked, bibliography), strict=True))
        return [found.get(entry) if entry else None for entry in entries]

    async def citing(
        self, papers: Sequence[Paper], scope: Scope, limit: int
    ) -> list[list[Paper] | None]:
        async def citers_of(entry: Entry) -> list[str]:
            page = await self._api.ask(_links(entry, "citations"), parse_citations)
            rows = sorted(page.entries, key=lambda row: -row.citations)
            citers = closest(entry.paper, (row.paper for row in rows), scope, limit) or ()
            return [paper.id for paper in citers if scheme_of(paper.id) in self.schemes]

        entries = await self._entries(papers)
        asked = self._afford(
            "citations", [e for e in entries if e and e.citations][:_PAPERS_PER_BATCH]
        )
        ids = dict(zip(asked, await self._each(asked, citers_of), strict=True))
        # The rows have no abstracts, and only a year.
        known = await self._look_up([id for row in ids.values() for id in row or ()], "citers")
        rows = (ids.get(entry) or () if entry else () for entry in entries)
        return [
            closest(paper, (known[id] for id in row if id in known), scope, limit)
            for paper, row in zip(papers, rows, strict=True)
        ]

    async def verbatim(self, text: str, scope: Scope, limit: int) -> Hits:
        async def page(cursor: str) -> tuple[list[Paper], int, str]:
            found = await self._find(query, min(limit, _PAGE), cursor=cursor or "*")
            return found.papers, found.total, found.cursor

        query = _within(text, scope.dates)
        return replace(await self._followed(page, limit), sent=f"{query}, without synonyms.")

    async def _search(self, query: Query, scope: Scope, limit: int) -> list[Paper] | None:
        async def run(words: str) -> list[Paper]:
            text = all_of([words, *people]) if people else words
            return (await self._find(_within(text, scope.dates), limit)).papers

        terms = [*map(phrase, terms_of(query.text))]
        people = [f'AUTH:"{name}"' for name in surnames(query.authors)]
        limit = min(limit, _MAX_HITS)
        return (
            await self._widening(strict_then_loose(terms), run, limit) if terms or people else None
        )

    async def _full_text(self, papers: Sequence[Paper]) -> list[Document | None]:
        usable = any(map(self._usable_id, papers)) and self._spend("openness")
        entries = await self._entries(papers) if usable else [None] * len(papers)
        asked = self._afford("texts", [*dict.fromkeys(e for e in entries if e and e.is_open)])
        found = dict(zip(asked, await self._each(asked, self._article), strict=True))
        articles = (found.get(entry) if entry else None for entry in entries)
        return [article.body or None if article else None for article in articles]

    async def _by_ids(self, ids: Sequence[str]) -> list[Paper]:
        return (await self._find(_any_of(ids), 2 * len(ids), days=7)).papers

    async def _by_titles(self, titles: Sequence[str]) -> list[Paper]:
        query = " OR ".join(f'TITLE:"{title_words(title)}"' for title in titles)
        return (await self._find(query, 100, days=7)).papers

    async def _entries(self, papers: Sequence[Paper]) -> list[Entry | None]:
        async def find(ids: Sequence[str]) -> Page:
            return await self._find(_any_of(ids), 2 * len(ids), kind="lite", days=7)

        ids = [self._usable_id(paper) for paper in papers]
        batches = chunks([*filter(None, ids)], self.ids_per_request)[:2]
        pages = filter(None, await self._each(batches, find))
        known = {id: entry for page in pages for entry in page.entries for id in entry.paper.ids}
        return [known.get(id) for id in ids]

    async def _article(self, entry: Entry) -> Article | None:
        """Only for open-access papers: the others give status 500."""
        path = f"{entry.paper.id_in('pmcid')}/fullTextXML"
        call = Call(path, days=30, absent=(404,), part="full text")
        return await self._api.ask(call, parse_article)

    async def _find(
        self, query: str, size: int, kind: str = "core", cursor: str = "*", days: float = 1
    ) -> Page:
        params = {
            "query": query,
            "format": "json",
            "resultType": kind,
            "pageSize": max(size, 1),
            "cursorMark": cursor,
            "synonym": "false",
        }
        return await self._api.ask(Call("search", params, days=days), parse_page)


def parse_page(body: bytes) -> Page:
    page = _answer(body)
    return Page(
        [_entry(record) for record in page["resultList"]["result"]],
        int(page["hitCount"]),
        page.get("nextCursorMark") or "",
    )


def parse_references(body: bytes) -> Bibliography:
    rows = _answer(body).get("referenceList", {}).get("reference", ())
    entries = (
        Reference(
            next(filter(None, map(parse_id, _ids(row))), ""), strip_tags(row.get("title", ""))
        )
        for row in rows
    )
    return make_paper(references=entries).references


def parse_citations(body: bytes) -> Page:
    page = _answer(body)
    rows = page.get("citationList", {}).get("citation", ())
    return Page([*map(_entry, rows)], int(page["hitCount"]))


def parse_article(body: bytes) -> Article | None:
    root = parse_xml(body) if body else None
    return None if root is None or root.tag == "errorBean" else article_from_jats(root)


def _answer(body: bytes) -> dict[str, Any]:
    """A rejection comes with status 200, and is told by its missing count."""
    page = parse_object(body)
    if "hitCount" in page:
        return page
    if page.keys() & {"errMsg", "version"}:
        raise Rejected(f"It rejected the query ({quoted(page.get('errMsg', 'no reason given'))}).")
    raise ValueError("not one of its replies")


def _ids(record: dict[str, Any]) -> list[str]:
    own = {"MED": "pmid:{}", "PMC": "{}"}.get(record.get("source", ""), "").format(record.get("id"))
    return [own, f"pmid:{record.get('pmid')}", record.get("doi", ""), record.get("pmcid", "")]


def _entry(record: dict[str, Any]) -> Entry:
    journal = record.get("journalInfo", {})
    listed = record.get("pubTypeList", {}).get("pubType")
    named = record.get("pubType") or record.get("citationType") or ""
    types = normal_types(listed or named.split(";"))
    headings = record.get("meshHeadingList", {}).get("meshHeading", ())
    path = "/".join(quote(str(record[part]), safe="") for part in ("source", "id"))
    paper = make_paper(
        ids=_ids(record),
        title=strip_tags(record.get("title", "")),
        abstract=strip_tags(record.get("abstractText", "")),
        authors=[*map(_name, record.get("authorList", {}).get("author", ()))]
        or record.get("authorString", "").rstrip(".").split(", "),
        published=without_padded_day(
            record.get("firstPublicationDate") or str(record.get("pubYear", ""))
        ),
        venue=journal.get("journal", {}).get("title")
        or record.get("journalTitle")
        or record.get("bookOrReportDetails", {}).get("publisher"),
        volume=journal.get("volume"),
        issue=journal.get("issue"),
        pages=record.get("pageInfo"),
        keywords=[
            *(heading.get("descriptorName", "") for heading in headings),
            *filter(None, record.get("keywordList", {}).get("keyword", ())),
        ],
        language=language_code(record.get("language", "")),
        types=types,
        url=f"https://europepmc.org/article/{path}",
        retracted="retracted publication" in types,
    )
    is_open = record.get("isOpenAccess") == "Y" and bool(paper.id_in("pmcid"))
    citations = int(record.get("citedByCount", 0))
    return Entry(paper, path, is_open, record.get("hasReferences") == "Y", citations)


def _name(author: dict[str, Any]) -> str:
    if author.get("lastName") and author.get("firstName"):
        return f"{author['lastName']}, {author['firstName']}"
    return str(author.get("fullName") or author.get("collectiveName") or "")


def _any_of(ids: Sequence[str]) -> str:
    values = ((scheme_of(id), bare(id).replace("\\", "").replace('"', "")) for id in ids)
    return " OR ".join(_CLAUSES[scheme].format(value) for scheme, value in values)


def _within(query: str, dates: DateRange) -> str:
    first, last = days_of(dates)
    return f"({query}) AND FIRST_PDATE:[{first} TO {last}]" if dates else query


def _links(entry: Entry, kind: str) -> Call:
    params = {"format": "json", "page": 1, "pageSize": _LINKS_PAGE}
    return Call(f"{entry.path}/{kind}", params, days=7, part=kind)
