"""The fitted numbers of the built-in tier. `benchmarks/fit.py` makes `weights.json`."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True, slots=True)
class Weights:
    first_pass: dict[str, float]
    """Over the direct signals. It picks the papers whose feedback and votes count."""
    sparse: dict[str, float]
    linked: dict[str, float]
    """Over all signals: where links say little, and where they say much."""
    verdict: float
    """For the Selector's log-odds, where links say little.

    It is chosen, not fitted: labels that are citations want 0, and experts' labels want more.
    """
    selector: dict[str, float]
    """Log-odds that a paper alone matches, from `cross_encoder`, `cosine` and a `bias`."""
    standing: dict[str, float]
    """Log-odds that a paper is wanted, given its rivals. `benchmarks/selection.py` fits them."""
    condition: dict[str, float]
    """Log-odds that a condition is met. `benchmarks/exclusions.py` fits them."""

    def second_pass(self, agreement: float) -> dict[str, float]:
        return {
            name: (1 - agreement) * weight + agreement * self.linked[name]
            for name, weight in self.sparse.items()
        }


@cache
def fitted_weights() -> Weights:
    text = files("citewalk.search.ranking").joinpath("weights.json").read_text(encoding="utf-8")
    return Weights(**json.loads(text))
