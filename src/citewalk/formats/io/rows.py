"""The rows of a CSV, TSV or xlsx file, by column name, wherever the header is."""

import csv
import re
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from itertools import chain, islice
from operator import eq
from pathlib import Path
from typing import Any

from citewalk.core.text import clean, fold, shorten
from citewalk.formats.io.cells import uncovered
from citewalk.formats.io.files import MAX_RECORD_SIZE, UnreadableError, read_lines, too_large
from citewalk.formats.records import Origin, Problem

ROWS_ABOVE_HEADER = 50
_SEPARATORS = "\t,;|"  # one column of titles may hold commas, so the tab comes first
_MAX_WORKBOOK_BYTES = 2**30
_MAX_SHEET_ROWS = 2**20
_NO_RECORD = re.compile(r"(?:grand )?totals?:?|sum|`{3,}|\x1a", re.IGNORECASE)

_Line = tuple[int, str]
_Cells = tuple[Origin, list[str]]
"""A row's place and its cells."""


@dataclass(frozen=True, slots=True)
class Row:
    origin: Origin
    cells: dict[str, str]
    """Every column of the header, by `column_key`."""

    @property
    def where(self) -> str:
        return str(self.origin)

    def first(self, names: Iterable[str]) -> str:
        return next(filter(None, map(self.cells.get, names)), "")

    def all(self, names: Iterable[str]) -> list[str]:
        return [*filter(None, map(self.cells.get, names))]


@dataclass(frozen=True, slots=True)
class Layout:
    """What a header looks like."""

    known: Collection[str]
    needed: Sequence[tuple[Collection[str], str]]
    """Groups of names of which the header has one each, and what to call the group."""

    def fit(self, cells: Sequence[str]) -> int:
        """How much a row resembles the header; 0 if not at all."""
        names = {column_key(cell) for cell in cells[:1000]}
        complete = all(not names.isdisjoint(group) for group, _ in self.needed)
        return len(names.intersection(self.known)) if complete else 0

    def complaint(self, rows: Iterable[Sequence[str]]) -> UnreadableError:
        likeliest = max(rows, key=lambda cells: len([*filter(None, cells)]), default=[])
        names = {column_key(cell) for cell in likeliest}
        missing = next(name for group, name in self.needed if names.isdisjoint(group))
        found = shorten(clean(", ".join(filter(None, likeliest))), 100) or "nothing"
        return UnreadableError(f'no {missing} column (found: {found}). Rename one to "{missing}".')


def read_rows(path: Path, layout: Layout) -> Iterator[Row | Problem]:
    if zipfile.is_zipfile(path):
        return _workbook_rows(path, layout)
    return _text_rows(path, layout)


def find_header(lines: Sequence[str], layout: Layout) -> tuple[int, str, int]:
    """The likeliest header's index, its separator and its fit."""
    candidates = (
        (layout.fit(cells), -index, len(cells), -rank)
        for index, line in enumerate(lines)
        for rank, separator in enumerate(_SEPARATORS)
        if (rank == 0 or separator in line) and (cells := _split_line(line[:20_000], separator))
    )
    fit, index, _, rank = max(candidates, default=(0, 0, 0, 0))
    return -index, _SEPARATORS[-rank], fit


def column_key(name: str) -> str:
    return re.sub(r"[\W_]+", "", fold(name[:100]))


def _text_rows(path: Path, layout: Layout) -> Iterator[Row | Problem]:
    csv.field_size_limit(MAX_RECORD_SIZE)
    lines = read_lines(path)
    top = [*islice(lines, ROWS_ABOVE_HEADER)]
    index, separator, fit = find_header([line for _, line in top], layout)
    if not fit:
        raise layout.complaint(
            _split_line(line[:20_000], separator)
            for _, line in top[:5]
            for separator in _SEPARATORS
        )
    rows = _split_lines(chain(top[index:], lines), separator)
    yield from _named((Origin(str(path), number, "CSV"), cells) for number, cells in rows)


def _split_lines(lines: Iterator[_Line], separator: str) -> Iterator[tuple[int, list[str]]]:
    """A stray quote mark spoils no row but its own: the lines it swallowed are read singly."""
    taken: list[_Line] = []

    def feed(first: _Line) -> Iterator[str]:
        size = 0
        for line in chain([first], lines):
            taken.append(line)
            size += len(line[1])
            if size > MAX_RECORD_SIZE:
                raise too_large(first[0])
            yield line[1]

    first = next(lines, None)
    while first is not None:
        taken.clear()
        reader = csv.reader(feed(first), delimiter=separator, skipinitialspace=True, strict=True)
        try:
            yield first[0], next(reader)
        except csv.Error:
            # The last line taken may well open a sound row of several lines.
            again = taken.pop() if len(taken) > 1 else None
            yield from ((number, _split_line(line, separator)) for number, line in taken)
            first = again or next(lines, None)
        else:
            first = next(lines, None)


def _split_line(line: str, separator: str) -> list[str]:
    line = line.rstrip("\n")
    if separator == "\t":  # Web of Science quotes nothing, and a title may open with a quote
        cells = line.split("\t")
        return [cell[1:-1] if re.fullmatch('"[^"]*"', cell) else cell for cell in cells]
    if line.count('"') % 2:
        return line.split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _named(rows: Iterator[_Cells], ragged: bool = False) -> Iterator[Row | Problem]:
    """The first row is the header. Unless rows may be `ragged`, a longer one has slipped."""
    _, header = next(rows)
    names = [column_key(cell) for cell in header]
    places = {name: place for place, name in reversed([*enumerate(names)])}
    for origin, raw in rows:
        cells = [uncovered(cell.strip()) for cell in raw]
        filled = [*filter(None, cells)]
        if not filled or (_NO_RECORD.fullmatch(filled[0]) and not _has_words(filled[1:])):
            continue
        if len(cells) >= len(names) and all(map(eq, map(column_key, cells), names)):
            continue  # joined exports repeat the header
        if any(cells[len(names) :]) and not ragged:
            yield Problem(
                str(origin),
                f'"{shorten(clean(filled[0]), 40)}" has {len(cells)} cells under {len(names)} '
                "headings. Put quotes around a cell that holds the separator.",
            )
            continue
        cells += [""] * (len(names) - len(cells))
        yield Row(origin, {name: cells[place] for name, place in places.items()})


def _has_words(cells: Iterable[str]) -> bool:
    return any(letter.isalpha() for cell in cells for letter in cell)


def _workbook_rows(path: Path, layout: Layout) -> Iterator[Row | Problem]:
    """From every visible sheet that has the header."""
    seen: list[list[str]] = []
    found = False
    for rows in _sheets(path):
        top = [*islice(rows, ROWS_ABOVE_HEADER)]
        fits = [layout.fit(cells) for _, cells in top]
        seen += [cells for _, cells in top[:5]]
        if any(fits):
            found = True
            yield from _named(chain(top[fits.index(max(fits)) :], rows), ragged=True)
    if not found:
        raise layout.complaint(seen)


def _sheets(path: Path) -> Iterator[Iterator[_Cells]]:
    from openpyxl import load_workbook

    with path.open("rb") as file:
        with _workbook_faults():
            size = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
            if size > _MAX_WORKBOOK_BYTES:
                raise UnreadableError("the workbook unpacks to over 1 GB. Save it as CSV.")
            book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                yield _sheet_rows(Origin(str(path), 0, "Excel", clean(sheet.title)), sheet)


def _sheet_rows(origin: Origin, sheet: Any) -> Iterator[_Cells]:
    sheet.reset_dimensions()  # some programs state them wrongly
    rows = enumerate(islice(sheet.iter_rows(values_only=True), _MAX_SHEET_ROWS), 1)
    while True:
        with _workbook_faults():
            batch = [*islice(rows, 1000)]
        if not batch:
            return
        yield from (
            (origin._replace(line=number), [*map(_cell_text, row)])
            for number, row in batch
            if any(cell is not None for cell in row)
        )


@contextmanager
def _workbook_faults() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and charts
            yield
    except UnreadableError:
        raise
    except Exception as error:  # openpyxl has no error of its own, and lets any through
        reason = shorten(clean(str(error)), 80)
        raise UnreadableError(
            f"the workbook is damaged ({reason}). Save it as .xlsx again."
        ) from None


def _cell_text(value: Any) -> str:
    if isinstance(value, date):
        return value.isoformat()[:10]
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "" if value is None else str(value).replace("_x000D_", "")
