"""The linear models that weigh the readers' outputs. `benchmarks/fit_answers.py` fits them."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

Features = Mapping[str, float]


@cache
def weights() -> dict[str, dict[str, float]]:
    return dict(json.loads(files(__package__).joinpath("weights.json").read_text("utf-8")))


def score(model: str, features: Features) -> float:
    fitted = weights()[model]
    return fitted.get("bias", 0.0) + math.fsum(
        fitted.get(name, 0.0) * value for name, value in features.items()
    )


def chance(model: str, features: Features) -> float:
    return 0.5 + 0.5 * math.tanh(score(model, features) / 2)


def shares(scores: Sequence[float]) -> list[float]:
    """The softmax."""
    raised = [math.exp(each - max(scores)) for each in scores]
    return [each / sum(raised) for each in raised]
