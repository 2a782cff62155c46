"""How likely each paper is to be wanted, from its place among its rivals."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from citewalk.core.request import Decision, Request
from citewalk.search.ranking.pool_text import Array
from citewalk.search.ranking.ranker import log_odds, sigmoid, weighted
from citewalk.search.ranking.signals import Signals
from citewalk.search.ranking.weights import Weights

_LEADERS = 5
_LEAST_MATCH = 0.25


@dataclass(frozen=True, slots=True)
class Field:
    """The papers that compete for a yes, best first."""

    request: Request
    scores: Array
    matches: Array
    """NaN for a paper that has not been judged."""
    in_play: NDArray[np.bool_]
    """False for a paper that a condition keeps from a yes. It takes no place from another."""


def standings(field: Field, weights: Weights) -> tuple[list[Decision], Array]:
    """Each paper's decision on the topic, and its probability."""
    if np.isnan(field.matches).all():
        return ["unjudged"] * len(field.scores), np.zeros(len(field.scores))
    chances = sigmoid(weighted(signals(field), weights.standing))
    best = np.nanmax(field.matches)
    chances *= min(1, 2 * best)
    yes = (chances >= 0.3) & (best >= _LEAST_MATCH)
    maybe = (field.matches >= 0.5) | (chances >= 0.1)
    return np.where(yes, "yes", np.where(maybe, "maybe", "no")).tolist(), chances


def signals(field: Field) -> Signals:
    place = np.log(1 + np.cumsum(field.in_play) - field.in_play)
    match = log_odds(np.nan_to_num(field.matches, nan=0.3))
    return {"place": place, "match": match, "bias": np.ones(len(place))}
