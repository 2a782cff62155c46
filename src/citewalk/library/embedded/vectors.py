"""The papers' vectors: one int8 row per key in a memory-mapped file. Optional and resumable."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock

from citewalk.core.dates import DateRange
from citewalk.library.embedded.days import Days
from citewalk.library.embedded.rows import map_rows, write_rows
from citewalk.library.embedded.signs import Signs
from citewalk.library.embedded.store import SqliteStore
from citewalk.library.embedded.watermark import Watermark
from citewalk.library.store import day_bounds
from citewalk.models.encoders import Embedder, Floats, Vectors

_BATCH = 256
_LEAST_SHORTLIST = 6_000
_SHORTLIST_PER_HIT = 30
_ROWS_IN_CACHE = 512


class VectorIndex:
    """A row of zeros is a paper with no vector yet. Each embedding model has its own folder."""

    def __init__(self, library: Path, embedder: Embedder) -> None:
        self._embedder = embedder
        self._folder = library / "vectors-v1" / embedder.fingerprint
        self._path = self._folder / "rows.int8"
        self._watermark = Watermark(self._folder)
        self._signs = Signs(self._folder / "signs.bits", embedder)
        self._days = Days(self._folder / "days.int32")

    @property
    def done(self) -> int:
        """The last change that has its vector."""
        return self._watermark.read() if self._path.exists() else 0

    def discard_if_ahead(self, store: SqliteStore) -> None:
        """A restored or remade store reuses keys, so every model's rows would be wrong."""
        if self.done > store.last_change():
            shutil.rmtree(self._folder.parent)

    def add_batch(self, store: SqliteStore, lock: FileLock) -> int:
        """Embed the next few changes and say how many. Other writers wait only for the write."""
        since = self.done
        if changes := store.changes(since, _BATCH):
            present = {key: paper.text for _, key, paper in changes if paper}
            rows = dict(zip(present, self._embedder.papers(list(present.values())), strict=True))
            blank = np.zeros(self._embedder.dimensions, np.int8)
            days = {key: day_bounds(paper.published if paper else "") for _, key, paper in changes}
            with lock:
                if self.done == since:  # else another import was quicker
                    self._prepare(store)
                    self._days.write(days)
                    self._write({key: rows.get(key, blank) for key in days}, changes[-1][0])
        return len(changes)

    def _prepare(self, store: SqliteStore) -> None:
        if not self._path.exists():
            self._folder.mkdir(parents=True, exist_ok=True)
            self._watermark.write(0)
            self._path.touch()
        elif self.lacks_aids():
            self.rebuild_aids(store)

    def _write(self, rows: dict[int, Vectors], last_change: int) -> None:
        self._signs.write(rows)
        write_rows(self._path, {key: row.tobytes() for key, row in rows.items()})
        self._watermark.write(last_change)

    def lacks_aids(self) -> bool:
        """Whether the signs or the days, which spare a search most rows, are incomplete."""
        return min(self._signs.count(), self._days.count()) < len(self._matrix())

    def rebuild_aids(self, store: SqliteStore) -> None:
        """The caller holds the writer lock."""
        self._signs.rebuild(matrix := self._matrix())
        self._days.rebuild(store, len(matrix))

    def rows(self, keys: Sequence[int | None]) -> list[Vectors | None]:
        if not len(matrix := self._matrix()):
            return [None] * len(keys)
        rows = matrix[[key if key is not None and key < len(matrix) else 0 for key in keys]]
        filled = np.count_nonzero(rows, axis=1)  # no paper has the key 0
        return [row if is_filled else None for row, is_filled in zip(rows, filled, strict=True)]

    def nearest(self, target: Floats, dates: DateRange, limit: int) -> list[int]:
        """Keys by falling likeness. The signs draw up a shortlist, and only its rows are read."""
        matrix = self._matrix()
        size = max(_LEAST_SHORTLIST, _SHORTLIST_PER_HIT * limit)
        keys = self._signs.shortlist(target, size, self._days.outside(dates, len(matrix)))
        likeness = np.empty(len(keys), np.float32)
        for start in range(0, len(keys), _ROWS_IN_CACHE):
            block = slice(start, start + _ROWS_IN_CACHE)
            np.dot(matrix[keys[block]].astype(np.float32), target, out=likeness[block])
        order = np.argsort(-likeness, kind="stable")[: min(limit, (likeness > 0).sum())]
        return list(keys[order].tolist())

    def _matrix(self) -> Vectors:
        if not self.done:
            return np.zeros((0, 0), np.int8)
        return map_rows(self._path, np.int8, self._embedder.dimensions)
