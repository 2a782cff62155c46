"""Orders a run's candidates: a pure function of the pool, its judgements and the user's marks."""

import threading
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from citewalk.core.request import BUILT_IN
from citewalk.models.encoders import Floats, unit
from citewalk.search.ranking.feedback_signals import expected_merit, feedback_signals
from citewalk.search.ranking.learning import learned_relevance
from citewalk.search.ranking.link_signals import link_signals
from citewalk.search.ranking.pool_text import Array, Vocabulary
from citewalk.search.ranking.signals import Pool, Rarity, RequestTerms, Signals, direct_signals
from citewalk.search.ranking.weights import Weights
from citewalk.search.run.state import Candidate, Run
from citewalk.search.understanding.named_paper import is_named

_RULED_OUT = 20.0
_USER_TIERS = {"yes": 1, "no": -1}


class Evidence(NamedTuple):
    pool: Pool
    signals: Signals
    agreement: float


class Ranker:
    def __init__(self, request_vector: Floats, rarity: Rarity | None, weights: Weights) -> None:
        self._request_vector = request_vector
        self._rarity = rarity
        self.weights = weights
        self._vocabulary = Vocabulary()
        self._one_at_a_time = threading.Lock()
        self._remembered: tuple[object, Evidence] | None = None

    def rank(self, run: Run) -> None:
        """Score the candidates and sort them. Ties break by id."""
        # A step that ran out of time may still be ranking in its thread.
        with self._one_at_a_time:
            if run.candidates:
                self._rank(run)

    def evidence(self, run: Run) -> Evidence:
        """The built-in Selector's verdicts change none of this, so it is kept while they come."""
        candidates = sorted(run.candidates, key=lambda candidate: candidate.paper.id)
        decided = [_outranking_verdict(run, candidate) for candidate in candidates]
        found = [(c, c.paper, len(c.findings), c.vector is None) for c in candidates]
        state = (self.weights, decided, found)
        if self._remembered is None or self._remembered[0] != state:
            self._remembered = state, self._from_pool(run, candidates, np.array(decided))
        return self._remembered[1]

    def _from_pool(self, run: Run, candidates: list[Candidate], decided: Array) -> Evidence:
        absent = np.zeros(len(self._request_vector), np.int8)
        vectors = np.array([absent if c.vector is None else c.vector for c in candidates])
        text = self._vocabulary.matrix([candidate.paper for candidate in candidates])
        pool = Pool(candidates, text, unit(vectors))
        asked = RequestTerms(run.request.keywords, text, self._rarity)
        direct = direct_signals(pool, asked, self._request_vector)
        places = _places(weighted(direct, self.weights.first_pass) + _RULED_OUT * decided)
        links, agreement = link_signals(pool, asked, places)
        signals = direct | feedback_signals(pool, asked, places) | links
        weights = self.weights.second_pass(agreement)
        so_far = weighted(signals, {name: weights[name] for name in signals})
        signals["expected_merit"] = expected_merit(pool, _places(so_far + _RULED_OUT * decided))
        return Evidence(pool, signals, agreement)

    def _rank(self, run: Run) -> None:
        pool, signals, linked = self.evidence(run)
        excluded = np.array([_is_excluded(candidate) for candidate in pool.candidates])
        evidence = weighted(signals, self.weights.second_pass(linked)) - _RULED_OUT * excluded
        evidence += self.weights.verdict * (1 - linked) * _verdict_signal(pool.candidates)
        evidence = learned_relevance(pool, evidence)
        scores = sigmoid(evidence - np.sort(evidence)[-20:].mean() + 1)
        order: dict[Candidate, tuple[Any, ...]] = {}
        for candidate, score in zip(pool.candidates, scores.tolist(), strict=True):
            tier = _USER_TIERS.get(candidate.user_verdict or "", 0)
            if tier >= 0 and not run.options.preset and is_named(run.request, candidate.paper):
                tier = 2
            if run.header.selector != BUILT_IN:
                score = _led_by_model(candidate, score, alone=bool(run.options.preset))
            candidate.score = float(tier > 0) if tier else score
            order[candidate] = (-tier, -score, candidate.paper.id)
        run.candidates = sorted(pool.candidates, key=order.__getitem__)


def _verdict_signal(candidates: list[Candidate]) -> Array:
    """The Selector's log-odds, less those of a weak judged paper. Unjudged papers get 0."""
    chances = np.array(
        [c.judgement.probability if c.judgement else None for c in candidates], float
    )
    judged = ~np.isnan(chances)
    signal = np.zeros(len(candidates))
    if judged.any():
        clipped = np.clip(chances[judged], 1e-4, 1 - 1e-4)
        odds = np.log(clipped / (1 - clipped))
        signal[judged] = odds - np.quantile(odds, 0.25)
    return signal


def weighted(signals: Signals, weights: Mapping[str, float]) -> Array:
    return np.asarray(sum(weight * signals[name] for name, weight in weights.items()))


def sigmoid(log_odds: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


def _places(scores: Array) -> Array:
    return np.argsort(np.argsort(-scores, kind="stable")).astype(float)


def _outranking_verdict(run: Run, candidate: Candidate) -> float:
    """Above 0 for a yes and below for a no: from the user, an exclusion or a language model."""
    if verdict := candidate.user_verdict:
        return 2.0 * _USER_TIERS.get(verdict, 0)
    if _is_excluded(candidate):
        return -1.0
    if run.header.selector != BUILT_IN and candidate.judgement:
        return _USER_TIERS.get(candidate.judgement.decision, 0)
    return 0.0


def _is_excluded(candidate: Candidate) -> bool:
    return candidate.judgement is not None and candidate.judgement.is_excluded


def _led_by_model(candidate: Candidate, score: float, *, alone: bool) -> float:
    """A language model's probability decides. Unless `alone`, the other signals order near ties."""
    judgement = candidate.judgement
    if judgement is None or judgement.probability is None:
        return 0.0 if alone else 0.2 * score
    if alone:
        return judgement.probability
    blended = 0.9 * judgement.probability + 0.1 * score
    return 0.5 + blended / 2 if judgement.decision == "yes" else blended / 2
