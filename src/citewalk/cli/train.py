"""`citewalk train`."""

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from citewalk.cli import options
from citewalk.cli.figures import Limit, report
from citewalk.cli.options import PlainFormat
from citewalk.cli.recipes import (
    Library,
    Output,
    Preset,
    PresetName,
    Queries,
    Questions,
    SettingsFile,
)
from citewalk.cli.terminal import emit, say
from citewalk.core.errors import UsageError

if TYPE_CHECKING:
    from citewalk.training.job import Job

app = typer.Typer(help="Train the Selector, the Crawler and the QA agent.", no_args_is_help=True)
Start = Annotated[
    str, typer.Option("--model", help="The checkpoint to start from.", metavar="hf:NAME_OR_PATH")
]
Check = Annotated[bool, typer.Option("--check", help="Stop after the preflight.")]


class Role(StrEnum):
    CRAWLER = "crawler"
    QA = "qa"
    CROSS_ENCODER = "cross-encoder"


def _is_first_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def _checkpoint(spec: str) -> str:
    """Only local models can be trained, so the `hf:` is optional."""
    kind, _, name = (part.strip() for part in spec.partition(":"))
    if kind.lower() == "openai" or not (name := name if kind.lower() == "hf" else spec.strip()):
        raise UsageError("This needs a model's weights. Write --model hf:NAME_OR_PATH.")
    folder = Path(name).expanduser()
    return str(folder.resolve()) if folder.is_dir() else name


def _job(
    data: list[Path],
    model: str,
    output: Path,
    preset: PresetName,
    settings: Path | None,
    check: bool,
    templates: Path | None = None,
) -> "Job":
    from citewalk.training.job import Job, require_train_extra
    from citewalk.training.recipe import load_recipe

    recipe, start = load_recipe(preset, settings, output), _checkpoint(model)
    if start == str(output.resolve()):
        raise UsageError("--output would overwrite the model to start from. Choose another.")
    require_train_extra()
    tell = say if _is_first_process() else lambda _: None
    return Job(tuple(data), start, output, recipe, tell, templates, check)


def _finish(summary: dict[str, Any] | None, output: Path, use: str, format: PlainFormat) -> None:
    if summary is None or not _is_first_process():
        return
    start, kept = summary["start"], summary["kept"]
    changes = ", ".join(
        f"{name.replace('_', ' ')} {start[name]:.3f} → {kept[name]:.3f}"
        for name in kept
        if name not in ("step", "score")
    )
    text = f"Kept step {kept['step']} of {summary['steps']}. On validation: {changes}.\n{use}\n"
    unchanged = "No step beat the starting model on validation, so that is what was saved."
    report({"output": str(output), **summary}, text, [] if kept["step"] else [unchanged], format)


@app.command()
def sft(
    data: Annotated[
        list[Path],
        typer.Argument(help="Chats to imitate: files, or folders of splits.", exists=True),
    ],
    model: Start,
    output: Output,
    preset: Preset = PresetName.CPU,
    settings: SettingsFile = None,
    templates: options.Templates = None,
    check: Check = False,
    format: options.TableOrJson = PlainFormat.TABLE,
) -> None:
    """Teach a language model by example: a Selector, a Crawler or a QA agent."""
    job = _job(data, model, output, preset, settings, check, templates)
    from citewalk.training.sft import train_sft

    _finish(train_sft(job), output, f"Use it as hf:{output}", format)


@app.command()
def ppo(
    queries: Queries,
    library: Library,
    model: Start,
    output: Output,
    preset: Preset = PresetName.CPU,
    settings: SettingsFile = None,
    templates: options.Templates = None,
    check: Check = False,
    format: options.TableOrJson = PlainFormat.TABLE,
) -> None:
    """Improve a Crawler with session-level PPO."""
    job = _job([queries], model, output, preset, settings, check, templates)
    from citewalk.training.ppo.loop import train_ppo
    from citewalk.workspace import Workspace, library_location

    with Workspace(library_location(library)) as workspace:
        summary = train_ppo(job, workspace)
    _finish(summary, output, f"Use it with: citewalk search --crawler-model hf:{output}", format)


@app.command()
def grpo(
    questions: Questions,
    library: Library,
    model: Start,
    output: Output,
    preset: Preset = PresetName.CPU,
    settings: SettingsFile = None,
    templates: options.Templates = None,
    check: Check = False,
    format: options.TableOrJson = PlainFormat.TABLE,
) -> None:
    """Improve a QA agent with GRPO and the exact-match reward."""
    job = _job([questions], model, output, preset, settings, check, templates)
    from citewalk.training.grpo.loop import train_grpo
    from citewalk.workspace import Workspace, library_location

    with Workspace(library_location(library)) as workspace:
        assert workspace.library
        summary = train_grpo(job, workspace.library)
    _finish(summary, output, f"Use it with: citewalk ask --model hf:{output}", format)


@app.command("cross-encoder")
def cross_encoder(
    pairs: Annotated[
        Path, typer.Argument(help="Labelled pairs: a file, or a folder of splits.", exists=True)
    ],
    output: Output,
    model: Annotated[
        str | None, typer.Option(help="Default: the one in use.", metavar="NAME_OR_PATH")
    ] = None,
    preset: Preset = PresetName.CPU,
    settings: SettingsFile = None,
    check: Check = False,
    format: options.TableOrJson = PlainFormat.TABLE,
) -> None:
    """Fine-tune the built-in Selector's cross-encoder."""
    from citewalk.core.settings import Settings, load

    job = _job([pairs], model or load(Settings).cross_encoder, output, preset, settings, check)
    from citewalk.training.cross_encoder import train_cross_encoder

    use = f"Use it by setting CITEWALK_CROSS_ENCODER to {output.resolve()}"
    _finish(train_cross_encoder(job), output, use, format)


@app.command()
def compare(
    role: Annotated[
        Role, typer.Argument(help="crawler, qa or cross-encoder.", case_sensitive=False)
    ],
    data: Annotated[
        Path, typer.Argument(help="What was trained on. Its test split is used.", exists=True)
    ],
    model: Annotated[list[str], typer.Option(help="A checkpoint; repeat it.", metavar="SPEC")],
    library: options.Library = None,
    limit: Limit = None,
    preset: Preset = PresetName.CPU,
    settings: SettingsFile = None,
    format: options.TableOrJson = PlainFormat.TABLE,
) -> None:
    """Measure checkpoints on held-out examples, with each one's paired gain over the last."""
    from citewalk.training import comparison
    from citewalk.training.job import require_train_extra
    from citewalk.training.recipe import load_recipe
    from citewalk.workspace import Workspace, library_location

    recipe, models = load_recipe(preset, settings), [_checkpoint(spec) for spec in model]
    if role != Role.CROSS_ENCODER:
        if library is None:
            raise UsageError("These models search a library. Name one with --library.")
        require_train_extra()
    examiner = {
        Role.CRAWLER: comparison.crawler_examiner,
        Role.QA: comparison.qa_examiner,
        Role.CROSS_ENCODER: comparison.cross_encoder_examiner,
    }[role]
    with Workspace(library_location(library)) as workspace:
        results = comparison.compare(models, examiner(data, limit, recipe, workspace))
    lines = [
        f"Means over {results[0]['examples']:,} held-out examples, with 95% bootstrap intervals"
    ]
    for result in results:
        lines += ["", result["model"]]
        for name, value in result["figures"].items():
            gain = f"   gain {result['gains'][name]}" if result["gains"] else ""
            lines.append(f"  {name.replace('_', ' '):<18} {value}{gain}")
    report({"models": results}, "\n".join(lines) + "\n", [], format)


@app.command("settings")
def print_settings(preset: Preset = PresetName.CPU) -> None:
    """Print a preset, to copy and change."""
    from citewalk.training.recipe import preset_text

    emit(preset_text(preset), None)
