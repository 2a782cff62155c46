"""A file's text, line by line, and the faults that end the reading of a whole file."""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import filterfalse, islice
from pathlib import Path
from typing import IO, AnyStr, TextIO, TypeVar

from xopen import xopen

from citewalk.formats.records import Problem

MAX_RECORD_SIZE = 16 * 2**20
"""In characters."""
TOO_LARGE = "this record is over 16 MB. Shorten or remove it."
_BLOCK = 2**13
_SAMPLE_BLOCKS = 2  # one stray byte in the sample rules UTF-8 out, so more would do harm
# Each further code page would make short Western files ambiguous.
_ENCODINGS = (
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "cp1252",
    "gb18030",
)

# xopen imports whichever of these decompressors it finds, and each has an error of its own.
_DECOMPRESSORS = {
    "lzma": "LZMAError",
    "zlib": "error",
    "isal.isal_zlib": "error",
    "zlib_ng.zlib_ng": "error",
    "backports.zstd": "ZstdError",
    "compression.zstd": "ZstdError",
    "zstandard": "ZstdError",
}
DAMAGE: tuple[type[Exception], ...] = (
    EOFError,
    OSError,
    *(
        getattr(sys.modules[name], error)
        for name, error in _DECOMPRESSORS.items()
        if name in sys.modules
    ),
)

Item = TypeVar("Item")


class UnreadableError(Exception):
    """The file, or the rest of it, can't be read."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


def guarded(path: Path, read: Callable[[Path], Iterable[Item]]) -> Iterator[Item | Problem]:
    """What `read` yields, and then the fault that stopped it, if one did."""
    try:
        yield from read(path)
    except UnreadableError as error:
        yield Problem(f"{path}:{error.line}" if error.line else str(path), str(error))
    except FileNotFoundError:
        yield Problem(str(path), "no such file or folder.")
    except ImportError as error:
        yield Problem(str(path), f"reading it needs a package that is not installed ({error}).")
    except DAMAGE as error:
        if isinstance(error, OSError) and error.strerror:
            yield Problem(str(path), f"can't be read ({error.strerror}).")
        else:
            yield Problem(str(path), f"the file is cut short or damaged ({error}).")


def open_text(path: Path, *, is_xml: bool = False) -> TextIO:
    """XML declares its encoding, which chardet obeys if it may choose among all."""
    encoding = _encoding(
        path, None if is_xml else _ENCODINGS, path.stat().st_mtime_ns, path.stat().st_size
    )
    return xopen(path, "rt", encoding=encoding, errors="replace", threads=0)


def read_bytes(path: Path, megabytes: int) -> bytes:
    """For a file that is of use only as a whole."""
    with xopen(path, "rb", threads=0) as file:
        content = file.read(megabytes * 2**20 + 1)
    if len(content) > megabytes * 2**20:
        raise UnreadableError(f"the file is over {megabytes} MB, the limit for its kind.")
    return content


def sound_blocks(file: IO[AnyStr]) -> Iterator[AnyStr]:
    """For a look ahead. Damage after the first block is left for the reader to report."""
    yield file.read(_BLOCK)
    try:
        while block := file.read(_BLOCK):
            yield block
    except DAMAGE:
        return


def read_pieces(path: Path) -> Iterator[tuple[int, str]]:
    """Each line's number and text. A line over `MAX_RECORD_SIZE` comes in several pieces."""
    number = 1
    with open_text(path) as file:
        while piece := file.readline(MAX_RECORD_SIZE + 2):
            yield number, piece.removeprefix("\ufeff")  # joined files have this mark at each seam
            number += piece.endswith("\n")


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Of a line over `MAX_RECORD_SIZE`, only enough to show that it is."""
    last = 0
    for number, piece in read_pieces(path):
        if number != last:
            yield number, piece
        last = number


@lru_cache(maxsize=1)
def _encoding(path: Path, allowed: tuple[str, ...] | None, *_version: int) -> str:
    from chardet import detect

    with xopen(path, "rb", threads=0) as file:
        blocks = sound_blocks(file)
        # A file need not fit in memory, and its ASCII says nothing of its encoding.
        sample = b"".join(
            [next(blocks), *islice(filterfalse(bytes.isascii, blocks), _SAMPLE_BLOCKS)]
        )
    encoding = detect(sample, prefer_superset=True, include_encodings=allowed)["encoding"]
    if encoding is None:
        raise UnreadableError("not text, a PDF or a workbook, so it holds no papers to read.")
    return encoding
