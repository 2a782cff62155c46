"""The settings of data building and training: a preset, with a user's file laid over it."""

import json
import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from citewalk.core.errors import CitewalkError
from citewalk.core.settings import unknown_setting
from citewalk.models.language.templates import checked_wording

_MAX_FILE_BYTES = 2**20
Count = Annotated[int, Field(ge=0, le=10**9)]
Size = Annotated[int, Field(ge=1, le=10**9)]
Amount = Annotated[float, Field(ge=0)]
Rate = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Data(_Table):
    dev_share: Annotated[float, Field(gt=0, le=0.4)]
    test_share: Annotated[float, Field(ge=0, le=0.5)]
    positives: Size
    negatives: Size
    other_sections: Share
    paraphrased: Share


class Weights(_Table):
    lora_rank: Count
    lora_layers: Count
    bf16: bool
    activation_checkpointing: bool
    sharded: bool


class Schedule(_Table):
    learning_rate: Rate
    validate_every: Size
    validation_size: Size
    patience: Count
    keep: Literal["best", "last"]


class Sft(Schedule):
    epochs: Rate
    weight_decay: Amount
    warmup_share: Annotated[float, Field(ge=0, lt=1)]
    batch: Size
    accumulate: Size
    max_tokens: Annotated[int, Field(ge=8)]


class CrossEncoder(Sft):
    rivals: Size


class Sampled(Schedule):
    steps: Size
    reply_tokens: Size
    temperature: Rate
    beta: Amount
    clip: Rate
    batch: Size
    generation_batch: Size
    generator: Literal["auto", "vllm", "transformers"]
    vllm_memory: Annotated[float, Field(gt=0, lt=1)]


class Ppo(Sampled):
    value_warmup: Count
    queries: Size
    expansions: Count
    layers: Count
    actions: Size
    hits: Size
    selector: str
    alpha: Amount
    cost: Amount
    gamma0: Share
    gamma1: Share
    children: Count
    value_clip: Rate
    eta: Rate
    whiten: bool
    critic: Literal["head", "copy"]
    epochs: Size
    critic_learning_rate: Rate


class Grpo(Sampled):
    questions: Size
    group: Annotated[int, Field(ge=2)]
    updates: Size
    revisit: Annotated[float, Field(ge=0.01, le=1)]
    skip_ties: bool
    searches: Size
    top_p: Annotated[float, Field(gt=0, le=1)]
    entropy: Amount
    skip_void: bool
    weight_decay: Amount


class Collapse(_Table):
    window: Size
    least_valid: Share
    most_kl: Rate


class Recipe(_Table):
    seed: Count
    data: Data
    templates: dict[str, Any]
    weights: Weights
    sft: Sft
    cross_encoder: CrossEncoder
    ppo: Ppo
    grpo: Grpo
    collapse: Collapse

    def wording(self, *names: str) -> dict[str, Any]:
        """Those of the named templates that differ from the built-in ones."""
        return {name: self.templates[name] for name in names if name in self.templates}


def preset_text(name: str) -> str:
    return files("citewalk.training").joinpath(f"presets/{name}.toml").read_text("utf-8")


def load_recipe(preset: str, file: Path | None = None, run: Path | None = None) -> Recipe:
    """`run` is the output folder, which may hold a run to go on with."""
    values = tomllib.loads(preset_text(preset))
    if run:
        _keep_earlier_preset(values, run / "job.json")
    if file:
        given = _read(file)
        if isinstance(wording := given.pop("templates", {}), dict):
            values["templates"] |= checked_wording(file, wording)
        else:
            raise CitewalkError(f'{file}: "templates" must be a table, written [templates].')
        _lay_over(values, given, file)
    try:
        return Recipe(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        name = ".".join(map(str, problem["loc"]))
        raise CitewalkError(f"{file}: {name}: {problem['msg']}.") from None


def _keep_earlier_preset(values: dict[str, Any], job: Path) -> None:
    """A run of format 1 began with other presets, and goes on with what it had."""
    try:
        began = json.loads(job.read_text("utf-8"))
        if began["format"] != 1:
            return
    except (OSError, ValueError, LookupError, TypeError):
        return
    values["weights"]["sharded"] = False
    if (method := began.get("method")) in ("ppo", "grpo"):
        values[method] |= {name: began[name] for name in values[method] if name in began}


def _read(file: Path) -> dict[str, Any]:
    if file.stat().st_size > _MAX_FILE_BYTES:
        raise CitewalkError(f"{file} is over 1 MB, so it is not a file of settings.")
    try:
        return _in_one_spelling(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except (ValueError, RecursionError) as error:
        raise CitewalkError(f"{file} is not TOML in UTF-8: {error}.") from None


def _in_one_spelling(table: dict[str, Any]) -> dict[str, Any]:
    return {
        name.lower().replace("-", "_"): _in_one_spelling(each) if isinstance(each, dict) else each
        for name, each in table.items()
    }


def _lay_over(values: dict[str, Any], given: dict[str, Any], file: Path) -> None:
    for name, value in given.items():
        if name not in values:
            raise unknown_setting(file, name, list(values))
        if isinstance(value, dict) and isinstance(values[name], dict):
            _lay_over(values[name], value, file)
        else:
            values[name] = value
