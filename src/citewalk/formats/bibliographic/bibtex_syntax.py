"""BibTeX's entries as raw fields, streamed, and forgiving of what hand editing leaves behind.

bibtexparser 2.1 is no substitute. It takes twice as long, holds the whole file, leaves `#` joins
unread, imports entries that are commented out with `%`, and rejects those with a repeated key or
field, a missing comma or no key.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from citewalk.core.text import clean, shorten
from citewalk.formats.io.files import MAX_RECORD_SIZE, TOO_LARGE, read_lines
from citewalk.formats.records import Origin, Problem

_OPENING = r"@[ \t]*(?P<kind>[a-zA-Z]+)\s*(?P<bracket>[{(])"
_LINE_THAT_OPENS = re.compile(r"[ \t]*@[ \t]*[a-zA-Z]+\s*(?:\{|\((?:\s*$|\s*[^\s,()]*\s*[,=])|$)")
_BETWEEN_ENTRIES = re.compile(
    rf"%[^\n]*|(?<![\w.]){_OPENING}|(?P<stray>\btitle\s*=\s*[{{\"])", re.IGNORECASE
)
_KEY = re.compile(r"[^,={}]{0,500}+,|[^\s,={}()]{0,500}+(?=[ \t]*+[\n})])")
_GAP = re.compile(r"(?:[\s,]++|%[^\n]*+)*+")
_FIELD = re.compile(r"([^\s,={}\"#]++(?:[ \xa0][\w-]++){0,2})\s*+=\s*+")  # Scopus spaces some names
_BARE = re.compile(r"[^\s,{}\"#()]*+")
_JOIN = re.compile(r"\s*+#\s*+")
_DELIMITER = re.compile(r'[{}"]')
_UNESCAPED_DELIMITER = re.compile(r'(?<!\\)[{}"]')
_MAX_STRING_LENGTH = 10_000
# Some publishers repeat these fields, once for each item.
_REPEATED = {"keywords": ";", "author": " and "}


@dataclass(frozen=True, slots=True)
class RawEntry:
    origin: Origin
    kind: str
    key: str
    fields: dict[str, str]
    """By lower-case name, with strings expanded and LaTeX still in place."""


class _BrokenEntryError(Exception):
    def __init__(self, message: str, resume_at: int) -> None:
        super().__init__(message)
        self.resume_at = resume_at


def read_entries(path: Path) -> Iterator[RawEntry | Problem]:
    strings: dict[str, str] = {}
    for line, text in _chunks(path):
        if len(text) > MAX_RECORD_SIZE:
            yield Problem(f"{path}:{line}", TOO_LARGE)
            continue
        position = counted = 0
        while found := _BETWEEN_ENTRIES.search(text, position):
            line += text.count("\n", counted, found.start())
            where, counted, position = f"{path}:{line}", found.start(), found.end()
            kind = (found["kind"] or "").lower()
            if found["stray"]:
                yield Problem(where, 'a title outside any entry. Check the "@" and braces above.')
            elif kind in ("comment", "preamble"):
                position = _closing(text, position, _DELIMITER, "}") or len(text)
            elif kind:
                key = None if kind == "string" else _KEY.match(text, position)
                name = clean(key[0].rstrip(",")) if key else ""
                try:
                    fields, position = _parse(text, key.end() if key else position, strings)
                except _BrokenEntryError as error:
                    label = f'"{shorten(name, 60)}"' if name else f"this @{kind[:20]}"
                    yield Problem(where, f"{label} can't be read: {error}")
                    following = re.compile(_OPENING).search(text, error.resume_at)
                    position = following.start() if following else len(text)
                    continue
                if kind == "string":
                    strings.update(fields)
                    if sum(map(len, fields.values())) > _MAX_STRING_LENGTH:
                        strings.update(dict.fromkeys(fields, ""))
                        yield Problem(where, "this @string is over 10,000 characters long.")
                else:
                    yield RawEntry(Origin(str(path), line, "BibTeX"), kind, name, fields)


def _chunks(path: Path) -> Iterator[tuple[int, str]]:
    """The text cut where a line opens an entry, so that a lost brace spoils only one."""
    first, size = 1, 0
    lines: list[str] = []
    for number, line in read_lines(path):
        if "@" in line and _LINE_THAT_OPENS.match(line):
            yield first, "".join(lines)
            first, size, lines = number, 0, []
        if size <= MAX_RECORD_SIZE:
            lines.append(line)
        size += len(line)
    yield first, "".join(lines)


def _parse(text: str, start: int, strings: dict[str, str]) -> tuple[dict[str, str], int]:
    try:
        return _fields(text, start, strings, _DELIMITER)
    except _BrokenEntryError:
        # BibTeX itself counts \{ as a brace, but some tools that write it don't.
        return _fields(text, start, strings, _UNESCAPED_DELIMITER)


def _fields(
    text: str, position: int, strings: dict[str, str], delimiter: re.Pattern[str]
) -> tuple[dict[str, str], int]:
    values: dict[str, list[str]] = {}
    size = 0
    while True:
        position = _end_of(_GAP, text, position)
        if text.startswith(("}", ")"), position):
            fields = {
                name: _REPEATED[name].join(found) if name in _REPEATED else found[0]
                for name, found in values.items()
            }
            return fields, position + 1
        if position == len(text):
            raise _BrokenEntryError('a "}" is missing, or the file is cut short.', position)
        field = _FIELD.match(text, position)
        if field is None:
            found = clean(text[position : position + 30])
            raise _BrokenEntryError(f'expected "name = {{value}}" at "{found}".', position)
        name, parts = field[1].lower(), []
        joint: re.Match[str] | None = field
        while joint:
            part, position = _part(text, joint.end(), strings, delimiter)
            parts.append(part)
            size += len(part)
            if size > MAX_RECORD_SIZE:
                raise _BrokenEntryError("its strings expand to over 16 MB.", len(text))
            joint = _JOIN.match(text, position)
        if value := "".join(parts).strip():
            values.setdefault(name, []).append(value)


def _part(
    text: str, start: int, strings: dict[str, str], delimiter: re.Pattern[str]
) -> tuple[str, int]:
    if text.startswith(("{", '"'), start):
        end = _closing(text, start + 1, delimiter, "}" if text[start] == "{" else '"')
        if end is None:
            raise _BrokenEntryError(f"a {text[start]} in it is never closed.", len(text))
        return text[start + 1 : end - 1], end
    end = _end_of(_BARE, text, start)
    # An undefined string, such as a month or a journal's short name, stands for itself.
    return strings.get(text[start:end].lower(), text[start:end]), end


def _closing(text: str, start: int, delimiter: re.Pattern[str], closer: str) -> int | None:
    """The position after the `closer` that lies outside all inner braces."""
    depth = 0
    for mark in delimiter.finditer(text, start):
        if (
            depth == 0
            and mark[0] == closer
            and not (closer == '"' and text[mark.start() - 1] == "\\")
        ):
            return mark.end()
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
    return None


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position
