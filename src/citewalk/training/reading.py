"""What a network makes of tokens that were sampled: their log-probabilities, and its states."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple, Self

import torch
from peft import PeftModel
from torch import Tensor

from citewalk.models.language.prefixes import Layout, Wanted, lay_out
from citewalk.training.processes import processes
from citewalk.training.recipe import Weights
from citewalk.training.sharding import frozen_copy, is_sharded


class Sample(NamedTuple):
    ids: list[int]
    own: list[int]
    """The places of the tokens that the model chose."""

    @classmethod
    def of(cls, prompt: Sequence[int], reply: Sequence[int]) -> Self:
        return cls([*prompt, *reply], [*range(len(prompt), len(prompt) + len(reply))])


class Reading(NamedTuple):
    """Each has an entry for every token that the model chose."""

    log_probs: Tensor
    entropies: Tensor | None
    states: Tensor | None
    """Before the token."""


def in_passes(samples: Sequence[Sample], size: int) -> list[list[int]]:
    """The samples' numbers, with those that open alike in the same pass."""
    order = sorted(range(len(samples)), key=lambda number: samples[number].ids)
    return [order[start : start + size] for start in range(0, len(order), size)]


def layout_of(network: Any, samples: Sequence[Sample]) -> Layout:
    wanted = [Wanted(ids[: own[-1]], [place - 1 for place in own]) for ids, own in samples]
    return lay_out(getattr(network, "module", network), wanted, processes().device)


def read(
    network: Any,
    samples: Sequence[Sample],
    temperature: float,
    *,
    entropies: bool = False,
    states: bool = False,
) -> list[Reading]:
    """One forward pass, with scores for the chosen tokens alone."""
    inputs, kept, rows = layout_of(network, samples)
    output = network(**inputs, logits_to_keep=kept, output_hidden_states=states)
    scores = (output.logits.flatten(0, 1).float() / temperature).log_softmax(-1)
    chosen = [ids[place] for ids, own in samples for place in own]
    # One look-up for all, since each has a gradient of the size of `scores`.
    log_probs = scores[[row for each in rows for row in each], chosen].split([*map(len, rows)])
    spread = -(scores.exp() * scores).sum(-1) if entropies else None
    last = output.hidden_states[-1][:, kept].flatten(0, 1) if states else None
    return [
        Reading(each, *(None if table is None else table[own] for table in (spread, last)))
        for each, own in zip(log_probs, rows, strict=True)
    ]


class Reference:
    """The policy as it started: the same network with its adapter off, or else a copy."""

    def __init__(self, policy: Any, settings: Weights) -> None:
        self._shared = isinstance(policy, PeftModel) and not is_sharded(settings)
        self._network = policy if self._shared else frozen_copy(policy, settings)

    @torch.no_grad()
    def read(
        self, samples: Sequence[Sample], temperature: float, size: int, *, states: bool = False
    ) -> list[Reading]:
        found: dict[int, Reading] = {}
        with self._network.disable_adapter() if self._shared else nullcontext():
            for numbers in in_passes(samples, size):
                part = [samples[number] for number in numbers]
                readings = read(self._network, part, temperature, states=states)
                found.update(zip(numbers, readings, strict=True))
        return [found[number] for number in range(len(samples))]
