"""An evidence table as it stands, and as a file."""

import csv
import html
import io
import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal, get_args

from citewalk.core.document import place_of
from citewalk.core.errors import UsageError
from citewalk.core.text import clean, count, shorten
from citewalk.formats.io.cells import inert
from citewalk.qa.tables.columns import Column

TableFormat = Literal["csv", "xlsx", "json"]
Read = Literal["full text", "abstract"]
USER = "user"
NOT_STATED = "not stated"
_LONGEST_CELL = 32_000  # a spreadsheet refuses more
_ROWS_SHOWN = 20


@dataclass(frozen=True, slots=True)
class Cell:
    value: str | None = None
    """None where the paper does not say."""
    quote: str | None = None
    section: str | None = None
    page: int | None = None
    by: str | None = None
    """"built-in", a model, "user" or "assistant". None for a cell that has not been read yet."""
    confidence: float | None = None

    @property
    def shown(self) -> str:
        return self.value or (NOT_STATED if self.by else "")

    @property
    def place(self) -> str:
        return place_of(self.section or "", self.page)


@dataclass(frozen=True, slots=True)
class Row:
    id: str
    title: str
    link: str
    read: Read | None
    """How much of the paper was at hand."""
    cells: Mapping[str, Cell]


@dataclass(frozen=True, slots=True, repr=False)
class Table:
    run: str
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    warnings: tuple[str, ...] = ()

    @property
    def pending(self) -> int:
        """The cells that have not been read yet."""
        return sum(not cell.by for row in self.rows for cell in row.cells.values())

    def __repr__(self) -> str:
        names = ", ".join(each.name for each in self.columns)
        return f"<Table of {count(len(self.rows), 'paper')} from run {self.run}: {names}>"

    def _repr_html_(self) -> str:
        lines = [["title", *(each.name for each in self.columns)]] + [
            [shorten(row.title, 80), *(cell.shown for cell in row.cells.values())]
            for row in self.rows[:_ROWS_SHOWN]
        ]
        rows = ("".join(f"<td>{html.escape(text)}</td>" for text in line) for line in lines)
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        return f"<table><caption>{html.escape(repr(self))}</caption>{body}</table>"

    def to_dict(self) -> dict[str, Any]:
        """What `extract --format json` prints."""
        return {
            "run": self.run,
            "columns": [each.name for each in self.columns],
            "questions": {each.name: each.question for each in self.columns},
            "choices": {each.name: list(each.choices) for each in self.columns},
            "rows": [asdict(row) for row in self.rows],
            "pending": self.pending,
            "warnings": list(self.warnings),
        }

    def export(self, format: str) -> bytes:
        """The content of a CSV, xlsx or JSON file."""
        if (name := str(format).strip().lower()) not in get_args(TableFormat):
            raise UsageError(
                f'Unknown format "{shorten(clean(name), 40)}". Known: csv, xlsx, json.'
            )
        if name == "json":
            return (json.dumps(self.to_dict(), indent=2, ensure_ascii=False) + "\n").encode()
        if name == "xlsx":
            return self._workbook()
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(inert, line) for line in self._lines())
        return text.getvalue().encode()

    def _lines(self) -> Iterator[list[str]]:
        """The values come first and side by side, and then what each rests on."""
        names = [each.name for each in self.columns]
        own = [
            f"paper {n}" if n in map(str.lower, names) else n
            for n in ("id", "title", "read", "link")
        ]
        behind = (f"{name}: {part}" for name in names for part in ("quote", "place", "by"))
        yield [*own[:2], *names, *behind, *own[2:]]
        for row in self.rows:
            cells = [row.cells[name] for name in names]
            parts = (part or "" for cell in cells for part in (cell.quote, cell.place, cell.by))
            yield [
                row.id,
                row.title,
                *(cell.shown for cell in cells),
                *parts,
                row.read or "",
                row.link,
            ]

    def _workbook(self) -> bytes:
        from openpyxl import Workbook

        book = Workbook()
        table, questions = book.active, book.create_sheet("Questions")
        table.title, table.freeze_panes = "Evidence", "C2"
        asked = [[c.name, c.question, " | ".join(c.choices)] for c in self.columns]
        for sheet, lines in (
            (table, self._lines()),
            (questions, [["name", "question", "choices"], *asked]),
        ):
            for number, line in enumerate(lines, 1):
                for place, text in enumerate(line, 1):
                    cell = sheet.cell(number, place, shorten(text, _LONGEST_CELL))
                    cell.data_type, cell.number_format = "s", "@"  # no formula, number or date
                    sheet.column_dimensions[cell.column_letter].width = 50 if place == 2 else 24
        book.save(file := io.BytesIO())
        return file.getvalue()
