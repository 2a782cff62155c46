"""Has a Transformers model read many sequences as one tree, in which a shared opening occurs once.

The tree's tokens go through the network as a single row with no padding, and each attends to its
own ancestors. A tree that remembers their keys and values never reads a token twice.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

_ATTENTION = "citewalk_tree"
# In these, tokens meet only in plain causal attention.
_FAMILIES = {"llama", "mistral", "qwen2", "qwen3", "smollm3"}
# Sequences attend as one block while it holds no more than this many tokens of the others.
_FOREIGN_TOKENS = 256


class Wanted(NamedTuple):
    ids: list[int]
    places: Sequence[int]
    """Where the network's output is needed."""


class Layout(NamedTuple):
    inputs: dict[str, Any]
    """The arguments of one forward pass."""
    kept: Tensor
    """The places of that pass whose output is needed."""
    rows: list[list[int]]
    """For each sequence, where its own places are among those."""


def reads_trees(network: Any) -> bool:
    config = network.config
    return config.model_type in _FAMILIES and not getattr(config, "sliding_window", None)


def lay_out(network: Any, wanted: Sequence[Wanted], device: torch.device) -> Layout:
    """One pass that may learn. A model that can't read a tree gets rows padded at the end."""
    if reads_trees(network):
        return Tree(network, device, remembers=False).lay_out(wanted)
    width = max(len(ids) for ids, _ in wanted)
    padded = torch.tensor([[*ids, *[0] * (width - len(ids))] for ids, _ in wanted], device=device)
    kept = sorted({place for _, places in wanted for place in places})
    column = {place: number for number, place in enumerate(kept)}
    rows = [[n * len(kept) + column[p] for p in places] for n, (_, places) in enumerate(wanted)]
    return Layout({"input_ids": padded, "use_cache": False}, padded.new_tensor(kept), rows)


class Tree:
    """What it remembers holds only until the network's weights change."""

    def __init__(self, network: Any, device: torch.device, *, remembers: bool = True) -> None:
        if network.config._attn_implementation != _ATTENTION:
            network.set_attn_implementation(_ATTENTION)
        self._device = device
        self._children: dict[tuple[int, int], int] = {}
        self._tokens: list[int] = []
        self._depths: list[int] = []
        self._memory: dict[object, Tensor] | None = {} if remembers else None

    def lay_out(self, wanted: Sequence[Wanted]) -> Layout:
        """The tree counts on this pass being run before the next is laid out."""
        known = len(self._tokens)
        order = sorted(range(len(wanted)), key=lambda number: wanted[number].ids)
        paths = {number: self._add(wanted[number].ids) for number in order}
        read: dict[int, int] = {}  # each node's place in the pass
        blocks: list[list[tuple[list[int], list[int]]]] = []
        held: set[int] = set()
        for number, path in paths.items():
            needed = [node for node in path if node >= known]
            needed += [path[place] for place in wanted[number].places]
            if not (own := [node for node in dict.fromkeys(needed) if node not in read]):
                continue
            read |= {node: place for place, node in enumerate(own, len(read))}
            held.update(path)
            if not blocks or len(held) > len(path) + _FOREIGN_TOKENS:
                blocks.append([])
                held = set(path)
            blocks[-1].append((path, own))
        kept: dict[int, int] = {}
        rows = [
            [kept.setdefault(read[paths[number][place]], len(kept)) for place in places]
            for number, (_, places) in enumerate(wanted)
        ]
        nodes, size = self._tensor([*read]), len(self._tokens)
        inputs = {
            "input_ids": self._tensor([[self._tokens[node] for node in read]]),
            "position_ids": self._tensor([[self._depths[node] for node in read]]),
            "attention_mask": self._tensor([[[[1]]]]),  # with four dimensions, none is built
            "use_cache": False,
            "tree": _Pass(nodes, size, [*map(self._block, blocks)], self._memory),
        }
        return Layout(inputs, self._tensor([*kept]), rows)

    def _add(self, ids: Sequence[int]) -> list[int]:
        path, node = [], -1
        for depth, token in enumerate(ids):
            node = self._children.setdefault((node, token), len(self._tokens))
            if node == len(self._tokens):
                self._tokens.append(token)
                self._depths.append(depth)
            path.append(node)
        return path

    def _block(self, members: list[tuple[list[int], list[int]]]) -> tuple[Tensor, Tensor]:
        """The nodes on the members' paths, and which of them each node that is read may see."""
        nodes = np.unique(np.concatenate([path for path, _ in members]))
        # A node is numbered after all its ancestors, and before all its descendants.
        sees = [np.isin(nodes, path) & (nodes <= np.array(own)[:, None]) for path, own in members]
        return self._tensor(nodes), self._tensor(np.concatenate(sees))

    def _tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, device=self._device)


class _Pass:
    """No dataclass, which FSDP would take apart and copy on its way to each layer."""

    def __init__(
        self,
        nodes: Tensor,
        size: int,
        blocks: list[tuple[Tensor, Tensor]],
        memory: dict[object, Tensor] | None,
    ) -> None:
        self._nodes, self._size, self._blocks, self._memory = nodes, size, blocks, memory

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        stored = [self._stored((layer, n), each) for n, each in enumerate((key, value))]
        heads, width = query.shape[1], query.shape[3]
        sharing, results = heads // key.shape[1], []
        queries = torch.split(query, [len(sees) for _, sees in self._blocks], dim=2)
        for part, (nodes, sees) in zip(queries, self._blocks, strict=True):
            keys, values = (each.index_select(0, nodes).transpose(0, 1)[None] for each in stored)
            # Heads that share their keys go in as further rows, so no key is copied for each.
            stacked = part.reshape(1, key.shape[1], -1, width)
            result = torch.nn.functional.scaled_dot_product_attention(
                stacked, keys, values, sees.repeat(sharing, 1), scale=scale
            )
            results.append(result.reshape(1, heads, len(sees), width))
        return torch.cat(results, dim=2).transpose(1, 2)

    def _stored(self, name: object, states: Tensor) -> Tensor:
        """The keys or values of the whole tree, by node."""
        states = states[0].transpose(0, 1)
        if self._memory is None:
            return states  # all the nodes are new, and are read in their order
        earlier = self._memory.get(name, states[:0])
        if len(earlier) < self._size:
            self._memory[name] = states.new_empty(self._size * 3 // 2, *states.shape[1:])
            self._memory[name][: len(earlier)] = earlier
        return self._memory[name].index_copy_(0, self._nodes, states)


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, *rest: Any, **given: Any
) -> Any:
    if (tree := given.pop("tree", None)) is None:
        return sdpa_attention_forward(module, query, key, value, *rest, **given)
    return tree.attend(module.layer_idx, query, key, value, given["scaling"]), None


AttentionInterface.register(_ATTENTION, _attend)
AttentionMaskInterface.register(_ATTENTION, sdpa_mask)
