"""What a user asked to have trained, and where."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from citewalk.core.errors import CitewalkError
from citewalk.training.recipe import Recipe

_PACKAGES = ("torch", "transformers", "peft", "accelerate", "trl", "tensorboard")


@dataclass(frozen=True, slots=True)
class Job:
    data: tuple[Path, ...]
    model: str
    """The checkpoint to start from: a hub name or a folder."""
    output: Path
    recipe: Recipe
    tell: Callable[[str], None]
    templates: Path | None = None
    check_only: bool = False
    """Stop after the preflight."""


def require_train_extra() -> None:
    if not all(map(find_spec, _PACKAGES)):
        raise CitewalkError(
            'Training needs the "train" extra. In citewalk\'s folder: pip install ".[train]"'
        )
    for name in ("FSDP", "DEEPSPEED"):
        if os.environ.get(f"ACCELERATE_USE_{name}", "").lower() == "true":
            raise CitewalkError(
                f"citewalk sets up sharding itself. Launch with --multi_gpu and no {name} "
                "options, and write sharded = true under [weights]."
            )
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
