"""The items of a JSON array of any length, one at a time."""

import json
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any, TextIO

from citewalk.formats.io.files import MAX_RECORD_SIZE, TOO_LARGE, UnreadableError, open_text
from citewalk.formats.io.jsonl import ASIDE, TOO_DEEP
from citewalk.formats.records import Origin, Problem

LIST_KEYS = ("papers", "items", "results", "records", "studies", "data")
"""Under which programs put the array, beside facts about their search."""

_BLOCK = 2**20
_LOOK_AHEAD = 100
_DECODER = json.JSONDecoder(strict=False)
_BETWEEN_ITEMS = re.compile(rf"(?:[\s,\[\]\ufeff\x1a]++|{ASIDE})*+")
_BETWEEN_LISTED = re.compile(r"[\s,]*")
_BARE = re.compile(r'[^"\[\]{}]*')
_IN_STRING = re.compile(r'(?:[^"\\]++|\\.)*+', re.DOTALL)
_BRACKETS = re.compile(r"[\[{]+|[\]}]+")
_LIST = re.compile(rf'"(?:{"|".join(LIST_KEYS)})"\s*:\s*\[(?=\s*\{{)', re.IGNORECASE)


def read_items(path: Path) -> Iterator[tuple[Origin, Any] | Problem]:
    """Each value of an array, or of several documents in a row.

    An object that is too large or deep is passed over, unless it holds an array under one of
    `LIST_KEYS`: then that array's items come instead.
    """
    with open_text(path) as file:
        text, in_list, last_line = _Text(file), False, 0
        numbers = count(1)
        while following := text.skip(_BETWEEN_LISTED if in_list else _BETWEEN_ITEMS):
            if in_list and following == "]":
                text.skip_value(depth=2)
                in_list = False
                continue
            part = f"record {next(numbers)}"
            origin = Origin(str(path), text.line, "JSON", part if text.line == last_line else "")
            last_line = text.line
            try:
                yield origin, text.value()
            except ValueError as error:
                if text.skip_value(up_to_list=not in_list):
                    in_list, numbers = True, count(1)
                else:
                    yield Problem(str(origin), str(error))
        if in_list:
            raise UnreadableError("the JSON is cut short. Export or download it again.", text.line)


class _Text:
    """A window on a file, which only moves forward."""

    def __init__(self, file: TextIO) -> None:
        self._file, self._text, self._at, self.line = file, "", 0, 1

    def skip(self, run: re.Pattern[str]) -> str:
        """Moves past a run, and gives the character after it."""
        while True:
            self._move(match.end() if (match := run.match(self._text, self._at)) else self._at)
            if len(self._text) - self._at > _LOOK_AHEAD or not self._read_on():
                return self._text[self._at : self._at + 1]

    def value(self) -> Any:
        """Raises `ValueError`, and stays where it is, for one that is too large or deep."""
        while True:
            try:
                item, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                may_go_on = error.pos > len(self._text) - 20 or error.msg.startswith("Unterminated")
                if may_go_on and len(self._text) - self._at > MAX_RECORD_SIZE:
                    raise ValueError(TOO_LARGE) from None
                if not (may_go_on and self._read_on()):
                    self._move(error.pos)
                    message = f"the JSON is cut short or damaged ({error.msg}), so reading stopped."
                    raise UnreadableError(message, self.line) from None
            except (RecursionError, ValueError):
                raise ValueError(TOO_DEEP) from None
            else:
                if end - self._at > MAX_RECORD_SIZE:
                    raise ValueError(TOO_LARGE)
                self._move(end)
                return item

    def skip_value(self, depth: int = 0, up_to_list: bool = False) -> bool:
        """Counts brackets, which takes no memory. Returns whether it stopped inside a list."""
        while following := self.skip(_BARE):
            if up_to_list and depth == 1 and (opening := _LIST.match(self._text, self._at)):
                self._move(opening.end())
                return True
            if following == '"':
                self._move(self._at + 1)
                self.skip(_IN_STRING)
                self._move(self._at + 1)
            elif run := _BRACKETS.match(self._text, self._at):
                change = len(run[0]) if following in "[{" else -min(len(run[0]), depth)
                self._move(self._at + abs(change))
                depth += change
            if not depth:
                break
        return False

    def _move(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = min(to, len(self._text))

    def _read_on(self) -> bool:
        if block := self._file.read(max(_BLOCK, len(self._text) - self._at)):
            self._text, self._at = self._text[self._at :] + block, 0
        return bool(block)
