"""Turns a step's sessions into updates of the critic and the policy."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from torch import Tensor

from citewalk.training.logbook import COMPLETE, Figures
from citewalk.training.ppo import objective
from citewalk.training.ppo.networks import Critic, Reference, read
from citewalk.training.ppo.rollouts import Session
from citewalk.training.processes import on_cpu
from citewalk.training.recipe import Recipe
from citewalk.training.student import uses_bf16

_LARGEST_GRADIENT = 1.0
_ANY_TOKEN = [0]


@dataclass(slots=True)
class _Experience:
    prompt: list[int]
    reply: list[int]
    states: Tensor
    log_probs: Tensor
    log_ratios: Tensor
    values: Tensor
    returns: Tensor


class Learner:
    """Reads one session at a time, so nothing is padded, and updates once for each epoch."""

    def __init__(self, network: Any, recipe: Recipe) -> None:
        self._settings = settings = recipe.ppo
        precision = "bf16" if uses_bf16(recipe.weights) else "no"
        self._accelerator = Accelerator(cpu=on_cpu(), mixed_precision=precision)
        self._reference = Reference(network)
        critic = Critic(self._reference, network.config.get_text_config().hidden_size, recipe)
        self._bare = torch.nn.ModuleDict({"policy": network, "critic": critic})
        _without_dropout(self._bare.train())
        if recipe.weights.activation_checkpointing:
            for model in filter(None, (network, critic.body)):
                model.activation_checkpointing_enable()
        self._policy, self._critic = self._accelerator.prepare(network, critic)
        rates = ((network, settings.learning_rate), (critic, settings.critic_learning_rate))
        groups = [{"params": [*_learnt(model).values()], "lr": rate} for model, rate in rates]
        self._optimizer = torch.optim.AdamW(groups, weight_decay=0)

    def learn(self, sessions: Sequence[Session], *, warming_up: bool) -> Figures:
        settings = self._settings
        batch = [self._experience(session) for session in sessions]
        advantages = objective.advantages(
            [each.returns for each in batch], [each.values for each in batch], settings.whiten
        )

        def value_losses(place: int) -> Tensor:
            each = batch[place]
            values = self._critic(each.prompt, each.reply, each.states)
            return objective.value_losses(values, each.values, each.returns, settings.value_clip)

        def policy_losses(place: int) -> Tensor:
            each = batch[place]
            new = read(self._policy, each.prompt, each.reply, settings.temperature)
            return objective.policy_losses(new, each.log_probs, advantages[place], settings.clip)

        figures = {"kl": float(torch.cat([each.log_ratios for each in batch]).mean())}
        for _ in range(settings.epochs):
            figures["value_loss"], _ = self._descend(
                self._critic, value_losses, batch, settings.eta
            )
            if not warming_up:
                loss, norm = self._descend(self._policy, policy_losses, batch, 1)
                figures |= {"policy_loss": loss, "gradient_norm": norm}
            self._optimizer.step()
            self._optimizer.zero_grad()
        return figures

    def save(self, folder: Path) -> None:
        if self._accelerator.is_main_process:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            state = {"weights": _learnt(self._bare), "optimizer": self._optimizer.state_dict()}
            torch.save(state, folder / "learner.pt")
            (folder / COMPLETE).write_text("{}", encoding="utf-8")

    def load(self, folder: Path) -> None:
        state = torch.load(folder / "learner.pt", map_location="cpu")
        self._bare.load_state_dict(state["weights"], strict=False)
        self._optimizer.load_state_dict(state["optimizer"])

    @torch.no_grad()
    def _experience(self, session: Session) -> _Experience:
        settings, reply = self._settings, list(session.reply.token_ids)
        first_log_probs, states = self._reference.read(session.prompt, reply, settings.temperature)
        log_probs = first_log_probs.new_tensor(session.reply.log_probs)
        child_values = torch.zeros_like(log_probs)
        for token, prompt in session.children if settings.gamma1 else ():
            child_values[token] += self._value_of_start(prompt)
        returns = objective.returns(
            log_probs.new_tensor(session.rewards),
            child_values,
            log_ratios := log_probs - first_log_probs,
            gamma0=settings.gamma0,
            gamma1=settings.gamma1,
            beta=settings.beta,
        )
        values = self._bare["critic"](session.prompt, reply, states)
        return _Experience(session.prompt, reply, states, log_probs, log_ratios, values, returns)

    def _value_of_start(self, prompt: list[int]) -> Tensor:
        states = None
        if self._settings.critic == "head":
            _, states = self._reference.read(prompt, _ANY_TOKEN, 1)
        value: Tensor = self._bare["critic"](prompt, _ANY_TOKEN, states)[0]
        return value

    def _descend(
        self, model: Any, losses: Callable[[int], Tensor], batch: list[_Experience], weight: float
    ) -> tuple[float, float]:
        """Gather the gradient of the mean over all tokens. Gives that mean and the norm."""
        tokens, total = sum(len(each.reply) for each in batch), 0.0
        for place in range(len(batch)):
            # Processes hold different numbers of sessions, so they meet only on their last.
            with self._accelerator.no_sync(model) if place < len(batch) - 1 else nullcontext():
                loss = losses(place).sum() / tokens
                self._accelerator.backward(weight * loss)
            total += loss.item()
        norm = self._accelerator.clip_grad_norm_(model.parameters(), _LARGEST_GRADIENT)
        return total, float(norm)


def _learnt(model: torch.nn.Module) -> dict[str, Tensor]:
    return {name: weight for name, weight in model.named_parameters() if weight.requires_grad}


def _without_dropout(model: torch.nn.Module) -> None:
    """Or the ratio of new to old probabilities would be noise."""
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0
