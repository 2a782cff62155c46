"""CSL-JSON, as Zotero and Pandoc write it. Crossref's works have nearly the same shape."""

from collections.abc import Mapping
from typing import Any

from citewalk.core.paper import Paper
from citewalk.core.text import fold
from citewalk.formats.fields.assembling import (
    Fields,
    address_of,
    date_from,
    doi_in,
    join_list,
    make_record,
    pmid_in,
    split_list,
)
from citewalk.formats.fields.names import name_parts, split_names, surname_first
from citewalk.formats.fields.notes import note_lines
from citewalk.formats.fields.publication_types import codes_for, known_types
from citewalk.formats.io.jsonl import lower_keys, text_of
from citewalk.formats.records import Origin, Record

_OWN_KEYS = frozenset({"issued", "container-title", "citation-key", "accessed"})
_OWN_TYPES = ("article-journal", "paper-conference", "chapter", "webpage")


def is_csl(item: dict[str, Any]) -> bool:
    has_name_parts = isinstance(_first(item.get("author")), dict)
    return has_name_parts or not _OWN_KEYS.isdisjoint(item) or item.get("type") in _OWN_TYPES


def paper_from_csl(origin: Origin, item: dict[str, Any]) -> Record:
    """`item` has its keys in lower case. Raises `ValueError` for a field of the wrong kind."""

    def text(*keys: str) -> str:
        firsts = ({key: _first(item.get(key))} for key in keys)
        return next(filter(None, (text_of(first, *first) for first in firsts)), "")

    kind = fold(text("type")).strip(" .")
    # Zotero exports a preprint as the generic "article", and a journal's as "article-journal".
    kind = "preprint" if kind == "article" and not text("container-title") else kind
    fields = Fields(
        title=text("title"),
        abstract=text("abstract"),
        authors=_names(item.get("author") or item.get("editor") or []),
        published=_date(item.get("issued")),
        ids=[doi_in(text("doi")), pmid_in(text("pmid")), text("pmcid"), text("number")],
        links=[text("url")],
        venue=text("container-title", "event-title", "event"),
        volume=text("volume"),
        issue=text("issue"),
        pages=text("page"),
        keywords=_keywords(item.get("keyword")),
        language=text("language"),
        types=known_types([kind, text("genre")]),
        note=text("note"),
    )
    return make_record(origin._replace(format="CSL-JSON"), fields, text("citation-key", "id"))


def csl_item(paper: Paper, extras: Mapping[str, str], key: str) -> dict[str, Any]:
    names = map(name_parts, paper.authors)
    item = {
        "id": key,
        "citation-key": key,
        "type": codes_for(paper).csl,
        "title": paper.title,
        "author": [
            {"family": family, "given": given} if given else {"literal": family}
            for family, given in names
        ],
        "issued": paper.published and {"date-parts": [[*map(int, paper.published.split("-"))]]},
        "container-title": paper.venue,
        "volume": paper.volume,
        "issue": paper.issue,
        "page": paper.pages,
        "abstract": paper.abstract,
        "keyword": join_list(paper.keywords),
        "language": paper.language,
        "DOI": paper.id_in("doi"),
        "PMID": paper.id_in("pmid"),
        "PMCID": paper.id_in("pmcid"),
        "URL": address_of(paper),
        "note": "\n".join(note_lines(paper, extras)),
    }
    return {name: value for name, value in item.items() if value}


def _first(value: Any) -> Any:
    return next(iter(value), None) if isinstance(value, list) else value


def _keywords(value: Any) -> list[str]:
    if isinstance(value, list):
        return [text_of({"keyword": keyword}, "keyword") for keyword in value]
    return split_list(text_of({"keyword": value}, "keyword"))


def _names(people: Any) -> list[str]:
    if isinstance(people, str):
        return split_names(people)
    return [_name(person) for person in (people if isinstance(people, list) else [people])]


def _name(person: Any) -> str:
    if not isinstance(person, dict):
        return text_of({"author": person}, "author")
    lowered = lower_keys(person)
    parts = ("dropping-particle", "non-dropping-particle", "family", "suffix")
    family = " ".join(filter(None, (text_of(lowered, part) for part in parts)))
    whole = text_of(lowered, "literal") or text_of(lowered, "name")
    return whole or surname_first(family, text_of(lowered, "given"))


def _date(issued: Any) -> str:
    if not isinstance(issued, dict):
        return date_from(text_of({"issued": issued}, "issued"))
    lowered = lower_keys(issued)
    parts = lowered.get("date-parts")
    start = _first(parts) if isinstance(_first(parts), list) else parts
    if not (isinstance(start, list) and start):
        return date_from(text_of(lowered, "raw") or text_of(lowered, "literal"))
    year, month, day = (text_of({"issued": part}, "issued") for part in [*start, "", ""][:3])
    return date_from(year, month, f"{month} {day}")
