"""A library as its owner sees and mends it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Self, get_args

from citewalk._api.arguments import Location
from citewalk._api.feeds import Importable, feeds_of, listed, with_ids_looked_up
from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.ids import canonical_id
from citewalk.core.paper import Paper
from citewalk.core.text import clean, shorten
from citewalk.library import editing, importing
from citewalk.library.editing import Duplicates, NotInLibraryError
from citewalk.library.exporting import LibraryFormat, exported
from citewalk.library.holdings import Holding, ImportedRecord, import_tag
from citewalk.library.importing import Progress, silent
from citewalk.library.report import Import, ImportReport
from citewalk.library.shelf import batches
from citewalk.workspace import DEMO, Workspace, library_location


class Listing(NamedTuple):
    total: int
    """How many papers fit, of which `papers` may be a part."""
    papers: list[Paper]


def open_library(location: Location, *, create: bool = False) -> "StoredLibrary":
    """The library in a folder or on OpenSearch. Close it, or use it in a `with` block."""
    if not isinstance(location, str | PathLike):
        raise UsageError("Name the library by its folder or its address.")
    return StoredLibrary(Workspace(library_location(location), create=create), owned=True)


class StoredLibrary:
    """A paper is named by any of its ids, or by its whole title."""

    def __init__(self, workspace: Workspace, *, owned: bool = False) -> None:
        if not workspace.library:
            raise CitewalkError("There is no library here. Name one with --library DIR.")
        self._workspace, self._owned = workspace, owned
        self._library, self._store = workspace.library, workspace.library.store

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<library {self._workspace.location}>"

    def close(self) -> None:
        if self._owned:
            self._workspace.__exit__()

    def count(self) -> int:
        return self._store.count()

    def papers(
        self, words: str = "", *, import_id: str = "", offset: int = 0, limit: int | None = None
    ) -> Listing:
        """The papers that have all these words in their text or authors, best first."""
        for name, number in (("offset", offset), ("limit", limit or 0)):
            if type(number) is not int or not 0 <= number < 2**31:
                raise UsageError(f"{name} must be a whole number from 0 on, not {number!r}.")
        tag = import_id and import_tag(self._import(import_id).id)
        keys: Iterable[int] = self._store.every_key(tag)
        if words := clean(*_texts([words])):
            named = [key for _, key in self._store.keys([canonical_id(words), f"pmid:{words}"])]
            found = dict.fromkeys(named + self._library.with_words(words))
            keys = hits = [*filter(set(keys).__contains__, found)] if tag else [*found]
        total = len(hits) if words else self._store.count(tag)
        shown = list(islice(keys, offset, None if limit is None else offset + limit))
        parts = (self._store.papers(part).values() for part in batches(shown))
        return Listing(total, [paper for part in parts for paper in part])

    def paper(self, id: str) -> Paper:
        return self._holding(id).paper

    def records(self, id: str) -> list[ImportedRecord]:
        """What each file said of the paper. The first record brought it in."""
        return list(self._holding(id).records.values())

    def imports(self) -> list[Import]:
        """The files that were imported, oldest first."""
        self._upgrade()
        return self._store.imports()

    def duplicates(self) -> list[Duplicates]:
        """Pairs that may be one work. `merge` or `keep_apart` settles one."""
        self._upgrade()
        return editing.possible_duplicates(self._store)

    def export(self, format: LibraryFormat = "jsonl") -> str:
        """Importing the "jsonl" gives the same papers."""
        return "".join(self.export_parts(format))

    def export_parts(self, format: LibraryFormat = "jsonl") -> Iterator[str]:
        if format not in (formats := get_args(LibraryFormat)):
            raise UsageError(f"Choose a format from {', '.join(formats)}, not {format!r}.")
        return exported(self._library, format)

    def import_papers(
        self,
        files: Importable | Iterable[Importable],
        *,
        vectors: bool = True,
        sources: Iterable[str] = (),
        replace: bool = False,
        progress: Progress | None = None,
        name: str | None = None,
    ) -> ImportReport:
        """As `citewalk.import_papers`. `name` is what the library calls this import."""
        self._require_writable()
        report, tell = ImportReport(), progress or silent
        feeds = feeds_of(listed(files), name)
        if services := _texts(sources):
            feeds = with_ids_looked_up(feeds, self._workspace, services, report)
        importing.import_records(self._library, feeds, report, tell, replace=replace)
        if vectors:
            self.make_vectors(tell)
        return report

    def keeps_vectors(self) -> bool:
        """False if its papers were imported without."""
        return self._library.has_vectors() or self._store.is_empty()

    def missing_vectors(self) -> int:
        return self._library.missing_vectors()

    def make_vectors(self, progress: Progress = silent) -> None:
        importing.add_vectors(self._library, progress)

    def remove(self, *ids: str) -> list[Paper]:
        """All of these papers, or none if one is unknown. Runs and marks stay as they are."""
        with self._editing():
            return editing.remove(self._store, _texts(ids))

    def remove_import(self, id: str) -> int:
        """Take a file's records out again, and say how many papers went with them."""
        with self._editing():
            return editing.remove_import(self._store, self._import(id).id)

    def merge(self, *ids: str) -> Paper:
        """Make one paper of these. Where they differ, the first one's title and journal stay."""
        with self._editing():
            return editing.merge(self._store, _texts(ids))

    def keep_apart(self, *ids: str) -> None:
        """Settle that these are different works, which no import then merges."""
        with self._editing():
            editing.keep_apart(self._store, _texts(ids))

    def split(self, id: str) -> list[Paper]:
        """Undo a paper's merges: each of its records becomes a paper."""
        with self._editing():
            return editing.split(self._store, *_texts([id]))

    @contextmanager
    def _editing(self) -> Iterator[None]:
        self._require_writable()
        had_all_vectors = self._library.has_vectors() and not self.missing_vectors()
        with importing.editing(self._library):
            yield
        if had_all_vectors:
            self.make_vectors()

    def _require_writable(self) -> None:
        if self._workspace.location == DEMO:
            raise CitewalkError(
                "The demo can't be changed. Use a library of your own: --library DIR."
            )

    def _upgrade(self) -> None:
        if next(self._store.untagged(), None) is not None:
            with importing.editing(self._library):
                pass

    def _holding(self, id: str) -> Holding:
        for holding in self._store.holdings(editing.keys_named(self._store, _texts([id]))).values():
            return holding
        raise NotInLibraryError(f"{clean(id)} has just been removed.")

    def _import(self, name: str) -> Import:
        """By its id, or by its file's name if only one has that."""
        self._upgrade()
        [name] = _texts([name])
        found = self._store.imports(name) or [
            each for each in self._store.imports() if name in (each.file, Path(each.file).name)
        ]
        if len(found) != 1:
            cause = "Several imports are called" if found else "The library has no import"
            raise NotInLibraryError(
                f'{cause} "{shorten(clean(name), 80)}". `citewalk library imports` shows the ids.'
            )
        return found[0]


def _texts(values: str | Iterable[object]) -> list[str]:
    given = (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )
    if wrong := [value for value in given if not isinstance(value, str)]:
        raise UsageError(f"Expected text, such as an id, and got {shorten(repr(wrong[0]), 60)}.")
    return [str(value) for value in given]
