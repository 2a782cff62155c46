"""The evidence that a candidate is relevant, from the candidates alone.

Each signal is scaled against the query's own best candidates, so one set of weights serves
pools of any size and collections of any field.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from citewalk.models.encoders import Floats
from citewalk.search.ranking.pool_text import Array, TermMatrix
from citewalk.search.run.actions import Search
from citewalk.search.run.values import Candidate
from citewalk.text.terms import distinct_terms, terms

Signals = dict[str, Array]
Rarity = Callable[[Sequence[str]], Sequence[float]]

_K1, _B = 1.2, 0.6
_BEST_FEW = 5
_MAX_PHRASES = 40


@dataclass(frozen=True, slots=True)
class Pool:
    """The candidates as arrays, all in one order."""

    candidates: list[Candidate]
    text: TermMatrix
    vectors: Floats
    """Unit rows; zero for a paper that has no vector."""

    def likeness(self, target: Floats) -> Array:
        """Cosines, less the best few's. Papers with no vector stand with the weaker third."""
        return self.relative(self.vectors @ target)

    def relative(self, values: Array) -> Array:
        known = self.vectors.any(axis=1)
        if not known.any():
            return np.zeros(len(values))
        return np.asarray(
            np.where(known, values, np.quantile(values[known], 0.3)) - _best(values[known])
        )


class RequestTerms:
    """The request's distinct terms, weighted by rarity to a total of 1."""

    def __init__(self, keywords: str, text: TermMatrix, rarity: Rarity | None) -> None:
        self.in_order = terms(keywords)
        times = Counter(self.in_order)
        self.distinct = list(times)
        self.counts = text.counts(self.distinct)
        if rarity:
            rare = np.array(rarity(self.distinct))
        else:  # a pool is full of the request's words, so their rarity in it needs a floor
            rare = 1 + np.log((text.size + 1) / ((self.counts > 0).sum(axis=0) + 1))
        weights = rare * np.sqrt(list(times.values())) * self.counts.any(axis=0)
        self.weights = weights / max(weights.sum(), 1e-9)
        self.weight_of = dict(zip(self.distinct, self.weights.tolist(), strict=True))

    def share_in(self, *texts: str) -> float:
        present = frozenset[str]().union(*map(distinct_terms, texts))
        return sum(weight for term, weight in self.weight_of.items() if term in present)


def direct_signals(pool: Pool, asked: RequestTerms, request_vector: Floats) -> Signals:
    """How well each paper matches the request itself."""
    text, counts = pool.text, asked.counts
    damping = _K1 * (1 - _B + _B * text.lengths / max(text.lengths.mean(), 1))
    present = text.has_phrases(list(dict.fromkeys(pairwise(asked.in_order)))[:_MAX_PHRASES])
    matched = (1 + np.log(text.size / np.maximum(present.sum(axis=1), 1))) @ present
    return {
        "bm25": scaled((counts / (counts + damping[:, None])) @ asked.weights),
        "coverage": scaled((counts > 0) @ asked.weights),
        "title": scaled(text.title_weights(asked.weight_of)),
        "phrases": scaled(matched),
        "cosine": pool.likeness(request_vector),
        "search_rank": scaled(np.array([_search_credit(c) for c in pool.candidates])),
    }


def _search_credit(candidate: Candidate) -> float:
    return sum(
        1 / (10 + finding.rank)
        for finding in candidate.findings
        if isinstance(action := finding.step.action, Search)
        and not (action.with_references or action.like)
    )


def _best(values: Array) -> float:
    return float(np.sort(values)[-_BEST_FEW:].mean())


def scaled(values: Array) -> Array:
    return np.asarray(values / max(_best(values), 1e-9))
