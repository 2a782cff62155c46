"""How papers lie in the index: its mapping, and a paper's document."""

import hashlib
import json
from dataclasses import replace

from citewalk.core.dates import DateRange
from citewalk.core.paper import Paper, Reference, paper_from_dict, paper_to_dict
from citewalk.core.text import title_key
from citewalk.library.holdings import Holding, packed_references, unpacked_references
from citewalk.library.opensearch.cluster import Json
from citewalk.library.store import day_bounds, day_limits
from citewalk.text.terms import NAMES, author_line, terms

FORMAT = 2
PAPERS: Json = {"exists": {"field": "key"}}
"""Matches every document but the imports and the writers' lease."""

# The terms are made here, so that both kinds of library see the same words.
_WORDS = {"type": "text", "analyzer": "whitespace"}
_NAME = {"type": "keyword", "doc_values": False}
SINCE_FORMAT_2: Json = {"tags": {"type": "keyword"}, "import_id": {"type": "keyword"}}


def index_body(shards: int, *, knn: bool) -> Json:
    properties = {
        "key": {"type": "long"},
        "ids": _NAME,
        "title_key": _NAME,
        "cites": _NAME,
        "first_day": {"type": "integer"},
        "last_day": {"type": "integer"},
        "has_references": {"type": "boolean"},
        "text": _WORDS,
        "title": _WORDS | {"index_options": "freqs"},
        "related_work": _WORDS | {"index_options": "freqs"},
        "authors": _WORDS,
        "vector_model": _NAME,
    }
    settings = {"number_of_shards": shards, "auto_expand_replicas": "0-1"}
    return {
        "settings": {"index": settings | ({"knn": True} if knn else {})},
        # What is not mapped is only stored: the paper, its references, records and vector.
        "mappings": {
            "dynamic": False,
            "_meta": {"citewalk": FORMAT, "knn": knn},
            "properties": properties | SINCE_FORMAT_2,
        },
    }


def key_for(paper: Paper) -> int:
    """From its first id, so that the same files give the same keys, by which ties break."""
    return int(exact(paper.id)[:15], 16)


def exact(name: str) -> str:
    """A term for an id or a title key, of which some are longer than a term may be."""
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:24]


def names_of(*ids: str, title: str) -> list[str]:
    return [exact(name) for name in (*ids, title_key(title)) if name]


def origins(holding: Holding) -> Json:
    return {"records": holding.records_json(), "tags": sorted(holding.tags)}


def document(key: int, paper: Paper) -> Json:
    first, last = day_bounds(paper.published)
    references = packed_references(paper)
    return {
        "key": key,
        "ids": [exact(id) for id in paper.ids],
        "title_key": names_of(title=paper.title),
        "cites": [
            name for each in paper.references for name in names_of(each.id, title=each.title)
        ],
        "first_day": first,
        "last_day": last,
        "has_references": bool(references),
        "text": " ".join(terms(" ".join((paper.text, *paper.keywords)))),
        "title": " ".join(terms(paper.title)),
        "related_work": " ".join(terms(paper.related_work)),
        "authors": " ".join(NAMES.analyze(author_line(paper))),
        "record": json.dumps(paper_to_dict(paper), ensure_ascii=False),
        "references": json.dumps(references, ensure_ascii=False),
    }


def paper_in(source: Json) -> Paper:
    return paper_from_dict(json.loads(source["record"]))


def references_in(source: Json) -> tuple[Reference, ...]:
    return unpacked_references(json.loads(source["references"]))


def holding_in(key: int, source: Json) -> Holding:
    paper = replace(paper_in(source), references=references_in(source))
    return Holding.from_stored(key, paper, source.get("records"), source.get("tags", ()))


def date_filters(dates: DateRange) -> list[Json]:
    before, after = day_limits(dates)
    ranges = [{"range": {"first_day": {"lt": before}}}, {"range": {"last_day": {"gte": after}}}]
    return ranges if dates else []
