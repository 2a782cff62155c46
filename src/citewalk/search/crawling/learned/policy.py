"""The small network that decides on each offer. `citewalk train policy` makes its file."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Self

import numpy as np

from citewalk.core.errors import CitewalkError
from citewalk.search.crawling.learned.offers import FEATURES, Offer
from citewalk.search.ranking.sparse import Array
from citewalk.search.run.state import Run

_FORMAT = 1


@dataclass(frozen=True, slots=True)
class Network:
    """One hidden layer, beside a straight path from the features to the output."""

    hidden: Array
    hidden_bias: Array
    output: Array
    straight: Array

    def activations(self, rows: Array) -> Array:
        return np.asarray(np.tanh(rows @ self.hidden + self.hidden_bias))

    def outputs(self, rows: Array, activations: Array | None = None) -> Array:
        activations = self.activations(rows) if activations is None else activations
        return np.asarray(activations @ self.output + rows @ self.straight)

    async def choose(self, run: Run, offers: Sequence[Offer], rows: Array) -> Array:
        """A `Chooser`: the log-odds of taking each offer."""
        return self.outputs(rows)

    @property
    def arrays(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def to_json(self) -> str:
        weights = {name: each.astype(float).round(4).tolist() for name, each in self.arrays.items()}
        return json.dumps({"format": _FORMAT, "features": FEATURES, **weights}) + "\n"

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        if (stored["format"], tuple(stored["features"])) != (_FORMAT, FEATURES):
            raise ValueError("it is of another version")
        network = cls(*(np.array(stored[field.name], np.float32) for field in fields(cls)))
        if not np.isfinite(network.outputs(np.ones((1, len(FEATURES))))).all():
            raise ValueError("a weight is not a number")
        return network


def load_policy(file: Path | None) -> Network:
    """The user's, or the one that ships."""
    if file is None:
        return _shipped()
    try:
        return Network.from_json(file.expanduser().read_text(encoding="utf-8"))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise CitewalkError(
            f"The setting crawler_policy names {file}, which is no usable policy ({error}). "
            "Make one with `citewalk train policy`, or remove the setting."
        ) from None


@cache
def _shipped() -> Network:
    file = files("citewalk.search.crawling.learned").joinpath("policy.json")
    return Network.from_json(file.read_text(encoding="utf-8"))
