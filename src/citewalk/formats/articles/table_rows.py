"""The rows of an article's table as passages. JATS and HTML mark tables up alike."""

from collections.abc import Callable, Iterator, Sequence

from citewalk.core.document import Passage
from citewalk.core.text import shorten
from citewalk.formats.io.markup import Element

_WIDEST = 60
_LONGEST_LABEL = 80


def rows_of(table: Element, section: str, text_of: Callable[[Element], str]) -> Iterator[Passage]:
    rows = [row for row in table.iter("tr") if next(row.iterancestors("table"), None) is table]
    heads: list[list[str]] = [[] for _ in range(_WIDEST)]
    taken_until = [0] * _WIDEST
    group, has_values = "", False
    for number, row in enumerate(rows):
        cells = [(text_of(cell), at) for cell, at in _placed(row, number, taken_until)]
        filled = [(text, columns) for text, columns in cells if text]
        if not has_values and len(rows) > 1 and (number == 0 or _is_header(row)):
            for text, columns in filled:
                for column in columns:
                    heads[column].append(text)
        elif len(filled) == 1 and len(filled[0][0]) <= _LONGEST_LABEL and any(heads[1:]):
            group = filled[0][0]  # such as "At 12 weeks", above its rows
        elif filled:
            has_values = True
            parts = (_labelled(text, heads[at.start] if at.start else ()) for text, at in filled)
            labelled = "; ".join(filter(None, (group, *parts)))
            yield Passage(" ".join(text for text, _ in filled), section, labelled=labelled)


def _placed(row: Element, number: int, taken_until: list[int]) -> Iterator[tuple[Element, range]]:
    """Each cell with its columns. Cells from rows above may take up some."""
    column = 0
    for cell in row.iterchildren("td", "th"):
        while column < _WIDEST and taken_until[column] > number:
            column += 1
        columns = range(min(column, _WIDEST - 1), min(column + _span(cell, "colspan"), _WIDEST))
        for each in columns:
            taken_until[each] = number + _span(cell, "rowspan")
        column = columns.stop
        yield cell, columns


def _span(cell: Element, name: str) -> int:
    value = cell.get(name, "")[:3]
    return max(int(value), 1) if value.isdecimal() else 1


def _is_header(row: Element) -> bool:
    return next(row.iterancestors("thead"), None) is not None or row.find("td") is None


def _labelled(text: str, heads: Sequence[str]) -> str:
    return f"{shorten(' '.join(heads), _LONGEST_LABEL)}: {text}" if heads else text
