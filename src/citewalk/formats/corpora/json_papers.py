"""Papers in JSON: one a line or in an array, each in any of the shapes that we know."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from citewalk.formats.bibliographic.csl import is_csl, paper_from_csl
from citewalk.formats.bibliographic.service_json import record_from_service
from citewalk.formats.corpora.arxiv_snapshot import is_snapshot_row, paper_from_snapshot
from citewalk.formats.corpora.native import body_from_native, paper_from_native
from citewalk.formats.corpora.search_r1 import paper_from_corpus_row
from citewalk.formats.io.json_arrays import LIST_KEYS, read_items
from citewalk.formats.io.jsonl import lower_keys, read_objects
from citewalk.formats.records import Entry, Origin, Problem, Record


def read_json_lines(path: Path) -> Iterator[Record]:
    return _records(read_objects(path))


def read_json(path: Path) -> Iterator[Record]:
    return _records(read_items(path))


def _records(items: Iterable[tuple[Origin, Any] | Problem]) -> Iterator[Record]:
    for item in items:
        if isinstance(item, Problem):
            yield item
            continue
        origin, value = item
        listed = _listed(value)
        if listed is None:
            yield _record(origin, value)
        for number, inner in enumerate(listed or (), 1):
            yield _record(origin._replace(part=f"record {number}"), inner)


def _listed(value: Any) -> list[Any] | None:
    """The papers that an object lists, as the JSON of a search does. None if it is one itself."""
    item = lower_keys(value) if isinstance(value, dict) else {}
    if not item.keys().isdisjoint(("title", "abstract", "id", "lens_id")):
        return None
    lists = (item.get(key) for key in (*LIST_KEYS, "references"))
    return next((each for each in lists if isinstance(each, list)), None)


def _record(origin: Origin, value: Any) -> Record:
    try:
        item = lower_keys(value)
        if is_snapshot_row(item):
            return Entry(paper_from_snapshot(item), origin._replace(format="arXiv snapshot"))
        if record := record_from_service(origin, item):
            return record
        if is_csl(item):
            return paper_from_csl(origin, item)
        if "contents" in item and "abstract" not in item:
            return Entry(paper_from_corpus_row(item), origin._replace(format="Search-R1"))
        return Entry(paper_from_native(item), origin, body_from_native(item))
    except ValueError as error:
        return Problem(str(origin), str(error))
