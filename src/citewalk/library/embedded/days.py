"""Each paper's earliest and latest day beside its vector, so that a scan can skip other dates."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from citewalk.core.dates import DateRange
from citewalk.library.embedded.rows import map_rows, write_rows
from citewalk.library.embedded.store import SqliteStore
from citewalk.library.store import day_limits

_KEYS_AT_ONCE = 50_000


class Days:
    def __init__(self, path: Path) -> None:
        self._path = path

    def count(self) -> int:
        return len(self._bounds())

    def write(self, bounds: dict[int, tuple[int, int]]) -> None:
        write_rows(self._path, {k: np.array(row, np.int32).tobytes() for k, row in bounds.items()})

    def rebuild(self, store: SqliteStore, rows: int) -> None:
        bounds = np.zeros((rows, 2), np.int32)
        for start in range(0, rows, _KEYS_AT_ONCE):
            found = store.days(start, min(start + _KEYS_AT_ONCE, rows))
            table = np.array(found, np.int32).reshape(-1, 3)
            bounds[table[:, 0]] = table[:, 1:]
        partial = self._path.with_suffix(".rebuilt")
        partial.write_bytes(bounds.data)
        partial.replace(self._path)

    def outside(self, dates: DateRange, rows: int) -> NDArray[np.bool_]:
        """For each key, whether its paper is known to lie outside the range."""
        ruled_out = np.zeros(rows, np.bool_)
        if dates:
            (first, last), (before, after) = self._bounds()[:rows].T, day_limits(dates)
            ruled_out[: len(first)] = (first >= before) | (last < after)
        return ruled_out

    def _bounds(self) -> NDArray[np.int32]:
        return map_rows(self._path, np.int32, 2)
