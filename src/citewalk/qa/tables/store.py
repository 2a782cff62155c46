"""Keeps the tables. Readings and corrections lie apart, so neither overwrites the other."""

import json
from collections.abc import Collection, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from citewalk.core.database import Database
from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.paper import Paper
from citewalk.core.text import clean, fold, shorten
from citewalk.qa.tables.columns import MAX_COLUMNS, Column
from citewalk.qa.tables.table import USER, Cell, Read, Row, Table

FILE_NAME = "tables.db"

# `key` is a column's name whatever its case. A reading is kept under its question instead, so a
# reworded column is read again and a renamed one is not.
_MIGRATIONS = [
    """CREATE TABLE columns (
        run TEXT NOT NULL,
        key TEXT NOT NULL,
        name TEXT NOT NULL,
        question TEXT NOT NULL,
        choices TEXT NOT NULL,
        UNIQUE (run, key)
    );
    CREATE TABLE readings (
        run TEXT,
        paper TEXT,
        asked TEXT,
        cell TEXT NOT NULL,
        read TEXT NOT NULL,
        digest TEXT NOT NULL,
        PRIMARY KEY (run, paper, asked)
    );
    CREATE TABLE corrections (
        run TEXT,
        paper TEXT,
        key TEXT,
        value TEXT,
        author TEXT NOT NULL,
        PRIMARY KEY (run, paper, key)
    )"""
]
_EACH = "(SELECT value FROM json_each(?))"


class Reading(NamedTuple):
    cell: Cell
    read: Read
    digest: str
    """Of the text that was read."""


class TableCopy(NamedTuple):
    """A table's rows, to be taken to another machine."""

    columns: list[Column]
    readings: list[tuple[str, str, Cell, Read, str]]
    corrections: list[tuple[str, str, str | None, str]]


class TableStore:
    def __init__(self, folder: Path, run: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.run = run
        self._database = Database(folder / FILE_NAME, _MIGRATIONS, "Restore it from a backup.")

    def close(self) -> None:
        self._database.close()

    def columns(self) -> list[Column]:
        sql = "SELECT name, question, choices FROM columns WHERE run = ? ORDER BY rowid"
        rows = self._database.rows(sql, self.run)
        return [Column(name, asked, tuple(json.loads(choices))) for name, asked, choices in rows]

    def add(self, columns: Sequence[Column]) -> None:
        """A column whose name is there already takes its place."""
        with self._database.transaction() as connection:
            connection.executemany(
                "INSERT INTO columns VALUES (?1, ?2, ?3, ?4, ?5) "
                "ON CONFLICT (run, key) DO UPDATE SET name = ?3, question = ?4, choices = ?5",
                [
                    (self.run, fold(c.name), c.name, c.question, json.dumps(c.choices))
                    for c in columns
                ],
            )
            if len(self.columns()) > MAX_COLUMNS:
                raise UsageError(f"A table takes up to {MAX_COLUMNS} columns. Remove one first.")

    def remove(self, name: str) -> None:
        """Its cells stay, and come back with it."""
        self._database.rows(
            "DELETE FROM columns WHERE run = ? AND key = ?", self.run, self._key(name)
        )

    def readings(self, paper: Paper, columns: Sequence[Column]) -> list[Reading | None]:
        sql = f"SELECT asked, cell, read, digest FROM readings WHERE run = ? AND paper IN {_EACH}"
        rows = self._database.rows(f"{sql} ORDER BY rowid", self.run, json.dumps(paper.ids))
        found = {asked: Reading(Cell(**json.loads(cell)), *rest) for asked, cell, *rest in rows}
        return [found.get(_asked(column)) for column in columns]

    def keep(self, paper: Paper, column: Column, reading: Reading) -> None:
        row = self.run, paper.id, _asked(column), json.dumps(asdict(reading.cell)), *reading[1:]
        self._database.rows("INSERT OR REPLACE INTO readings VALUES (?, ?, ?, ?, ?, ?)", *row)

    def corrections(self, paper: Paper) -> dict[str, Cell]:
        """By the column's name in lower case."""
        sql = f"SELECT key, value, author FROM corrections WHERE run = ? AND paper IN {_EACH}"
        rows = self._database.rows(f"{sql} ORDER BY rowid", self.run, json.dumps(paper.ids))
        return {key: Cell(value, by=by) for key, value, by in rows}

    def correct(self, paper: Paper, name: str, value: str | None, by: str) -> None:
        key = self._key(name)
        if by != USER and self.corrections(paper).get(key, Cell()).by == USER:
            raise CitewalkError("The user has corrected this cell, and their value stays.")
        sql = "INSERT OR REPLACE INTO corrections VALUES (?, ?, ?, ?, ?)"
        self._database.rows(sql, self.run, paper.id, key, value, by)

    def reset(self, paper: Paper, name: str) -> None:
        sql = f"DELETE FROM corrections WHERE run = ? AND key = ? AND paper IN {_EACH}"
        self._database.rows(sql, self.run, self._key(name), json.dumps(paper.ids))

    def table(self, papers: Sequence[Paper], columns: Sequence[Column]) -> Table:
        def row(paper: Paper) -> Row:
            readings, corrected = self.readings(paper, columns), self.corrections(paper)
            cells = {
                column.name: corrected.get(fold(column.name)) or (found.cell if found else Cell())
                for column, found in zip(columns, readings, strict=True)
            }
            read = min((each.read for each in readings if each), default=None)
            return Row(paper.id, paper.label, paper.link, read, cells)

        return Table(self.run, tuple(columns), tuple(map(row, papers)))

    def copy(self, papers: Collection[str]) -> TableCopy:
        def rows(table: str) -> list[Any]:
            sql = f"SELECT * FROM {table} WHERE run = ? AND paper IN {_EACH}"
            return [row[1:] for row in self._database.rows(sql, self.run, json.dumps(list(papers)))]

        readings: list[Any] = [(*r[:2], Cell(**json.loads(r[2])), *r[3:]) for r in rows("readings")]
        return TableCopy(self.columns(), readings, rows("corrections"))

    def take_in(self, copy: TableCopy) -> None:
        """What is here stays."""
        known = {fold(column.name) for column in self.columns()}
        self.add([column for column in copy.columns if fold(column.name) not in known])
        readings = [(self.run, *r[:2], json.dumps(asdict(r[2])), *r[3:]) for r in copy.readings]
        corrections = [(self.run, *row) for row in copy.corrections]
        with self._database.transaction() as store:
            store.executemany("INSERT OR IGNORE INTO readings VALUES (?, ?, ?, ?, ?, ?)", readings)
            store.executemany(
                "INSERT OR IGNORE INTO corrections VALUES (?, ?, ?, ?, ?)", corrections
            )

    def keep_only(self, runs: Collection[str]) -> None:
        """Forget the tables of runs that are gone."""
        with self._database.transaction() as connection:
            for table in ("columns", "readings", "corrections"):
                sql = f"DELETE FROM {table} WHERE run NOT IN {_EACH}"
                connection.execute(sql, (json.dumps(list(runs)),))

    def _key(self, name: str) -> str:
        known = {fold(each.name): each.name for each in self.columns()}
        if (key := fold(clean(name))) not in known:
            names = ", ".join(known.values()) or "none"
            raise UsageError(
                f'The table has no column "{shorten(clean(name), 60)}". It has: {names}.'
            )
        return key


def _asked(column: Column) -> str:
    return json.dumps([column.question, column.choices])
