"""The way in for every file of papers."""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from citewalk.core.paper import Paper
from citewalk.formats.io.files import guarded
from citewalk.formats.records import Deletion, Entry, Problem, Record

# What lies beside papers in a folder without being any.
_CLUTTER_STARTS = (".", "~$", "__MACOSX")
_CLUTTER_ENDS = (".md5", "Thumbs.db", "desktop.ini")


def read_records(path: Path, name: str | None = None) -> Iterator[Record]:
    """Stream the records of a file, or of all the files in and below a folder.

    A record or a file that can't be read comes as a `Problem`. `name` stands for the path in
    origins and problems, for a file that is only a copy of the user's.
    """
    for record in guarded(path, _read):
        if name is None:
            yield record
        elif isinstance(record, Problem):
            yield replace(record, where=record.where.replace(str(path), name))
        else:
            file = record.origin.file.replace(str(path), name)
            yield replace(record, origin=record.origin._replace(file=file))


def files_in(path: Path) -> Iterator[Path | Problem]:
    """The file itself, or the files in and below a folder."""
    return guarded(path, _walk) if path.is_dir() else iter([path])


def read_papers(path: Path) -> Iterator[Paper | Problem | Deletion]:
    """As `read_records`, without the papers' origins."""
    return (each.paper if isinstance(each, Entry) else each for each in read_records(path))


def _read(path: Path) -> Iterator[Record]:
    read = _read_folder if path.is_dir() else _read_pipe if path.is_fifo() else _read_file
    empty = True
    for record in read(path):
        empty = False
        yield record
    if empty:
        yield Problem(str(path), "it holds no records.")


def _read_file(path: Path) -> Iterator[Record]:
    from citewalk.formats.detection import reader_for

    return reader_for(path)(path)


def _read_pipe(path: Path) -> Iterator[Record]:
    """Telling the format takes a look ahead, which a pipe doesn't allow."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        with path.open("rb") as pipe, copy.open("wb") as file:
            shutil.copyfileobj(pipe, file)
        yield from read_records(copy, str(path))


def _read_folder(folder: Path) -> Iterator[Record]:
    for file in files_in(folder):
        yield from [file] if isinstance(file, Problem) else guarded(file, _read)


def _walk(folder: Path) -> Iterator[Path | Problem]:
    """In order of name, which is the order in which PubMed's update files must be applied."""
    from citewalk.formats.corpora.pasa import INDEX_NAME

    names = sorted(path.name for path in folder.iterdir())
    # A browser keeps a saved page's pictures and scripts in a folder named after it.
    skipped = {f"{Path(name).stem}_files" for name in names if name.endswith((".html", ".htm"))}
    if any(name.endswith(".zip") for name in names):
        skipped.add(INDEX_NAME)  # it is read with its archive
    for name in names:
        path = folder / name
        if name in skipped or name.startswith(_CLUTTER_STARTS) or name.endswith(_CLUTTER_ENDS):
            continue
        if path.is_dir() and path.is_symlink():
            yield Problem(str(path), "a link to a folder is not followed. Import it by its name.")
        else:
            yield from files_in(path)
