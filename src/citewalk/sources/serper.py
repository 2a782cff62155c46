"""Google through Serper, as PaSa uses it: Google finds arXiv pages, and arXiv describes them."""

import re
from collections.abc import Sequence

import httpx2

from citewalk.core.errors import SourceError
from citewalk.core.ids import parse_id
from citewalk.core.paper import Paper, make_paper
from citewalk.core.source import Query, Scope
from citewalk.formats.fields.arxiv_ids import month_of
from citewalk.sources.arxiv import Arxiv
from citewalk.sources.failures import Refused, Rejected, message_in
from citewalk.sources.http import Call, Service, Web, parse_object
from citewalk.sources.live import LiveSource
from citewalk.sources.settings import SourceSettings
from citewalk.sources.wording import title_words

_SHARES = {"searches": 6}
_PAGE, _PAGES = 10, 2  # each page costs a credit, and free accounts get no longer ones
_MAX_WORDS = 28  # Google reads 32, the operators among them
_NOT_FOR_FREE_ACCOUNTS = "Query pattern not allowed"
_DECORATION = re.compile(r"^\[(?:PDF|[\w./-]+\d)\] *| *[-|] *(?:arXiv(?:\.org)?|ar5iv)$")


class Serper(LiveSource):
    name = "serper"

    def __init__(self, web: Web, settings: SourceSettings) -> None:
        key = settings.serper_api_key.get_secret_value()
        self._api = Service(
            web, settings.serper_url, 0.25, key=key, headers={"X-API-KEY": key}, judge=_judge
        )
        self._arxiv = Arxiv(web, settings)
        super().__init__(_SHARES, self._api)

    async def _search(self, query: Query, scope: Scope, limit: int) -> list[Paper] | None:
        words = " ".join(title_words(" ".join((*query.authors, query.text))).split()[:_MAX_WORDS])
        if not words:
            return None
        bounds = (("before", scope.dates.before), ("after", scope.dates.after))
        operators = [*(f"{name}:{day}" for name, day in bounds if day), "site:arxiv.org"]
        pages = range(1, min(_PAGES, -(-limit // _PAGE)) + 1)
        try:
            hits = await self._pages(" ".join((words, *operators)), pages)
        except Rejected as error:
            if _NOT_FOR_FREE_ACCOUNTS not in str(error):
                raise
            hits = await self._pages(f"{words} arxiv", pages)
        # Google shortens titles, has no abstracts and guesses dates.
        (described,) = await self._each([hits], self._described, spare=True)
        return described or hits

    async def _pages(self, text: str, numbers: Sequence[int]) -> list[Paper]:
        async def page(number: int) -> list[Paper]:
            call = Call("search", json={"q": text, "num": _PAGE, "page": number})
            return await self._api.ask(call, parse_hits)

        pages = await self._each(numbers, page)
        return [*{hit.id: hit for hits in pages for hit in hits or ()}.values()]

    async def _described(self, hits: Sequence[Paper]) -> list[Paper]:
        try:
            records = await self._arxiv.records_of(hits)
        except SourceError as error:
            raise SourceError(f"arXiv could not describe Google's hits. {error}") from error
        return [record or hit for record, hit in zip(records, hits, strict=True)]


def parse_hits(body: bytes) -> list[Paper]:
    """The hits whose address names a paper."""
    reply = parse_object(body)
    if not reply.keys() & {"organic", "searchParameters"}:
        raise ValueError("not a list of hits")
    return [
        make_paper(ids=[id], title=_DECORATION.sub("", hit["title"]), published=month_of(id))
        for hit in reply.get("organic") or ()
        if (id := parse_id(hit["link"]))
    ]


def _judge(reply: httpx2.Response) -> SourceError | None:
    if reply.status_code in (401, 403):
        return Refused("It does not accept the key. Mend or unset SERPER_API_KEY.")
    if reply.status_code == 400 and "Not enough credits" in message_in(reply):
        return Refused("The account's credits are spent. Buy more, or unset SERPER_API_KEY.")
    return None
