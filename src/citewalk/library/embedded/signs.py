"""One bit for each dimension of each vector. Scanning these finds the rows worth reading.

They are an eighth of the matrix and need no training, and adding a paper is one write.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from citewalk.library.embedded.rows import map_rows, write_rows
from citewalk.models.encoders import Embedder, Floats, Vectors

_WORD_BITS = 64
_ROWS_IN_CACHE = 4_096


class Signs:
    def __init__(self, path: Path, embedder: Embedder) -> None:
        self._path = path
        self._embedder = embedder

    def count(self) -> int:
        return len(self._words())

    def write(self, rows: Mapping[int, Vectors]) -> None:
        write_rows(self._path, {key: _packed(row).tobytes() for key, row in rows.items()})

    def rebuild(self, matrix: Vectors) -> None:
        partial = self._path.with_suffix(".rebuilt")
        with partial.open("wb") as file:
            for start in range(0, len(matrix), _ROWS_IN_CACHE):
                file.write(_packed(matrix[start : start + _ROWS_IN_CACHE]).tobytes())
        partial.replace(self._path)

    def shortlist(self, target: Floats, size: int, skipped: NDArray[np.bool_]) -> NDArray[np.intp]:
        """About `size` of the nearest keys, in rising order. `skipped` has an entry for each."""
        words = self._words()[: len(skipped)]
        distances = np.zeros(len(skipped), np.uint16)  # a row that has no signs yet is always read
        wanted = np.tile(_packed(target), (_ROWS_IN_CACHE, 1))
        for start in range(0, len(words), _ROWS_IN_CACHE):
            block = words[start : start + _ROWS_IN_CACHE]
            total = distances[start : start + len(block)]
            for differing in np.bitwise_count(block ^ wanted[: len(block)]).T:
                total += differing
        wanted_keys = ~skipped
        within = np.bincount(distances[wanted_keys]).cumsum()
        return np.flatnonzero((distances <= int(np.searchsorted(within, size))) & wanted_keys)

    def _words(self) -> NDArray[np.uint64]:
        return map_rows(self._path, np.uint64, -(-self._embedder.dimensions // _WORD_BITS))


def _packed(vectors: NDArray[Any]) -> NDArray[np.uint64]:
    bits = np.packbits(vectors > 0, axis=-1)
    padding = [(0, 0)] * (bits.ndim - 1) + [(0, -bits.shape[-1] % 8)]
    return np.pad(bits, padding).view(np.uint64)
