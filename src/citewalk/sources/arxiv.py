"""arXiv: its API for search and metadata, and ar5iv or arxiv.org for what each section cites."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import httpx2

from citewalk.core.dates import DateRange
from citewalk.core.document import Document
from citewalk.core.errors import SourceError
from citewalk.core.paper import Paper, make_paper
from citewalk.core.source import Query, Scope
from citewalk.formats.articles.arxiv_html import article_from_html
from citewalk.formats.articles.full_text import Article
from citewalk.formats.io.markup import Element, parse_xml, text_in
from citewalk.sources.failures import Passing, Refused, Rejected, quoted, retry_after
from citewalk.sources.http import Call, Service, Web
from citewalk.sources.live import Bibliography, Hits, LiveSource, bare
from citewalk.sources.settings import SourceSettings
from citewalk.sources.wording import all_of, days_of, phrase, surnames, terms_of, title_words
from citewalk.text.mentions import with_mentions

_SHARES = {
    "searches": 6,
    "lookups": 6,
    "records": 6,
    "titles": 5,
    "ar5iv": 40,
    "texts": 40,
    "html": 3,
}
_PAGES_PER_BATCH = 12
_MAX_HITS = 200
_PAGE, _DEPTH = 500, 10_000
_PAUSE_WHEN_THROTTLED, _PAUSE_WHEN_BLOCKED = 60, 24 * 60 * 60
_MALFORMED_ID = re.compile(r"incorrect id format for ([^\s)]+)")


@dataclass(frozen=True, slots=True)
class Feed:
    papers: list[Paper]
    total: int
    query: str


class Arxiv(LiveSource):
    name = "arxiv"
    schemes = ("arxiv",)
    field = "arxiv"
    ids_per_request = 200
    id_requests_per_batch = 2
    titles_per_request = 40
    probe_id = "arxiv:1706.03762"

    def __init__(self, web: Web, settings: SourceSettings) -> None:
        accept = {"Accept": "application/atom+xml"}
        self._api = Service(
            web, settings.arxiv_url, 3, one_at_a_time=True, headers=accept, judge=_judge_api
        )
        self._ar5iv = Service(web, settings.ar5iv_url, 0.5, judge=_judge_page)
        self._html = Service(
            web, settings.arxiv_html_url, 15, one_at_a_time=True, judge=_judge_page
        )
        super().__init__(_SHARES, self._api, self._ar5iv, self._html)
        self._searched: list[set[str]] = []
        self._read: dict[str, Article | None] = {}

    async def search(self, query: Query, scope: Scope, limit: int) -> list[Paper] | None:
        # Any word matches, so a part of an earlier search is not worth its three seconds.
        terms = {*terms_of(query.text), *query.authors}
        if query.with_references or any(terms < earlier for earlier in self._searched):
            return None
        self._searched.append(terms)
        return await super().search(query, scope, limit)

    async def bibliographies(self, papers: Sequence[Paper]) -> list[Bibliography | None]:
        numbers = [paper.id_in("arxiv") for paper in papers]
        await self._read_pages(numbers, "ar5iv", _PAGES_PER_BATCH)
        articles = map(self._read.get, numbers)
        pages = (article and article.paper for article in articles)
        return [with_mentions(p.references, p.related_work) or None if p else None for p in pages]

    async def verbatim(self, text: str, scope: Scope, limit: int) -> Hits:
        async def page(start: int) -> tuple[list[Paper], int]:
            size = min(_PAGE, limit - start)
            feeds.append(await self._find(_within(text, scope.dates), size, start))
            return feeds[-1].papers, feeds[-1].total

        feeds: list[Feed] = []
        return replace(await self._paged(page, _PAGE, limit, _DEPTH), translation=feeds[0].query)

    async def _search(self, query: Query, scope: Scope, limit: int) -> list[Paper] | None:
        # A request takes three seconds, so there is one: any word, with the best matches first.
        terms = terms_of(query.text)
        whole = [f'"{" ".join(terms)}"'] if 1 < len(terms) <= 4 else []
        text = " OR ".join(f"all:{term}" for term in (*whole, *map(phrase, terms)))
        people = [f"au:{name}" for name in surnames(query.authors)]
        if not (text or people):
            return None
        wanted = all_of([text, *people]) if people else text
        return (await self._find(_within(wanted, scope.dates), min(limit, _MAX_HITS))).papers

    async def _full_text(self, papers: Sequence[Paper]) -> list[Document | None]:
        numbers = [paper.id_in("arxiv") for paper in papers]
        noted = len(self.problems)
        await self._read_pages(numbers, "texts", len(numbers))
        articles = map(self._read.get, numbers)
        bodies = [article.body or None if article else None for article in articles]
        if self.problems[noted:] and not any(bodies):
            raise self.problems.pop()
        return bodies

    async def _by_ids(self, ids: Sequence[str]) -> list[Paper]:
        numbers = [*map(bare, ids)]
        try:
            return await self._listed(numbers)
        except Rejected as error:  # one malformed id fails them all
            if not (malformed := _MALFORMED_ID.search(str(error))):
                raise
            return await self._listed([number for number in numbers if number != malformed[1]])

    async def _listed(self, numbers: Sequence[str]) -> list[Paper]:
        if not numbers:
            return []
        params = {"id_list": ",".join(numbers), "max_results": len(numbers)}
        return (await self._query(params, days=7)).papers

    async def _by_titles(self, titles: Sequence[str]) -> list[Paper]:
        query = " OR ".join(f'ti:"{title_words(title)}"' for title in titles)
        return (await self._query({"search_query": query, "max_results": 150}, days=7)).papers

    async def _find(self, query: str, limit: int, start: int = 0) -> Feed:
        page = {"start": start, "max_results": max(limit, 1)}
        return await self._query({"search_query": query, "sortBy": "relevance", **page}, days=1)

    async def _query(self, params: Mapping[str, Any], days: float) -> Feed:
        is_long = len(str(httpx2.QueryParams(params))) > 2000
        call = (
            Call("query", form=params, days=days) if is_long else Call("query", params, days=days)
        )
        return await self._api.ask(call, parse_feed)

    async def _read_pages(self, numbers: Sequence[str], share: str, most: int) -> None:
        """From ar5iv. arxiv.org wants 15 s between pages, so it gets the best paper left over."""

        async def from_ar5iv(number: str) -> None:
            # For a paper that it lacks, ar5iv redirects to arXiv's abstract page.
            call = Call(number, days=30, absent=(307, 404))
            self._read[number] = await self._ar5iv.ask(call, parse_page)

        async def from_arxiv(number: str) -> None:
            page = await self._html.ask(Call(number, days=30, absent=(404,)), parse_page)
            self._read[number] = page or self._read.get(number)

        def is_lacking(number: str) -> bool:
            return not ((page := self._read.get(number)) and page.paper.references)

        unread = [n for n in dict.fromkeys(numbers) if n and n not in self._read][:most]
        await self._each(self._afford(share, unread), from_ar5iv, spare=True)
        lacking = [*filter(is_lacking, unread)][:1]
        await self._each(self._afford("html", lacking), from_arxiv, spare=True)


def parse_feed(body: bytes) -> Feed:
    feed = parse_xml(body)
    total = int(text_in(feed.find("{*}totalResults")))
    if said := _error_in(feed):
        raise Rejected(f"It rejected the query ({said}).")
    papers = [_paper(entry) for entry in feed.iterfind("{*}entry")]
    if not papers and total > int(text_in(feed.find("{*}startIndex"))):
        raise Passing("It sent an empty page in the middle of its results.")
    query = re.search(r"search_query=(.*)&id_list=", text_in(feed.find("{*}title")))
    return Feed(papers, total, query[1] if query else "")


def parse_page(body: bytes) -> Article | None:
    try:
        return article_from_html(body) if body else None
    except ValueError:
        if b"ltx_" in body or b"No content available" in body:
            return None  # the conversion failed, and asking again will not mend it
        raise


def _paper(entry: Element) -> Paper:
    def field(name: str) -> str:
        return text_in(entry.find(f"{{*}}{name}"))

    return make_paper(
        ids=[field("id"), *field("doi").replace(",", " ").split()[:1]],
        title=field("title"),
        abstract=field("summary"),
        authors=map(text_in, entry.iterfind("{*}author/{*}name")),
        published=field("published"),
        venue=field("journal_ref"),
        types=[] if field("doi") or field("journal_ref") else ["preprint"],
    )


def _within(query: str, dates: DateRange) -> str:
    if not dates:
        return query
    # Operators group to the right, so without the parentheses only the last word is bounded.
    first, last = days_of(dates)
    return f"({query}) AND submittedDate:[{first:%Y%m%d}0000 TO {last:%Y%m%d}2359]"


def _error_in(feed: Element) -> str:
    """An error comes as a feed whose one entry looks like a paper."""
    if "/api/errors" not in text_in(feed.find("{*}entry/{*}id")):
        return ""
    return quoted(text_in(feed.find("{*}entry/{*}summary"))) or "no reason given"


def _judge_api(reply: httpx2.Response) -> SourceError | None:
    if reply.status_code != 400:
        return _judge_page(reply)
    try:
        return Rejected(f"It rejected the query ({_error_in(parse_xml(reply.content))}).")
    except ValueError:
        return None


def _judge_page(reply: httpx2.Response) -> SourceError | None:
    status = reply.status_code
    if status in (406, 429, 503):  # these come in streaks, so a quick retry only prolongs them
        pause = max(retry_after(reply) or 0, _PAUSE_WHEN_THROTTLED)
        return Refused(f"It is limiting requests (HTTP {status}).", pause)
    if status == 403:  # arXiv counts any further request as an attack
        return Refused("It has blocked this address (HTTP 403).", _PAUSE_WHEN_BLOCKED)
    return None
