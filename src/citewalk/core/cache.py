"""A persistent cache of replies and model outputs. Deleting it loses only time."""

import hashlib
import json
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from citewalk.core.database import Database

DAY = 24 * 60 * 60
_MIGRATIONS = [
    """CREATE TABLE entries (key BLOB PRIMARY KEY, value BLOB NOT NULL, expires REAL NOT NULL);
    CREATE INDEX entries_by_expiry ON entries (expires)"""
]


def cache_key(*parts: object) -> bytes:
    """A digest of everything that a value depends on. The parts themselves are not stored."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).digest()[:20]


class Cache:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._database = Database(folder / "cache.db", _MIGRATIONS, "Delete it.")

    def get(self, keys: Sequence[bytes]) -> list[bytes | None]:
        sql = "SELECT value FROM entries WHERE key = ? AND expires > ?"
        return [self._database.value(sql, key, time.time()) for key in keys]

    def put(self, entries: Mapping[bytes, bytes], seconds: float) -> None:
        if not entries:
            return
        now = time.time()
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM entries WHERE expires <= ?", (now,))
            connection.executemany(
                "INSERT OR REPLACE INTO entries VALUES (?, ?, ?)",
                [(key, value, now + seconds) for key, value in entries.items()],
            )

    def close(self) -> None:
        self._database.close()
