"""Turns groups of episodes into an update of the policy."""

from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Any, NamedTuple

import torch
from accelerate.utils import gather_object
from torch import Tensor

from citewalk.training.descent import Descent
from citewalk.training.logbook import Figures
from citewalk.training.ppo.objective import policy_losses
from citewalk.training.qa_rollouts import Trace
from citewalk.training.reading import Reference, in_passes, read
from citewalk.training.recipe import Recipe

_LARGEST_KL = 10.0


class Attempt(NamedTuple):
    trace: Trace
    reward: float
    valid: bool
    void: bool
    """Whether one of its turns was neither a search nor an answer."""


Group = Sequence[Attempt]


def is_mixed(group: Group) -> bool:
    return len({attempt.reward for attempt in group}) > 1


def advantages(rewards: Sequence[float]) -> list[float]:
    mean, deviation = fmean(rewards), stdev(rewards)
    return [(reward - mean) / (deviation + 1e-6) for reward in rewards]


def drifts(log_probs: Tensor, first_log_probs: Tensor) -> Tensor:
    """Each token's estimate of the KL from the starting model."""
    gap = first_log_probs - log_probs
    return (gap.exp() - gap - 1).clamp(max=_LARGEST_KL)


class Learner:
    def __init__(self, network: Any, recipe: Recipe) -> None:
        self._settings = settings = recipe.grpo
        self._reference = Reference(network, recipe.weights) if settings.beta else None
        if recipe.weights.activation_checkpointing:
            network.activation_checkpointing_enable()
        models = {"policy": (network, settings.learning_rate)}
        self.descent = Descent(models, recipe.weights, settings.weight_decay)

    def learn(self, groups: Sequence[Group], idle: Attempt) -> Figures:
        """A process with nothing to learn from reads `idle`, to keep in step with the others."""
        settings = self._settings
        lessons = [
            (attempt.trace, advantage)
            for group in groups
            if is_mixed(group) or not settings.skip_ties
            for attempt, advantage in zip(group, advantages([a.reward for a in group]), strict=True)
            if not (settings.skip_void and attempt.void)
        ]
        if not (share := fmean(gather_object([len(lessons)]))):
            return {}
        passes = in_passes([trace.sample for trace, _ in lessons], settings.batch)
        lessons = lessons or [(idle.trace, 0.0)]
        samples = [trace.sample for trace, _ in lessons]
        first = self._reference and self._reference.read(
            samples, settings.temperature, settings.batch
        )
        seen: dict[int, float] = {}

        def loss_of(numbers: list[int]) -> Tensor:
            part, policy = [samples[n] for n in numbers], self.descent.models["policy"]
            readings = read(policy, part, settings.temperature, entropies=bool(settings.entropy))
            means = []
            for number, (new, entropies, _) in zip(numbers, readings, strict=True):
                trace, advantage = lessons[number]
                old = new.new_tensor(trace.log_probs)
                losses = policy_losses(new, old, new.new_tensor(advantage), settings.clip)
                if first:
                    drift = drifts(new, first[number].log_probs)
                    losses, seen[number] = losses + settings.beta * drift, drift.mean().item()
                if entropies is not None:
                    losses = losses - settings.entropy * entropies
                means.append(losses.mean())
            return torch.stack(means).sum() / share

        loss, norm = self.descent.gather("policy", passes, loss_of)
        self.descent.step()
        return {"loss": loss, "gradient_norm": norm} | (
            {"kl": fmean(seen.values())} if seen else {}
        )
