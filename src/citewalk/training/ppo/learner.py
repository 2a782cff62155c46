"""Turns a step's sessions into updates of the critic and the policy."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from citewalk.training.descent import Descent, in_step
from citewalk.training.logbook import Figures
from citewalk.training.ppo import objective
from citewalk.training.ppo.networks import Critic
from citewalk.training.ppo.rollouts import Session
from citewalk.training.reading import Reading, Reference, Sample, in_passes, read
from citewalk.training.recipe import Recipe

_ANY_TOKEN = [0]


class Learner:
    """Updates once for each epoch."""

    def __init__(self, network: Any, recipe: Recipe) -> None:
        self._settings = settings = recipe.ppo
        self._reference = Reference(network, recipe.weights)
        self._critic = critic = Critic(network, recipe)
        if recipe.weights.activation_checkpointing:
            for model in filter(None, (network, critic.body)):
                model.activation_checkpointing_enable()
        models = {
            "policy": (network, settings.learning_rate),
            "critic": (critic, settings.critic_learning_rate),
        }
        self.descent = Descent(models, recipe.weights)

    def learn(self, sessions: Sequence[Session], *, warming_up: bool) -> Figures:
        settings, models = self._settings, self.descent.models
        samples = [Sample.of(each.prompt, each.reply.token_ids) for each in sessions]
        children = [*{tuple(p): None for s in sessions for _, p in s.children if settings.gamma1}]
        # Read together, since a child's prompt is often that of a session which was played.
        valued = samples + [Sample.of(prompt, _ANY_TOKEN) for prompt in children]
        on_states = settings.critic == "head"
        first = self._reference.read(
            valued if on_states else samples, settings.temperature, settings.batch, states=on_states
        )

        def values_of(critic: Any, numbers: list[int]) -> Sequence[Tensor]:
            states = [first[number].states for number in numbers if on_states]
            values: Tensor = critic([valued[number] for number in numbers], states)
            return values.split([len(valued[number].own) for number in numbers])  # type: ignore[no-any-return,no-untyped-call]

        values: dict[int, Tensor] = {}
        with torch.no_grad(), self.descent.accelerator.autocast():
            for numbers in in_step(in_passes(valued, settings.batch)):
                values.update(zip(numbers, values_of(self._critic, numbers), strict=True))
        starts = {prompt: values[number][0] for number, prompt in enumerate(children, len(samples))}
        old = [values[0].new_tensor(session.reply.log_probs) for session in sessions]
        returns = [self._returns(*each, starts) for each in zip(sessions, old, first, strict=False)]
        own_values = [values[number] for number in range(len(samples))]
        advantages = objective.advantages(returns, own_values, settings.whiten)
        passes, tokens = in_passes(samples, settings.batch), sum(map(len, old))

        def value_loss(numbers: list[int]) -> Tensor:
            losses = [
                objective.value_losses(new, values[number], returns[number], settings.value_clip)
                for number, new in zip(numbers, values_of(models["critic"], numbers), strict=True)
            ]
            return settings.eta * torch.cat(losses).sum() / tokens

        def policy_loss(numbers: list[int]) -> Tensor:
            readings = read(models["policy"], [samples[n] for n in numbers], settings.temperature)
            losses = [
                objective.policy_losses(new.log_probs, old[n], advantages[n], settings.clip)
                for n, new in zip(numbers, readings, strict=True)
            ]
            return torch.cat(losses).sum() / tokens

        drifts = [mine - each.log_probs for mine, each in zip(old, first, strict=False)]
        figures = {"kl": float(torch.cat(drifts).mean())}
        for _ in range(settings.epochs):
            loss, _norm = self.descent.gather("critic", passes, value_loss)
            figures["value_loss"] = loss / settings.eta
            if not warming_up:
                loss, norm = self.descent.gather("policy", passes, policy_loss)
                figures |= {"policy_loss": loss, "gradient_norm": norm}
            self.descent.step()
        return figures

    def _returns(
        self, session: Session, old: Tensor, first: Reading, starts: dict[tuple[int, ...], Tensor]
    ) -> Tensor:
        settings, child_values = self._settings, torch.zeros_like(old)
        for token, prompt in session.children if settings.gamma1 else ():
            child_values[token] += starts[tuple(prompt)]
        return objective.returns(
            old.new_tensor(session.rewards),
            child_values,
            old - first.log_probs,
            gamma0=settings.gamma0,
            gamma1=settings.gamma1,
            beta=settings.beta,
        )
