"""Scores a Selector's decisions and probabilities against labelled pairs."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from citewalk.core.dates import DateRange
from citewalk.core.errors import CitewalkError
from citewalk.core.request import Judgement, Selector
from citewalk.evaluation.metrics import Estimate
from citewalk.evaluation.pairs import Pair
from citewalk.search.understanding import understand

_BATCH = 32
_BINS = 10
_RESAMPLES = 1_000
Array = NDArray[Any]


async def judge_pairs(
    selector: Selector, pairs: Sequence[Pair], advance: Callable[[int], None]
) -> list[Judgement]:
    judgements: list[Judgement] = []
    for start in range(0, len(pairs), _BATCH):
        advance(start)
        made = await asyncio.gather(
            *(
                selector.judge(understand(pair.request, DateRange()), [pair.paper])
                for pair in pairs[start : start + _BATCH]
            )
        )
        judgements += [judgement for [judgement] in made]
    return judgements


def summarise(pairs: Sequence[Pair], judgements: Sequence[Judgement]) -> dict[str, Any]:
    """Figures over the judged pairs. The unjudged are counted, and never taken for a no."""
    rows = [
        (pair.relevant, judgement.decision == "yes", judgement.probability)
        for pair, judgement in zip(pairs, judgements, strict=True)
        if judgement.decision != "unjudged"
    ]
    if not rows:
        raise CitewalkError(f"No pair was judged. {judgements[0].reason}")
    table, random = np.array(rows, float), np.random.default_rng(0)
    resampled = [_metrics(*random.choice(table, len(table)).T) for _ in range(_RESAMPLES)]
    estimates = {
        name: Estimate(value, *np.quantile([each[name] for each in resampled], (0.025, 0.975)))
        for name, value in _metrics(*table.T).items()
    }
    relevant, _, chances = table.T
    return {
        "pairs": len(rows),
        "relevant": int(relevant.sum()),
        "unjudged": len(pairs) - len(rows),
        **estimates,
        "calibration": _calibration(relevant, chances),
    }


def _metrics(relevant: Array, selected: Array, chances: Array) -> dict[str, float]:
    right = float(relevant @ selected)
    gaps = (
        each["pairs"] * abs(each["probability"] - each["relevant"])
        for each in _calibration(relevant, chances)
    )
    return {
        "precision": right / max(selected.sum(), 1),
        "recall": right / max(relevant.sum(), 1),
        "f1": 2 * right / max(selected.sum() + relevant.sum(), 1),
        "auc": _auc(chances[relevant == 1], np.sort(chances[relevant == 0])),
        "brier": float(np.mean((chances - relevant) ** 2)),
        "calibration_error": sum(gaps) / len(chances),
    }


def _auc(relevant: Array, others: Array) -> float:
    """How often a relevant paper outscores one of the sorted `others`. A tie counts half."""
    if not (len(relevant) and len(others)):
        return 0.5
    below, tied = (
        np.searchsorted(others, relevant, "left"),
        np.searchsorted(others, relevant, "right"),
    )
    return float((below + tied).mean() / (2 * len(others)))


def _calibration(relevant: Array, chances: Array) -> list[dict[str, float]]:
    """For each tenth of probability in use: what was predicted, and the share that was relevant."""
    bins = np.minimum((chances * _BINS).astype(int), _BINS - 1)
    return [
        {
            "pairs": int(inside.sum()),
            "probability": float(chances[inside].mean()),
            "relevant": float(relevant[inside].mean()),
        }
        for inside in (bins == each for each in np.unique(bins))
    ]
