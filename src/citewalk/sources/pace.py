"""Rate limits and pauses, kept in one file so that all of a user's processes obey them together."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from citewalk.core.database import Database
from citewalk.core.errors import SourceError

SECOND = 1.0
"""The unit of every wait that a service imposes."""

_MIGRATIONS = [
    """CREATE TABLE turns (lane TEXT PRIMARY KEY, taken REAL NOT NULL, free REAL NOT NULL);
    CREATE TABLE pauses (lane TEXT PRIMARY KEY, until REAL NOT NULL, reason TEXT NOT NULL)"""
]
_LONGEST_PAUSE = 24 * 60 * 60
_POLL = 0.25


def open_ledger(folder: Path) -> Database:
    folder.mkdir(parents=True, exist_ok=True)
    return Database(folder / "limits.db", _MIGRATIONS, "Delete it.")


class Lane:
    """Requests that share a limit: they start at least `interval` seconds apart.

    With a `lease`, one runs at a time, and the interval counts from its end. The lease is how
    long the lane stays closed if the process dies meanwhile.
    """

    def __init__(self, ledger: Database, name: str, interval: float, lease: float = 0) -> None:
        self._ledger = ledger
        self._name = name
        self._interval = interval * SECOND
        self._lease = lease
        self._queue = asyncio.Lock()

    @asynccontextmanager
    async def turn(self, check: Callable[[], None]) -> AsyncIterator[None]:
        """Wait in line. `check` raises once the wait has lost its point."""
        async with self._queue:
            check()
            while wait := await asyncio.to_thread(self._take):
                await asyncio.sleep(min(wait, _POLL * SECOND))
                check()
        try:
            yield
        finally:
            if self._lease:  # not in a thread: it must also happen when the task is cancelled
                sql = "UPDATE turns SET free = ? WHERE lane = ?"
                self._ledger.rows(sql, time.time() + self._interval, self._name)

    async def pause(self, seconds: float, reason: str) -> None:
        until = time.time() + min(seconds, _LONGEST_PAUSE) * SECOND
        sql = "INSERT OR REPLACE INTO pauses VALUES (?, ?, ?)"
        await asyncio.to_thread(self._ledger.rows, sql, self._name, until, reason)

    def _take(self) -> float:
        """Take the turn and return 0, or return how long it is until the next one."""
        with self._ledger.transaction() as ledger:
            now = time.time()
            sql = "SELECT until, reason FROM pauses WHERE lane = ? AND until > ?"
            if pause := ledger.execute(sql, (self._name, now)).fetchone():
                raise SourceError(f"{pause[1]} {not_asked_for(pause[0] - now)}")
            # A turn taken in the future means that the clock was set back.
            sql = "SELECT free FROM turns WHERE lane = ? AND taken <= ? AND free > ?"
            if turn := ledger.execute(sql, (self._name, now, now)).fetchone():
                return float(turn[0] - now)
            free = now + self._interval + self._lease
            ledger.execute("INSERT OR REPLACE INTO turns VALUES (?, ?, ?)", (self._name, now, free))
            return 0.0


def not_asked_for(seconds: float) -> str:
    minutes = math.ceil(seconds / 60)
    span = f"{minutes} min" if minutes < 120 else f"{round(minutes / 60)} hours"
    return f"It is left alone for {span}."
