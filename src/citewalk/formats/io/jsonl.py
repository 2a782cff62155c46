"""JSON Lines, plain or compressed: the carrier of the native paper and query formats."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from xopen import xopen

from citewalk.core.errors import CitewalkError
from citewalk.formats.io.files import DAMAGE
from citewalk.formats.records import Problem

MAX_LINE_BYTES = 16 * 2**20


def read_objects(path: Path) -> Iterator[tuple[str, dict[str, Any]] | Problem]:
    """Each line's place ("file:line") and object, with its keys in lower case."""
    number = 0
    with xopen(path, "rb", threads=0) as lines:
        try:
            while line := lines.readline(MAX_LINE_BYTES):
                number += 1
                where = f"{path}:{number}"
                if len(line) == MAX_LINE_BYTES:
                    yield Problem(where, "the line is over 16 MB, so reading stopped here.")
                    return
                if line.strip(b"\xef\xbb\xbf \t\r\n\x00"):
                    yield _parse(where, line)
        except DAMAGE as error:
            yield Problem(f"{path}:{number + 1}", f"the file is cut short or damaged ({error}).")


def every_object(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """As `read_objects`, for files that are of no use with a line missing."""
    for line in read_objects(path):
        if isinstance(line, Problem):
            raise CitewalkError(str(line))
        yield line


def _parse(where: str, line: bytes) -> tuple[str, dict[str, Any]] | Problem:
    try:
        value = json.loads(line.decode("utf-8-sig"), strict=False)
    except json.JSONDecodeError as error:
        if b"\x00" in line:
            return Problem(where, "not UTF-8 text. Save the file as UTF-8.")
        return Problem(where, f"not a JSON object on one line ({error.msg}, column {error.colno}).")
    except UnicodeDecodeError:
        return Problem(where, "not UTF-8 text. Save the file as UTF-8.")
    except (RecursionError, ValueError):
        return Problem(where, "the JSON is nested too deeply or holds an endless number.")
    if not isinstance(value, dict):
        return Problem(where, "expected a JSON object, one per line.")
    return where, {key.strip().lower(): item for key, item in value.items()}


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
        raise ValueError(f'"{key}" must hold text, not {json.dumps(value)[:40]}.')
    return str(value).removesuffix(".0")
