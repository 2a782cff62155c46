"""A table's columns, as users type them or keep them in a file."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.text import clean, content_words, fold, shorten
from citewalk.formats.io.files import UnreadableError, guarded, read_lines
from citewalk.formats.io.rows import ROWS_ABOVE_HEADER, Layout, find_header, read_rows
from citewalk.formats.io.workbooks import read_sheets
from citewalk.formats.records import Problem
from citewalk.qa.question import Question, understand

MAX_COLUMNS = 50
MAX_NAME_CHARACTERS = 60
_MAX_LINES = 2_000
_NAMES = ("name", "column", "field", "variable")
_LAYOUT = Layout((*_NAMES, "question", "choices"), [(_NAMES, "name"), (("question",), "question")])
_CHOICES = re.compile(r" ?\[([^\[\]]*\|[^\[\]]*)\]$")
_EXAMPLE = 'Write it as "NAME: QUESTION", such as "n: How many patients were randomised?".'

Columns = Mapping[str, str] | Iterable["str | Column"] | str
"""Each as "NAME: QUESTION", or a mapping of names to questions."""


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    question: str
    choices: tuple[str, ...] = ()

    @property
    def understood(self) -> Question:
        return understand(self.question, self.choices)


def column(name: object, question: object, choices: Sequence[str] = ()) -> Column:
    """The question may end with its choices, as in "Which design? [trial | cohort]"."""
    if not isinstance(name, str) or not (name := clean(name)):
        raise UsageError(f"A column has no name. {_EXAMPLE}")
    if len(name) > MAX_NAME_CHARACTERS:
        raise UsageError(f'The name "{shorten(name, 40)}" is too long. {_EXAMPLE}')
    if not isinstance(question, str) or not content_words(question):
        raise UsageError(f'The column "{name}" has no question. {_EXAMPLE}')
    question = clean(question)
    if not choices and (listed := _CHOICES.search(question)):
        question, choices = question[: listed.start()], listed[1].split("|")
    try:
        understood = understand(question, choices)
    except UsageError as error:
        raise UsageError(f'The column "{name}": {error}') from None
    return Column(name, question, understood.choices if choices else ())


def columns_from(given: Columns) -> list[Column]:
    if isinstance(given, Mapping):
        found = [column(*pair) for pair in given.items()]
    elif isinstance(given, Iterable):
        found = [*map(_one, [given] if isinstance(given, str) else given)]
    else:
        raise UsageError(f"The columns must be a list or a mapping. {_EXAMPLE}")
    named: dict[str, Column] = {}
    for each in found:
        if named.setdefault(fold(each.name), each) != each:
            raise UsageError(f'Two columns are called "{each.name}". Rename one.')
    if len(named) > MAX_COLUMNS:
        raise UsageError(f"A table takes up to {MAX_COLUMNS} columns.")
    return list(named.values())


def read_columns(path: Path) -> list[Column]:
    """From lines of "NAME: QUESTION", a JSON file, or a sheet with "name" and "question"."""
    found = []
    for each in guarded(path, _read):
        if isinstance(each, Problem):
            raise CitewalkError(str(each))
        found.append(each)
    if not found:
        raise UsageError(f"{path} holds no column. {_EXAMPLE}")
    return found


def _one(given: Any) -> Column:
    if isinstance(given, Column):
        return column(given.name, given.question, given.choices)
    if isinstance(given, Mapping):
        fields = {str(key).strip().lower(): value for key, value in given.items()}
        choices = fields.get("choices")
        return column(
            fields.get("name"),
            fields.get("question"),
            choices if isinstance(choices, list | tuple) else (),
        )
    if not isinstance(given, str):
        raise UsageError(f"A column is a text, not {type(given).__name__}. {_EXAMPLE}")
    name, question, *_ = *re.split("[:\t\uff1a]", given, maxsplit=1), ""
    if not question and name.rstrip().endswith("?"):
        raise UsageError(f'The column "{shorten(clean(name), 40)}" has no name. {_EXAMPLE}')
    return column(name, question)


def _read(path: Path) -> Iterator[Column | Problem]:
    if read_sheets(path):
        return _from_table(path)
    lines = [*islice(read_lines(path), _MAX_LINES)]
    texts = [text for _, text in lines]
    if "".join(texts).lstrip().startswith(("{", "[")):
        try:
            return iter(columns_from(json.loads("".join(texts))))
        except (json.JSONDecodeError, RecursionError):
            raise UnreadableError("it is not valid JSON. Mend it.") from None
    if texts and find_header(texts[:ROWS_ABOVE_HEADER], _LAYOUT)[2]:
        return _from_table(path)
    kept = ((number, text.strip()) for number, text in lines)
    return (_at(f"{path}:{number}", text) for number, text in kept if text and text[0] != "#")


def _from_table(path: Path) -> Iterator[Column | Problem]:
    for row in islice(read_rows(path, _LAYOUT), _MAX_LINES):
        if isinstance(row, Problem):
            yield row
            continue
        choices = [each for each in re.split("[|;]", row.first(["choices"])) if each.strip()]
        yield _at(row.where, Column(row.first(_NAMES), row.first(["question"]), tuple(choices)))


def _at(where: str, given: str | Column) -> Column:
    try:
        return _one(given)
    except UsageError as error:
        raise UsageError(f"{where}: {error}") from None
