"""Fits the ranking's weights to labelled crawls. fit.py and recall.py both use it."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.sparse import csr_matrix
from scipy.special import expit, log_softmax

from citewalk.search.ranking.ranker import weighted
from citewalk.search.ranking.signals import Signals
from citewalk.search.ranking.weights import Weights

WEIGHTS_FILE = Path(__file__).parents[1] / "src/citewalk/search/ranking/weights.json"
OFTEN_MISSING = ("search_rank", "cited_in_passage", "co_cited_in_sentence")
POORER_SHARE = 0.25
SOFTMAX_PENALTY, RANK_PENALTY = 0.05, 0.005
DEPTH, GOLD_PER_QUERY, FLAT_RANKS = 250, 8, 20
SMALL_SET = 12


@dataclass
class Example:
    """One query's pool."""

    query_set: str
    signals: Signals
    agreement: float
    gold: np.ndarray
    all_gold: int


def shares(examples: Sequence[Example]) -> np.ndarray:
    """What one gold paper of each counts for. The sets count equally, unless they are tiny."""
    sizes = Counter(each.query_set for each in examples)
    return np.array(
        [1 / each.all_gold / max(sizes[each.query_set], SMALL_SET) for each in examples]
    )


def fit_softmax(examples: Sequence[Example], names: Sequence[str]) -> dict[str, float]:
    """Make the gold papers likely under a softmax over each query's pool.

    Evidence of relevance may only count for a paper, which keeps the weights from exploiting
    one collection's quirks.
    """
    tables = [np.column_stack([each.signals[name] for name in names]) for each in examples]
    spread = np.vstack(tables).std(axis=0)  # so that the penalty treats all signals alike
    targets = [share * each.gold for share, each in zip(shares(examples), examples, strict=True)]
    total = sum(target.sum() for target in targets)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = SOFTMAX_PENALTY * weights @ weights, 2 * SOFTMAX_PENALTY * weights
        for table, target in zip(tables, targets, strict=True):
            log_chances = log_softmax(table @ (weights / spread))
            value -= target @ log_chances / total
            slope = slope + (target.sum() * np.exp(log_chances) - target) @ table / spread / total
        return value, slope

    return named(names, least(loss, len(names)) / spread)


def fit_second_pass(examples: Sequence[Example], start: Weights) -> Weights:
    """Lower the gold papers' smoothed ranks. `start` chooses the candidates that are compared."""
    names = list(examples[0].signals)
    kept = np.array([name not in OFTEN_MISSING for name in names] * 2)
    tables, pools, places, counts = [], [], [], []
    for each, share in zip(examples, shares(examples), strict=True):
        best = np.argsort(-weighted(each.signals, start.second_pass(0.5)))[:DEPTH]
        if len(best) < DEPTH or not len(gold := np.flatnonzero(each.gold[best])):
            continue
        table = np.column_stack([each.signals[name][best] for name in names])
        table = np.hstack([(1 - each.agreement) * table, each.agreement * table])
        sample = gold[:: max(len(gold) // GOLD_PER_QUERY, 1)]
        # Once more without what many sources lack, so that the other signals can stand in.
        for version, part in ((table, 1 - POORER_SHARE), (table * kept, POORER_SHARE)):
            pools += [len(tables)] * len(sample)
            places += [*sample]
            counts += [part * share * len(gold) / len(sample)] * len(sample)
            tables.append(version)
    tables, counts = np.array(tables, np.float32), np.array(counts) / sum(counts)
    spread = tables.std(axis=1).mean(axis=0) + 1e-3
    by_pool = csr_matrix((np.ones(len(pools)), (pools, np.arange(len(pools)))))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = tables @ (weights / spread).astype(np.float32)
        ahead = expit(scores[pools] - scores[pools, places][:, None])
        ranks = ahead.sum(axis=1, dtype=float) + FLAT_RANKS
        pull = ahead * (1 - ahead) * (counts / ranks)[:, None]
        pull[np.arange(len(pools)), places] -= pull.sum(axis=1)
        slope = np.einsum("pc,pcs->s", (by_pool @ pull).astype(np.float32), tables) / spread
        penalty = RANK_PENALTY * weights @ weights
        return counts @ np.log(ranks) + penalty, slope + 2 * RANK_PENALTY * weights

    best = least(loss, 2 * len(names)) / spread
    scores = tables @ best

    def surprise(scale: float) -> float:
        return -counts @ log_softmax(scale * scores, axis=1)[pools, places]

    # Ranks don't fix the scale. This makes the scores log-odds, as the verdicts are.
    sparse, linked = np.split(best * minimize_scalar(surprise, bounds=(0.01, 2)).x, 2)
    return replace(start, sparse=named(names, sparse), linked=named(names, linked))


def fit_logistic(
    tables: Sequence[Signals], labels: Sequence[np.ndarray], counts=1.0, penalty: float = 1.0
) -> dict[str, float]:
    """Log-odds of the labels, by Newton's method. `counts` says what each row counts for."""
    names, wanted = list(tables[0]), np.concatenate(labels)
    rows = np.vstack([np.column_stack([table[name] for name in names]) for table in tables])
    ridge, weights = np.diag(penalty * rows.var(axis=0)), np.zeros(len(names))
    for _ in range(30):
        chances = expit(rows @ weights)
        curvature = (rows.T * counts * chances * (1 - chances)) @ rows + ridge
        slope = rows.T @ (counts * (chances - wanted)) + ridge @ weights
        weights -= np.linalg.solve(curvature, slope)
    return named(names, weights)


def save_weights(weights: Weights) -> None:
    WEIGHTS_FILE.write_text(json.dumps(asdict(weights), indent=2) + "\n", encoding="utf-8")


def least(loss, size: int) -> np.ndarray:
    options = {"maxiter": 60, "ftol": 1e-6}
    start, bounds = np.full(size, 0.1), [(0, None)] * size
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x


def named(names: Sequence[str], values: np.ndarray) -> dict[str, float]:
    return {name: round(float(value), 3) for name, value in zip(names, values, strict=True)}
