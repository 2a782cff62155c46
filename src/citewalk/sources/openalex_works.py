"""OpenAlex's records."""

import re
from dataclasses import dataclass
from typing import Any

from citewalk.core.ids import parse_id
from citewalk.core.paper import Paper, make_paper
from citewalk.formats.fields.publication_types import normal_types
from citewalk.formats.io.markup import strip_tags
from citewalk.sources.http import parse_object
from citewalk.sources.works import without_padded_day

FIELDS = (
    "id,doi,ids,title,publication_date,type,language,authorships,primary_location,locations,"
    "biblio,is_retracted,is_paratext,cited_by_count,referenced_works,abstract_inverted_index"
)
_WORK_ADDRESS = re.compile(r"https://openalex\.org/(W\d+)")


@dataclass(frozen=True, slots=True)
class Work:
    id: str
    paper: Paper
    cites: tuple[str, ...]
    citations: int


@dataclass(frozen=True, slots=True)
class Page:
    works: list[Work]
    total: int

    @property
    def papers(self) -> list[Paper]:
        return [work.paper for work in self.works]


def parse_page(body: bytes) -> Page:
    page = parse_object(body)  # its `meta.notice` addresses language models, and goes no further
    return Page([_work(record) for record in page["results"]], int(page["meta"]["count"]))


def parse_work(body: bytes) -> Work | None:
    return _work(parse_object(body)) if body else None


def _work(record: dict[str, Any]) -> Work:
    ids, place = record.get("ids") or {}, record.get("biblio") or {}
    location = record.get("primary_location") or {}
    own_id = record.get("id") or ids["openalex"]
    kind = "paratext" if record.get("is_paratext") else record.get("type") or ""
    paper = make_paper(
        ids=[
            own_id,
            record.get("doi") or "",
            *(ids.get(name) or "" for name in ("pmid", "pmcid")),
            _arxiv_id(record),
        ],
        title=strip_tags(record.get("title") or ""),
        abstract=strip_tags(_abstract(record.get("abstract_inverted_index") or {})),
        authors=[
            (entry.get("author") or {}).get("display_name") or entry.get("raw_author_name") or ""
            for entry in record.get("authorships") or ()
        ],
        published=without_padded_day(record.get("publication_date") or ""),
        venue=(location.get("source") or {}).get("display_name"),
        volume=place.get("volume"),
        issue=place.get("issue"),
        pages="-".join(dict.fromkeys(filter(None, map(place.get, ("first_page", "last_page"))))),
        language=record.get("language"),
        types=normal_types([kind.replace("-", " ")]),
        url=location.get("landing_page_url"),
        retracted=record.get("is_retracted") is True,
    )
    cited = _WORK_ADDRESS.findall(" ".join(record.get("referenced_works") or ()))
    cites = tuple(f"openalex:{id}" for id in cited)
    return Work(parse_id(own_id), paper, cites, int(record.get("cited_by_count") or 0))


def _arxiv_id(record: dict[str, Any]) -> str:
    """The preprint among the work's locations. Two different ones mean a wrong merge."""
    places = (place.get("landing_page_url") or "" for place in record.get("locations") or ())
    addresses = (record.get("doi") or "", *places)
    found = {parse_id(address) for address in addresses if "arxiv" in address.lower()} - {""}
    return found.pop() if len(found) == 1 else ""


def _abstract(index: dict[str, list[int]]) -> str:
    placed = sorted((place, word) for word, places in index.items() for place in places)
    return " ".join(word for _, word in placed).removeprefix("Abstract ")
