"""A folder's full texts with their index, in one SQLite file, so that the two never part."""

import json
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from citewalk.core.database import Database
from citewalk.core.document import Document
from citewalk.library.texts import packed, parts_of, unpacked

FILE_NAME = "texts.db"

_MIGRATIONS = [
    """CREATE TABLE texts (
        id TEXT NOT NULL UNIQUE,
        first_part INTEGER NOT NULL,
        last_part INTEGER NOT NULL,
        body BLOB NOT NULL
    );
    CREATE VIRTUAL TABLE parts USING fts5(terms, text UNINDEXED, tokenize = 'ascii')"""
]
_EACH = "(SELECT value FROM json_each(?))"


class SqliteTexts:
    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self._opened: Database | None = None
        self._opening = threading.Lock()

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    def is_empty(self) -> bool:
        return not self._path.exists()

    def put(self, id: str, body: Document) -> None:
        database = self._database
        if database.value("SELECT 1 FROM texts WHERE id = ?", id):
            return
        with database.transaction() as connection:
            last = database.value("SELECT rowid FROM parts ORDER BY rowid DESC LIMIT 1") or 0
            parts = [(number, part, id) for number, part in enumerate(parts_of(body), last + 1)]
            connection.executemany("INSERT INTO parts (rowid, terms, text) VALUES (?, ?, ?)", parts)
            row = id, last + 1, last + len(parts), packed(body)
            connection.execute("INSERT INTO texts VALUES (?, ?, ?, ?)", row)

    def get(self, ids: Sequence[str]) -> dict[str, Document]:
        sql = f"SELECT id, body FROM texts WHERE id IN {_EACH}"
        rows = self._database.rows(sql, json.dumps(list(ids))) if ids else []
        return {id: unpacked(body) for id, body in rows}

    def search(self, wanted: Sequence[str], least: int, limit: int) -> list[str]:
        sql = "SELECT text, terms FROM parts WHERE terms MATCH ? ORDER BY rank LIMIT ?"
        # A term has only letters and digits, so in quotes it is never syntax.
        rows = self._database.rows(sql, " OR ".join(f'"{term}"' for term in wanted), limit)
        return [id for id, terms in rows if len({*wanted}.intersection(terms.split())) >= least]

    def every_id(self) -> Iterator[str]:
        return (id for (id,) in self._database.rows("SELECT id FROM texts"))

    def drop(self, ids: Sequence[str]) -> None:
        sql = f"DELETE FROM texts WHERE id IN {_EACH} RETURNING first_part, last_part"
        with self._database.transaction() as connection:
            spans = connection.execute(sql, (json.dumps(list(ids)),)).fetchall()
            connection.executemany("DELETE FROM parts WHERE rowid BETWEEN ? AND ?", spans)

    @property
    def _database(self) -> Database:
        with self._opening:
            remedy = "Restore it from a backup, or delete it and import the articles again."
            self._opened = self._opened or Database(self._path, _MIGRATIONS, remedy)
            return self._opened
