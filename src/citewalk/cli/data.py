"""`citewalk data`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from citewalk.cli import options
from citewalk.cli.figures import report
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
from citewalk.cli.terminal import progress_bars
from citewalk.core.errors import CitewalkError, UsageError

if TYPE_CHECKING:
    from citewalk.training.data.building import Builder, Plan

app = typer.Typer(help="Make training data from a library.", no_args_is_help=True)
Papers = Annotated[int, typer.Option(help="Read this many papers.", min=1, metavar="N")]
PerSplit = Annotated[
    int | None, typer.Option(help="Use at most this many of each split.", min=1, metavar="N")
]


@dataclass(frozen=True, slots=True)
class _Build:
    library: str
    output: Path
    preset: PresetName
    settings: Path | None
    format: PlainFormat
    model: str | None = None
    base_url: str | None = None
    max_tokens: int | None = None

    def run(self, kind: str, plan: Callable[["Builder"], "Plan"]) -> None:
        import asyncio

        from citewalk.core.language_model import ModelError
        from citewalk.models.language.opening import Models, open_model, refuse_without_model
        from citewalk.models.language.templates import Templates
        from citewalk.training.data.building import Builder, build
        from citewalk.training.recipe import load_recipe
        from citewalk.workspace import Workspace, library_location

        if not self.model:
            refuse_without_model(base_url=self.base_url, max_tokens=self.max_tokens)
        recipe = load_recipe(self.preset, self.settings)

        async def work() -> dict[str, object]:
            assert workspace.library
            async with Models(self.base_url, self.max_tokens) as models:
                writer = await open_model(models, self.model, None) if self.model else None
                builder = Builder(workspace.library, recipe, *(writer or (None, Templates())))
                planned = await asyncio.to_thread(plan, builder)
                at_once = models.settings.concurrency if writer else 1
                try:
                    return await build(kind, planned, builder, self.output, at_once, advance)
                except ModelError as error:
                    raise CitewalkError(f"{error} The same command goes on from here.") from error

        with Workspace(library_location(self.library)) as workspace, progress_bars() as progress:

            def advance(done: int, total: int) -> None:
                progress(f"Making {kind} data", done, total)

            made = asyncio.run(work())
        report(made, _summary(made, self.output), [], self.format)


def _summary(made: dict[str, object], output: Path) -> str:
    lines = [
        f"{output}: {made['train']:,} train, {made['dev']:,} dev and {made['test']:,} test rows."
    ]
    if isinstance(dropped := made["dropped"], dict):
        lines += [f"Left out {times:,}: {reason}." for reason, times in dropped.items()]
    return "\n".join(lines) + "\n"


@app.command()
def queries(
    library: Library,
    output: Output,
    limit: Papers = 1000,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    max_tokens: options.MaxTokens = None,
    preset: Preset = PresetName.CPU,
    settings: SettingsFile = None,
    format: options.TableOrJson = PlainFormat.TABLE,
) -> None:
    """Labelled queries from papers' related work: a model's, or its headings and sentences."""
    from citewalk.training.data.queries import plan_queries

    build = _Build(library, output, preset, settings, format, model, base_url, max_tokens)
    build.run("query", lambda builder: plan_queries(builder, limit))


@app.command()
def crawler(
    queries: Queries,
    library: Library,
    output: Output,
    limit: PerSplit = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    max_tokens: options.MaxTokens = None,
    preset: Preset = PresetName.CPU,
    settings: SettingsFile = None,
    format: options.TableOrJson = PlainFormat.TABLE,
) -> None:
    """Search and expand sessions for a Crawler to imitate. A model may write the searches."""
    from citewalk.training.data.imitation import plan_sessions

    build = _Build(library, output, preset, settings, format, model, base_url, max_tokens)
    build.run("crawler", lambda builder: plan_sessions(builder, queries, limit))


@app.command()
def selector(
    queries: Queries,
    library: Library,
    output: Output,
    limit: PerSplit = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    max_tokens: options.MaxTokens = None,
    preset: Preset = PresetName.CPU,
    settings: SettingsFile = None,
    format: options.TableOrJson = PlainFormat.TABLE,
) -> None:
    """Pairs with hard negatives, for a Selector or a cross-encoder. A model may check them."""
    from citewalk.training.data.imitation import plan_pairs

    build = _Build(library, output, preset, settings, format, model, base_url, max_tokens)
    build.run("selector", lambda builder: plan_pairs(builder, queries, limit))


@app.command()
def questions(
    library: Library,
    output: Output,
    model: Annotated[str, typer.Option(help="The model that writes them.", metavar="SPEC")],
    limit: Papers = 1000,
    categories: Annotated[
        Path | None,
        typer.Option(help="Your field's kinds of question, one a line.", metavar="FILE"),
    ] = None,
    base_url: options.BaseUrl = None,
    max_tokens: options.MaxTokens = None,
    preset: Preset = PresetName.CPU,
    settings: SettingsFile = None,
    format: options.TableOrJson = PlainFormat.TABLE,
) -> None:
    """Factual questions from abstracts, with synonyms and paraphrases."""
    from citewalk.training.data.questions import CATEGORIES, plan_questions, read_categories

    if not model:
        raise UsageError("A model writes the questions. Name one with --model SPEC.")
    kinds = read_categories(categories) if categories else CATEGORIES
    build = _Build(library, output, preset, settings, format, model, base_url, max_tokens)
    build.run("question", lambda builder: plan_questions(builder, limit, kinds))


@app.command()
def episodes(
    questions: Questions,
    library: Library,
    output: Output,
    limit: PerSplit = None,
    preset: Preset = PresetName.CPU,
    settings: SettingsFile = None,
    format: options.TableOrJson = PlainFormat.TABLE,
) -> None:
    """Scripted search-then-answer episodes, for the QA agent's warm start."""
    from citewalk.training.data.imitation import plan_episodes

    build = _Build(library, output, preset, settings, format)
    build.run("episode", lambda builder: plan_episodes(builder, questions, limit))
