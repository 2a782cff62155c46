"""The stored log of decisions. Rows are appended, and never changed."""

import secrets
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from datetime import UTC, datetime, timedelta
from operator import attrgetter

from citewalk.core.database import Database
from citewalk.search.run.decisions import OWNER, Decision, Ledger

_NAMES = [each.name for each in fields(Decision)]
_INSERT = f"INSERT OR IGNORE INTO decisions VALUES (NULL, ?{', ?' * len(_NAMES)})"


class DecisionLog:
    def __init__(self, database: Database, run: str) -> None:
        self._database = database
        self._run = run

    def read(self) -> list[Decision]:
        sql = f"SELECT {', '.join(_NAMES)} FROM decisions WHERE run = ? ORDER BY at, act, number"
        return [Decision(*row) for row in self._database.rows(sql, self._run)]

    def since(self, number: int) -> tuple[int, list[Decision]]:
        """The decisions that were stored after that number, and the number to ask with next."""
        sql = f"SELECT number, {', '.join(_NAMES)} FROM decisions WHERE run = ? AND number > ?"
        rows = self._database.rows(f"{sql} ORDER BY number", self._run, number)
        return rows[-1][0] if rows else number, [Decision(*row[1:]) for row in rows]

    def screeners(self) -> dict[str, bool]:
        """Those who were invited, each with whether their token still holds."""
        sql = "SELECT name, token FROM screeners WHERE run = ? ORDER BY rowid"
        return {name: bool(token) for name, token in self._database.rows(sql, self._run)}

    def names(self) -> list[str]:
        sql = "SELECT DISTINCT screener FROM decisions WHERE run = ?"
        return [*self.screeners(), *(name for (name,) in self._database.rows(sql, self._run))]

    def members(self, viewer: str | None = None) -> list[str]:
        """Who counts as a screener before deciding: the invited, their host, and a named viewer."""
        invited = [*self.screeners()]
        return [*[OWNER] * bool(invited), *invited, *filter(None, [viewer])]

    def ledger(self, viewer: str | None = None) -> Ledger:
        """Without loading the run. A paper that was united with its twin goes by their one id."""
        sql = (
            "SELECT DISTINCT paper FROM decisions WHERE run = ?1 "
            "AND paper NOT IN (SELECT id FROM candidates WHERE run = ?1)"
        )
        aliases = (
            "SELECT alias.value, candidates.id "
            "FROM candidates, json_each(paper, '$.aliases') alias WHERE run = ?"
        )
        has_twins = self._database.rows(sql, self._run)
        united = dict(self._database.rows(aliases, self._run)) if has_twins else {}
        return Ledger(self.read(), self.members(viewer), lambda id: united.get(id, id))

    def enrol(self, name: str, token_digest: str | None) -> None:
        sql = "INSERT INTO screeners VALUES (?, ?, ?3) ON CONFLICT DO UPDATE SET token = ?3"
        with self._database.transaction() as connection:
            connection.execute(sql, (self._run, name, token_digest))

    def papers(self) -> int:
        sql = "SELECT count(DISTINCT paper) FROM decisions WHERE run = ?"
        return int(self._database.value(sql, self._run))

    def append(self, by: str, decide: Callable[[], Iterable[Decision]]) -> list[Decision]:
        """Log one command's decisions. No other writer comes between `decide` and the write."""
        with self._database.transaction() as connection:
            at, command = self._now(), secrets.token_hex(8)
            made = [
                replace(d, at=at, act=command + f"/{by}/{d.screener}" * (d.screener != by))
                for d in decide()
            ]
            connection.executemany(_INSERT, self._rows(made))
        return made

    def merge(self, decisions: Sequence[Decision]) -> int:
        """Take in another copy's decisions, and count those that were new."""
        with self._database.transaction() as connection:
            return max(connection.executemany(_INSERT, self._rows(decisions)).rowcount, 0)

    def _rows(self, decisions: Sequence[Decision]) -> list[tuple[object, ...]]:
        return [(self._run, *row) for row in map(attrgetter(*_NAMES), decisions)]

    def _now(self) -> str:
        """Later than every logged decision, even if clocks disagree."""
        now = datetime.now(UTC)
        if latest := self._database.value("SELECT max(at) FROM decisions WHERE run = ?", self._run):
            now = max(now, datetime.fromisoformat(latest) + timedelta(microseconds=1))
        return now.isoformat(timespec="microseconds")
