"""A folder of papers that can be searched by words, by meaning and along citations."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Literal, TypeVar

import numpy as np
from filelock import FileLock, Timeout

from citewalk.core.errors import CitewalkError
from citewalk.core.identity import names_author
from citewalk.core.mentions import with_mentions
from citewalk.core.paper import Paper, Reference
from citewalk.core.source import Query, Scope
from citewalk.library import links
from citewalk.library.keywords import KeywordIndex
from citewalk.library.store import FILE_NAME, Store
from citewalk.library.vectors import VectorIndex
from citewalk.models.encoders import Embedder, Floats, Vectors, unit

Retriever = Literal["keywords", "vectors", "hybrid"]
_Item = TypeVar("_Item")
_FUSION_DAMPING = 60
_FUSION_DEPTH = 200


def fuse(*rankings: Sequence[_Item]) -> list[_Item]:
    """Reciprocal rank fusion."""
    scores: dict[_Item, float] = {}
    for ranking in rankings:
        for rank, item in enumerate(ranking, 1):
            scores[item] = scores.get(item, 0.0) + 1 / (_FUSION_DAMPING + rank)
    return sorted(scores, key=lambda item: -scores[item])


class Library:
    """A `Source`. Its own methods block, so async callers use them from a thread."""

    name = "library"

    def __init__(self, folder: Path, embedder: Embedder, *, create: bool = False) -> None:
        self.folder = folder
        if create:
            _make_folder(folder)
        elif not (folder / FILE_NAME).is_file():
            raise CitewalkError(
                f"There is no library at {folder}. "
                f"Make one with: citewalk import FILE --library {folder}"
            )
        self.store = Store(folder)
        self.keywords = KeywordIndex(folder)
        self.vectors = VectorIndex(folder, embedder)
        self.writer_lock = FileLock(folder / "writer.lock")
        self._embedder = embedder
        self.vectors.discard_if_ahead(self.store)
        if not create:
            self._recover()

    def close(self) -> None:
        self.store.database.close()

    def index_keywords(self, advance: Callable[[int], None] = lambda _: None) -> None:
        with self.writer_lock:
            if not self.keywords.is_readable() or self.unindexed() < 0:
                self.keywords.reset()
            if self.unindexed():
                self.keywords.catch_up(self.store, advance)

    def index_vectors(self, advance: Callable[[int], None] = lambda _: None) -> None:
        while embedded := self.vectors.add_batch(self.store, self.writer_lock):
            advance(embedded)

    def unindexed(self) -> int:
        """Changes that the keyword index lacks; below 0 if the store was restored."""
        return self.store.last_change() - self.keywords.watermark.read()

    def missing_vectors(self) -> int:
        return self.store.count_changes(self.vectors.done)

    def find(
        self, query: Query, scope: Scope, limit: int, retriever: Retriever = "hybrid"
    ) -> list[Paper]:
        hidden = set(self.store.keys_of(scope.hidden))
        depth = max(limit, _FUSION_DEPTH if retriever == "hybrid" else 0) + len(hidden)
        rankings = []
        if retriever != "vectors":
            rankings.append(self.keywords.search(query, scope.dates, depth))
        if retriever != "keywords" and self.vectors.done and query.text:
            target = self._target(query)
            if query.authors or query.with_references:
                rankings.append(self._by_likeness(rankings[0] if rankings else [], target))
            else:
                rankings.append(list(islice(self._nearest(target, scope, depth), depth)))
        keys = fuse(*([key for key in keys if key not in hidden] for keys in rankings))
        papers = self.store.papers(keys if query.authors else keys[:limit]).values()
        return [p for p in papers if all(names_author(name, p) for name in query.authors)][:limit]

    def all_papers(self) -> Iterator[Paper]:
        since = 0
        while changes := self.store.changes(since, 1000):
            yield from (paper for _, _, paper in changes if paper)
            since = changes[-1][0]

    def citing_papers(self) -> Iterator[Paper]:
        """Those that have a bibliography."""
        for key in self.store.citing_keys():
            yield from self.store.papers([key]).values()

    def stored_vectors(self, papers: Sequence[Paper]) -> list[Vectors | None]:
        return self.vectors.rows([self._key(paper) for paper in papers])

    async def search(self, query: Query, scope: Scope, limit: int) -> list[Paper] | None:
        return await asyncio.to_thread(self.find, query, scope, limit)

    async def resolve(self, references: Sequence[Reference]) -> list[Paper | None]:
        def resolve() -> list[Paper | None]:
            keys = [links.cited_key(self.store, reference) for reference in references]
            papers = self.store.papers([key for key in keys if key is not None])
            return [None if key is None else papers.get(key) for key in keys]

        return await asyncio.to_thread(resolve)

    async def bibliographies(self, papers: Sequence[Paper]) -> list[tuple[Reference, ...] | None]:
        def bibliography(paper: Paper) -> tuple[Reference, ...] | None:
            if (key := self._key(paper)) is None or not (cited := self.store.references(key)):
                return None
            return with_mentions(cited, self.store.papers([key]).get(key, paper).related_work)

        return await asyncio.to_thread(lambda: [bibliography(paper) for paper in papers])

    async def citing(
        self, papers: Sequence[Paper], scope: Scope, limit: int
    ) -> list[list[Paper] | None]:
        def citing(paper: Paper) -> list[Paper] | None:
            if (key := self._key(paper)) is None:
                return None
            keys = links.citing_keys(self.store, key, self.store.papers([key])[key])
            hidden = self.store.keys_of(scope.hidden)
            keys = [key for key in self.store.within(keys, scope.dates) if key not in hidden]
            if len(keys) > limit and (vector := self.vectors.rows([key])[0]) is not None:
                keys = self._by_likeness(keys, unit(vector))
            return list(self.store.papers(keys[:limit]).values()) or None

        return await asyncio.to_thread(lambda: [citing(paper) for paper in papers])

    def _key(self, paper: Paper) -> int | None:
        return next(iter(self.store.keys_of(paper.ids)), None)

    def _target(self, query: Query) -> Floats:
        target = self._embedder.request(query.text)
        examples = [row for row in self.stored_vectors(query.like) if row is not None]
        return unit(target + unit(unit(np.array(examples)).mean(axis=0))) if examples else target

    def _nearest(self, target: Floats, scope: Scope, page: int) -> Iterator[int]:
        for keys in self.vectors.nearest(target, page):
            yield from self.store.within(keys, scope.dates)

    def _by_likeness(self, keys: list[int], target: Floats) -> list[int]:
        likeness = [0.0 if row is None else float(row @ target) for row in self.vectors.rows(keys)]
        return [keys[place] for place in np.argsort(np.negative(likeness), kind="stable")]

    def _recover(self) -> None:
        """Finish the keyword index that a killed import left, or rebuild a damaged one."""
        readable = self.keywords.is_readable()
        if readable and not self.unindexed():
            return
        try:
            with self.writer_lock.acquire(timeout=0 if readable else -1):
                self.index_keywords()
        except Timeout:
            pass  # an import is running, and what it has indexed so far can be searched


def _make_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise CitewalkError(f"{folder} is a file. A library is a folder: choose another name.")
    folder.mkdir(parents=True, exist_ok=True)
