"""JSON Lines, plain or compressed: the carrier of the native paper and query formats."""

import json
import re
import reprlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from citewalk.core.errors import CitewalkError
from citewalk.formats.io.files import MAX_RECORD_SIZE, TOO_LARGE, guarded, read_lines
from citewalk.formats.records import Origin, Problem

ASIDE = r"(?://|```)[^\n]*"
"""A comment's line, or the fence around JSON that was copied from a chat."""
TOO_DEEP = "this record is nested too deeply or holds an endless number."
_ASIDE = re.compile(ASIDE)


def read_objects(path: Path) -> Iterator[tuple[Origin, dict[str, Any]] | Problem]:
    """Each line's object, with its keys in lower case."""
    for number, line in read_lines(path):
        if line.strip(" \t\n\x00\x1a") and not _ASIDE.match(line):
            origin = Origin(str(path), number, "JSON")
            try:
                yield origin, _parse(line)
            except ValueError as error:
                yield Problem(str(origin), str(error))


def every_object(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object and its place ("file:line"), for files that are of no use with one missing."""
    for line in guarded(path, read_objects):
        if isinstance(line, Problem):
            raise CitewalkError(str(line))
        yield str(line[0]), line[1]


def lower_keys(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"expected a JSON object, not {type(value).__name__}.")
    return {key.strip().lower(): item for key, item in value.items()}


def _parse(line: str) -> dict[str, Any]:
    if len(line) > MAX_RECORD_SIZE:
        raise ValueError(TOO_LARGE)
    try:
        value = json.loads(line, strict=False)
    except json.JSONDecodeError as error:
        message = f"not a JSON object on one line ({error.msg}, column {error.colno})."
        raise ValueError(message) from None
    except (RecursionError, ValueError):
        raise ValueError(TOO_DEEP) from None
    return lower_keys(value)


def text_of(record: dict[str, Any], key: str) -> str:
    """A field that holds text. Numbers count, since ids and years are often written as such."""
    return _as_text(record.get(key), key)


def texts_of(record: dict[str, Any], key: str) -> list[str]:
    """A field that holds a list of texts, or one text with semicolons between the items."""
    value = record.get(key)
    items = value if isinstance(value, list) else _as_text(value, key).split(";")
    return [text for item in items if (text := _as_text(item, key).strip())]


def _as_text(value: Any, key: str) -> str:
    if isinstance(value, str):
        return value
    if value is None or value != value:  # data frames write NaN for an empty cell
        return ""
    if isinstance(value, bool | list | dict):
        raise ValueError(f'"{key}" must hold text, not {reprlib.repr(value)[:40]}.')
    return str(value).removesuffix(".0")
