"""Learns from people's decisions which papers they want, for `runs resume` and for screening.

A ridge regression corrects a first ranking. Its features are measured from the pool's mean, which
stands for a no, since most of any pool is irrelevant: so one yes is enough to learn from.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from citewalk.models.encoders import unit
from citewalk.search.ranking.link_signals import crawled_links
from citewalk.search.ranking.signals import Pool
from citewalk.search.ranking.sparse import Array, Sparse
from citewalk.search.run.values import Candidate

# How much each kind of likeness counts, where shared words count 1.
# `benchmarks/screening.py` chooses these, but for the readings and the reach.
_MEANING, _NEIGHBOURS, _CO_CITATION, _READINGS = 0.08, 0.5, 0.2, 0.2
_RIDGE, _WEIGHT_OF_A_YES = 1.5, 2.0
_FIRST_RANKING, _ITS_REACH = 0.08, 10.0
_MOST_STEPS, _TOLERANCE = 40, 1e-4

LABELS = {"yes": 1, "no": -1}


class Learner:
    """One pool's features. `links` are (citing, cited), as places in the pool."""

    def __init__(self, pool: Pool, links: Iterable[tuple[int, int]]) -> None:
        size = len(pool.candidates)
        citing, cited = np.array(list(links), np.intp).reshape(-1, 2).T
        own = np.arange(size)
        ends, other_ends = np.hstack([own, citing, cited]), np.hstack([own, cited, citing])
        blocks = (
            (pool.text.weights, 1.0),
            (Sparse.of_pairs(ends, other_ends, size).tf_idf(least=2), _NEIGHBOURS),
            (Sparse.of_pairs(cited, citing, size).tf_idf(least=2), _CO_CITATION),
            (_readings(pool.candidates).tf_idf(least=2), _READINGS),
        )
        self._blocks = [
            replace(block, values=(weight**0.5 * block.values).astype(np.float32))
            for block, weight in blocks
        ]
        self._means = [block.combine(np.full(size, 1 / size)) for block in self._blocks]
        known = pool.vectors.any(axis=1, keepdims=True)
        centre = pool.vectors.sum(axis=0) / max(int(known.sum()), 1)
        self._vectors = _MEANING**0.5 * unit((pool.vectors - centre) * known)
        self._vectors -= self._vectors.mean(axis=0)

    def scores(self, first: Array, labels: Array) -> Array:
        """Higher is better. Only the order of `first` counts. A label is 1, -1, or 0 for none."""
        prior = -np.log(np.argsort(np.argsort(-first, kind="stable")) + _ITS_REACH)
        prior = _FIRST_RANKING * (prior - prior.mean()) / max(prior.std(), 1e-9) - 1
        taught = np.flatnonzero(labels)
        examples = [block.take(taught) for block in self._blocks], self._vectors[taught]
        ridge = _RIDGE / np.where(labels[taught] > 0, _WEIGHT_OF_A_YES, 1.0)

        # Conjugate gradients, since a matrix of every pair of decisions can be too large.
        dual, residual = np.zeros(len(taught)), labels[taught] - prior[taught]
        direction, enough = residual, _TOLERANCE**2 * (residual @ residual)
        for _ in range(_MOST_STEPS):
            if (error := residual @ residual) <= enough:
                break
            moved = self._likeness(*examples, direction, *examples) + ridge * direction
            step = error / (direction @ moved)
            dual, residual = dual + step * direction, residual - step * moved
            direction = residual + (residual @ residual) / error * direction
        return np.asarray(prior + self._likeness(self._blocks, self._vectors, dual, *examples))

    def _likeness(
        self,
        blocks: list[Sparse],
        vectors: Array,
        weights: Array,
        example_blocks: list[Sparse],
        example_vectors: Array,
    ) -> Array:
        """Of each of these papers to the weighted sum of the examples."""
        likeness = (vectors @ (weights.astype(np.float32) @ example_vectors)).astype(float)
        for block, examples, mean in zip(blocks, example_blocks, self._means, strict=True):
            wanted = examples.combine(weights) - weights.sum() * mean
            likeness += block.apply(wanted.astype(np.float32)) - mean @ wanted
        return np.asarray(likeness)


def learned_relevance(pool: Pool, evidence: Array) -> Array:
    """The same amounts of evidence, dealt out to the open papers in the order that marks teach."""
    labels = np.array([LABELS.get(c.user_verdict or "", 0) for c in pool.candidates])
    if not labels.any():
        return evidence
    scores = Learner(pool, crawled_links(pool.candidates)).scores(evidence, labels)
    ruled_out = np.array([bool(c.judgement and c.judgement.is_excluded) for c in pool.candidates])
    places, dealt = np.flatnonzero((labels == 0) & ~ruled_out), evidence.copy()
    dealt[places[np.argsort(-scores[places], kind="stable")]] = -np.sort(-evidence[places])
    return dealt


def _readings(candidates: Sequence[Candidate]) -> Sparse:
    """A column for each verdict on each condition, so that decisions show which ones matter."""
    columns: dict[tuple[str, str], int] = {}
    pairs = [
        (place, columns.setdefault((reading.criterion, reading.verdict), len(columns)))
        for place, candidate in enumerate(candidates)
        if candidate.judgement
        for reading in candidate.judgement.criteria
    ]
    rows, verdicts = np.array(pairs, np.intp).reshape(-1, 2).T
    return Sparse.of_pairs(rows, verdicts, len(candidates))
