"""Keeps runs in SQLite as they happen."""

import json
import secrets
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from citewalk.core.database import Database
from citewalk.core.errors import CitewalkError, NoSuchRun, UsageError
from citewalk.core.text import clean, shorten
from citewalk.search.run.decisions import ASSISTANT, OWNER
from citewalk.search.run.log import DecisionLog
from citewalk.search.run.rows import (
    MIGRATIONS,
    RUN_TABLES,
    candidate_row,
    run_from,
    step_row,
    version,
)
from citewalk.search.run.state import Run
from citewalk.search.run.turns import Turns
from citewalk.search.run.values import Header

_HEADER = TypeAdapter(Header)
_LONGEST_NAME = 80
_BIN_TIME = timedelta(days=30)
_LIST_THEM = "List them with: citewalk runs list"
_PROBING = threading.Lock()


def new_run_id() -> str:
    return f"{datetime.now().astimezone():%y%m%d}-{secrets.token_hex(3)}"


class RunStore:
    def __init__(self, home: Path) -> None:
        self._locks = home / "locks"
        self._locks.mkdir(parents=True, exist_ok=True)
        remedy = "Restore it from a backup, or move it away to start afresh."
        self._database = Database(home / "runs.db", MIGRATIONS, remedy)
        self._written: WeakKeyDictionary[Run, dict[str | int, Any]] = WeakKeyDictionary()

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def working_on(self, id: str) -> Iterator[None]:
        """Hold the run for this process. The system lets go if the process is killed."""
        try:
            lock = FileLock(self._locks / id, thread_local=False).acquire(timeout=1)
        except Timeout:
            raise CitewalkError(f"Run {id} is still going. Wait for it, or stop it.") from None
        with lock:
            # Whoever left it running has died, and would now seem alive because of this lock.
            with self._database.transaction() as connection:
                connection.execute(
                    "UPDATE runs SET header = json_set(header, '$.state', 'interrupted') "
                    "WHERE id = ? AND json_extract(header, '$.state') = 'running'",
                    (id,),
                )
            yield

    def require_current(self, run: Run) -> None:
        """Refuse to go on from a copy that another command has overtaken since it was loaded."""
        sql = "SELECT json_extract(header, '$.revision') FROM runs WHERE id = ?"
        if self._database.value(sql, run.header.id) not in (None, run.header.revision):
            raise CitewalkError(f"Run {run.header.id} changed a moment ago. Try again.")

    def save(self, run: Run, event: str = "") -> None:
        """Write what changed, in one transaction. Decisions go to the `log` alone."""
        run.header.revision += 1
        id, before = run.header.id, self._written.get(run, {})
        steps: dict[str | int, Any] = {s.number: (s.state, s.note, s.at) for s in run.steps}
        versions = steps | {c.paper.id: version(c) for c in run.candidates}
        changed = {name for name, version in versions.items() if before.get(name) != version}
        scores = {c.paper.id: c.score for c in run.candidates}
        judged = [candidate.paper.id for candidate in run.judged]
        with self._database.transaction() as connection:
            connection.execute(
                "INSERT INTO runs (id, header, scores, judged, name) VALUES (?1, ?2, ?3, ?4, ?5) "
                "ON CONFLICT (id) DO UPDATE SET header = ?2, scores = ?3, judged = ?4",
                (
                    id,
                    _HEADER.dump_json(run.header).decode(),
                    json.dumps(scores),
                    json.dumps(judged),
                    run.name,
                ),
            )
            _put(connection, "steps", [step_row(id, s) for s in run.steps if s.number in changed])
            rows = [candidate_row(id, c) for c in run.candidates if c.paper.id in changed]
            _put(connection, "candidates", rows)
            gone = [(id, name) for name in before.keys() - versions.keys()]
            connection.executemany("DELETE FROM candidates WHERE run = ? AND id = ?", gone)
            _put(connection, "events", [(None, id, event)] if event else [])
        self._written[run] = versions

    def log(self, id: str) -> DecisionLog:
        return DecisionLog(self._database, id)

    def turns(self, id: str) -> Turns:
        return Turns(self._database, id)

    def refresh_marks(self, run: Run, viewer: str | None = None) -> None:
        log = self.log(run.header.id)
        run.record_decisions(log.read(), log.members(viewer), viewer)

    def has_paper(self, id: str, paper: str) -> bool:
        sql = "SELECT 1 FROM candidates WHERE run = ? AND id = ?"
        return bool(self._database.value(sql, id, paper))

    def title(self, id: str, paper: str) -> str:
        sql = "SELECT json_extract(paper, '$.title') FROM candidates WHERE run = ? AND id = ?"
        return str(self._database.value(sql, id, paper) or paper)

    def delete(self, id: str, *, forever: bool = False) -> None:
        """Put the run in the bin, from which those without decisions go after a while."""
        today = datetime.now(UTC).date()
        expired = (
            "SELECT id FROM runs WHERE (id = ? AND ?) "
            "OR (deleted < ? AND id NOT IN (SELECT run FROM decisions))"
        )
        with self.working_on(id), self._database.transaction() as connection:
            connection.execute("UPDATE runs SET deleted = ? WHERE id = ?", (str(today), id))
            gone = connection.execute(expired, (id, forever, str(today - _BIN_TIME))).fetchall()
            connection.executemany("DELETE FROM runs WHERE id = ?", gone)
            for table in RUN_TABLES:
                connection.executemany(f"DELETE FROM {table} WHERE run = ?", gone)

    def restore(self, id: str) -> None:
        with self._database.transaction() as connection:
            name = self.labels(id)[0]
            if name and self.named(name.lower()) not in (None, id):  # another has taken it
                name = f"{name} {id}"
            connection.execute("UPDATE runs SET deleted = NULL, name = ? WHERE id = ?", (name, id))

    def relink(self, old: str, new: str) -> int:
        """Point the runs of a library that has moved at its new place, and count them."""
        sql = (
            "UPDATE runs SET header = json_set(header, '$.options.library', ?, '$.revision', "
            "json_extract(header, '$.revision') + 1) "
            "WHERE json_extract(header, '$.options.library') = ?"
        )
        with self._database.transaction() as connection:
            return connection.execute(sql, (new, old)).rowcount

    def events(self, id: str, since: int = 0) -> list[tuple[int, str]]:
        sql = "SELECT number, message FROM events WHERE run = ? AND number > ? ORDER BY number"
        return self._database.rows(sql, id, since)

    def ids(self, limit: int = -1, *, deleted: bool = False) -> list[str]:
        """Newest first."""
        sql = "SELECT id FROM runs WHERE (deleted IS NOT NULL) = ? ORDER BY rowid DESC LIMIT ?"
        return [id for (id,) in self._database.rows(sql, deleted, limit)]

    def header(self, id: str) -> Header:
        if stored := self._database.value("SELECT header FROM runs WHERE id = ?", id):
            return self._header(stored)
        raise NoSuchRun(f'There is no run "{id}". {_LIST_THEM}')

    def full_id(self, name: str, *, by_assistant: bool = False, deleted: bool = False) -> str:
        """The run with this name, id or part of an id. "last" is the caller's newest."""
        wanted = clean(name).lower()
        if named := self.named(wanted, deleted=deleted):
            return named
        sql = (
            "SELECT id FROM runs WHERE (deleted IS NOT NULL) = ?3 AND iif(?1 = 'last', "
            "ifnull(json_extract(header, '$.started_by'), '') = ?2, ?1 != '' AND instr(id, ?1)) "
            "ORDER BY rowid DESC LIMIT 2"
        )
        caller = ASSISTANT if by_assistant else OWNER
        ids = [id for (id,) in self._database.rows(sql, wanted, caller, deleted)]
        if ids and (len(ids) == 1 or wanted == "last"):
            return str(ids[0])
        problem = "Several runs match" if ids else "There is no run"
        place = " in the bin" * deleted or " of your own" * (wanted == "last")
        raise NoSuchRun(f'{problem} "{shorten(wanted, 40)}"{place}. {_LIST_THEM}')

    def labels(self, id: str) -> tuple[str, list[str]]:
        """A run's name, and its reasons for exclusion."""
        [(name, reasons)] = self._database.rows("SELECT name, reasons FROM runs WHERE id = ?", id)
        return name, json.loads(reasons)

    def set_labels(self, id: str, name: str, reasons: Sequence[str]) -> None:
        with self._database.transaction() as connection:
            sql = "UPDATE runs SET name = ?, reasons = ? WHERE id = ?"
            connection.execute(sql, (name, json.dumps(list(reasons)), id))

    def free_name(self, name: str, id: str = "") -> str:
        """The name, if the run with this id may take it."""
        if len(name := clean(name)) > _LONGEST_NAME or name.lower() == "last":
            raise UsageError(f'A name has up to {_LONGEST_NAME} characters, and is not "last".')
        if (other := self.named(name.lower())) not in (None, id):
            raise CitewalkError(
                f'Run {other} is named "{name}". Choose another name, or add to it with --into.'
            )
        return name

    def invited(self, token_digest: str) -> tuple[str, str] | None:
        """The run and the screener whose token this is."""
        sql = "SELECT run, name FROM screeners WHERE token = ?"
        return next(iter(self._database.rows(sql, token_digest)), None)

    def exists(self, id: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM runs WHERE id = ?", id))

    def named(self, name: str, *, deleted: bool = False) -> str | None:
        sql = "SELECT id, name FROM runs WHERE name != '' AND (deleted IS NOT NULL) = ?"
        rows = reversed(self._database.rows(sql, deleted))
        return next((id for id, other in rows if other.lower() == name), None)

    def load(self, id: str, viewer: str | None = None) -> Run:
        self.header(id)
        with self._database.snapshot():
            sql = "SELECT header, scores, judged FROM runs WHERE id = ?"
            [(header, scores, judged)] = self._database.rows(sql, id)
            steps = self._database.rows("SELECT * FROM steps WHERE run = ? ORDER BY number", id)
            rows = self._database.rows("SELECT * FROM candidates WHERE run = ?", id)
        run = run_from(self._header(header), json.loads(scores), json.loads(judged), steps, rows)
        run.name, run.reasons = self.labels(id)
        self.refresh_marks(run, viewer)
        self._written[run] = {c.paper.id: version(c) for c in run.candidates}
        return run

    def _header(self, stored: str) -> Header:
        header = _HEADER.validate_json(stored)
        if header.state != "running":
            return header
        try:
            # Two readers probing at once would each take the other for the run's process.
            with _PROBING, FileLock(self._locks / header.id).acquire(timeout=0):
                sql = "SELECT header FROM runs WHERE id = ?"
                latest = _HEADER.validate_json(self._database.value(sql, header.id) or stored)
        except Timeout:
            return header
        # If it moved on since it was read, it has just ended. If not, its process died.
        return (
            header if latest.revision != header.revision else replace(header, state="interrupted")
        )


def _put(connection: sqlite3.Connection, table: str, rows: list[tuple[Any, ...]]) -> None:
    if rows:
        slots = ", ".join("?" * len(rows[0]))
        connection.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({slots})", rows)
