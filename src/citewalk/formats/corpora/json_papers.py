"""Papers in JSON: one a line or in an array, each in any of the shapes that we know."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from citewalk.formats.bibliographic.csl import is_csl, paper_from_csl
from citewalk.formats.corpora.arxiv_snapshot import is_snapshot_row, paper_from_snapshot
from citewalk.formats.corpora.native import paper_from_native
from citewalk.formats.corpora.search_r1 import paper_from_corpus_row
from citewalk.formats.io.files import (
    MAX_RECORD_SIZE,
    UnreadableError,
    not_utf8,
    open_text,
    too_large,
)
from citewalk.formats.io.jsonl import read_objects
from citewalk.formats.records import Entry, Origin, Problem, Record

_BLOCK = 2**20
_BETWEEN_ITEMS = re.compile(r"[\s,\[\]\ufeff]*")
_WRAPPERS = ("papers", "items", "references", "results", "records", "data")


def read_json_lines(path: Path) -> Iterator[Record]:
    for line in read_objects(path):
        if isinstance(line, Problem):
            yield line
        else:
            number = int(line[0].rpartition(":")[2])
            yield from _records(Origin(str(path), number, "JSON"), line[1])


def read_json(path: Path) -> Iterator[Record]:
    for line, item in _stream_items(path):
        yield from _item_records(Origin(str(path), line, "JSON"), item)


def _item_records(origin: Origin, item: Any, nested: bool = False) -> Iterable[Record]:
    if not isinstance(item, dict):
        message = f"expected a JSON object for each paper, not {type(item).__name__}."
        return [Problem(str(origin), message)]
    lowered = {key.strip().lower(): value for key, value in item.items()}
    return [_record(origin, lowered)] if nested else _records(origin, lowered)


def _records(origin: Origin, item: dict[str, Any]) -> Iterable[Record]:
    """The paper that `item` is, or those that it lists, as the JSON of a search does."""
    if not ("title" in item or "abstract" in item or "id" in item):
        for key in _WRAPPERS:
            if isinstance(item.get(key), list):
                return (
                    record
                    for number, inner in enumerate(item[key], 1)
                    for record in _item_records(
                        origin._replace(part=f"record {number}"), inner, nested=True
                    )
                )
    return [_record(origin, item)]


def _record(origin: Origin, item: dict[str, Any]) -> Record:
    try:
        if is_snapshot_row(item):
            return Entry(paper_from_snapshot(item), origin._replace(format="arXiv snapshot"))
        if is_csl(item):
            return paper_from_csl(origin, item)
        if "contents" in item and "abstract" not in item:
            return Entry(paper_from_corpus_row(item), origin._replace(format="Search-R1"))
        return Entry(paper_from_native(item), origin)
    except ValueError as error:
        return Problem(str(origin), str(error))


def _stream_items(path: Path) -> Iterator[tuple[int, Any]]:
    """Each value of an array, or of several documents in a row, with the line that it starts on."""
    decoder = json.JSONDecoder(strict=False)
    text, position, line, more = "", 0, 1, True
    with open_text(path) as file:
        while more or position < len(text):
            gap = _BETWEEN_ITEMS.match(text, position)
            start = gap.end() if gap else position
            line += text.count("\n", position, start)
            try:
                item, position = decoder.raw_decode(text, start)
            except json.JSONDecodeError as error:
                may_go_on = error.pos > len(text) - 20 or error.msg.startswith("Unterminated")
                if start < len(text) and not (more and may_go_on):
                    at = line + text.count("\n", start, error.pos)
                    message = f"the JSON is cut short or damaged ({error.msg}), so reading stopped."
                    raise UnreadableError(message, at) from None
                try:
                    block = file.read(max(_BLOCK, len(text) - start))
                except UnicodeError:
                    raise not_utf8(line) from None
                if len(text) - start >= MAX_RECORD_SIZE:
                    raise too_large(line) from None
                text, position, more = text[start:] + block, 0, bool(block)
            except (RecursionError, ValueError):
                message = "the JSON is nested too deeply or holds an endless number."
                raise UnreadableError(message, line) from None
            else:
                yield line, item
                line += text.count("\n", start, position)
