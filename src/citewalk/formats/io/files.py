"""A file's text, line by line, and the faults that end the reading of a whole file."""

import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TextIO, TypeVar

from xopen import xopen

from citewalk.formats.records import Problem

MAX_RECORD_SIZE = 16 * 2**20
_HEAD_BYTES = 2**20
# Each further code page would make short Western files ambiguous.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")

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


def head_of(path: Path) -> bytes:
    """The first megabyte after decompression, or as much of it as precedes a fault."""
    head = b""
    with xopen(path, "rb", threads=0) as file:
        try:
            while len(head) < _HEAD_BYTES and (block := file.read(2**13)):
                head += block
        except DAMAGE:
            if not head:
                raise
    return head


def encoding_of(head: bytes) -> str:
    from chardet import detect

    encoding = detect(head, max_bytes=_HEAD_BYTES, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise UnreadableError("not text, a PDF or a workbook, so it holds no papers to read.")
    return encoding


def open_text(path: Path) -> TextIO:
    return xopen(path, "rt", encoding=encoding_of(head_of(path)), threads=0)


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line's number and text, with any kind of line end as a newline."""
    number = 0
    with open_text(path) as file:
        try:
            while line := file.readline(MAX_RECORD_SIZE):
                number += 1
                if len(line) == MAX_RECORD_SIZE:
                    raise too_large(number)
                yield number, line.lstrip("\ufeff")  # joined files have such a mark at each seam
        except UnicodeError:
            raise not_utf8(number + 1) from None


def too_large(line: int) -> UnreadableError:
    return UnreadableError("this record is over 16 MB, so reading stopped here.", line)


def not_utf8(line: int) -> UnreadableError:
    message = "the text soon after this line is not UTF-8, so reading stopped. Save it as UTF-8."
    return UnreadableError(message, line)
