"""The rows of a CSV, TSV or Excel file, by column name, wherever the header is."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, dropwhile, islice
from operator import eq
from pathlib import Path

from citewalk.core.text import clean, fold, shorten
from citewalk.formats.io.cells import uncovered
from citewalk.formats.io.files import MAX_RECORD_SIZE, TOO_LARGE, UnreadableError, read_pieces
from citewalk.formats.io.workbooks import Cells, read_sheets
from citewalk.formats.records import Origin, Problem

ROWS_ABOVE_HEADER = 50
_SEPARATORS = "\t,;|"  # one column of titles may hold commas, so the tab comes first
_NO_RECORD = re.compile(r"(?:grand )?totals?:?|sum|`{3,}|\x1a", re.IGNORECASE)

_Line = tuple[int, str]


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
    sheets = read_sheets(path)
    return _text_rows(path, layout) if sheets is None else _workbook_rows(sheets, layout)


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
    lines = read_pieces(path)
    top: list[_Line] = []
    for line in islice(lines, ROWS_ABOVE_HEADER):
        top.append(line)
        if len(line[1]) > MAX_RECORD_SIZE:
            break  # fifty of these would fill the memory
    index, separator, fit = find_header([line for _, line in top], layout)
    if not fit:
        raise layout.complaint(
            _split_line(line[:20_000], separator)
            for _, line in top[:5]
            for separator in _SEPARATORS
        )
    yield from _named(_split_lines(path, chain(top[index:], lines), separator))


def _split_lines(path: Path, lines: Iterator[_Line], separator: str) -> Iterator[Cells | Problem]:
    """A stray quote mark spoils no row but its own: the lines it swallowed are read singly."""
    taken: list[_Line] = []

    def feed(first: _Line) -> Iterator[str]:
        size = 0
        for line in chain([first], lines):
            taken.append(line)
            size += len(line[1])
            if size > MAX_RECORD_SIZE:
                raise OverflowError
            yield line[1]

    def alone(number: int, line: str) -> Cells:
        return Origin(str(path), number, "CSV"), _split_line(line, separator)

    first = next(lines, None)
    while first is not None:
        taken.clear()
        origin, again = Origin(str(path), first[0], "CSV"), None
        reader = csv.reader(feed(first), delimiter=separator, skipinitialspace=True, strict=True)
        try:
            yield origin, next(reader)
        except csv.Error:
            # The last line taken may well open a sound row of several lines.
            again = taken.pop() if len(taken) > 1 else None
            yield from (alone(*line) for line in taken)
        except OverflowError:
            if _skip_row(taken, lines, separator):
                yield Problem(str(origin), TOO_LARGE)
            else:
                yield alone(*first)
                lines = _pieces_after(path, origin.line)
        first = again or next(lines, None)


def _pieces_after(path: Path, number: int) -> Iterator[_Line]:
    return dropwhile(lambda line: line[0] <= number, read_pieces(path))


def _skip_row(taken: list[_Line], lines: Iterator[_Line], separator: str) -> bool:
    """Reads past a row that is too large. False if it is many rows, behind a stray quote."""
    opening, text = taken[0][1], taken[-1][1]
    is_quoted = re.search(f'(?:^|[{separator}]) *"', opening) is not None
    quotes = sum(line.count('"') for _, line in taken)
    while (is_quoted and quotes % 2) or not text.endswith("\n"):
        _, text = next(lines, (0, ""))
        if not text:
            is_stray = quotes % 2 and len(taken) > 1 and separator in taken[1][1]
            return not (is_stray and opening.endswith("\n"))
        quotes += text.count('"')
    return True


def _split_line(line: str, separator: str) -> list[str]:
    line = line.rstrip("\n")
    if separator == "\t":  # Web of Science quotes nothing, and a title may open with a quote
        cells = line.split("\t")
        return [cell[1:-1] if re.fullmatch('"[^"]*"', cell) else cell for cell in cells]
    if line.count('"') % 2:
        return line.split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _named(rows: Iterator[Cells | Problem], ragged: bool = False) -> Iterator[Row | Problem]:
    """The first row is the header. Unless rows may be `ragged`, a longer one has slipped."""
    header = next(rows)
    if isinstance(header, Problem):
        yield header
        return
    names = [column_key(cell) for cell in header[1]]
    # Scopus gives a row a cell for each of its funding texts, however many the header has.
    funding = [place for place, name in enumerate(names) if re.match(r"fundingtext\d", name)]
    places = {name: place for place, name in reversed([*enumerate(names)])}
    for row in rows:
        if isinstance(row, Problem):
            yield row
            continue
        origin, raw = row
        if funding and len(raw) > len(names) and re.search("(?i)2-s2|scopus", "".join(raw[-3:])):
            del raw[funding[-1] : funding[-1] + len(raw) - len(names)]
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


def _workbook_rows(sheets: Iterable[Iterator[Cells]], layout: Layout) -> Iterator[Row | Problem]:
    """From every visible sheet that has the header."""
    seen: list[list[str]] = []
    found = False
    for rows in sheets:
        top = [*islice(rows, ROWS_ABOVE_HEADER)]
        fits = [layout.fit(cells) for _, cells in top]
        seen += [cells for _, cells in top[:5]]
        if any(fits):
            found = True
            yield from _named(chain(top[fits.index(max(fits)) :], rows), ragged=True)
    if not found:
        raise layout.complaint(seen)
