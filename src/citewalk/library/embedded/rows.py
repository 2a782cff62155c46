"""Files of fixed-width rows, each at the place of its paper's key."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


def write_rows(path: Path, rows: Mapping[int, bytes]) -> None:
    path.touch()
    with path.open("r+b") as file:
        for key, row in rows.items():
            file.seek(key * len(row))
            file.write(row)
        file.flush()
        os.fsync(file.fileno())


def map_rows(path: Path, kind: DTypeLike, width: int) -> NDArray[Any]:
    """The whole rows that the file has; none if there is no file."""
    size = path.stat().st_size if path.exists() else 0
    shape = (size // (width * np.dtype(kind).itemsize), width)
    return (
        np.asarray(np.memmap(path, kind, "r", shape=shape)) if shape[0] else np.zeros(shape, kind)
    )
