"""PaSa's retrieval metrics, and intervals for any mean over queries."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

CUTOFFS = (20, 50, 100)
_RESAMPLES = 2_000


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean with its 95% bootstrap interval."""

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.mean:.3f} [{self.low:.3f}, {self.high:.3f}]"


def estimate(values: Sequence[float]) -> Estimate:
    sample, random = np.array(values, float), np.random.default_rng(0)
    means = [random.choice(sample, len(sample)).mean() for _ in range(_RESAMPLES)]
    low, high = np.quantile(means, (0.025, 0.975)).tolist()
    return Estimate(float(sample.mean()), low, high)


def retrieval_metrics(
    ranked: Sequence[str], selected: Collection[str] | None, relevant: Collection[str]
) -> dict[str, float]:
    """One query's figures. An empty denominator gives 0. A baseline selects nothing: None."""
    gold = set(relevant)

    def recall(found: Collection[str]) -> float:
        return len(gold.intersection(found)) / len(gold) if gold else 0.0

    metrics = {"crawler_recall": recall(ranked)}
    if selected is not None:
        chosen = set(selected)
        metrics["precision"] = len(gold & chosen) / len(chosen) if chosen else 0.0
        metrics["recall"] = recall(chosen)
    return metrics | {f"recall@{cutoff}": recall(ranked[:cutoff]) for cutoff in CUTOFFS}
