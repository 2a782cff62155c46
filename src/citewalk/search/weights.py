"""The fitted numbers of the built-in tier. `benchmarks/fit.py` makes `weights.json`."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True, slots=True)
class Weights:
    first_pass: dict[str, float]
    """Over the direct signals. It picks the papers whose feedback and votes count."""
    second_pass: dict[str, float]
    """Over all signals."""
    verdict: float
    """For the Selector's log-odds. Chosen, since fits range from 0 to 0.6 with the query set."""
    selector: dict[str, float]
    """Log-odds of a yes, from `cross_encoder`, `cosine` and a `bias`."""


@cache
def fitted_weights() -> Weights:
    text = files("citewalk.search").joinpath("weights.json").read_text(encoding="utf-8")
    return Weights(**json.loads(text))
