"""Turns a search history, whose numbered lines refer to each other, into one Boolean query."""

import re

from citewalk.core.errors import UsageError
from citewalk.core.text import clean
from citewalk.text.boolean_syntax import unreadable
from citewalk.text.boolean_tokens import tokens_of

_LINE = re.compile(r"[#S]?([0-9]{1,3})[.:)]? (.+?)(?: \([0-9,]+\))?")  # Ovid adds the hits
_RANGE = re.compile(r"\b(and|or)/([0-9][0-9,-]*)", re.IGNORECASE)
_OPERATOR = r"(?i:and|or|not)"
_REFERENCE = re.compile(
    rf'"[^"]*"|(^|\( ?|\b{_OPERATOR} )[#S]?([0-9]{{1,3}})(?=\.?$| ?\)| {_OPERATOR}\b)\.?'
)
_COMBINING = re.compile(rf"(?:[#S]?[0-9]+|[ ().,/-]|{_OPERATOR})++")
_LONGEST = 100_000


def joined_lines(text: str) -> str:
    """The last line, with those that it refers to written out; "" if this is no search history."""
    lines = [*filter(None, map(clean, text.splitlines()))]
    if len(lines) == 1 and lines[0].startswith("1. "):
        lines = re.split(r" (?=[0-9]{1,3}\. )", lines[0])
    numbered = [*filter(None, map(_LINE.fullmatch, lines))]
    if len(numbered) < 2 or len(numbered) < len(lines) - 1:  # one line may be a title
        return ""
    if not any(_COMBINING.fullmatch(line[2]) for line in numbered):
        tags = [token for line in numbered for token in tokens_of(line[2]) if token.fields]
        if not any(tag.kind == "suffix" for tag in tags):
            return ""
    queries: dict[int, str] = {}
    query = ""
    for line in numbered:
        if re.match(r"(?i:limit|remove duplicates from) [0-9]", line[2]):
            raise UsageError(
                f"Line {line[1]} of the search is a limit. Leave it out, and filter with --after, "
                "--before, --type or --language."
            )
        query = queries[int(line[1])] = _written_out(line[2], queries)
    if query == numbered[-1][2]:
        raise unreadable('its last line combines no others. End with one such as "1 and 2"')
    return query


def _written_out(line: str, earlier: dict[int, str]) -> str:
    size = 0

    def listed(found: re.Match[str]) -> str:
        spans = re.findall(r"([0-9]{1,3})(?:-([0-9]{1,3}))?", found[2])
        numbers = {n for first, last in spans for n in range(int(first), int(last or first) + 1)}
        return f"({f' {found[1]} '.join(map(str, sorted(numbers)))})"

    def query(found: re.Match[str]) -> str:
        nonlocal size
        if not found[2]:
            return found[0]
        if int(found[2]) not in earlier:
            raise unreadable(f"no line {found[2]} comes before its use. Quote it if it is a term")
        size += len(earlier[int(found[2])])
        if size > _LONGEST:
            raise unreadable(f"its lines come to over {_LONGEST:,} characters")
        return f"{found[1]}({earlier[int(found[2])]})"

    return _REFERENCE.sub(query, _RANGE.sub(listed, line))
