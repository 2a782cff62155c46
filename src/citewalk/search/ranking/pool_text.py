"""The candidates' words as numbers, for the signals and searches that compare texts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from citewalk.core.paper import Paper
from citewalk.text.terms import terms

Array = NDArray[Any]


@dataclass(frozen=True, slots=True)
class _Analysed:
    columns: Array
    counts: Array
    title: frozenset[str]
    in_order: str


class Vocabulary:
    """Remembers each paper's terms, since a pool is ranked many times as it grows."""

    def __init__(self) -> None:
        self.columns: dict[str, int] = defaultdict(count().__next__)
        self._analysed: dict[tuple[str, str], _Analysed] = {}

    def matrix(self, papers: Sequence[Paper]) -> "TermMatrix":
        return TermMatrix(self.columns, [self._analyse(paper) for paper in papers])

    def _analyse(self, paper: Paper) -> _Analysed:
        key = (paper.title, paper.abstract)
        if key not in self._analysed:
            title = terms(paper.title)
            found = title + terms(" ".join((paper.abstract, *paper.keywords)))
            counts = Counter(found)
            self._analysed[key] = _Analysed(
                np.fromiter(map(self.columns.__getitem__, counts), np.intp, len(counts)),
                np.fromiter(counts.values(), np.float64, len(counts)),
                frozenset(title),
                f" {' '.join(found)} ",
            )
        return self._analysed[key]


class TermMatrix:
    """A sparse papers x terms matrix, with tf-idf rows of unit length."""

    def __init__(self, columns: dict[str, int], papers: list[_Analysed]) -> None:
        self._column_of = columns
        self._papers = papers
        self.size, self.width = len(papers), len(columns)
        self._rows = np.repeat(np.arange(self.size), [len(paper.columns) for paper in papers])
        self._columns = np.concatenate([paper.columns for paper in papers])
        self._counts = np.concatenate([paper.counts for paper in papers])
        self.lengths = self._by_row(self._counts)
        holding = np.bincount(self._columns, minlength=self.width)
        self._rarity = np.log((self.size + 1) / (holding + 0.5))
        weights = (1 + np.log(self._counts)) * self._rarity[self._columns]
        self._weights = weights / np.maximum(np.sqrt(self._by_row(weights**2)), 1e-9)[self._rows]

    def counts(self, wanted: Sequence[str]) -> Array:
        """How often each of the distinct terms occurs in each paper: papers x terms."""
        places = np.full(self.width, -1)
        for place, term in enumerate(wanted):
            if (column := self._column_of.get(term, self.width)) < self.width:
                places[column] = place
        counts = np.zeros((self.size, len(wanted)))
        hit = places[self._columns] >= 0
        counts[self._rows[hit], places[self._columns[hit]]] = self._counts[hit]
        return counts

    def in_title(self, wanted: Sequence[str]) -> Array:
        return np.array([[term in paper.title for term in wanted] for paper in self._papers], float)

    def has_phrase(self, phrase: str) -> Array:
        return np.array([f" {phrase} " in paper.in_order for paper in self._papers], float)

    def cosines(self, papers: Array) -> Array:
        """Of each of these rows with each."""
        places = np.full(self.size, -1)
        places[papers] = np.arange(len(papers))
        chosen = places[self._rows] >= 0
        used, columns = np.unique(self._columns[chosen], return_inverse=True)
        rows = np.zeros((len(papers), len(used)), np.float32)
        rows[places[self._rows[chosen]], columns] = self._weights[chosen]
        return rows @ rows.T

    def combine(self, paper_weights: Array) -> Array:
        """The weighted sum of the rows: one weight per term."""
        return np.bincount(self._columns, self._weights * paper_weights[self._rows], self.width)

    def apply(self, term_weights: Array) -> Array:
        """Each row's dot product with the term weights."""
        return self._by_row(self._weights * term_weights[self._columns])

    def _by_row(self, values: Array) -> Array:
        return np.bincount(self._rows, values, self.size)
