"""OpenAlex: all fields of research, searched by meaning, with citations in both directions.

Each day gives 1,000 credits without a key. A search costs 10, a list of up to 100 works 1, and a
single work nothing, so the shares below add up to 100 credits.
"""

from collections.abc import Awaitable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import Any
from urllib.parse import quote

import httpx2

from citewalk.core.errors import SourceError
from citewalk.core.identity import unrelated_titles
from citewalk.core.ids import scheme_of
from citewalk.core.paper import Paper, Reference
from citewalk.core.source import Query, Scope
from citewalk.sources.failures import (
    Refused,
    Rejected,
    TooCostly,
    error_body,
    for_a_while,
    message_in,
    retry_after,
)
from citewalk.sources.http import Call, Service, Web
from citewalk.sources.live import Bibliography, Hits, LiveSource, bare, by_id, closest
from citewalk.sources.openalex_queries import (
    PAGE,
    any_of,
    dated,
    id_batches,
    in_years,
    is_heavy,
    kept_whole,
    narrower_word_search,
    semantic_search,
    title_search,
    value_of,
    word_search,
)
from citewalk.sources.openalex_works import FIELDS, Page, Work, parse_page, parse_work
from citewalk.sources.settings import SourceSettings
from citewalk.sources.wording import spelt_out, surnames, terms_of
from citewalk.sources.works import papers_among

_SEARCHES = {"searches": 6, "titles": 1}
_LISTS = {"lookups": 13, "references": 4, "cited": 2, "citers": 8, "records": 3}
_TIMES_MORE_WITH_KEY = 3
_SEMANTIC_PAGE, _DEPTH = 50, 10_000
_SEARCH_COST = 10
_SINGLES_PER_BATCH = 40
_LISTS_PER_BATCH = 7
_CITING_LISTS_PER_BATCH = 5
_RATE_LIMITS = ("requests_per_second", "broad_boolean_query", "wide_or_filter", "semantic_search")
_SHED = "Under load it turns away searches by words; a free key in OPENALEX_API_KEY lifts that."
_NARROWED = "A search took it too long (HTTP 504), so a narrower one was sent."
_SPENT = "Today's credits are spent; a free key in OPENALEX_API_KEY gives ten times as many."


class OpenAlex(LiveSource):
    name = "openalex"
    schemes = ("openalex", "pmid", "doi", "arxiv")
    knows_who_has_references = True
    titles_per_request = 12
    probe_id = "doi:10.1371/journal.pone.0000030"

    def __init__(self, web: Web, settings: SourceSettings) -> None:
        key = settings.openalex_api_key.get_secret_value()
        self._has_key = bool(key)
        self._spent = "Today's credits for this key are spent." if key else _SPENT
        self._api = Service(
            web,
            settings.openalex_url,
            0.04 if key else 0.125,
            key=key,
            headers={"Authorization": f"Bearer {key}"} if key else None,
            judge=self._judge,
            observe=self._watch_credits,
        )
        self._lists = self._api.lane("lists", 0)
        self._searches = self._api.lane("searches", 0)
        self._heavy_searches = self._api.lane("heavy searches", 1.1)
        times = _TIMES_MORE_WITH_KEY if key else 1
        super().__init__({name: n * times for name, n in (_SEARCHES | _LISTS).items()}, self._api)
        self._first_terms: set[str] | None = None
        self._narrower_searches = times

    async def search(self, query: Query, scope: Scope, limit: int) -> list[Paper] | None:
        # Parts of the request must leave credits for the searches that follow up on good hits.
        if self._first_terms and set(terms_of(query.text)) < self._first_terms:
            self._narrower_searches -= 1
            if self._narrower_searches < 0:
                return None
        return await super().search(query, scope, limit)

    async def resolve(
        self, references: Sequence[Reference], *, by_title: bool = True
    ) -> list[Paper | None]:
        # OpenAlex has been known to merge a preprint into the wrong work.
        def is_wrong(reference: Reference, paper: Paper) -> bool:
            named = Paper("", reference.title)
            return scheme_of(reference.id) == "arxiv" and unrelated_titles(named, paper)

        found = zip(references, await super().resolve(references, by_title=by_title), strict=True)
        return [paper if paper and not is_wrong(entry, paper) else None for entry, paper in found]

    async def bibliographies(self, papers: Sequence[Paper]) -> list[Bibliography | None]:
        return [
            tuple(map(Reference, work.cites)) or None if work else None
            for work in await self._works_of(papers, "references")
        ]

    async def citing(
        self, papers: Sequence[Paper], scope: Scope, limit: int
    ) -> list[list[Paper] | None]:
        async def cite(group: Sequence[Work]) -> Page:
            wanted = "cites:" + "|".join(bare(work.id) for work in group)
            return await self._list([wanted, *dated(scope.dates)], sort="cited_by_count:desc")

        works = await self._works_of(papers, "cited")
        groups = _pages_of_citations(filter(None, works))[:_CITING_LISTS_PER_BATCH]
        pages = await self._each(self._afford("citers", groups), cite)
        found = {work.id: work for page in pages if page for work in page.works}.values()
        return [
            closest(work.paper, (w.paper for w in found if work.id in w.cites), scope, limit)
            if work
            else None
            for work in works
        ]

    async def verbatim(self, text: str, scope: Scope, limit: int) -> Hits:
        async def page(start: int) -> tuple[list[Paper], int]:
            # By number, since a cursor needs a key.
            params = {"search.title_and_abstract": sent, "page": start // PAGE + 1}
            found = await self._ask(params, dated(scope.dates))
            return found.papers, found.total

        sent = kept_whole(text)
        hits = await self._paged(page, PAGE, limit, _DEPTH)
        return hits if sent == text else replace(hits, sent=sent)

    async def _search(self, query: Query, scope: Scope, limit: int) -> list[Paper] | None:
        terms = terms_of(query.text)
        # With no topic to narrow it, a surname alone would bring up everyone who bears it.
        names = surnames(query.authors) if terms else map(spelt_out, query.authors)
        people = [f"raw_author_name.search:{name}" for name in names if name]
        if not (terms or people or query.like):
            return None
        filters = [*people, *(["has_references:true"] if query.with_references else [])]

        async def in_words(params: Mapping[str, str]) -> Page:
            return await self._ask(params, [*filters, *dated(scope.dates)])

        async def in_meaning() -> Page:
            params = semantic_search([query.text, *(paper.title for paper in query.like)])
            return await self._ask({**params, "per_page": _SEMANTIC_PAGE}, in_years(scope.dates))

        # Neither a search that is shed nor one that times out is charged, so another may follow.
        async def by_words() -> Page:
            try:
                return await in_words(word_search(terms))
            except SourceError as error:
                if isinstance(error, TooCostly) and terms:
                    return await self._instead(_NARROWED, in_words(narrower_word_search(terms)))
                if _SHED in str(error) and not (filters or both):  # as text, a pause outlives us
                    return await self._instead(str(error), in_meaning())
                raise

        async def by_meaning() -> Page:
            try:
                return await in_meaning()
            except TooCostly:
                if both or not terms:
                    raise
                return await self._instead(_NARROWED, in_words(narrower_word_search(terms)))

        # The request itself is asked both ways. Later searches get the way that suits them.
        ways = [by_meaning, by_words] if query.like or len(terms) > 3 else [by_words, by_meaning]
        ways = [by_words] if filters else ways if terms else [by_meaning]
        both = self._first_terms is None and limit > _SEMANTIC_PAGE and len(ways) > 1
        both = both and self._spend("searches")
        self._first_terms = self._first_terms or set(terms)
        pages = await self._each(ways if both else ways[:1], lambda way: way())
        rankings = (page.papers for page in pages if page)
        return [paper for row in zip_longest(*rankings) for paper in row if paper]

    async def _by_titles(self, titles: Sequence[str]) -> list[Paper]:
        try:
            return (await self._ask(title_search(titles), [])).papers
        except TooCostly:
            if not (half := titles[: len(titles) // 2]):
                raise
            return (await self._instead(_NARROWED, self._ask(title_search(half), []))).papers

    async def _instead(self, problem: str, search: Awaitable[Page]) -> Page:
        self.problems.append(SourceError(problem))
        return await search

    async def _look_up(self, ids: Sequence[str], share: str = "lookups") -> dict[str, Paper]:
        return by_id(papers_among(work.paper for work in (await self._works(ids, share)).values()))

    async def _works_of(self, papers: Sequence[Paper], share: str) -> list[Work | None]:
        ids = [self._usable_id(paper) for paper in papers]
        works = await self._works([*filter(None, ids)], share)
        return [works.get(id) for id in ids]

    async def _works(self, ids: Sequence[str], share: str) -> dict[str, Work]:
        """In lists while the credits last, and otherwise one by one, which is free."""
        ids = [*dict.fromkeys(ids)]
        batches = self._afford(share, id_batches(ids)[:_LISTS_PER_BATCH])
        pages = await self._each([[any_of(batch)] for batch in batches], self._list, spare=True)
        listed = {id for batch, page in zip(batches, pages, strict=True) if page for id in batch}
        rest = [id for id in ids if id not in listed][:_SINGLES_PER_BATCH]
        singles = await self._each(rest, self._one, spare=bool(listed))
        works = [*(work for page in pages if page for work in page.works), *filter(None, singles)]
        known = {id: work for work in works for id in work.paper.ids}
        # A preprint that was merged into its published version has lost its own DOI.
        merged = [id for id in ids if scheme_of(id) == "arxiv" and id not in known][:50]
        places = "|".join(f"http://arxiv.org/abs/{bare(id)}" for id in merged)
        lists = self._afford(share, [[f"locations.landing_page_url:{places}"]] if merged else [])
        for page in filter(None, await self._each(lists, self._list, spare=True)):
            known = {id: work for work in page.works for id in work.paper.ids} | known
        return known

    async def _one(self, id: str) -> Work | None:
        name = bare(id) if scheme_of(id) == "openalex" else id if scheme_of(id) == "pmid" else ""
        path = quote(name or f"doi:{value_of(id)}", safe=":/").replace("/.", "%2F.")
        call = Call(f"works/{path}", {"select": FIELDS}, days=7, absent=(404,))
        work = await self._api.ask(call, parse_work)
        if work and id not in work.paper.ids:  # it was merged, and the reply came by a redirect
            return replace(work, paper=replace(work.paper, aliases=(*work.paper.aliases, id)))
        return work

    async def _list(self, filters: Sequence[str], **params: str) -> Page:
        query = {"filter": ",".join(filters), "per_page": PAGE, "select": FIELDS, **params}
        call = Call("works", query, days=7, part="lists", lanes=(self._lists,))
        return await self._api.ask(call, parse_page)

    async def _ask(self, params: Mapping[str, Any], filters: Sequence[str]) -> Page:
        query = {"per_page": PAGE, "select": FIELDS, **params}
        query |= {"filter": ",".join(filters)} if filters else {}
        by_meaning = "search.semantic" in params
        part = "search by meaning" if by_meaning else "search by words"
        lanes = [self._api.lane(part, 0), self._searches]
        if by_meaning or any(is_heavy(str(value)) for value in params.values()):
            lanes.append(self._heavy_searches)
        judge = partial(self._judge_search, may_be_shed=not (by_meaning or self._has_key))
        call = Call("works", query, part=part, lanes=tuple(lanes), judge=judge)
        return await self._api.ask(call, parse_page)

    async def _watch_credits(self, reply: httpx2.Response) -> None:
        """Tell the other processes, and later searches, before the service has to."""
        left, reset = (
            reply.headers.get(f"X-RateLimit-{name}", "") for name in ("Remaining", "Reset")
        )
        if _is_out_of_credits(reply):
            left = left if left.isdecimal() and int(left) < _SEARCH_COST else "0"
            reset = str(int(retry_after(reply) or 3600))
        elif reply.status_code != 200 or any(
            reply.headers.get(f"X-RateLimit-{name}", "0") != "0"
            for name in ("Onetime-Remaining", "Prepaid-Remaining-USD")
        ):
            return
        if left.isdecimal() and reset.isdecimal():
            for lane, cost in ((self._searches, _SEARCH_COST), (self._lists, 1)):
                if int(left) < cost:
                    await lane.pause(int(reset), self._spent)

    def _judge(self, reply: httpx2.Response) -> SourceError | None:
        if _is_out_of_credits(reply):
            return Rejected(self._spent)  # single works still answer
        if reply.status_code == 401:
            return Refused("It does not accept the key. Mend or unset OPENALEX_API_KEY.")
        if reply.status_code == 429 and b"Plan upgrade required" in reply.content:
            return Rejected("This request needs a paid plan.")
        return None

    def _judge_search(self, reply: httpx2.Response, may_be_shed: bool) -> SourceError | None:
        if reply.status_code == 504:
            return TooCostly("The query took it too long (HTTP 504). Make it narrower.")
        is_shed = (
            may_be_shed
            and reply.status_code in (429, 503)
            and retry_after(reply) is not None
            and error_body(reply).get("reason") not in _RATE_LIMITS
        )
        return self._judge(reply) or (for_a_while(_SHED, reply) if is_shed else None)


def _pages_of_citations(works: Iterable[Work]) -> list[list[Work]]:
    """Groups whose citing papers fit on one page, so that a classic can't crowd out the rest."""
    groups: list[list[Work]] = []
    for work in works:
        if work.citations:
            room = (g for g in groups if sum(w.citations for w in (*g, work)) <= PAGE)
            if (group := next(room, None)) is None:
                groups.append(group := [])
            group.append(work)
    return groups


def _is_out_of_credits(reply: httpx2.Response) -> bool:
    return reply.status_code == 429 and (
        error_body(reply).get("reason") == "daily_budget"
        or message_in(reply).startswith("Insufficient budget")
    )
