"""Learns from the user's marks which papers they want."""

import numpy as np

from citewalk.search.ranking.pool_text import Array
from citewalk.search.ranking.signals import Pool

# Chosen in simulated screenings of the cystic fibrosis fitting queries.
_RIDGE = 2.0
_MEANING = 0.3
_PRESUMED_NO = 0.05
_HALF_TRUST = 8.0

_STEPS = 25


def learned_relevance(pool: Pool, evidence: Array) -> Array:
    """Blend the evidence with a classifier of the marks, which counts for more as they grow."""
    verdicts = [candidate.user_verdict for candidate in pool.candidates]
    yes, no = (np.array([verdict == wanted for verdict in verdicts]) for wanted in ("yes", "no"))
    if not (yes.any() or no.any()) or yes.all() or len(verdicts) < 3:
        return evidence
    learned = _ridge(pool, yes, no) if yes.any() else -_ridge(pool, no, yes)
    examples = yes.sum() if yes.any() else 0.1 * min(no.sum(), 10)
    trust = examples / (examples + _HALF_TRUST)
    spread = evidence.std() / max(learned[~(yes | no)].std() if not (yes | no).all() else 1.0, 1e-9)
    return np.asarray((1 - trust) * evidence + trust * spread * learned)


def _ridge(pool: Pool, wanted: Array, unwanted: Array) -> Array:
    """Weighted ridge regression on words and vectors, by conjugate gradients.

    Unmarked papers count as faint noes, since most of any pool is irrelevant.
    """
    unmarked = ~(wanted | unwanted)
    weights = np.where(unmarked, _PRESUMED_NO, 1.0)
    weights[wanted] = max(1.0, weights[~wanted].sum() / wanted.sum() / 4)
    root = np.sqrt(weights)
    vectors = pool.vectors.astype(float)

    def predict(dual: Array) -> Array:
        dual = root * dual
        by_meaning = vectors @ (dual @ vectors)
        return np.asarray(
            pool.text.apply(pool.text.combine(dual)) + _MEANING * by_meaning + dual.sum()
        )

    dual = np.zeros(len(weights))
    residual = root * np.where(wanted, 1.0, -1.0)
    direction = residual.copy()
    for _ in range(_STEPS):
        if (error := residual @ residual) < 1e-8:
            break
        moved = root * predict(direction) + _RIDGE * direction
        step = error / (direction @ moved)
        dual, residual = dual + step * direction, residual - step * moved
        direction = residual + (residual @ residual) / error * direction
    return predict(dual)
