"""The candidates' words as numbers, for the signals and searches that compare texts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from citewalk.core.paper import Paper
from citewalk.search.ranking.sparse import Array as Array
from citewalk.search.ranking.sparse import Sparse
from citewalk.text.terms import terms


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
        self._counts = Sparse(
            np.array([len(paper.columns) for paper in papers]),
            np.concatenate([paper.columns for paper in papers]),
            np.concatenate([paper.counts for paper in papers]),
            self.width,
        )
        self.lengths = self._counts.by_row(self._counts.values)
        self.weights = self._counts.tf_idf()

    def counts(self, wanted: Sequence[str]) -> Array:
        """How often each of the distinct terms occurs in each paper: papers x terms."""
        places = np.full(self.width, -1)
        for place, term in enumerate(wanted):
            if (column := self._column_of.get(term, self.width)) < self.width:
                places[column] = place
        counts = np.zeros((self.size, len(wanted)))
        rows, columns = self._counts.spread(np.arange(self.size)), places[self._counts.columns]
        hit = columns >= 0
        counts[rows[hit], columns[hit]] = self._counts.values[hit]
        return counts

    def in_title(self, wanted: Sequence[str]) -> Array:
        return np.array([[term in paper.title for term in wanted] for paper in self._papers], float)

    def has_phrase(self, phrase: str) -> Array:
        return np.array([f" {phrase} " in paper.in_order for paper in self._papers], float)

    def cosines(self, papers: Array) -> Array:
        """Of each of these rows with each."""
        chosen = self.weights.take(papers)
        used, columns = np.unique(chosen.columns, return_inverse=True)
        rows = np.zeros((len(papers), len(used)), np.float32)
        rows[chosen.spread(np.arange(len(papers))), columns] = chosen.values
        return rows @ rows.T

    def combine(self, paper_weights: Array) -> Array:
        return self.weights.combine(paper_weights)

    def apply(self, term_weights: Array) -> Array:
        return self.weights.apply(term_weights)
