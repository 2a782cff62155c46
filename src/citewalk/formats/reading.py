"""The way in for every file of papers."""

from collections.abc import Iterator
from pathlib import Path

from citewalk.formats.native import read_native
from citewalk.formats.records import Record


def read_papers(path: Path) -> Iterator[Record]:
    """Stream a file's records. A record that can't be read comes as a `Problem`."""
    return read_native(path)
