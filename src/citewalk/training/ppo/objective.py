"""PaSa's returns and losses. Every tensor has one entry for each token of a session."""

from collections.abc import Sequence

import torch
from torch import Tensor


def action_reward(new_relevant: int, alpha: float, cost: float) -> float:
    return alpha * new_relevant - cost


def returns(
    rewards: Tensor,
    child_values: Tensor,
    log_ratios: Tensor,
    *,
    gamma0: float,
    gamma1: float,
    beta: float,
) -> Tensor:
    """The discounted rest of the session, less this token's drift from the imitation model.

    `child_values` is the critic's summed value of the sessions that each token's action opens.
    """
    total, backwards = 0.0, []
    for gain in reversed((rewards + gamma1 * child_values).tolist()):
        total = gain + gamma0 * total
        backwards.append(total)
    return rewards.new_tensor(backwards[::-1]) - beta * log_ratios


def advantages(targets: Sequence[Tensor], values: Sequence[Tensor], whiten: bool) -> list[Tensor]:
    """For all the sessions of a batch, since whitening spans them."""
    raw = [target - value for target, value in zip(targets, values, strict=True)]
    if not whiten:
        return raw
    together = torch.cat(raw)
    return [(each - together.mean()) / (together.std(correction=0) + 1e-8) for each in raw]


def policy_losses(
    log_probs: Tensor, old_log_probs: Tensor, advantage: Tensor, clip: float
) -> Tensor:
    ratio = (log_probs - old_log_probs).exp()
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)


def value_losses(values: Tensor, old_values: Tensor, targets: Tensor, clip: float) -> Tensor:
    clipped = values.clamp(old_values - clip, old_values + clip)
    return torch.maximum((targets - values) ** 2, (targets - clipped) ** 2)
