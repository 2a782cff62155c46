"""The library's truth: papers, their aliases and their bibliographies, in SQLite."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import chain, count, groupby
from pathlib import Path

from pydantic_core import from_json

from citewalk.core.database import Database
from citewalk.core.dates import DateRange
from citewalk.core.paper import Paper, Reference, paper_from_dict, paper_to_dict
from citewalk.core.text import title_key
from citewalk.library.holdings import JSON, Holding
from citewalk.library.report import Import
from citewalk.library.store import NAMESAKES, Change, day_bounds, day_limits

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
    CREATE INDEX citations_by_title ON citations (title_key) WHERE title_key IS NOT NULL""",
    # The papers' rows stay as they are, so the indexes do too. The first write fills these in.
    """CREATE TABLE holdings (key INTEGER PRIMARY KEY, records TEXT NOT NULL, tags TEXT NOT NULL);
    CREATE TABLE tags (tag TEXT, key INTEGER, PRIMARY KEY (tag, key)) WITHOUT ROWID;
    CREATE TABLE imports (id TEXT NOT NULL UNIQUE, summary TEXT NOT NULL)""",
]
_EACH = "(SELECT value FROM json_each(?))"
_IN_RANGE = "first_day < ? AND last_day >= ?"
_PRESENT = "SELECT key FROM papers WHERE key > ? AND first_day"
_PAGE = 1_000


class SqliteStore:
    """A `Store` that also numbers its changes, for the indexes that are derived from it."""

    def __init__(self, folder: Path) -> None:
        remedy = "Restore it from a backup, or import the files into a new folder."
        self.database = Database(folder / FILE_NAME, _MIGRATIONS, remedy)

    def count(self, tag: str = "") -> int:
        if tag:
            return int(self.database.value("SELECT count(*) FROM tags WHERE tag = ?", tag))
        return int(self.database.value("SELECT count(title_key) FROM papers"))

    def is_empty(self) -> bool:
        return not self.database.value("SELECT 1 FROM papers WHERE title_key >= '' LIMIT 1")

    def last_change(self) -> int:
        return int(self.database.value("SELECT max(change) FROM papers") or 0)

    def count_changes(self, since: int) -> int:
        """Without the removals. Each count needs only an index."""
        changed = "SELECT count(*) FROM papers WHERE change > ?1"
        removed = "SELECT count(*) FROM papers WHERE title_key IS NULL AND +change > ?1"
        return int(self.database.value(f"SELECT ({changed}) - ({removed})", since))

    def changes(self, since: int, limit: int) -> list[tuple[int, int, Paper | None]]:
        """The next (change, key, paper) after a watermark; the paper is None if removed."""
        sql = "SELECT change, key, record FROM papers WHERE change > ? ORDER BY change LIMIT ?"
        return [
            (change, key, _paper(record) if record else None)
            for change, key, record in self.database.rows(sql, since, limit)
        ]

    def keys(self, ids: Iterable[str]) -> list[tuple[str, int]]:
        sql, wanted = f"SELECT id, key FROM aliases WHERE id IN {_EACH}", list(ids)
        return self.database.rows(sql, json.dumps(wanted)) if wanted else []

    def papers(self, keys: Sequence[int]) -> dict[int, Paper]:
        sql = f"SELECT key, record FROM papers WHERE key IN {_EACH} AND record IS NOT NULL"
        records = dict(self.database.rows(sql, json.dumps(list(keys))))
        return {key: _paper(records[key]) for key in keys if key in records}

    def titled(self, title_keys: Iterable[str]) -> dict[int, Paper]:
        sql = (
            "SELECT papers.key, record FROM json_each(?) AS wanted JOIN papers ON papers.key IN "
            "(SELECT key FROM papers WHERE title_key = wanted.value LIMIT ?)"
        )
        rows = self.database.rows(sql, json.dumps([*filter(None, title_keys)]), NAMESAKES)
        return {key: _paper(record) for key, record in rows}

    def within(self, keys: Sequence[int], dates: DateRange) -> list[int]:
        """Those of `keys` that exist and may lie in the range, in the order given."""
        sql = f"SELECT key FROM papers WHERE key IN {_EACH} AND {_IN_RANGE}"
        kept = {key for (key,) in self.database.rows(sql, json.dumps(keys), *day_limits(dates))}
        return [key for key in keys if key in kept]

    def days(self, start: int, end: int) -> list[tuple[int, int, int]]:
        """(key, earliest day, latest day) for the papers in a range of keys."""
        sql = "SELECT key, first_day, last_day FROM papers WHERE key >= ? AND key < ? AND first_day"
        return self.database.rows(sql, start, end)

    def references(self, keys: Sequence[int]) -> dict[int, tuple[Reference, ...]]:
        sql = (
            "SELECT citing, id, title, marker, sections FROM citations "
            f"WHERE citing IN {_EACH} ORDER BY citing, position"
        )
        return {
            key: tuple(
                Reference(id or "", title, marker, tuple(sections.splitlines()))
                for _, id, title, marker, sections in rows
            )
            for key, rows in groupby(self.database.rows(sql, json.dumps(keys)), lambda row: row[0])
        }

    def with_references(self, keys: Sequence[int]) -> set[int]:
        sql = f"SELECT citing FROM citations WHERE citing IN {_EACH} AND position = 0"
        return {key for (key,) in self.database.rows(sql, json.dumps(list(keys)))}

    def mentions(
        self, papers: Sequence[Paper], dates: DateRange, wanted: int = 0
    ) -> list[list[tuple[int, Reference]]]:
        sql = (
            f"SELECT citing, id, title FROM (SELECT * FROM citations WHERE id IN {_EACH} "
            "UNION SELECT * FROM citations WHERE title_key = ?) "
            f"JOIN papers ON key = citing WHERE {_IN_RANGE} ORDER BY citing"
        )

        def of(paper: Paper) -> list[tuple[int, Reference]]:
            names = json.dumps(paper.ids), title_key(paper.title)
            rows = self.database.rows(sql, *names, *day_limits(dates))
            return [(citing, Reference(id or "", title)) for citing, id, title in rows]

        return [of(paper) for paper in papers]

    def every_paper(self, *, citing_only: bool = False) -> Iterator[Paper]:
        citing = "SELECT DISTINCT citing FROM citations WHERE citing > ?"
        for keys in self._pages(citing if citing_only else _PRESENT):
            yield from self.papers(keys).values()

    def every_key(self, tag: str = "") -> Iterator[int]:
        tagged = "SELECT key FROM tags WHERE key > ? AND tag = ?"
        return chain.from_iterable(self._pages(tagged, tag) if tag else self._pages(_PRESENT))

    def untagged(self) -> Iterator[int]:
        done = self.database.value("SELECT max(key) FROM holdings") or 0
        return chain.from_iterable(self._pages(_PRESENT, after=done))

    def holdings(self, keys: Sequence[int]) -> dict[int, Holding]:
        sql = f"SELECT key, records, tags FROM holdings WHERE key IN {_EACH}"
        with self.database.snapshot():
            rows = {key: rest for key, *rest in self.database.rows(sql, json.dumps(keys))}
            papers, cited = self.papers(keys), self.references(keys)
        papers |= {key: replace(papers[key], references=cited[key]) for key in cited}
        return {
            key: Holding.from_stored(key, paper, records, tags.split())
            for key, paper in papers.items()
            for records, tags in [rows.get(key, (None, ""))]
        }

    def tagged(self, tags: Sequence[str], most: int) -> list[tuple[str, int]]:
        sql = (
            "SELECT value, tags.key FROM json_each(?) AS wanted CROSS JOIN tags ON tag = value "
            "AND tags.key IN (SELECT key FROM tags WHERE tag = wanted.value LIMIT ?)"
        )
        return self.database.rows(sql, json.dumps(tags), most)

    def imports(self, *ids: str) -> list[Import]:
        sql = f"SELECT summary FROM imports WHERE id IN {_EACH} OR ? ORDER BY rowid"
        rows = self.database.rows(sql, json.dumps(ids), not ids)
        return [Import(**json.loads(summary)) for (summary,) in rows]

    def write(self, changes: Sequence[Change], imports: Sequence[Import] = ()) -> None:
        with self.database.transaction() as connection:
            new_keys = count((self.database.value("SELECT max(key) FROM papers") or 0) + 1)
            keyed = {next(new_keys) if key is None else key: held for key, held in changes}
            self._write_holdings(connection, keyed)
            papers = {
                key: held.paper if held else None
                for key, held in keyed.items()
                if not held or held.paper != held.stored
            }
            self._write_papers(connection, papers)
            connection.executemany(
                "INSERT INTO imports VALUES (?, ?) "
                "ON CONFLICT (id) DO UPDATE SET summary = excluded.summary",
                [(each.id, json.dumps(asdict(each))) for each in imports],
            )

    def forget(self, import_id: str) -> None:
        self.database.rows("DELETE FROM imports WHERE id = ?", import_id)

    def _write_holdings(
        self, connection: sqlite3.Connection, holdings: dict[int, Holding | None]
    ) -> None:
        keys = json.dumps(list(holdings))
        old = self.database.rows(f"SELECT key, tags FROM holdings WHERE key IN {_EACH}", keys)
        connection.executemany(
            "DELETE FROM tags WHERE tag = ? AND key = ?",
            [(tag, key) for key, tags in old for tag in tags.split()],
        )
        connection.execute(f"DELETE FROM holdings WHERE key IN {_EACH}", (keys,))
        present = [(key, held) for key, held in holdings.items() if held]
        connection.executemany(
            "INSERT INTO holdings VALUES (?, ?, ?)",
            [(key, held.records_json(), " ".join(held.tags)) for key, held in present],
        )
        connection.executemany(
            "INSERT INTO tags VALUES (?, ?)",
            sorted((tag, key) for key, held in present for tag in held.tags),
        )

    def _write_papers(
        self, connection: sqlite3.Connection, papers: dict[int, Paper | None]
    ) -> None:
        keys = list(papers)
        ids = [id for paper in self.papers(keys).values() for id in paper.ids]
        connection.execute(f"DELETE FROM aliases WHERE id IN {_EACH}", (json.dumps(ids),))
        connection.execute(f"DELETE FROM citations WHERE citing IN {_EACH}", (json.dumps(keys),))
        numbered = enumerate(papers.items(), self.last_change() + 1)
        connection.executemany(
            "INSERT OR REPLACE INTO papers VALUES (?, ?, ?, ?, ?, ?)",
            [(key, change, *_columns(paper)) for change, (key, paper) in numbered],
        )
        present = [(key, paper) for key, paper in papers.items() if paper]
        connection.executemany(
            "INSERT OR REPLACE INTO aliases VALUES (?, ?)",
            [(id, key) for key, paper in present for id in paper.ids],
        )
        connection.executemany(
            "INSERT INTO citations VALUES (?, ?, ?, ?, ?, ?, ?)",
            [
                (key, position, *_row(entry))
                for key, paper in present
                for position, entry in enumerate(paper.references)
            ],
        )

    def _pages(self, keys_after: str, *parameters: str, after: int = 0) -> Iterator[list[int]]:
        sql, keys = f"{keys_after} ORDER BY 1 LIMIT {_PAGE}", [after]
        while keys := [key for (key,) in self.database.rows(sql, keys[-1], *parameters)]:
            yield keys


def _columns(paper: Paper | None) -> tuple[str | int | None, ...]:
    if paper is None:
        return None, None, None, None
    record = JSON.encode(paper_to_dict(paper))
    return title_key(paper.title), *day_bounds(paper.published), record


def _paper(record: str) -> Paper:
    return paper_from_dict(from_json(record, cache_strings="keys"))  # twice as fast as json


def _row(entry: Reference) -> tuple[str | None, ...]:
    key = title_key(entry.title)
    return entry.id or None, key or None, entry.title, entry.marker, "\n".join(entry.sections)
