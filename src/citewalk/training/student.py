"""The model that is trained: loading it, choosing what learns, and saving it for use."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import set_seed
from transformers.pytorch_utils import Conv1D

from citewalk.core.errors import CitewalkError
from citewalk.models.language import weights
from citewalk.models.language.templates import (
    CHECKPOINT_FILE,
    Templates,
    read_wording,
    write_wording,
)
from citewalk.training.job import Job
from citewalk.training.processes import processes, uses_bf16
from citewalk.training.recipe import Weights
from citewalk.training.sharding import is_sharded

_BLOCK = re.compile(r"\.(\d+)\.")


@dataclass(frozen=True, slots=True)
class Student:
    network: Any
    tokenizer: Any
    wording: dict[str, Any]
    """The templates that it is trained with, where they differ from the built-in ones."""
    reopen: Callable[[], Any] | None = None
    """Gives a whole network, where `network` is sharded."""

    @property
    def templates(self) -> Templates:
        return replace(Templates(), **self.wording)

    def save(self, folder: Path, learnt: Mapping[str, torch.Tensor]) -> None:
        """Whole, with any adapter merged in, so that it depends on no other folder."""
        network = self.reopen() if self.reopen else self.network
        plain(network, learnt).save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        write_wording(folder, self.wording)


def open_student(job: Job, data_folders: Sequence[Path] = ()) -> Student:
    """Its wording is its own, then that of the data, then the user's."""
    settings, folders = job.recipe.weights, weights.locate(job.model)
    files = [folder / CHECKPOINT_FILE for folder in (folders[-1], *data_folders)]
    wording: dict[str, Any] = {}
    for file in (*filter(Path.is_file, files), *filter(None, [job.templates])):
        wording |= read_wording(file)
    # Small updates vanish in 16 bits, so only weights that stay frozen are held in them.
    halved = uses_bf16(settings) and settings.lora_rank

    def load() -> tuple[Any, Any]:
        network, tokenizer = weights.read(folders, "bfloat16" if halved else "float32")
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        set_seed(job.recipe.seed)
        return trainable(network, settings, "CAUSAL_LM"), tokenizer

    return Student(*load(), wording, (lambda: load()[0]) if is_sharded(settings) else None)


def trainable(network: Any, settings: Weights, task: str | None) -> Any:
    """The network with any adapters, on this process's device unless it is yet to be sharded."""
    if settings.lora_rank:
        blocks = {
            name: int(block[1])
            for name, module in network.named_modules()
            if isinstance(module, torch.nn.Linear | Conv1D) and (block := _BLOCK.search(name))
        }
        if not blocks:
            raise CitewalkError("LoRA finds no layers in this model. Set lora_rank to 0.")
        first = max(blocks.values()) + 1 - settings.lora_layers if settings.lora_layers else 0
        targets = [name for name, block in blocks.items() if block >= first]
        rank = settings.lora_rank
        config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=targets, task_type=task)
        network = get_peft_model(network, config)
    else:
        network.requires_grad_(True)  # merging an adapter froze it
    return network if is_sharded(settings) else network.to(processes().device)


def plain(network: Any, learnt: Mapping[str, torch.Tensor]) -> Any:
    """The network with these weights, and with any adapter merged in."""
    network.load_state_dict(learnt, strict=False)
    return network.merge_and_unload() if isinstance(network, PeftModel) else network
