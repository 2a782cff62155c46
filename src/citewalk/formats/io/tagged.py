"""Files whose records are lines that start with a tag or a label: RIS, MEDLINE and their kin."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from citewalk.formats.io.files import MAX_RECORD_SIZE, TOO_LARGE, UnreadableError, read_lines
from citewalk.formats.records import Origin, Problem, Record


@dataclass(frozen=True, slots=True)
class Syntax:
    format: str
    tag: re.Pattern[str]
    """Matches a line's start. Its last group is the tag. Short ones are put in upper case."""
    start: str
    titles: tuple[str, ...] = ()
    """Given where `start` may be missing, or may not come first."""
    end: str = ""
    paragraphs: bool = False
    """Whether a value goes on after an empty line."""


@dataclass(slots=True)
class Tagged:
    """One record. A value that runs over several lines keeps its line breaks."""

    origin: Origin
    values: dict[str, list[str]] = field(default_factory=dict)

    def all(self, *tags: str) -> list[str]:
        """The values of the first of these tags that has any."""
        return next((self.values[tag] for tag in tags if tag in self.values), [])

    def first(self, *tags: str) -> str:
        return "".join(self.all(*tags)[:1])

    def lines(self, *tags: str) -> list[str]:
        """Every line of every one of these tags."""
        return [line for tag in tags for value in self.all(tag) for line in value.split("\n")]


@dataclass(slots=True)
class _Value:
    line: int
    tag: str
    parts: list[str]
    after_gap: bool


def read_tagged(path: Path, syntax: Syntax, make: Callable[[Tagged], Record]) -> Iterator[Record]:
    """Text between records is passed over. A record may lack its first or its last tag."""

    def finish(values: list[_Value]) -> Record:
        record = Tagged(Origin(str(path), values[0].line, syntax.format))
        if size > MAX_RECORD_SIZE:
            return Problem(str(record.origin), TOO_LARGE)
        for value in values:
            if text := "\n".join(value.parts).strip():
                record.values.setdefault(value.tag, []).append(text)
        return make(record)

    values: list[_Value] = []
    tags: set[str] = set()
    size, gap, line = 0, False, "\n"
    for number, line in read_lines(path):
        line = line.replace("\xa0", " ")  # as in text copied from a web page
        match = syntax.tag.match(line)
        if match is None:
            text = line.strip()
            if values and text and (syntax.paragraphs or line[0].isspace() or not gap):
                size += len(line)
                if size <= MAX_RECORD_SIZE:
                    values[-1].parts.append(text)
            gap = gap or not text
            continue
        tag = match[match.lastindex or 0]
        tag = tag.upper() if len(tag) < 5 else tag
        if cut := _next_record(values, tags, tag, gap, syntax):
            if syntax.titles or syntax.start in tags:
                yield finish(values[:cut])
            values, size = values[cut:], 0
            tags = {value.tag for value in values}
        if tag != syntax.end:
            if size <= MAX_RECORD_SIZE:
                values.append(_Value(number, tag, [line[match.end() :].strip()], gap))
            size += len(line)
            tags.add(tag)
        gap = False
    if syntax.start in tags or not tags.isdisjoint(syntax.titles):
        if syntax.end and not line.endswith("\n") and size <= MAX_RECORD_SIZE:
            message = "the file ends in the middle of this record. Export or download it again."
            raise UnreadableError(message, values[0].line)
        yield finish(values)


def _next_record(values: list[_Value], tags: set[str], tag: str, gap: bool, syntax: Syntax) -> int:
    """How many of the values so far this tag shows to be a whole record; 0 if it shows nothing."""
    if tag == syntax.start:
        has_ended = gap and not syntax.end and not tags.isdisjoint(syntax.titles)
        return len(values) if tag in tags or has_ended or not syntax.titles else 0
    if tag not in syntax.titles or tag not in tags:
        return len(values) if tag == syntax.end else 0
    if gap and not syntax.end and not values[-1].after_gap:
        return len(values)
    # A second title: the record began at an empty line or, if records have ends, at its start tag.
    for place in range(len(values) - 1, 0, -1):
        if values[place].tag == tag:
            break
        if values[place].tag == syntax.start if syntax.end else values[place].after_gap:
            return place
    return 0 if syntax.end else len(values)
