"""The optimiser of PPO and GRPO, in one process or in several, and the state that it resumes."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from peft import PeftModel, set_peft_model_state_dict
from safetensors.torch import load_file
from torch import Tensor

from citewalk.training.logbook import COMPLETE
from citewalk.training.processes import on_cpu, processes, uses_bf16
from citewalk.training.recipe import Weights
from citewalk.training.sharding import is_sharded, learnt, shard, whole

_LARGEST_GRADIENT = 1.0


def in_step(passes: Sequence[list[int]]) -> list[list[int]]:
    """Processes meet in every pass over shared weights. So one that has fewer passes than
    another goes on with its first sample, in passes that don't count."""
    return [*passes, *[[0]] * (max(gather_object([len(passes)])) - len(passes))]


class Descent:
    """`models` are the networks that learn, by name, each with its learning rate."""

    def __init__(
        self, models: Mapping[str, tuple[Any, float]], settings: Weights, weight_decay: float = 0
    ) -> None:
        precision = "bf16" if uses_bf16(settings) else "no"
        self.accelerator = Accelerator(cpu=on_cpu(), mixed_precision=precision)
        self.version = 0
        """Rises whenever the weights change."""
        self._sharded = is_sharded(settings)
        self._bare = torch.nn.ModuleDict({name: model for name, (model, _) in models.items()})
        for module in self._bare.train().modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0  # or the ratio of new to old probabilities would be noise
        self.models = {
            name: shard(model, self.accelerator, settings)
            if self._sharded
            else self.accelerator.prepare(model)
            for name, model in self._bare.items()
        }
        groups = [
            {"params": [*learnt(each).values()], "lr": rate} for each, rate in models.values()
        ]
        self._optimizer = torch.optim.AdamW(groups, weight_decay=weight_decay)

    def gather(
        self, name: str, passes: Sequence[list[int]], loss_of: Callable[[list[int]], Tensor]
    ) -> tuple[float, float]:
        """Take the gradient of the passes' summed loss. Gives that loss and the gradient's norm."""
        model, total, padded = self.models[name], 0.0, in_step(passes)
        for place, numbers in enumerate(padded):
            # Whole copies need to meet only in their last pass.
            alone = place < len(padded) - 1 and not self._sharded
            with self.accelerator.no_sync(model) if alone else nullcontext():
                with self.accelerator.autocast():
                    loss = loss_of(numbers) * (place < len(passes))
                loss.backward()  # type: ignore[no-untyped-call]
            total += loss.item()
        norm = torch.nn.utils.clip_grad_norm_(learnt(model).values(), _LARGEST_GRADIENT)
        return total, float(whole(norm))

    def step(self) -> None:
        self._optimizer.step()
        self._optimizer.zero_grad()
        self.version += 1

    def save(self, folder: Path, **more: Any) -> None:
        if processes().is_main_process:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        processes().wait_for_everyone()
        if self._sharded or processes().is_main_process:
            weights = {name: each.detach() for name, each in learnt(self._bare).items()}
            state = {"weights": weights, "optimizer": self._optimizer.state_dict()}
            torch.save(state | more, self._file_in(folder))
        processes().wait_for_everyone()
        if processes().is_main_process:
            (folder / COMPLETE).write_text("{}", encoding="utf-8")

    def load(self, folder: Path) -> dict[str, Any]:
        """Gives what else was saved."""
        self.version += 1
        if not self._file_in(folder).is_file():
            _load_trainers_weights(self._bare["policy"], folder)
            return {}
        place = None if self._sharded else "cpu"  # shards go back to the device they were on
        state: dict[str, Any] = torch.load(self._file_in(folder), map_location=place)
        self._bare.load_state_dict(state.pop("weights"), strict=False)
        self._optimizer.load_state_dict(state.pop("optimizer"))
        return state

    def _file_in(self, folder: Path) -> Path:
        share = f"-{processes().process_index}" if self._sharded else ""
        return folder / f"learner{share}.pt"


def _load_trainers_weights(network: Any, folder: Path) -> None:
    """GRPO's state in format 1 is a Transformers checkpoint. Adam's averages start anew."""
    if isinstance(network, PeftModel):
        set_peft_model_state_dict(network, load_file(folder / "adapter_model.safetensors"))
    else:
        network.load_state_dict(load_file(folder / "model.safetensors"), strict=False)
