"""The library's truth: papers, their aliases and their bibliographies, in SQLite."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from citewalk.core.database import Database
from citewalk.core.dates import DateRange, first_day, last_day
from citewalk.core.paper import Paper, Reference, paper_from_dict, paper_to_dict
from citewalk.core.text import title_key

FILE_NAME = "papers.db"

# `change` numbers every write, so that a derived index can catch up from a watermark. A removed
# paper keeps its row, with no record, for the same reason. References are resolved when they are
# read, so the order of imports never matters.
_MIGRATIONS = [
    """CREATE TABLE papers (
        key INTEGER PRIMARY KEY,
        change INTEGER NOT NULL UNIQUE,
        title_key TEXT,
        first_day INTEGER,
        last_day INTEGER,
        record TEXT
    );
    CREATE INDEX papers_by_title ON papers (title_key);
    CREATE TABLE aliases (id TEXT PRIMARY KEY, key INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE citations (
        citing INTEGER NOT NULL,
        position INTEGER NOT NULL,
        id TEXT,
        title_key TEXT,
        title TEXT NOT NULL,
        marker TEXT NOT NULL,
        sections TEXT NOT NULL,
        PRIMARY KEY (citing, position)
    ) WITHOUT ROWID;
    CREATE INDEX citations_by_id ON citations (id) WHERE id IS NOT NULL;
    CREATE INDEX citations_by_title ON citations (title_key) WHERE title_key IS NOT NULL"""
]
_EACH = "(SELECT value FROM json_each(?))"
_NEXT_CHANGE = "(SELECT coalesce(max(change), 0) + 1 FROM papers)"
_NAMESAKES = 50


def day_bounds(published: str) -> tuple[int, int]:
    """A date's earliest and latest day as ordinals. An undated paper spans all time."""
    if not published:
        return date.min.toordinal(), date.max.toordinal()
    return first_day(published).toordinal(), last_day(published).toordinal()


class Store:
    def __init__(self, folder: Path) -> None:
        remedy = "Restore it from a backup, or import the files into a new folder."
        self.database = Database(folder / FILE_NAME, _MIGRATIONS, remedy)

    def count(self) -> int:
        return int(self.database.value("SELECT count(title_key) FROM papers"))

    def last_change(self) -> int:
        return int(self.database.value("SELECT max(change) FROM papers") or 0)

    def count_changes(self, since: int) -> int:
        return int(self.database.value("SELECT count(*) FROM papers WHERE change > ?", since))

    def changes(self, since: int, limit: int) -> list[tuple[int, int, Paper | None]]:
        """The next (change, key, paper) after a watermark; the paper is None if removed."""
        sql = "SELECT change, key, record FROM papers WHERE change > ? ORDER BY change LIMIT ?"
        return [
            (change, key, _paper(record) if record else None)
            for change, key, record in self.database.rows(sql, since, limit)
        ]

    def key_of(self, id: str) -> int | None:
        key: int | None = self.database.value("SELECT key FROM aliases WHERE id = ?", id)
        return key

    def keys_of(self, ids: Iterable[str]) -> list[int]:
        return list(dict.fromkeys(key for id in ids if (key := self.key_of(id)) is not None))

    def papers(self, keys: Sequence[int]) -> dict[int, Paper]:
        """The papers that still exist, in the order asked, without their bibliographies."""
        sql = f"SELECT key, record FROM papers WHERE key IN {_EACH} AND record IS NOT NULL"
        records = dict(self.database.rows(sql, json.dumps(list(keys))))
        return {key: _paper(records[key]) for key in keys if key in records}

    def whole_paper(self, key: int) -> Paper:
        return replace(self.papers([key])[key], references=self.references(key))

    def titled(self, title: str) -> dict[int, Paper]:
        """Papers with this title. "Editorial" has thousands, so only the first few come."""
        if not (key := title_key(title)):
            return {}
        sql = "SELECT key, record FROM papers WHERE title_key = ? LIMIT ?"
        return {key: _paper(record) for key, record in self.database.rows(sql, key, _NAMESAKES)}

    def within(self, keys: Sequence[int], dates: DateRange) -> list[int]:
        """Those of `keys` that exist and may lie in the range, in the order given."""
        sql = f"SELECT key FROM papers WHERE key IN {_EACH} AND first_day < ? AND last_day >= ?"
        before, after = (
            (dates.before or date.max).toordinal(),
            (dates.after or date.min).toordinal(),
        )
        kept = {key for (key,) in self.database.rows(sql, json.dumps(list(keys)), before, after)}
        return [key for key in keys if key in kept]

    def references(self, key: int) -> tuple[Reference, ...]:
        sql = "SELECT id, title, marker, sections FROM citations WHERE citing = ? ORDER BY position"
        return tuple(
            Reference(id or "", title, marker, tuple(sections.splitlines()))
            for id, title, marker, sections in self.database.rows(sql, key)
        )

    def with_references(self, keys: Sequence[int]) -> set[int]:
        sql = f"SELECT citing FROM citations WHERE citing IN {_EACH} AND position = 0"
        return {key for (key,) in self.database.rows(sql, json.dumps(list(keys)))}

    def citing_keys(self) -> Iterator[int]:
        sql, key = "SELECT min(citing) FROM citations WHERE citing > ?", 0
        while key := self.database.value(sql, key):
            yield key

    def mentions(self, paper: Paper) -> list[tuple[int, Reference]]:
        """Every entry with one of the paper's ids or its title, and the key that cites it."""
        sql = (
            f"SELECT citing, id, title FROM citations WHERE id IN {_EACH} "
            "UNION SELECT citing, id, title FROM citations WHERE title_key = ? ORDER BY citing"
        )
        rows = self.database.rows(sql, json.dumps(paper.ids), title_key(paper.title))
        return [(citing, Reference(id or "", title)) for citing, id, title in rows]

    def put(self, connection: sqlite3.Connection, key: int | None, paper: Paper) -> None:
        """Write a paper whole, under a new key if `key` is None."""
        if key is not None:
            connection.execute("DELETE FROM citations WHERE citing = ?", (key,))
        record = json.dumps(paper_to_dict(paper), ensure_ascii=False, separators=(",", ":"))
        key = connection.execute(
            f"INSERT OR REPLACE INTO papers VALUES (?, {_NEXT_CHANGE}, ?, ?, ?, ?)",
            (key, title_key(paper.title), *day_bounds(paper.published), record),
        ).lastrowid
        connection.executemany(
            "INSERT OR REPLACE INTO aliases VALUES (?, ?)", [(id, key) for id in paper.ids]
        )
        connection.executemany(
            "INSERT INTO citations VALUES (?, ?, ?, ?, ?, ?, ?)",
            [(key, position, *_row(entry)) for position, entry in enumerate(paper.references)],
        )

    def remove(self, connection: sqlite3.Connection, key: int) -> None:
        ids = self.papers([key])[key].ids
        connection.execute(f"DELETE FROM aliases WHERE id IN {_EACH}", (json.dumps(ids),))
        connection.execute("DELETE FROM citations WHERE citing = ?", (key,))
        connection.execute(
            f"INSERT OR REPLACE INTO papers (key, change) VALUES (?, {_NEXT_CHANGE})", (key,)
        )


def _paper(record: str) -> Paper:
    return paper_from_dict(json.loads(record))


def _row(entry: Reference) -> tuple[str | None, ...]:
    key = title_key(entry.title)
    return entry.id or None, key or None, entry.title, entry.marker, "\n".join(entry.sections)
