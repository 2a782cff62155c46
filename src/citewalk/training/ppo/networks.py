"""The three networks of PPO: the policy, the imitation model that it started as, and the critic."""

from contextlib import nullcontext
from copy import deepcopy
from typing import Any

import torch
from peft import PeftModel
from torch import Tensor, nn

from citewalk.training.recipe import Recipe
from citewalk.training.student import trainable

_HEAD_WIDTH = 384
_HEAD_DEVIATION = 0.01


def read(network: Any, prompt: list[int], reply: list[int], temperature: float) -> Tensor:
    """The log-probability of each of the reply's tokens."""
    return _log_probs(_forward(network, prompt, reply).logits, reply, temperature)


class Reference:
    """The policy as it started: the same network with its adapter off, or else a copy."""

    def __init__(self, policy: Any) -> None:
        self._shared = isinstance(policy, PeftModel)
        self._network = policy if self._shared else deepcopy(policy).requires_grad_(False).eval()

    @torch.no_grad()
    def read(
        self, prompt: list[int], reply: list[int], temperature: float
    ) -> tuple[Tensor, Tensor]:
        """The log-probability of each of the reply's tokens, and the state before each."""
        with self._network.disable_adapter() if self._shared else nullcontext():
            output = _forward(self._network, prompt, reply, output_hidden_states=True)
        states = output.hidden_states[-1][0, -len(reply) :]
        return _log_probs(output.logits, reply, temperature), states

    def body(self) -> Any:
        """A copy of the imitation model without its output layer."""
        copy = deepcopy(self._network)
        return (copy.unload() if self._shared else copy).base_model


class Critic(nn.Module):
    """A head of two linear layers, on a model of its own or on the reference's states."""

    def __init__(self, reference: Reference, width: int, recipe: Recipe) -> None:
        super().__init__()
        copied = recipe.ppo.critic == "copy"
        self.body = trainable(reference.body(), recipe.weights, None) if copied else None
        self.head = nn.Sequential(
            nn.Linear(width, _HEAD_WIDTH, bias=False), nn.Linear(_HEAD_WIDTH, 1, bias=False)
        )
        for weight in self.head.parameters():
            nn.init.normal_(weight, std=_HEAD_DEVIATION)

    def forward(self, prompt: list[int], reply: list[int], states: Tensor | None) -> Tensor:
        """The value of the state before each of the reply's tokens."""
        if self.body is not None:
            output = self.body(input_ids=_inputs(self, prompt, reply), use_cache=False)
            states = output.last_hidden_state[0, -len(reply) :]
        assert states is not None
        values: Tensor = self.head(states.float())[:, 0]
        return values.float()


def _inputs(network: Any, prompt: list[int], reply: list[int]) -> Tensor:
    return torch.tensor([prompt + reply[:-1]], device=next(network.parameters()).device)


def _forward(network: Any, prompt: list[int], reply: list[int], **options: Any) -> Any:
    ids = _inputs(network, prompt, reply)
    return network(input_ids=ids, logits_to_keep=len(reply), use_cache=False, **options)


def _log_probs(logits: Tensor, reply: list[int], temperature: float) -> Tensor:
    everything = (logits[0, -len(reply) :].float() / temperature).log_softmax(-1)
    return everything[range(len(reply)), reply]
