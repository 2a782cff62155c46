"""A library in a folder, which keeps its derived indexes in step with its store."""

from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock, Timeout

from citewalk.core.dates import DateRange
from citewalk.core.errors import CitewalkError
from citewalk.core.source import Query
from citewalk.library.boolean import Needed
from citewalk.library.embedded.keywords import KeywordIndex
from citewalk.library.embedded.store import FILE_NAME, SqliteStore
from citewalk.library.embedded.texts import SqliteTexts
from citewalk.library.embedded.vectors import VectorIndex
from citewalk.library.library import Advance, Library, absent
from citewalk.models.encoders import Embedder, Floats, Vectors


class EmbeddedLibrary(Library):
    store: SqliteStore
    texts: SqliteTexts

    def __init__(self, folder: Path, embedder: Embedder, *, create: bool = False) -> None:
        self.location, self.embedder = str(folder), embedder
        if create:
            _make_folder(folder)
        elif not (folder / FILE_NAME).is_file():
            raise absent(self.location)
        self.store = SqliteStore(folder)
        self.texts = SqliteTexts(folder)
        self.keywords = KeywordIndex(folder)
        self.vectors = VectorIndex(folder, embedder)
        self._lock = FileLock(folder / "writer.lock")
        self.vectors.discard_if_ahead(self.store)
        if not create:
            self._recover()

    def close(self) -> None:
        self.store.database.close()
        self.texts.close()

    def writing(self) -> FileLock:
        return self._lock

    def unindexed(self) -> int:
        """Below 0 if the store was restored from a backup."""
        return self.store.last_change() - self.keywords.watermark.read()

    def index_keywords(self, advance: Advance = lambda _: None) -> None:
        with self._lock:
            if not self.keywords.is_readable() or self.unindexed() < 0:
                self.keywords.reset()
            if self.unindexed():
                self.keywords.catch_up(self.store, advance)

    def by_keywords(self, query: Query, dates: DateRange, limit: int) -> list[int]:
        return self.keywords.search(query, dates, limit)

    def with_words(self, text: str) -> list[int]:
        return self.keywords.with_words(text)

    def holding(self, needed: Needed) -> list[int]:
        return self.keywords.holding(needed)

    def rarity(self, terms: Sequence[str]) -> list[float]:
        return self.keywords.rarity(terms)

    def is_author(self, name: str) -> bool:
        return self.keywords.is_author(name)

    def has_vectors(self) -> bool:
        return bool(self.vectors.done)

    def missing_vectors(self) -> int:
        return self.store.count_changes(self.vectors.done)

    def index_vectors(self, advance: Advance = lambda _: None) -> None:
        while embedded := self.vectors.add_batch(self.store, self._lock):
            advance(embedded)

    def _vectors(self, keys: Sequence[int | None]) -> list[Vectors | None]:
        return self.vectors.rows(keys)

    def _nearest(self, target: Floats, dates: DateRange, limit: int) -> list[int] | None:
        if 2 * self.vectors.done < self.store.last_change():
            return None
        keys = self.vectors.nearest(target, dates, limit)
        is_behind = self.vectors.done < self.store.last_change()  # of a new date, or a removal
        return self.store.within(keys, dates) if is_behind else keys

    def _recover(self) -> None:
        """Finish the indexes that a killed import left, or rebuild damaged ones."""
        readable = self.keywords.is_readable()
        if readable and not self.unindexed() and not self.vectors.lacks_aids():
            return
        try:
            with self._lock.acquire(timeout=0 if readable else -1):
                self.index_keywords()
                if self.vectors.lacks_aids():
                    self.vectors.rebuild_aids(self.store)
        except (Timeout, CitewalkError, OSError):
            # An import is running or the disk is full. What is indexed so far can be searched.
            if not self.keywords.is_readable():
                raise


def _make_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise CitewalkError(f"{folder} is a file. A library is a folder: choose another name.")
    folder.mkdir(parents=True, exist_ok=True)
