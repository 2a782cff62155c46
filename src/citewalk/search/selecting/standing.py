"""How likely each paper is to be wanted, from its place among its rivals."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from citewalk.core.request import Decision, Request
from citewalk.search.ranking.pool_text import Array
from citewalk.search.ranking.ranker import log_odds, sigmoid, weighted
from citewalk.search.ranking.signals import Signals
from citewalk.search.understanding.one_paper import wants_one_paper

_LEADERS = 5
_USUAL_AGREEMENT, _FULL_POOL = 0.3, 300
_WORDS_COUNTED = (3, 40)
# A set's F1 is highest when it takes each paper whose chance is over half of that F1.
_YES, _SHARE_OF_BEST = 0.2, 0.5
_MAYBE = 0.1
_FEW, _CLOSE_MATCH = 30, 0.75
_LEAST_BEST_MATCH, _LEAST_MATCH = 0.35, 0.05


@dataclass(frozen=True, slots=True)
class Field:
    """The papers that compete for a yes, best first."""

    request: Request
    scores: Array
    matches: Array
    """NaN for a paper that has not been judged."""
    in_play: NDArray[np.bool_]
    """False for a paper that a condition keeps from a yes. It takes no place from another."""
    agreement: float
    """How far the most cited candidates are also those that match."""


def standings(field: Field, weights: Mapping[str, float]) -> tuple[list[Decision], Array]:
    """Each paper's decision on the topic, and its probability."""
    judged, matches = ~np.isnan(field.matches), np.nan_to_num(field.matches)
    if not judged.any():
        return ["unjudged"] * len(judged), matches
    # The best of a poor field stands out too, so a paper must also match by itself, and about as
    # well as those whose place it takes.
    barred, best = matches[~field.in_play], matches.max()
    least = max(_LEAST_MATCH, np.median(barred) / 2 if len(barred) else 0)
    chances = sigmoid(weighted(signals(field), weights))
    chances *= np.minimum(matches / least, 1) * min(2 * best, 1)
    fit = (matches >= least) & (best >= _LEAST_BEST_MATCH)
    likeliest = chances[fit & field.in_play].max(initial=0)
    yes = fit & (chances >= min(_YES, _SHARE_OF_BEST * likeliest))
    if len(matches) <= _FEW:  # a place among so few says little, so a close match is enough
        yes |= fit & (matches >= _CLOSE_MATCH)
    if wants_one_paper(field.request.text):
        # Links favour what is well known, so the best match may rank far below the leader.
        best_two = [np.argmax(each * (fit & field.in_play)) for each in (chances, matches)]
        yes = fit & np.isin(np.arange(len(fit)), best_two)
        chances[~yes] /= max(chances.sum(), 1)
    maybe = (matches >= 0.5) | (fit & (chances >= _MAYBE))
    return np.where(yes, "yes", np.where(maybe, "maybe", "no")).tolist(), chances


def signals(field: Field) -> Signals:
    """`share` and `place` are the paper's own. The rest tell how many papers the request wants."""
    evidence, same = log_odds(field.scores), np.ones(len(field.scores))
    rivals = evidence[field.in_play] if field.in_play.any() else evidence
    place = np.log(1 + np.cumsum(field.in_play) - field.in_play)
    # In a small pool the most cited papers can't but be among the best, whatever is asked.
    trust = min(len(evidence) / _FULL_POOL, 1) ** 2
    agreement = _USUAL_AGREEMENT + trust * (field.agreement - _USUAL_AGREEMENT)
    leaders = log_odds(field.matches[~np.isnan(field.matches)][:_LEADERS]).mean()
    words = np.clip(len(field.request.topic.split()), *_WORDS_COUNTED)
    return {
        "share": np.minimum(evidence - np.logaddexp.reduce(rivals), 0),
        "place": place,
        "place_by_length": place * np.log(words),
        "agreement": same * agreement,
        "leaders": same * leaders * (1 - agreement),
        "bias": same,
    }
