"""Finds and loads a Hugging Face checkpoint or adapter. The network is used only to fetch one."""

import json
import logging
import os
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from citewalk.core.language_model import ModelError
from citewalk.core.text import clean, shorten

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

_WANTED = ["*.json", "*.safetensors", "*.jinja", "*.txt", "*.model"]
_ADAPTER = "adapter_config.json"


def locate(name: str) -> tuple[Path, ...]:
    """The checkpoint's folder; for an adapter, its base's folder and then its own."""
    folder = _folder(name)
    if not (folder / _ADAPTER).is_file():
        return (folder,)
    try:
        base = json.loads((folder / _ADAPTER).read_text("utf-8"))["base_model_name_or_path"].strip()
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ModelError(
            f'{folder / _ADAPTER} names no base model. Set its "base_model_name_or_path".'
        ) from None
    return (_folder(base), folder)


def version(folders: tuple[Path, ...]) -> str:
    """Changes when a checkpoint is saved again."""
    files = sorted(file for folder in folders for file in folder.iterdir() if file.is_file())
    return " ".join(f"{file}:{file.stat().st_size}:{file.stat().st_mtime_ns}" for file in files)


@lru_cache(maxsize=2)  # a Crawler and a Selector stay loaded from one search to the next
def load(folders: tuple[Path, ...], version: str, device: str, dtype: str) -> tuple[Any, Any]:
    """A checkpoint on its device, ready to generate."""
    import torch

    if device == "auto":
        accelerator = torch.accelerator.current_accelerator(check_available=True)
        device = accelerator.type if accelerator else "cpu"
    if dtype == "auto" and device == "cpu":
        dtype = "float32"  # most processors only emulate half precision, slowly
    network, tokenizer = read(folders, dtype)
    try:
        return network.to(device).eval(), tokenizer
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ModelError(
            f'Can\'t run the model on "{device}" ({shorten(clean(str(error)), 120)}). '
            "Set CITEWALK_DEVICE to cpu, cuda or mps."
        ) from error


def hush_transformers() -> None:
    import transformers

    chatter: Any = transformers.logging
    chatter.set_verbosity_error()
    chatter.disable_progress_bar()


def read(folders: tuple[Path, ...], dtype: str) -> tuple[Any, Any]:
    """The network, with any adapter merged in, and its tokenizer."""
    import transformers

    hush_transformers()
    base, *adapters = folders
    worded = [folder for folder in folders if (folder / "tokenizer_config.json").is_file()]
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            worded[-1] if worded else base, local_files_only=True, trust_remote_code=False
        )
        network: Any = transformers.AutoModelForCausalLM.from_pretrained(
            base, dtype=dtype, local_files_only=True, trust_remote_code=False
        )
        for adapter in adapters:
            from peft import PeftModel

            network = PeftModel.from_pretrained(network, adapter).merge_and_unload()
    except Exception as error:  # each kind of damage has its own class, in one of four libraries
        raise ModelError(
            f"Can't load {folders[-1]} as a causal language model "
            f"({shorten(clean(str(error)), 160)}). Choose another."
        ) from error
    return network, tokenizer


def _folder(name: str) -> Path:
    folder = Path(name).expanduser()
    if not folder.is_dir():
        # A mistyped path must not be sent to the hub as a name.
        if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name) or folder.exists():
            raise ModelError(f"There is no model folder at {folder}. Check the path.")
        folder = _from_hub(name)
    if not any((folder / file).is_file() for file in ("config.json", _ADAPTER)):
        raise ModelError(f"{folder} has no config.json or {_ADAPTER}. Name a checkpoint's folder.")
    return folder.resolve()


def _from_hub(name: str) -> Path:
    from huggingface_hub import snapshot_download

    def snapshot(*, offline: bool) -> Path:
        return Path(
            snapshot_download(
                name, allow_patterns=_WANTED, ignore_patterns=["*/*"], local_files_only=offline
            )
        )

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        if _has_weights(folder := snapshot(offline=True)):
            return folder
    except (OSError, ValueError):
        pass
    try:
        return snapshot(offline=False)
    except Exception as error:  # the hub client passes on its HTTP library's errors too
        raise ModelError(
            f"{name} is no folder here, and can't be downloaded from the Hugging Face hub "
            f"({type(error).__name__}). Check the name and the network."
        ) from error


def _has_weights(folder: Path) -> bool:
    """False for what an interrupted download leaves."""
    index = folder / "model.safetensors.index.json"
    if index.is_file():
        shards = json.loads(index.read_text("utf-8"))["weight_map"].values()
        return all((folder / shard).is_file() for shard in shards)
    return any(folder.glob("*.safetensors"))
