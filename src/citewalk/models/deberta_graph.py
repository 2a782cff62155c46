"""Turns a DeBERTa-v3 classifier into an int8 ONNX graph that reads one unpadded input per call."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper

from citewalk.models.graph import FUSED
from citewalk.models.turned_graph import Tensors, TurnedGraph


def build_deberta_graph(config: dict[str, Any], tensor: Tensors) -> bytes:
    """Serialise a model that gives the classes' logits for the tokens `ids`.

    `positions` lists the relative positions that occur, and `pairs` (heads x tokens x tokens)
    says which of them each pair of tokens has.
    """
    if config["model_type"] != "deberta-v2" or not config.get("share_att_key"):
        raise ValueError(f"its type is {config['model_type']}")
    if "entailment" not in config.get("label2id", ()):
        raise ValueError("it has no class for entailment")
    graph = _Graph(config, tensor)
    words = graph.node("Gather", [graph.table("deberta.embeddings.word_embeddings"), "ids"])
    hidden = graph.norm(graph.node("Cast", [words], to=TensorProto.FLOAT), "deberta.embeddings")
    for layer in range(config["num_hidden_layers"]):
        hidden = graph.layer(hidden, f"deberta.encoder.layer.{layer}")
    first = graph.node("Gather", [hidden, graph.constant(np.array([0]))])
    pooled = graph.node("Gelu", [graph.exact(first, "pooler.dense")], domain=FUSED)
    shapes = {"ids": ["n"], "positions": ["positions"], "pairs": ["heads", "n", "n"]}
    inputs = [helper.make_tensor_value_info(n, TensorProto.INT32, s) for n, s in shapes.items()]
    return graph.serialise(inputs, graph.exact(pooled, "classifier"))


class _Graph(TurnedGraph):
    def __init__(self, config: dict[str, Any], tensor: Tensors) -> None:
        super().__init__(config, tensor)
        self._heads: int = config["num_attention_heads"]
        self._depth: int = config["hidden_size"] // self._heads
        table, norm = self.weight("deberta.encoder.rel_embeddings"), "deberta.encoder.LayerNorm"
        table = table - table.mean(axis=1, keepdims=True)
        table /= np.sqrt(table.var(axis=1, keepdims=True) + config["layer_norm_eps"])
        self._positions = table * self.weight(norm) + self.weight(norm, "bias")
        self._reversed_pairs = self.node("Transpose", ["pairs"], perm=[0, 2, 1])

    def layer(self, hidden: str, name: str) -> str:
        attended = self._attention(hidden, f"{name}.attention.self")
        hidden = self._residual(attended, hidden, f"{name}.attention.output")
        widened = self._affine(hidden, f"{name}.intermediate.dense")
        return self._residual(self.node("Gelu", [widened], domain=FUSED), hidden, f"{name}.output")

    def norm(self, hidden: str, name: str) -> str:
        parts = [self.constant(self.weight(f"{name}.LayerNorm", p)) for p in ("weight", "bias")]
        epsilon = self.config["layer_norm_eps"]
        return self.node("LayerNormalization", [hidden, *parts], epsilon=epsilon)

    def exact(self, source: str, name: str) -> str:
        product = self.node("MatMul", [source, self.constant(self.weight(name).T)])
        return self.node("Add", [product, self.constant(self.weight(name, "bias"))])

    def _attention(self, hidden: str, name: str) -> str:
        """Content attends to content, content to position, and position to content."""

        def by_head(part: str) -> str:
            split = self.reshape(self._affine(hidden, f"{name}.{part}"), self._heads, self._depth)
            return self.node("Transpose", [split], perm=[1, 0, 2])

        def to_positions(content: str, part: str, pairs: str) -> str:
            table = self._positions @ self.weight(f"{name}.{part}").T
            table += self.weight(f"{name}.{part}", "bias")
            table = table.reshape(-1, self._heads, self._depth).transpose(1, 0, 2)
            used = self.node("Gather", [self.constant(table), "positions"], axis=1)
            return self.node("GatherElements", [affinity(content, used), pairs], axis=2)

        def affinity(asking: str, read: str) -> str:
            scale = (3 * self._depth) ** -0.5
            return self.node("FusedMatMul", [asking, read], domain=FUSED, transB=1, alpha=scale)

        query, key = by_head("query_proj"), by_head("key_proj")
        from_key = to_positions(key, "query_proj", self._reversed_pairs)
        parts = [
            affinity(query, key),
            to_positions(query, "key_proj", "pairs"),
            self.node("Transpose", [from_key], perm=[0, 2, 1]),
        ]
        attention = self.node("Softmax", [self.node("Sum", parts)])
        gathered = self.node("MatMul", [attention, by_head("value_proj")])
        by_token = self.node("Transpose", [gathered], perm=[1, 0, 2])
        return self.reshape(by_token, self._heads * self._depth)

    def _residual(self, source: str, skip: str, name: str) -> str:
        return self.norm(self.node("Add", [self._affine(source, f"{name}.dense"), skip]), name)

    def _affine(self, source: str, name: str) -> str:
        bias = self.constant(self.weight(name, "bias"))
        return self.node("Add", [self.linear(source, name), bias])
