"""What the best candidates so far say about the others. `places` counts from 0, best first.

A paper is only ever compared with the others, or the leaders would just confirm themselves.
"""

import numpy as np

from citewalk.models.encoders import unit
from citewalk.search.ranking.pool_text import Array
from citewalk.search.ranking.signals import Pool, RequestTerms, Signals, scaled

_FEEDBACK_DEPTH, _FEEDBACK_REACH = 50, 3.0
_NEIGHBOURS, _NEIGHBOURHOOD = 8, 300
_TEACHERS, _TEACHING_REACH, _MEANING = 150, 10.0, 0.3


def feedback_signals(pool: Pool, asked: RequestTerms, places: Array) -> Signals:
    weights = np.exp(-places / _FEEDBACK_REACH) * (places < _FEEDBACK_DEPTH)
    others = np.maximum(weights.sum() - weights, 1e-9)
    by_meaning = pool.vectors @ (weights @ pool.vectors).astype(np.float32) - weights
    by_words = pool.text.apply(pool.text.combine(weights)) - weights
    return {
        "like_in_meaning": pool.relative(by_meaning / others),
        "like_in_words": np.sqrt(scaled(np.maximum(by_words, 0) / others)),
        "implied_coverage": _implied_coverage(pool, asked, places),
    }


def _implied_coverage(pool: Pool, asked: RequestTerms, places: Array) -> Array:
    """The share of the request in a paper, which may borrow a term from its nearest neighbours.

    So "LLM" counts for a paper that says "GPT-4", while a part that it is not about stays missing.
    """
    has, known = asked.counts > 0, pool.vectors.any(axis=1)
    lenders = np.flatnonzero(known)[np.argsort(places[known])[:_NEIGHBOURHOOD]]
    if len(lenders) <= _NEIGHBOURS:
        return np.asarray(has @ asked.weights)
    centred = unit(pool.vectors - pool.vectors[known].mean(axis=0))
    distance = -centred @ centred[lenders].T
    distance[lenders, np.arange(len(lenders))] = np.inf
    nearest = lenders[np.argpartition(distance, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]]
    borrowed = (np.sqrt(has[nearest].mean(axis=1)) * ~has) @ asked.weights
    return np.asarray(has @ asked.weights + pool.relative(borrowed))


def expected_merit(pool: Pool, places: Array) -> Array:
    """The merit of each paper's place, as a ridge regression on words and vectors predicts it.

    It learns from the best papers what puts one near the top, and so evens out chance places.
    """
    teachers = np.argsort(places)[:_TEACHERS]
    merit = 1 / (1 + places[teachers] / _TEACHING_REACH)
    merit -= merit.mean()
    vectors = pool.vectors[teachers]
    kernel = pool.text.cosines(teachers) + _MEANING * vectors @ vectors.T
    inverse = np.linalg.inv(kernel + np.eye(len(teachers)))
    dual = np.zeros(len(places))
    dual[teachers] = inverse @ merit
    expected = pool.text.apply(pool.text.combine(dual))
    expected += _MEANING * pool.vectors @ (dual[teachers] @ vectors).astype(np.float32)
    expected[teachers] = merit - dual[teachers] / np.diag(inverse)  # as if each were left out
    return expected
