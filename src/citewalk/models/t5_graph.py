"""Turns a Flan-T5 checkpoint, which has no ONNX file, into an int8 graph that scores replies.

Nothing is generated: the decoder reads all the given replies to one prompt in one pass.
"""

from typing import Any

import numpy as np
from onnx import TensorProto, helper

from citewalk.models.graph import FUSED
from citewalk.models.turned_graph import Tensors, TurnedGraph

_UNSEEN = -1e9


def build_t5_graph(config: dict[str, Any], tensor: Tensors) -> bytes:
    """Serialise a model that gives the next token's log-probabilities after each of `replies`.

    `prompt` and `replies` are tokens. `prompt_buckets` and `replies_buckets` give the relative
    position of each pair of them; one past the last bucket hides a token from another.
    """
    if (config["model_type"], config.get("feed_forward_proj")) != ("t5", "gated-gelu"):
        raise ValueError(f"its type is {config['model_type']}")
    graph = _Graph(config, tensor)
    prompt = graph.stack("encoder", "prompt", config["num_layers"])
    replies = graph.stack("decoder", "replies", config["num_decoder_layers"], prompt)
    shapes = {name: [name] for name in ("prompt", "replies")}
    shapes |= {f"{name}_buckets": [name, name] for name in shapes}
    inputs = [helper.make_tensor_value_info(n, TensorProto.INT32, s) for n, s in shapes.items()]
    return graph.serialise(inputs, graph.node("LogSoftmax", [graph.linear(replies, "lm_head")]))


class _Graph(TurnedGraph):
    def __init__(self, config: dict[str, Any], tensor: Tensors) -> None:
        super().__init__(config, tensor)
        self._words = self.table("shared")

    def stack(self, name: str, tokens: str, layers: int, prompt: str = "") -> str:
        """The encoder, or with the encoded `prompt` the decoder."""
        words = self.node("Gather", [self._words, tokens])
        hidden = self.node("Cast", [words], to=TensorProto.FLOAT)
        table = self.weight(f"{name}.block.0.layer.0.SelfAttention.relative_attention_bias")
        table = np.vstack([table, np.full_like(table[:1], _UNSEEN)]).T
        bias = self.node("Gather", [self.constant(table), f"{tokens}_buckets"], axis=1)
        for block in range(layers):
            layer = f"{name}.block.{block}.layer"
            normed = self._norm(hidden, f"{layer}.0.layer_norm")
            gathered = self._attention(normed, normed, f"{layer}.0.SelfAttention", bias)
            hidden = self.node("Add", [hidden, gathered])
            if prompt:
                normed = self._norm(hidden, f"{layer}.1.layer_norm")
                gathered = self._attention(normed, prompt, f"{layer}.1.EncDecAttention")
                hidden = self.node("Add", [hidden, gathered])
            fed = self._feed_forward(hidden, f"{layer}.{2 if prompt else 1}")
            hidden = self.node("Add", [hidden, fed])
        return self._norm(hidden, f"{name}.final_layer_norm")

    def _attention(self, asking: str, read: str, name: str, bias: str = "") -> str:
        heads, depth = self.config["num_heads"], self.config["d_kv"]

        def by_head(source: str, part: str, order: list[int]) -> str:
            split = self.reshape(self.linear(source, f"{name}.{part}"), heads, depth)
            return self.node("Transpose", [split], perm=order)

        query, key = by_head(asking, "q", [1, 0, 2]), by_head(read, "k", [1, 2, 0])
        affinity = self.node("MatMul", [query, key])
        attention = self.node("Softmax", [self.node("Add", [affinity, bias]) if bias else affinity])
        gathered = self.node("MatMul", [attention, by_head(read, "v", [1, 0, 2])])
        by_token = self.node("Transpose", [gathered], perm=[1, 0, 2])
        return self.linear(self.reshape(by_token, heads * depth), f"{name}.o")

    def _feed_forward(self, hidden: str, name: str) -> str:
        normed = self._norm(hidden, f"{name}.layer_norm")
        gate, widened = (self.linear(normed, f"{name}.DenseReluDense.wi_{n}") for n in (0, 1))
        gated = self.node("Mul", [self.node("FastGelu", [gate], domain=FUSED), widened])
        return self.linear(gated, f"{name}.DenseReluDense.wo")

    def _norm(self, hidden: str, name: str) -> str:
        inputs = [hidden, self.constant(self.weight(name))]
        epsilon = self.config["layer_norm_epsilon"]
        return self.node("SimplifiedLayerNormalization", inputs, epsilon=epsilon, axis=-1)
