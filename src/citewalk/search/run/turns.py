"""The papers that citewalk put before each screener, in order: the sample of the stopping test."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from citewalk.core.database import Database


class Turn(NamedTuple):
    screener: str
    place: int
    """In the screener's line, from 0. It withdraws whatever stood at this place or after."""
    paper: str
    unread: int
    """The papers from which it was drawn."""
    pool: int
    """The papers that the run's searches had found by then."""


Line = list[Turn]


class Turns:
    """Rows are appended, and never changed."""

    def __init__(self, database: Database, run: str) -> None:
        self._database = database
        self._run = run

    def since(self, number: int, screener: str) -> tuple[int, list[Turn]]:
        """The screener's turns after that number, and the number to ask with next."""
        rows = self._database.rows(
            f"SELECT number, {', '.join(Turn._fields)} FROM turns "
            "WHERE run = ? AND screener = ? AND number > ? ORDER BY number",
            *(self._run, screener, number),
        )
        return rows[-1][0] if rows else number, [Turn(*row[1:]) for row in rows]

    def lines(self) -> dict[str, Line]:
        """Each screener's turns that still stand."""
        sql = "SELECT DISTINCT screener FROM turns WHERE run = ? ORDER BY screener"
        lines: dict[str, Line] = {name: [] for (name,) in self._database.rows(sql, self._run)}
        for screener, line in lines.items():
            for turn in self.since(0, screener)[1]:
                line[turn.place :] = [turn]
        return lines

    def append(self, turns: Iterable[Turn]) -> None:
        with self._database.transaction() as connection:
            rows = [(self._run, *turn) for turn in turns]
            connection.executemany("INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)

    def merge(self, lines: Mapping[str, Line]) -> None:
        """Take in another copy's lines, where they are the longer ones."""
        own = self.lines()
        self.append(
            turn._replace(screener=screener, place=place)
            for screener, line in lines.items()
            if len(line) > len(own.get(screener, ()))
            for place, turn in enumerate(line)
        )
