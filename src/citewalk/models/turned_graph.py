"""Int8 layers for the larger models, a few of whose activations dwarf the rest."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from citewalk.models.graph import FUSED, WEIGHT_RANGE, Builder

Tensors = Callable[[str], NDArray[Any]]

_BLOCK = 64
_TURN = (reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 6) / np.sqrt(_BLOCK)).astype(np.float32)


class TurnedGraph(Builder):
    """Turns each layer's inputs and weights by one orthogonal (Hadamard) matrix before rounding.

    That leaves their product as it was and spreads the large values out, so that the others don't
    round to nothing. It cuts Flan-T5's error from .45 to .15 in log-odds.
    """

    def __init__(self, config: dict[str, Any], tensor: Tensors) -> None:
        super().__init__()
        self.config, self._tensor = config, tensor
        self._turn = self.constant(_TURN)
        self._step, self._zero = self.constant(np.float32(1 / 127)), self.constant(np.uint8(128))
        self._in_bytes: dict[str, tuple[str, str]] = {}

    def weight(self, name: str, part: str = "weight") -> NDArray[np.float32]:
        return np.asarray(self._tensor(f"{name}.{part}"), np.float32)

    def table(self, name: str) -> str:
        return self.constant(np.asarray(self._tensor(f"{name}.weight"), np.float16))

    def linear(self, source: str, name: str) -> str:
        matrix = self.weight(name)
        matrix = (matrix.reshape(-1, _BLOCK) @ _TURN).reshape(matrix.shape)
        scale = np.maximum(np.abs(matrix).max(axis=1), 1e-8) / WEIGHT_RANGE
        weights = self.constant(np.round(matrix / scale[:, None]).astype(np.int8).T)
        if source not in self._in_bytes:
            self._in_bytes[source] = self._quantise(source, matrix.shape[1])
        rounded, largest = self._in_bytes[source]
        inputs = [rounded, weights, self._step, self.constant(scale), self._zero]
        return self.node("Mul", [self.node("MatMulIntegerToFloat", inputs, domain=FUSED), largest])

    def _quantise(self, source: str, width: int) -> tuple[str, str]:
        """Each token has its own scale, so no reply's score depends on another's."""
        turned = self.reshape(
            self.node("MatMul", [self.reshape(source, _BLOCK), self._turn]), width
        )
        largest = self.node("ReduceMax", [self.node("Abs", [turned])], axes=[1])
        scaled = self.node("Div", [turned, largest])
        return self.node("QuantizeLinear", [scaled, self._step, self._zero]), largest
