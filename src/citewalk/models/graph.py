"""Turns a BERT checkpoint into an ONNX graph that reads one unpadded input per call.

Hub checkpoints and users' fine-tuned ones take this one path, so neither needs torch.
"""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Head = Literal["mean", "score", "span", "replies", "claim"]
Precision = Literal["int8", "fp32"]
Weights = dict[str, NDArray[Any]]

# AVX2 adds two byte products into 16 bits, which overflows when weights use all of -127..127.
WEIGHT_RANGE = 64
FUSED = "com.microsoft"
_DISTILBERT_NAMES = {
    "distilbert.": "",
    "transformer.": "encoder.",
    "q_lin": "self.query",
    "k_lin": "self.key",
    "v_lin": "self.value",
    "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    "ffn.lin1": "intermediate.dense",
    "ffn.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
}


def build_graph(
    config: dict[str, Any], weights: Weights, head: Head, precision: Precision
) -> bytes:
    """Serialise a model with inputs `ids` and `types` (1 x tokens) and one output."""
    if config["model_type"] == "distilbert":
        config, weights = _distilbert_as_bert(config, weights)
    elif config["model_type"] == "roberta" and head == "span":
        weights = _roberta_as_bert(config, weights)
    elif config["model_type"] != "bert":
        raise ValueError(f"its type is {config['model_type']}")
    graph = _Graph(config, weights, precision)
    hidden = graph.embeddings()
    layers = config["num_hidden_layers"]
    for layer in range(layers):
        first_only = head == "score" and layer == layers - 1
        hidden = graph.layer(hidden, f"encoder.layer.{layer}", first_only=first_only)
    if head == "mean":
        hidden = graph.node("ReduceMean", [hidden], axes=[1])
    elif head == "score":
        pooled = graph.node("Tanh", [graph.exact_linear(hidden, "pooler.dense")])
        hidden = graph.exact_linear(pooled, "classifier")
    else:
        hidden = graph.exact_linear(hidden, "qa_outputs")
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT32, [1, "tokens"])
        for name in ("ids", "types")
    ]
    return graph.serialise(inputs, hidden)


def _distilbert_as_bert(config: dict[str, Any], weights: Weights) -> tuple[dict[str, Any], Weights]:
    renamed = {"embeddings.token_type_embeddings.weight": np.zeros((2, config["dim"]), np.float32)}
    for name, value in weights.items():
        for theirs, ours in _DISTILBERT_NAMES.items():
            name = name.replace(theirs, ours)
        renamed[name] = value
    shape = {
        "hidden_size": config["dim"],
        "num_attention_heads": config["n_heads"],
        "num_hidden_layers": config["n_layers"],
    }
    return shape, renamed


def _roberta_as_bert(config: dict[str, Any], weights: Weights) -> Weights:
    """Its positions count from past the padding token, and it has one type of token."""
    renamed = {name.removeprefix("roberta."): value for name, value in weights.items()}
    places, types = (f"embeddings.{kind}_embeddings.weight" for kind in ("position", "token_type"))
    renamed[places] = renamed[places][config["pad_token_id"] + 1 :]
    renamed[types] = renamed[types][[0, 0]]
    return renamed


class Builder:
    """Adds to the model in place, since each copy of a large one costs its size in memory."""

    def __init__(self) -> None:
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        empty = helper.make_graph([], "encoder", [], [])
        self._model = helper.make_model(empty, opset_imports=opsets, ir_version=8)
        self.graph = self._model.graph

    def node(self, operator: str, inputs: list[str], **attributes: Any) -> str:
        output = f"n{len(self.graph.node)}"
        self.graph.node.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, value: NDArray[Any] | np.generic) -> str:
        name = f"c{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(value, order="C"), name))
        return name

    def reshape(self, source: str, *last: int) -> str:
        return self.node("Reshape", [source, self.constant(np.array([-1, *last]))])

    def serialise(self, inputs: list[Any], output: str) -> bytes:
        self.graph.input.extend(inputs)
        self.graph.output.append(helper.make_tensor_value_info(output, TensorProto.FLOAT, None))
        return bytes(self._model.SerializeToString())


class _Graph(Builder):
    def __init__(self, config: dict[str, Any], weights: Weights, precision: Precision) -> None:
        super().__init__()
        self._heads: int = config["num_attention_heads"]
        self._depth: int = config["hidden_size"] // self._heads
        self._epsilon: float = config.get("layer_norm_eps", 1e-12)
        self._weights = {name.removeprefix("bert."): value for name, value in weights.items()}
        self._precision = precision

    def embeddings(self) -> str:
        tables = [
            self._weight(f"embeddings.{table}_embeddings.weight")
            for table in ("word", "position", "token_type")
        ]
        inputs = ["ids", "types", *tables, *self._scale_and_shift("embeddings.LayerNorm")]
        output = self.node("EmbedLayerNormalization", inputs, domain=FUSED, epsilon=self._epsilon)
        self.graph.node[-1].output.append("unused_mask")  # the operator refuses to load without it
        return output

    def layer(self, hidden: str, name: str, *, first_only: bool) -> str:
        """One transformer layer; `first_only` skips the tokens that no later step reads."""
        kept = hidden
        if first_only:
            kept = self.node("Gather", [hidden, self.constant(np.array([0]))], axis=1)
        attended, _ = self._attention(kept, hidden, f"{name}.attention.self")
        kept = self._residual(attended, kept, f"{name}.attention.output")
        widened = self._linear(kept, f"{name}.intermediate.dense")
        return self._residual(self.node("Gelu", [widened], domain=FUSED), kept, f"{name}.output")

    def exact_linear(self, source: str, name: str) -> str:
        matrix = self.constant(self._weights[f"{name}.weight"].T.astype(np.float32))
        product = self.node("MatMul", [source, matrix])
        return self.node("Add", [product, self._weight(f"{name}.bias")])

    def _linear(self, source: str, name: str) -> str:
        if self._precision == "fp32":
            return self.exact_linear(source, name)
        matrix = self._weights[f"{name}.weight"].T.astype(np.float32)
        scale = np.maximum(np.abs(matrix).max(axis=0), 1e-8) / WEIGHT_RANGE
        quantised = self.constant(np.round(matrix / scale).astype(np.int8))
        inputs = [source, quantised, self.constant(scale), "", self._weight(f"{name}.bias")]
        return self.node("DynamicQuantizeMatMul", inputs, domain=FUSED)

    # Attention and the residual are spelt out: on AVX2 their fused operators are slower.
    def _attention(self, asking: str, hidden: str, name: str) -> tuple[str, str]:
        """What each asking token gathers, and its attention (heads x asking x tokens)."""

        def by_head(source: str, part: str, order: list[int]) -> str:
            split = self.reshape(self._linear(source, f"{name}.{part}"), self._heads, self._depth)
            return self.node("Transpose", [split], perm=order)

        query, key = by_head(asking, "query", [1, 0, 2]), by_head(hidden, "key", [1, 2, 0])
        affinity = self.node("FusedMatMul", [query, key], domain=FUSED, alpha=self._depth**-0.5)
        attention = self.node("Softmax", [affinity])
        gathered = self.node("MatMul", [attention, by_head(hidden, "value", [1, 0, 2])])
        by_token = self.node("Transpose", [gathered], perm=[1, 0, 2])
        shape = self.constant(np.array([1, -1, self._heads * self._depth]))
        return self.node("Reshape", [by_token, shape]), attention

    def _residual(self, source: str, skip: str, name: str) -> str:
        total = self.node("Add", [self._linear(source, f"{name}.dense"), skip])
        inputs = [total, *self._scale_and_shift(f"{name}.LayerNorm")]
        return self.node("LayerNormalization", inputs, epsilon=self._epsilon)

    def _scale_and_shift(self, name: str) -> list[str]:
        return [self._weight(f"{name}.weight"), self._weight(f"{name}.bias")]

    def _weight(self, name: str) -> str:
        return self.constant(self._weights[name].astype(np.float32))
