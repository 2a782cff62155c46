"""The papers' vectors: one int8 row per key in a memory-mapped file. Optional and resumable."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock

from citewalk.library.store import Store
from citewalk.library.watermark import Watermark
from citewalk.models.encoders import Embedder, Floats, Vectors

_BATCH = 256
_ROWS_IN_CACHE = 512


class VectorIndex:
    """A row of zeros is a paper with no vector yet. Each embedding model has its own folder."""

    def __init__(self, library: Path, embedder: Embedder) -> None:
        self._embedder = embedder
        self._folder = library / "vectors-v1" / embedder.fingerprint
        self._path = self._folder / "rows.int8"
        self._watermark = Watermark(self._folder)

    @property
    def done(self) -> int:
        """The last change that has its vector."""
        return self._watermark.read() if self._path.exists() else 0

    def discard_if_ahead(self, store: Store) -> None:
        """A restored or remade store reuses keys, so every model's rows would be wrong."""
        if self.done > store.last_change():
            shutil.rmtree(self._folder.parent)

    def add_batch(self, store: Store, lock: FileLock) -> int:
        """Embed the next few changes and say how many. Other writers wait only for the write."""
        since = self.done
        if changes := store.changes(since, _BATCH):
            present = {key: paper.text for _, key, paper in changes if paper}
            rows = dict(zip(present, self._embedder.papers(list(present.values())), strict=True))
            with lock:
                if self.done == since:  # else another import was quicker
                    self._write({key: rows.get(key) for _, key, _ in changes}, changes[-1][0])
        return len(changes)

    def _write(self, rows: dict[int, Vectors | None], last_change: int) -> None:
        width = self._embedder.dimensions
        if not self._path.exists():
            self._folder.mkdir(parents=True, exist_ok=True)
            self._watermark.write(0)
            self._path.touch()
        with self._path.open("r+b") as file:
            for key, row in rows.items():
                file.seek(key * width)
                file.write(bytes(width) if row is None else row.tobytes())
            file.flush()
            os.fsync(file.fileno())
        self._watermark.write(last_change)

    def rows(self, keys: Sequence[int | None]) -> list[Vectors | None]:
        matrix = self._matrix()
        found = (matrix[key] if key is not None and key < len(matrix) else None for key in keys)
        return [np.array(row) if row is not None and row.any() else None for row in found]

    def nearest(self, target: Floats, page: int) -> Iterator[list[int]]:
        """Keys by falling likeness, in pages that grow, for a caller that filters them."""
        matrix = self._matrix()
        likeness = np.empty(len(matrix), np.float32)
        for start in range(0, len(matrix), _ROWS_IN_CACHE):
            block = slice(start, start + _ROWS_IN_CACHE)
            np.dot(matrix[block].astype(np.float32), target, out=likeness[block])
        shown, alike = 0, int((likeness > 0).sum())
        while shown < alike:
            wanted = min(alike, shown * 4 + page)
            cut = np.partition(likeness, -wanted)[-wanted]
            best = np.flatnonzero(likeness >= cut)
            yield best[np.argsort(-likeness[best], kind="stable")][shown:wanted].tolist()
            shown = wanted

    def _matrix(self) -> Vectors:
        if not self.done:
            return np.zeros((0, 0), np.int8)
        width = self._embedder.dimensions
        shape = (self._path.stat().st_size // width, width)
        if not shape[0]:
            return np.zeros(shape, np.int8)
        return np.asarray(np.memmap(self._path, np.int8, "r", shape=shape))
