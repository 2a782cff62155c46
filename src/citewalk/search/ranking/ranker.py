"""Orders a run's candidates: a pure function of the pool, its judgements and the user's marks."""

import threading
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from citewalk.core.request import Request
from citewalk.models.encoders import Floats, unit
from citewalk.search.ranking.feedback_signals import expected_merit, feedback_signals
from citewalk.search.ranking.learning import learned_relevance
from citewalk.search.ranking.link_signals import link_signals
from citewalk.search.ranking.pool_text import Array, Vocabulary
from citewalk.search.ranking.signals import Pool, Rarity, RequestTerms, Signals, direct_signals
from citewalk.search.ranking.weights import Weights
from citewalk.search.run.values import Candidate
from citewalk.search.understanding.named_paper import is_named

Say = Literal["advise", "lead", "decide"]
"""How much verdicts count: as one signal, before the other signals, or alone."""

_RULED_OUT = 20.0
_CONDITION = 1.0
_USER_TIERS = {"yes": 1, "no": -1}


class Evidence(NamedTuple):
    pool: Pool
    signals: Signals
    agreement: float


class Ranker:
    """Changes nothing that it is given. It only remembers its own work, to be quick."""

    def __init__(
        self,
        request: Request,
        request_vector: Floats,
        rarity: Rarity | None,
        weights: Weights,
        verdicts: Say = "advise",
    ) -> None:
        self._request = request
        self._request_vector = request_vector
        self._rarity = rarity
        self._weights = weights
        self._verdicts = verdicts
        self._vocabulary = Vocabulary()
        self._one_at_a_time = threading.Lock()
        self._remembered: tuple[object, Evidence] | None = None

    def rank(self, candidates: Sequence[Candidate]) -> dict[Candidate, float]:
        """The scores, best first. A mark moves its paper but not its score. Ties break by id."""
        if not candidates:
            return {}
        pool, signals, linked = self.evidence(candidates)
        excluded = np.array([_is_excluded(candidate) for candidate in pool.candidates])
        evidence = weighted(signals, self._weights.second_pass(linked)) - _RULED_OUT * excluded
        evidence += self._weights.verdict * (1 - linked) * _verdict_signal(pool.candidates)
        evidence += [_conditions_signal(candidate) for candidate in pool.candidates]
        # What is learned from a paper's own mark says nothing about it.
        taught = np.array([c.user_verdict in _USER_TIERS for c in pool.candidates])
        scores = _relative(evidence)
        if not taught.all():
            scores[~taught] = _relative(learned_relevance(pool, evidence)[~taught])
        scored = map(self._placed, pool.candidates, scores.tolist())
        order = sorted(zip(scored, pool.candidates, strict=True), key=lambda pair: pair[0])
        return {candidate: -lack for (_, lack), candidate in order}

    def evidence(self, candidates: Sequence[Candidate]) -> Evidence:
        """Verdicts that only advise change none of this, so it is kept while they come."""
        by_id = sorted(candidates, key=lambda candidate: candidate.paper.id)
        decided = [self._outranking_verdict(candidate) for candidate in by_id]
        state = decided, [(c, c.paper, len(c.findings), c.vector is None) for c in by_id]
        with self._one_at_a_time:  # a step that ran out of time may still be at it in its thread
            if self._remembered is None or self._remembered[0] != state:
                self._remembered = state, self._from_pool(by_id, np.array(decided))
            return self._remembered[1]

    def _from_pool(self, candidates: list[Candidate], decided: Array) -> Evidence:
        absent = np.zeros(len(self._request_vector), np.int8)
        vectors = np.array([absent if c.vector is None else c.vector for c in candidates])
        text = self._vocabulary.matrix([candidate.paper for candidate in candidates])
        pool = Pool(candidates, text, unit(vectors))
        asked = RequestTerms(self._request.keywords, text, self._rarity)
        direct = direct_signals(pool, asked, self._request_vector)
        places = _places(weighted(direct, self._weights.first_pass) + _RULED_OUT * decided)
        links, agreement = link_signals(pool, asked, places)
        signals = direct | feedback_signals(pool, asked, places) | links
        weights = self._weights.second_pass(agreement)
        so_far = weighted(signals, {name: weights[name] for name in signals})
        signals["expected_merit"] = expected_merit(pool, _places(so_far + _RULED_OUT * decided))
        return Evidence(pool, signals, agreement)

    def _placed(self, candidate: Candidate, score: float) -> tuple[int, float]:
        """A key that sorts the best first."""
        tier = _USER_TIERS.get(candidate.user_verdict or "", 0)
        if self._verdicts != "decide" and is_named(self._request, candidate.paper):
            return (1 if tier < 0 else -2), -1.0
        if self._verdicts != "advise":
            score = _led_by_verdict(candidate, score, alone=self._verdicts == "decide")
        return -tier, -score

    def _outranking_verdict(self, candidate: Candidate) -> float:
        """Above 0 for a yes and below for a no: by the user, an exclusion or a leading verdict."""
        if verdict := candidate.user_verdict:
            return 2.0 * _USER_TIERS.get(verdict, 0)
        if _is_excluded(candidate):
            return -1.0
        if self._verdicts != "advise" and candidate.judgement:
            return _USER_TIERS.get(candidate.judgement.decision, 0)
        return 0.0


def _relative(evidence: Array) -> Array:
    return sigmoid(evidence - np.sort(evidence)[-20:].mean() + 1)


def _verdict_signal(candidates: list[Candidate]) -> Array:
    """The Selector's log-odds, less those of a weak judged paper. Unjudged papers get 0."""
    chances = np.array([c.judgement.on_topic if c.judgement else None for c in candidates], float)
    judged = ~np.isnan(chances)
    signal = np.zeros(len(candidates))
    if judged.any():
        odds = log_odds(chances[judged])
        signal[judged] = odds - np.quantile(odds, 0.25)
    return signal


def weighted(signals: Signals, weights: Mapping[str, float]) -> Array:
    return np.asarray(sum(weight * signals[name] for name, weight in weights.items()))


def sigmoid(log_odds: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


def log_odds(chances: Array) -> Array:
    clipped = np.clip(chances, 1e-4, 1 - 1e-4)
    return np.asarray(np.log(clipped / (1 - clipped)))


def _conditions_signal(candidate: Candidate) -> float:
    """Up for each preferred condition that is met, and down if a required one is not."""
    readings = candidate.judgement.criteria if candidate.judgement else ()
    lacking = any(r.wanted and not r.preferred and r.verdict != "met" for r in readings)
    return _CONDITION * (sum(r.preferred and r.verdict == "met" for r in readings) - lacking)


def _places(scores: Array) -> Array:
    return np.argsort(np.argsort(-scores, kind="stable")).astype(float)


def _is_excluded(candidate: Candidate) -> bool:
    return candidate.judgement is not None and candidate.judgement.is_excluded


def _led_by_verdict(candidate: Candidate, score: float, *, alone: bool) -> float:
    """The Selector's probability decides. Unless `alone`, the other signals order near ties."""
    judgement = candidate.judgement
    if judgement is None or judgement.probability is None:
        return 0.0 if alone else 0.2 * score
    if alone:
        return judgement.probability
    blended = 0.9 * judgement.probability + 0.1 * score
    return 0.5 + blended / 2 if judgement.decision != "no" else blended / 2
