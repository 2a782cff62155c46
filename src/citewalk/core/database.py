"""SQLite files with a schema version, shared safely between threads and processes."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from citewalk.core.errors import CitewalkError

_BUSY_SECONDS = 60


class Database:
    """`migrations[n]` is the script that takes a file from version n to n + 1.

    A released script never changes: add another. `remedy` tells the user what to do about damage.
    """

    def __init__(self, path: Path, migrations: Sequence[str], remedy: str) -> None:
        self.path = path
        self._remedy = remedy
        self._lock = threading.RLock()
        with self._guarded():
            self._connection = sqlite3.connect(
                path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._connection.execute("PRAGMA synchronous = NORMAL")
            if self._version() != len(migrations):
                self._migrate(migrations)

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        with self._guarded():
            return self._connection.execute(sql, parameters).fetchall()

    def value(self, sql: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._guarded(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self._connection

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Reads inside it see one state, whatever other processes write meanwhile."""
        with self._guarded(), self._connection:
            self._connection.execute("BEGIN")
            yield

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _version(self) -> int:
        return int(self._connection.execute("PRAGMA user_version").fetchone()[0])

    def _migrate(self, migrations: Sequence[str]) -> None:
        # Switching to WAL does not wait for other processes, so they take turns here.
        with FileLock(f"{self.path}.lock"):
            version = self._version()
            if version > len(migrations):
                raise CitewalkError(
                    f"{self.path} was made by a newer citewalk. Upgrade to open it."
                )
            self._connection.execute("PRAGMA journal_mode = WAL")
            for number, script in enumerate(migrations[version:], version + 1):
                self._connection.executescript(
                    f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT"
                )

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.OperationalError as error:
                raise CitewalkError(
                    f"Can't use {self.path}: {error}. Check its disk space and permissions."
                ) from error
            except sqlite3.DatabaseError as error:
                if type(error) is not sqlite3.DatabaseError:
                    raise  # a broken constraint or a bad statement is a bug, not damage
                raise CitewalkError(f"{self.path} is damaged ({error}). {self._remedy}") from error
