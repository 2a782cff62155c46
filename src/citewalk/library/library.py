"""Papers that can be searched by words, by meaning and along citations, wherever they are kept."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Literal, TypeVar

import numpy as np

from citewalk.core.dates import DateRange
from citewalk.core.document import Document
from citewalk.core.errors import CitewalkError
from citewalk.core.identity import names_author
from citewalk.core.paper import Paper, Reference
from citewalk.core.source import Query, Scope
from citewalk.library import links
from citewalk.library.boolean import Needed
from citewalk.library.directory import Directory
from citewalk.library.store import Store
from citewalk.library.texts import Texts, matching, text_tag
from citewalk.models.encoders import Embedder, Floats, Vectors, unit
from citewalk.text.mentions import with_mentions

Advance = Callable[[int], None]
Retriever = Literal["keywords", "vectors", "hybrid"]
_Item = TypeVar("_Item")
_FUSION_DAMPING = 60
_FUSION_DEPTH = 200
_PARTS_PER_PAPER = 3


def fuse(*rankings: Sequence[_Item]) -> list[_Item]:
    """Reciprocal rank fusion."""
    scores: dict[_Item, float] = {}
    for ranking in rankings:
        for rank, item in enumerate(ranking, 1):
            scores[item] = scores.get(item, 0.0) + 1 / (_FUSION_DAMPING + rank)
    return sorted(scores, key=lambda item: -scores[item])


def absent(location: str) -> CitewalkError:
    return CitewalkError(
        f"There is no library at {location}. "
        f"Make one with: citewalk import FILE --library {location}"
    )


class Library(ABC):
    """A `Source`. Its own methods block, so async callers use them from a thread."""

    name = "library"
    location: str
    store: Store
    texts: Texts
    embedder: Embedder

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def writing(self) -> AbstractContextManager[object]:
        """Waits for other writers, and keeps them out."""

    @abstractmethod
    def unindexed(self) -> int:
        """How many changes can't yet be found by their words."""

    @abstractmethod
    def index_keywords(self, advance: Advance = lambda _: None) -> None: ...

    @abstractmethod
    def by_keywords(self, query: Query, dates: DateRange, limit: int) -> list[int]:
        """The best keys by BM25. No text is read as syntax."""

    @abstractmethod
    def with_words(self, text: str) -> list[int]:
        """The papers that have each of these words in their text or authors, best first."""

    @abstractmethod
    def holding(self, needed: Needed) -> Iterable[int]:
        """Every key whose indexed terms are as needed. Others may come too."""

    @abstractmethod
    def rarity(self, terms: Sequence[str]) -> list[float]:
        """Each term's inverse document frequency."""

    @abstractmethod
    def is_author(self, name: str) -> bool:
        """Whether these words stand in author lists far more often than in the papers' text."""

    @abstractmethod
    def has_vectors(self) -> bool: ...

    @abstractmethod
    def missing_vectors(self) -> int: ...

    @abstractmethod
    def index_vectors(self, advance: Advance = lambda _: None) -> None: ...

    @abstractmethod
    def _vectors(self, keys: Sequence[int | None]) -> list[Vectors | None]: ...

    @abstractmethod
    def _nearest(self, target: Floats, dates: DateRange, limit: int) -> list[int] | None:
        """Keys by falling likeness; None where vectors can only reorder other hits.

        That includes a library in which most papers lack one: the nearest of a few are not near.
        """

    def find(
        self, query: Query, scope: Scope, limit: int, retriever: Retriever = "hybrid"
    ) -> list[Paper]:
        hidden = self._keys_of(scope.hidden)
        depth = max(limit, _FUSION_DEPTH if retriever == "hybrid" else 0) + len(hidden)
        rankings = [] if retriever == "vectors" else [self.by_keywords(query, scope.dates, depth)]
        if retriever != "keywords" and query.text and self.has_vectors():
            target, is_filtered = self._target(query), query.authors or query.with_references
            nearest = None if is_filtered else self._nearest(target, scope.dates, depth)
            if nearest is None:
                hits = rankings[0] if rankings else self.by_keywords(query, scope.dates, depth)
                nearest = self._by_likeness(hits, target)
            rankings.append(nearest)
        keys = fuse(*([key for key in keys if key not in hidden] for keys in rankings))
        if retriever == "hybrid" and not (query.with_references or self.texts.is_empty()):
            # Fused last, so that words deep in one text count as much as both rankings above.
            deep = self._by_full_text(query.text, scope.dates, depth)
            keys = fuse(keys, [key for key in deep if key not in hidden])
        papers = self.store.papers(keys if query.authors else keys[:limit]).values()
        return [p for p in papers if all(names_author(name, p) for name in query.authors)][:limit]

    def stored_vectors(self, papers: Sequence[Paper]) -> list[Vectors | None]:
        return self._vectors(self._keys(papers))

    async def search(self, query: Query, scope: Scope, limit: int) -> list[Paper] | None:
        return await asyncio.to_thread(self.find, query, scope, limit)

    async def resolve(self, references: Sequence[Reference]) -> list[Paper | None]:
        directory = Directory(self.store)
        keys = await asyncio.to_thread(links.cited_keys, directory, references)
        return [None if key is None else directory.papers[key] for key in keys]

    async def bibliographies(self, papers: Sequence[Paper]) -> list[tuple[Reference, ...] | None]:
        return await asyncio.to_thread(self._bibliographies, papers)

    async def citing(
        self, papers: Sequence[Paper], scope: Scope, limit: int
    ) -> list[list[Paper] | None]:
        return await asyncio.to_thread(self._citing, papers, scope, limit)

    async def full_text(self, papers: Sequence[Paper]) -> list[Document | None]:
        return await asyncio.to_thread(self._full_text, papers)

    def _full_text(self, papers: Sequence[Paper]) -> list[Document | None]:
        if self.texts.is_empty():
            return [None] * len(papers)
        keys = self._keys(papers)
        held = self.store.papers([key for key in keys if key is not None])
        ids = [held[key].text_id if key in held else "" for key in keys]
        bodies = self.texts.get([*filter(None, ids)])
        return [bodies.get(id) for id in ids]

    def _by_full_text(self, text: str, dates: DateRange, limit: int) -> list[int]:
        tags = [*map(text_tag, matching(self.texts, text, _PARTS_PER_PAPER * limit))]
        holders = dict(self.store.tagged(tags, 1))
        papers = self.store.papers([holders[tag] for tag in tags if tag in holders])
        return [key for key, paper in papers.items() if dates.admits(paper.published)]

    def _bibliographies(self, papers: Sequence[Paper]) -> list[tuple[Reference, ...] | None]:
        keys = self._keys(papers)
        cited = self.store.references([key for key in keys if key is not None])
        found: dict[int | None, tuple[Reference, ...]] = {
            key: with_mentions(cited[key], paper.related_work)
            for key, paper in self.store.papers(list(cited)).items()
        }
        return [found.get(key) for key in keys]

    def _citing(
        self, papers: Sequence[Paper], scope: Scope, limit: int
    ) -> list[list[Paper] | None]:
        keys, hidden = self._keys(papers), self._keys_of(scope.hidden)
        cited = self.store.papers([key for key in keys if key is not None])
        citers = links.citing_keys(self.store, cited, scope.dates, limit)
        chosen: dict[int | None, list[int]] = {}
        for key, vector in zip(cited, self._vectors(list(cited)), strict=True):
            visible = [citing for citing in citers[key] if citing not in hidden]
            if len(visible) > limit and vector is not None:
                visible = self._by_likeness(visible, unit(vector))
            chosen[key] = visible[:limit]
        found = self.store.papers(list({key for each in chosen.values() for key in each}))
        return [[found[k] for k in chosen.get(key, ()) if k in found] or None for key in keys]

    def _keys_of(self, ids: Iterable[str]) -> set[int]:
        return {key for _, key in self.store.keys(ids)}

    def _keys(self, papers: Sequence[Paper]) -> list[int | None]:
        known = dict(self.store.keys(id for paper in papers for id in paper.ids))
        return [next((known[id] for id in paper.ids if id in known), None) for paper in papers]

    def _target(self, query: Query) -> Floats:
        target = self.embedder.request(query.text)
        examples = [row for row in self.stored_vectors(query.like) if row is not None]
        return unit(target + unit(unit(np.array(examples)).mean(axis=0))) if examples else target

    def _by_likeness(self, keys: list[int], target: Floats) -> list[int]:
        """A paper with no vector keeps its place."""
        rows = zip(keys, self._vectors(keys), strict=True)
        distance = {key: -float(row @ target) for key, row in rows if row is not None}
        reordered = iter(sorted(distance, key=distance.__getitem__))
        return [next(reordered) if key in distance else key for key in keys]
