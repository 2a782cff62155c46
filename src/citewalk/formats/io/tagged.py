"""Files whose records are lines that start with a tag: RIS, MEDLINE and their kin."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from citewalk.formats.io.files import MAX_RECORD_SIZE, UnreadableError, read_lines, too_large


@dataclass(frozen=True, slots=True)
class Syntax:
    tag: re.Pattern[str]
    """Matches a line's start. Its last group is the tag."""
    start: str
    titles: tuple[str, ...]
    end: str = ""


@dataclass(slots=True)
class Tagged:
    """One record. A value that runs over several lines keeps its line breaks."""

    line: int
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
class _Entry:
    line: int
    tag: str
    parts: list[str]
    after_gap: bool


def read_tagged(path: Path, syntax: Syntax) -> Iterator[Tagged]:
    """Text between records is passed over. A record may lack its first or its last tag."""
    entries: list[_Entry] = []
    tags: set[str] = set()
    size, gap, line = 0, False, "\n"
    for number, line in read_lines(path):
        match = syntax.tag.match(line)
        size = size + len(line) if entries else 0
        if size > MAX_RECORD_SIZE:
            raise too_large(entries[0].line)
        if match is None:
            if entries and line.strip() and (line[0].isspace() or not gap or syntax.end):
                entries[-1].parts.append(line.strip())
            gap = gap or not line.strip()
            continue
        tag = match[match.lastindex or 0].upper()
        begun = syntax.start in tags or not tags.isdisjoint(syntax.titles)
        if (tag == syntax.end and entries) or (tag == syntax.start and begun):
            yield _record(entries)
            entries, tags, size = [], set(), 0
        elif tag in syntax.titles and tag in tags and not syntax.end:
            # A second title shows that the last empty line began another record.
            cut = next((at for at in range(len(entries) - 1, 0, -1) if entries[at].after_gap), 0)
            yield _record(entries[: cut or None])
            entries = entries[cut:] if cut else []
            tags, size = {entry.tag for entry in entries}, 0
        if tag != syntax.end:
            entries.append(_Entry(number, tag, [line[match.end() :].strip()], gap))
            tags.add(tag)
        gap = False
    if syntax.start in tags or not tags.isdisjoint(syntax.titles):
        if syntax.end and not line.endswith("\n"):
            message = "the file ends in the middle of this record. Export or download it again."
            raise UnreadableError(message, entries[0].line)
        yield _record(entries)


def _record(entries: list[_Entry]) -> Tagged:
    record = Tagged(entries[0].line)
    for entry in entries:
        if value := "\n".join(entry.parts).strip():
            record.values.setdefault(entry.tag, []).append(value)
    return record
