"""Draws the PRISMA 2020 flow diagram (Page and others, BMJ 2021;372:n71)."""

import textwrap
from collections import Counter
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

from citewalk.core.text import shorten
from citewalk.review.flow import NO_REASON, Column, Flow

_WIDTH, _GAP, _LINE, _PADDING, _LETTERS, _MARGIN = 250, 36, 16, 10, 38, 46
_LISTED = 15


class Box(NamedTuple):
    label: str
    number: int
    parts: dict[str, int]


Row = tuple[Box, list[Box]]
"""A stage, and what leaves the flow after it."""


def rows_of(flow: Flow, column: Column) -> list[Row]:
    """Each stage's number, less what leaves it, is the next one's."""
    removed = Counter({"Duplicates": column.duplicates}) + column.removed
    excluded = Counter() if set(column.excluded) == {NO_REASON} else column.excluded
    rows: list[Row] = [
        (
            _box("Records identified", column.identified),
            [
                _box("Removed before screening", removed),
                *_some("Not yet screened", column.awaiting),
            ],
        ),
        (
            Box("Records screened by people", column.screened, {}),
            [Box("Records excluded", column.excluded.total(), dict(excluded.most_common()))],
        ),
    ]
    if not flow.has_full_text_stage:
        rows[-1][1].extend(_some("Marked maybe", column.unread["maybe"]))
        return rows
    sought = [
        Box("Reports not retrieved", column.not_retrieved, {}),
        *_some("Not yet assessed", column.unread.total()),
    ]
    assessed = [
        _box("Reports excluded", column.excluded_in_full),
        *_some("Marked maybe", column.unsure_in_full),
    ]
    return [
        *rows,
        (Box("Reports sought for retrieval", column.sought, {}), sought),
        (Box("Reports assessed for eligibility", column.assessed, {}), assessed),
    ]


def columns_of(flow: Flow) -> dict[str, Column]:
    columns = {"Databases and registers": flow.databases, "Other methods": flow.other}
    used = {name: column for name, column in columns.items() if column.identified.total()}
    return used or dict([next(iter(columns.items()))])


def inclusion(flow: Flow) -> str:
    return "Reports included" if flow.has_full_text_stage else "Included on title and abstract"


def draw(flow: Flow) -> str:
    columns, step = columns_of(flow), _WIDTH + _GAP
    lefts = [_MARGIN + 2 * step * place for place in range(len(columns))]
    shapes, top = [], 58
    for left, name in zip(lefts, columns, strict=True):
        shapes.append(_band(left, 12, step + _WIDTH, 30, f"Identification via {name.lower()}"))
    tops, feet = [], dict[int, int]()
    for rows in zip(*(rows_of(flow, column) for column in columns.values()), strict=True):
        tops.append(top)
        bottom = top
        for left, (stage, leaving) in zip(lefts, rows, strict=True):
            if left in feet:
                shapes.append(_arrow(f"M{left + _WIDTH // 2} {feet[left]}V{top}"))
            (one, height), (other, side) = (
                _frame(left, top, [stage]),
                _frame(left + step, top, leaving),
            )
            shapes += [one, other, _arrow(f"M{left + _WIDTH} {top + 18}h{_GAP}")]
            feet[left], bottom = top + height, max(bottom, top + height, top + side)
        top = bottom + _GAP
    total = sum(map(flow.included, columns.values()))
    last, height = _frame(_MARGIN, top, [Box(inclusion(flow), total, {})])
    shapes.append(last)
    for left, foot in feet.items():
        way = f"V{top}" if left == _MARGIN else f"V{top + 18}H{_MARGIN + _WIDTH}"
        shapes.append(_arrow(f"M{left + _WIDTH // 2} {foot}{way}"))
    edges = (tops[0], tops[1], top, top + height + 2 * _GAP)
    for name, start, end in zip(
        ("Identification", "Screening", "Included"), edges, edges[1:], strict=False
    ):
        band = _band(0, 0, end - start - 8, 26, name, "#d6e4f5")
        shapes.append(f'<g transform="translate(10 {end - 8}) rotate(-90)">{band}</g>')
    width, height = lefts[-1] + step + _WIDTH + 12, edges[-1]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" role="img" '
        f'viewBox="0 0 {width} {height}" font-family="Arial, Helvetica, sans-serif" font-size="12">'
        "<title>PRISMA 2020 flow diagram</title>"
        '<marker id="tip" refX="8" refY="4" markerWidth="8" markerHeight="8" orient="auto">'
        '<path d="M0 0L8 4L0 8z"/></marker><rect width="100%" height="100%" fill="#fff"/>\n'
        + "\n".join(shapes)
        + "\n</svg>\n"
    )


def _box(label: str, parts: Counter[str]) -> Box:
    return Box(label, parts.total(), dict((+parts).most_common()))


def _some(label: str, value: Counter[str] | int) -> list[Box]:
    box = Box(label, value, {}) if isinstance(value, int) else _box(label, value)
    return [box] if box.number else []


def _lines(boxes: list[Box]) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is a part of the one above."""
    for box in boxes:
        parts = [*box.parts.items()]
        if rest := parts[_LISTED + 1 :] and parts[_LISTED:]:
            parts[_LISTED:] = [(f"{len(rest)} others", sum(number for _, number in rest))]
        for place, (label, number) in enumerate(((box.label, box.number), *parts)):
            text = f"{shorten(label, 100)} (n\xa0=\xa0{number:,})"
            yield from (
                (line, place > 0) for line in textwrap.wrap(text, _LETTERS - 2 * (place > 0))
            )


def _frame(left: int, top: int, boxes: list[Box]) -> tuple[str, int]:
    lines = [
        f'<text x="{left + _PADDING + 12 * is_part}" y="{top + 6 + _LINE * number}">'
        f"{escape(line)}</text>"
        for number, (line, is_part) in enumerate(_lines(boxes), 1)
    ]
    height = _LINE * len(lines) + 2 * _PADDING
    frame = (
        f'<rect x="{left}" y="{top}" width="{_WIDTH}" height="{height}" fill="#fff" stroke="#000"/>'
    )
    return frame + "".join(lines), height


def _band(left: int, top: int, width: int, height: int, text: str, fill: str = "#ffe08a") -> str:
    return (
        f'<rect x="{left}" y="{top}" width="{width}" height="{height}" rx="6" fill="{fill}"/>'
        f'<text x="{left + width // 2}" y="{top + height // 2 + 4}" text-anchor="middle" '
        f'font-weight="bold">{text}</text>'
    )


def _arrow(path: str) -> str:
    return f'<path d="{path}" fill="none" stroke="#000" marker-end="url(#tip)"/>'
