"""PPO's critic."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import torch
from peft import PeftModel
from torch import Tensor, nn

from citewalk.training.reading import Sample, layout_of
from citewalk.training.recipe import Recipe
from citewalk.training.student import trainable

_HEAD_WIDTH = 384
_HEAD_DEVIATION = 0.01


class Critic(nn.Module):
    """A head of two linear layers, on a model of its own or on the reference's states."""

    def __init__(self, policy: Any, recipe: Recipe) -> None:
        super().__init__()
        self._no_split_modules = policy._no_split_modules  # the blocks that FSDP shards
        self.body = None
        if recipe.ppo.critic == "copy":
            copy = deepcopy(policy)
            body = (copy.unload() if isinstance(copy, PeftModel) else copy).base_model
            self.body = trainable(body, recipe.weights, None)
        width = policy.config.get_text_config().hidden_size
        self.head = nn.Sequential(
            nn.Linear(width, _HEAD_WIDTH, bias=False), nn.Linear(_HEAD_WIDTH, 1, bias=False)
        )
        for weight in self.head.parameters():
            nn.init.normal_(weight, std=_HEAD_DEVIATION)

    def forward(self, samples: Sequence[Sample], states: Sequence[Any]) -> Tensor:
        """The value of the state before each chosen token, of one sample after another."""
        if self.body is None:
            before = torch.cat([*states])
        else:
            inputs, kept, rows = layout_of(self.body, samples)
            last = self.body(**inputs).last_hidden_state[:, kept].flatten(0, 1)
            before = last[[row for each in rows for row in each]]
        values: Tensor = self.head(before.float())[:, 0]
        return values.to(torch.float32, copy=True)  # FSDP hangs a hook on it, so it is no view
