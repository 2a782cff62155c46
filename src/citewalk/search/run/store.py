"""Keeps runs in SQLite as they happen."""

import json
import secrets
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from citewalk.core.database import Database
from citewalk.core.errors import CitewalkError
from citewalk.core.paper import Mention, paper_from_dict, paper_to_dict
from citewalk.core.request import Judgement
from citewalk.core.text import clean
from citewalk.search.run.actions import action_from_dict, action_to_dict
from citewalk.search.run.state import Candidate, Finding, Header, Mark, Run, Step

_MIGRATIONS = [
    """CREATE TABLE runs (
        id TEXT PRIMARY KEY, header TEXT NOT NULL, scores TEXT NOT NULL, judged TEXT NOT NULL
    );
    CREATE TABLE steps (
        run TEXT, number INTEGER, action TEXT NOT NULL, leg INTEGER NOT NULL,
        round INTEGER NOT NULL, state TEXT NOT NULL, note TEXT NOT NULL, at TEXT NOT NULL,
        PRIMARY KEY (run, number)
    );
    CREATE TABLE candidates (
        run TEXT, id TEXT, paper TEXT NOT NULL, leg INTEGER NOT NULL, depth INTEGER NOT NULL,
        findings TEXT NOT NULL, vector BLOB, judgement TEXT,
        PRIMARY KEY (run, id)
    );
    CREATE TABLE marks (
        run TEXT, id TEXT, verdict TEXT NOT NULL, note TEXT NOT NULL, PRIMARY KEY (run, id)
    );
    CREATE TABLE events (number INTEGER PRIMARY KEY, run TEXT NOT NULL, message TEXT NOT NULL);
    CREATE INDEX events_by_run ON events (run)"""
]
_HEADER = TypeAdapter(Header)
_JUDGEMENT = TypeAdapter(Judgement)
LATEST = "last"


def new_run_id() -> str:
    return f"{datetime.now().astimezone():%y%m%d}-{secrets.token_hex(3)}"


class RunStore:
    def __init__(self, home: Path) -> None:
        self._locks = home / "locks"
        self._locks.mkdir(parents=True, exist_ok=True)
        remedy = "Restore it from a backup, or move it away to start afresh."
        self._database = Database(home / "runs.db", _MIGRATIONS, remedy)
        self._written: WeakKeyDictionary[Run, dict[str | int, Any]] = WeakKeyDictionary()
        self._probing = threading.Lock()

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
        """Write what changed, in one transaction. Marks are written by `save_marks` alone."""
        run.header.revision += 1
        id, before = run.header.id, self._written.get(run, {})
        steps: dict[str | int, Any] = {s.number: (s.state, s.note, s.at) for s in run.steps}
        versions = steps | {c.paper.id: _version(c) for c in run.candidates}
        changed = {name for name, version in versions.items() if before.get(name) != version}
        scores = {c.paper.id: c.score for c in run.candidates}
        judged = [candidate.paper.id for candidate in run.judged]
        with self._database.transaction() as connection:
            connection.execute(
                "INSERT INTO runs VALUES (?1, ?2, ?3, ?4) "
                "ON CONFLICT (id) DO UPDATE SET header = ?2, scores = ?3, judged = ?4",
                (
                    id,
                    _HEADER.dump_json(run.header).decode(),
                    json.dumps(scores),
                    json.dumps(judged),
                ),
            )
            _put(connection, "steps", [_step_row(id, s) for s in run.steps if s.number in changed])
            rows = [_candidate_row(id, c) for c in run.candidates if c.paper.id in changed]
            _put(connection, "candidates", rows)
            gone = [(id, name) for name in before.keys() - versions.keys()]
            connection.executemany("DELETE FROM candidates WHERE run = ? AND id = ?", gone)
            _put(connection, "events", [(None, id, event)] if event else [])
        self._written[run] = versions

    def save_marks(self, id: str, marks: Mapping[str, Mark]) -> None:
        with self._database.transaction() as connection:
            rows = [(id, paper, mark.verdict, mark.note) for paper, mark in marks.items()]
            _put(connection, "marks", rows)

    def refresh_marks(self, run: Run) -> None:
        sql = "SELECT id, verdict, note FROM marks WHERE run = ? ORDER BY rowid"
        rows = self._database.rows(sql, run.header.id)
        marks = {run.find(id): Mark(verdict, note) for id, verdict, note in rows}
        for candidate in run.candidates:
            candidate.mark = marks.get(candidate)

    def clear_mark(self, id: str, papers: Sequence[str]) -> None:
        """Undo the mark that stands under any of these ids."""
        with self._database.transaction() as connection:
            rows = [(id, paper) for paper in papers]
            connection.executemany("DELETE FROM marks WHERE run = ? AND id = ?", rows)

    def has_paper(self, id: str, paper: str) -> bool:
        sql = "SELECT 1 FROM candidates WHERE run = ? AND id = ?"
        return bool(self._database.value(sql, id, paper))

    def delete(self, id: str) -> None:
        with self.working_on(id), self._database.transaction() as connection:
            connection.execute("DELETE FROM runs WHERE id = ?", (id,))
            for table in ("steps", "candidates", "marks", "events"):
                connection.execute(f"DELETE FROM {table} WHERE run = ?", (id,))

    def events(self, id: str, since: int = 0) -> list[tuple[int, str]]:
        sql = "SELECT number, message FROM events WHERE run = ? AND number > ? ORDER BY number"
        return self._database.rows(sql, id, since)

    def headers(self, limit: int = -1) -> list[Header]:
        """Newest first."""
        rows = self._database.rows("SELECT header FROM runs ORDER BY rowid DESC LIMIT ?", limit)
        return [self._header(stored) for (stored,) in rows]

    def header(self, id: str) -> Header:
        return self._header(
            self._database.value("SELECT header FROM runs WHERE id = ?", self.full_id(id))
        )

    def full_id(self, id: str) -> str:
        """The run that an id, a part of one, or "last" names."""
        wanted = clean(id).lower()
        sql = "SELECT id FROM runs WHERE instr(id, ?1) OR ?1 = ?2 ORDER BY rowid DESC LIMIT 2"
        ids = [found for (found,) in self._database.rows(sql, wanted, LATEST)]
        if ids and (len(ids) == 1 or wanted == LATEST):
            return str(ids[0])
        problem = "Several runs match" if ids else "There is no run"
        raise CitewalkError(f'{problem} "{id}". List them with: citewalk runs list')

    def load(self, id: str) -> Run:
        id = self.full_id(id)
        with self._database.snapshot():
            sql = "SELECT header, scores, judged FROM runs WHERE id = ?"
            [(header, scores, judged)] = self._database.rows(sql, id)
            steps = self._database.rows("SELECT * FROM steps WHERE run = ? ORDER BY number", id)
            rows = self._database.rows("SELECT * FROM candidates WHERE run = ?", id)
        run = Run(self._header(header))
        run.steps = [
            Step(number, action_from_dict(json.loads(action)), *rest)
            for _, number, action, *rest in steps
        ]
        stored = {row[1]: row[2:] for row in rows}
        candidates = {
            paper: run.restore(_candidate(run.steps, score, *stored[paper]))
            for paper, score in json.loads(scores).items()
        }
        run.judged = [candidates[paper] for paper in json.loads(judged)]
        self.refresh_marks(run)
        self._written[run] = {paper: _version(c) for paper, c in candidates.items()}
        return run

    def _header(self, stored: str) -> Header:
        header = _HEADER.validate_json(stored)
        if header.state != "running":
            return header
        try:
            # Two readers probing at once would each take the other for the run's process.
            with self._probing, FileLock(self._locks / header.id).acquire(timeout=0):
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


def _version(candidate: Candidate) -> tuple[Any, ...]:
    found = len(candidate.findings)
    return candidate.paper, candidate.judgement, candidate.depth, found, candidate.vector is None


def _step_row(run: str, step: Step) -> tuple[Any, ...]:
    action = json.dumps(action_to_dict(step.action))
    return run, step.number, action, step.leg, step.round, step.state, step.note, step.at


def _candidate_row(run: str, candidate: Candidate) -> tuple[Any, ...]:
    paper, vector, judgement = candidate.paper, candidate.vector, candidate.judgement
    findings = [
        (f.step.number, f.source, f.rank, f.sections, f.mentions) for f in candidate.findings
    ]
    return (
        run,
        paper.id,
        json.dumps(paper_to_dict(replace(paper, related_work=""))),
        candidate.leg,
        candidate.depth,
        json.dumps(findings),
        None if vector is None else vector.tobytes(),
        judgement and _JUDGEMENT.dump_json(judgement).decode(),
    )


def _candidate(
    steps: list[Step],
    score: float,
    paper: str,
    leg: int,
    depth: int,
    findings: str,
    vector: bytes | None,
    judgement: str | None,
) -> Candidate:
    return Candidate(
        paper_from_dict(json.loads(paper)),
        leg,
        depth,
        [
            Finding(steps[n], source, rank, tuple(at), tuple(map(Mention._make, said)))
            for n, source, rank, at, said in json.loads(findings)
        ],
        None if vector is None else np.frombuffer(vector, np.int8),
        _JUDGEMENT.validate_json(judgement) if judgement else None,
        score=score,
    )
