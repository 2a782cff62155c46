"""A PDF's running text as passages, each on one page and under its headings."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from citewalk.core.document import Document, Passage
from citewalk.core.paper import SECTION_SEPARATOR
from citewalk.formats.io.pdf_text import joined

_NUMBERED = re.compile(
    r"(\d{1,2}(?:\.\d{1,2}){0,3}|[IVX]{1,4}(?=\.))\.? [A-Z][^\d].{1,70}(?<![.,;])"
)
_NAMED = re.compile(
    r"introduction|background|related work|(?:(?:materials?|patients|subjects) and )?methods?"
    r"|methodology|experiments|results(?: and discussion)?|findings|discussion|limitations"
    r"|(?:summary and )?conclusions?|acknowledge?ments?|funding|appendix(?: [A-Z\d])?"
    r"|competing interests|conflicts? of interests?|data availability|case (?:report|presentation)",
    re.I,
)
_CAPTION = re.compile(r"((?:Table|TABLE) [A-Z]?[\dIVX]{1,4})(?:[.:|]| [A-Z|]|$)")
_FIGURE = re.compile(r"\W*\d[\d.,%/–−±()-]*\W*")
_FULL_LINE = 0.8
_CAPTION_LINES = 9


def body_of_pdf(lines: Sequence[tuple[int, str]]) -> Document:
    """Each line comes with its page's number."""
    lengths = sorted(len(text) for _, text in lines)
    width = lengths[len(lengths) // 2] if lines else 0
    headings: list[tuple[tuple[int, ...], str]] = []
    passages = []
    for page, group in groupby(lines, key=lambda line: line[0]):
        for table, block in _blocks([text for _, text in group], width, headings):
            section = SECTION_SEPARATOR.join([*(name for _, name in headings), *table])
            passages.append(Passage(joined(block), section, page))
    return Document.of(passages)


def _blocks(
    lines: list[str], width: int, headings: list[tuple[tuple[int, ...], str]]
) -> Iterator[tuple[list[str], list[str]]]:
    """Paragraphs and rows, each with the name of its table. `headings` moves along with them."""
    block: list[str] = []
    table: list[str] = []
    has_rows = False
    for place, text in enumerate(lines):
        is_row = bool(table) and _is_row(text)
        caption = _CAPTION.match(text)
        if caption and sum(map(_is_row, lines[place + 1 : place + _CAPTION_LINES])) < 2:
            caption = None  # its table stands above it
        level = None if is_row else _level(text, headings)
        is_prose = len(text.split()) > 6 and not is_row
        if is_row or caption or level is not None or (has_rows and is_prose):
            yield table, block
            block, table = [], [caption[1]] if caption else table * is_row
            has_rows = is_row and not caption
        if level is not None:
            headings[max(len(level), 1) - 1 :] = [(level, text)]
            continue
        block.append(text)
        if has_rows or (text.endswith((".", ":")) and len(text) < _FULL_LINE * width):
            yield table, block
            block = []
    yield table, block


def _is_row(text: str) -> bool:
    parts = text.split()
    figures = sum(bool(_FIGURE.fullmatch(part)) for part in parts)
    return figures >= len(parts) / 3 and not text.endswith((",", "."))


def _level(text: str, above: Sequence[tuple[tuple[int, ...], str]]) -> tuple[int, ...] | None:
    """A heading's number, which is empty if it has none; None for any other line."""
    if not (numbered := _NUMBERED.fullmatch(text)):
        return () if text[0].isupper() and _NAMED.fullmatch(text.rstrip(":")) else None
    if not numbered[1][0].isdigit():
        return () if text.isupper() else None
    number, last = tuple(map(int, numbered[1].split("."))), above[-1][0] if above else ()
    # A footnote or an address may start with a number too, but not with the next one.
    following = [(*last, 1), *((*last[:at], n + 1) for at, n in enumerate(last))]
    is_named = _NAMED.fullmatch(text.partition(" ")[2])
    is_next = bool(last) and number in following and "," not in text and len(text.split()) < 11
    return number if is_named or is_next else None
