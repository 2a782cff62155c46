"""The candidates' words as numbers, for the signals and searches that compare texts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from citewalk.core.paper import Paper
from citewalk.search.ranking.sparse import Array as Array
from citewalk.search.ranking.sparse import Sparse
from citewalk.text.terms import terms

_GAP = -1


@dataclass(frozen=True, slots=True)
class _Analysed:
    columns: Array
    counts: Array
    title: frozenset[int]
    in_order: Array
    """It ends with a gap, so that no phrase runs on into the next paper."""


class _Words(dict[str, tuple[int, ...]]):
    """Each word as it is written, with its terms' columns. Looking one up beats stemming it."""

    def __init__(self) -> None:
        self.columns: dict[str, int] = defaultdict(count().__next__)

    def __missing__(self, word: str) -> tuple[int, ...]:
        found = self[word] = tuple(map(self.columns.__getitem__, terms(word)))
        return found

    def in_order(self, text: str) -> Iterator[int]:
        return chain.from_iterable(map(self.__getitem__, text.split()))


class Vocabulary:
    """Remembers each paper's terms, since a pool is ranked many times as it grows."""

    def __init__(self) -> None:
        self._words = _Words()
        self._analysed: dict[tuple[str, str], _Analysed] = {}

    def matrix(self, papers: Sequence[Paper]) -> "TermMatrix":
        return TermMatrix(self._words.columns, [self._analyse(paper) for paper in papers])

    def _analyse(self, paper: Paper) -> _Analysed:
        key = (paper.title, paper.abstract)
        if key not in self._analysed:
            title = [*self._words.in_order(paper.title)]
            found = [*title, *self._words.in_order(" ".join((paper.abstract, *paper.keywords)))]
            counts = Counter(found)
            self._analysed[key] = _Analysed(
                np.fromiter(counts, np.intp, len(counts)),
                np.fromiter(counts.values(), np.float64, len(counts)),
                frozenset(title),
                np.array([*found, _GAP], np.int32),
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
            if (column := self._column(term)) < self.width:
                places[column] = place
        counts = np.zeros((self.size, len(wanted)))
        rows, columns = self._counts.spread(np.arange(self.size)), places[self._counts.columns]
        hit = columns >= 0
        counts[rows[hit], columns[hit]] = self._counts.values[hit]
        return counts

    def title_weights(self, weights: Mapping[str, float]) -> Array:
        """For each paper, the total weight of these terms in its title."""
        wanted = {self._column(term): weight for term, weight in weights.items()}
        asked = frozenset(wanted)
        return np.array(
            [sum(wanted[c] for c in sorted(asked & p.title)) for p in self._papers], float
        )

    def has_phrases(self, phrases: Sequence[tuple[str, str]]) -> Array:
        """Whether each paper has each pair of terms in a row: phrases x papers."""
        in_order = np.concatenate([paper.in_order for paper in self._papers])
        ends = np.cumsum([len(paper.in_order) for paper in self._papers])
        present = np.zeros((len(phrases), self.size))
        for row, (first, second) in zip(present, phrases, strict=True):
            starts = np.flatnonzero(in_order == self._column(first))
            row[
                np.searchsorted(ends, starts[in_order[starts + 1] == self._column(second)], "right")
            ] = 1
        return present

    def _column(self, term: str) -> int:
        return self._column_of.get(term, self.width)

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
