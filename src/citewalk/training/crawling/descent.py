"""Gradient descent on the policy's kind of network."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from citewalk.search.crawling.learned.offers import FEATURES
from citewalk.search.crawling.learned.policy import Network
from citewalk.search.ranking.sparse import Array

Slope = Callable[[Array, Array], Array]
"""Given some rows' places and outputs, how the loss grows with each output."""

_WIDTH = 16
_BATCH, _LEAST_STEPS = 8192, 8
_MOMENTUM, _MEMORY = 0.9, 0.999


def untrained(random: np.random.Generator) -> Network:
    hidden = random.normal(0, 0.5 / len(FEATURES) ** 0.5, (len(FEATURES), _WIDTH))
    arrays = hidden, np.zeros(_WIDTH), random.normal(0, 0.1, _WIDTH), np.zeros(len(FEATURES))
    return Network(*(each.astype(np.float32) for each in arrays))


class Descent:
    """AdamW. Each step makes a new `network`, so earlier ones can be kept."""

    def __init__(self, network: Network, random: np.random.Generator, decay: float) -> None:
        self.network = network
        self._random, self._decay = random, decay
        self._means = {name: np.zeros_like(each) for name, each in network.arrays.items()}
        self._squares = dict(self._means)
        self._steps = 0

    def epoch(self, rows: Array, slope: Slope, rate: float) -> None:
        batches = min(max(len(rows) // _BATCH, _LEAST_STEPS), len(rows))
        for places in np.array_split(self._random.permutation(len(rows)), batches):
            self._step(self._gradients(rows[places], places, slope), rate)

    def _gradients(self, rows: Array, places: Array, slope: Slope) -> dict[str, Array]:
        activations = self.network.activations(rows)
        outer = slope(places, self.network.outputs(rows, activations)) / np.float32(len(rows))
        inner = np.outer(outer, self.network.output) * (1 - activations**2)
        return {
            "hidden": rows.T @ inner,
            "hidden_bias": inner.sum(axis=0),
            "output": outer @ activations,
            "straight": outer @ rows,
        }

    def _step(self, gradients: dict[str, Array], rate: float) -> None:
        self._steps += 1
        correction = (1 - _MEMORY**self._steps) ** 0.5 / (1 - _MOMENTUM**self._steps)
        moved = {}
        for name, weights in self.network.arrays.items():
            self._means[name] = _MOMENTUM * self._means[name] + (1 - _MOMENTUM) * gradients[name]
            self._squares[name] = (
                _MEMORY * self._squares[name] + (1 - _MEMORY) * gradients[name] ** 2
            )
            direction = correction * self._means[name] / (np.sqrt(self._squares[name]) + 1e-8)
            moved[name] = (weights - rate * (direction + self._decay * weights)).astype(np.float32)
        self.network = replace(self.network, **moved)
