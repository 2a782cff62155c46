"""The keyword index's scores held in memory, for a server that answers very many plain queries.

The index decodes and scores a term's papers anew for each query. Here that is done once, so a
query is a few sums of arrays.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import tantivy
from numpy.typing import NDArray

from citewalk.core.dates import DateRange
from citewalk.core.source import Query
from citewalk.library.embedded.keywords import KeywordIndex
from citewalk.models.encoders import Floats
from citewalk.text.terms import weighted_terms

_SIZES = range(50_000, 1_000_001)
"""With fewer papers the index is as quick. With more, loading takes minutes and gigabytes."""
_RARE = 32
"""A term in fewer papers stays in the index. Most terms do, and they are quick to read."""
_DENSE_SHARE = 1 / 8
"""From this share of the papers on, adding a whole row beats adding at each key."""
_GROUP = 64

Scores = tuple[NDArray[np.int32] | None, Floats]
"""Keys and their scores, or no keys and a score at every key's place."""


class HeldScores(KeywordIndex):
    """A library of another size, or one that has changed since, is searched through its index."""

    def __init__(self, library: Path, progress: Callable[[int, int], None]) -> None:
        super().__init__(library)
        self._snapshot = self._searcher()
        self._schema = self._opened().schema
        self._places = 0
        self._idle_rows: list[Floats] = []  # fresh memory would cost a query more than its sums
        self._held: dict[tuple[str, str], Scores] = {}
        self._held_at: int | None = None
        if self._snapshot.num_docs in _SIZES:
            self._hold(progress)
            self._held_at = self._loaded_at

    def best(self, text: str, limit: int) -> list[int]:
        """The keys that `search` gives, but for the order of ties."""
        if self.watermark.read() != self._held_at:
            return self.search(Query(text), DateRange(), limit)
        parts, rare = [], []
        for field, term, weight in weighted_terms(Query(text)):
            if held := self._held.get((field, term)):
                parts.append((held, weight))
            else:
                weighted = tantivy.Query.boost_query(self._term(field, term), weight)
                rare.append((tantivy.Occur.Should, weighted))
        if rare:
            parts.append((self._read(tantivy.Query.boolean_query(rare), _RARE * len(rare)), 1))
        try:
            rows = self._idle_rows.pop()
        except IndexError:
            rows = np.empty((2, self._places), np.float32)
        keys = _highest(_sum(parts, *rows), limit)
        self._idle_rows.append(rows)
        return keys

    def _hold(self, progress: Callable[[int, int], None]) -> None:
        keys, _ = self._read(tantivy.Query.all_query(), self._snapshot.num_docs)
        self._places = (int(keys.max()) // _GROUP + 1) * _GROUP
        common = [
            (field, term, papers)
            for field, _, _ in weighted_terms(Query("owl"))  # the fields of any plain query
            for term, papers in self._snapshot.terms_with_prefix(field, "")
            if papers >= _RARE
        ]
        done, total = 0, sum(papers for _, _, papers in common)
        for field, term, papers in common:
            keys, scores = self._read(self._term(field, term), papers)
            if papers >= _DENSE_SHARE * self._places:
                row = np.zeros(self._places, np.float32)
                row[keys] = scores
                self._held[field, term] = None, row
            else:
                self._held[field, term] = keys, scores
            progress(done := done + papers, total)

    def _term(self, field: str, term: str) -> tantivy.Query:
        return tantivy.Query.term_query(self._schema, field, term, "freq")

    def _read(self, query: tantivy.Query, most: int) -> tuple[NDArray[np.int32], Floats]:
        hits = self._snapshot.search(query, most, count=False).hits
        keys = np.array(self._snapshot.fast_field_values("key", [at for _, at in hits]), np.int32)
        order = keys.argsort()  # so that a sum goes through memory once
        return keys[order], np.array([score for score, _ in hits], np.float32)[order]


def _sum(parts: list[tuple[Scores, float]], total: Floats, spare: Floats) -> Floats:
    total.fill(0)
    for (keys, scores), weight in parts:
        weighted = scores if weight == 1 else np.multiply(scores, weight, spare[: len(scores)])
        if keys is None:
            total += weighted
        else:
            np.add.at(total, keys, weighted)
    return total


def _highest(total: Floats, limit: int) -> list[int]:
    """The best groups' maxima give a floor, which spares sorting nearly all of the scores."""
    maxima = total.reshape(_GROUP, -1).max(axis=0)
    floor = np.partition(maxima, -limit)[-limit] if limit <= len(maxima) else 0
    keys = np.flatnonzero(total >= floor if floor else total > 0)
    return list(keys[np.argsort(-total[keys], kind="stable")[:limit]].tolist())
