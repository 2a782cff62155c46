"""The processes that `accelerate launch` has started, or just this one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import gather_object
from safetensors import SafetensorError

from citewalk.core.errors import CitewalkError
from citewalk.training.recipe import Weights

_Item = TypeVar("_Item")


def on_cpu() -> bool:
    return not torch.accelerator.is_available()


def uses_bf16(settings: Weights) -> bool:
    """Most processors only emulate it, slowly."""
    return settings.bf16 and not on_cpu()


def processes() -> PartialState:
    return PartialState(cpu=on_cpu())


@contextmanager
def within_means() -> Iterator[None]:
    """Says plainly that the memory or the disk ran out."""
    try:
        yield
    except (torch.OutOfMemoryError, MemoryError) as error:
        raise CitewalkError(
            "Memory ran out. Lower the batch, or turn on LoRA, activation_checkpointing or sharded."
        ) from error
    except (RuntimeError, SafetensorError) as error:
        # Neither library raises an OSError when it can't write.
        if not any(sign in str(error) for sign in ("inline_container", "I/O error")):
            raise
        raise CitewalkError(
            "Can't write the weights. Is the disk full? Make room, and repeat the command."
        ) from error


def own_share(items: Sequence[_Item]) -> Sequence[_Item]:
    return items[processes().process_index :: processes().num_processes]


def mean_of_all(rows: Sequence[dict[str, float]]) -> dict[str, float]:
    """Each figure's mean over the rows of every process."""
    values: dict[str, list[float]] = {}
    for row in gather_object(list(rows)):
        for name, value in row.items():
            values.setdefault(name, []).append(value)
    return {name: sum(each) / len(each) for name, each in values.items()}
