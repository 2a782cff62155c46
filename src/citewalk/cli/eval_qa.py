"""`citewalk eval qa`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from citewalk.cli import options
from citewalk.cli.figures import Every, Limit, figure_lines, report
from citewalk.cli.options import PlainFormat
from citewalk.cli.terminal import progress_bars, warn
from citewalk.core.errors import UsageError


class System(StrEnum):
    READER = "reader"
    AGENT = "agent"
    DIRECT = "direct"
    COT = "cot"
    RAG = "rag"


class Kind(StrEnum):
    FACTOID = "factoid"
    YES_NO = "yes-no"
    LIST = "list"
    CHOICE = "choice"


def eval_qa(
    questions: Annotated[
        Path,
        typer.Argument(
            help="Questions: native, PaperSearchQA's or BioASQ's.", exists=True, dir_okay=False
        ),
    ],
    library: options.Library = None,
    demo: options.Demo = False,
    source: options.Sources = None,
    system: Annotated[
        list[System] | None,
        typer.Option(
            help="Repeatable. Default: reader, or agent with --model.", case_sensitive=False
        ),
    ] = None,
    retriever: Annotated[
        options.Retriever | None,
        typer.Option(help="Default: what `ask` uses.", case_sensitive=False),
    ] = None,
    kind: Annotated[
        list[Kind] | None,
        typer.Option(help="Only these questions. Repeatable.", case_sensitive=False),
    ] = None,
    every: Every = 1,
    limit: Limit = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    templates: options.Templates = None,
    max_tokens: options.MaxTokens = None,
    format: options.TableOrJson = PlainFormat.TABLE,
) -> None:
    """Measure exact match, token F1 and evidence recall on questions with known answers."""
    import asyncio
    from functools import partial

    from citewalk.evaluation.qa import Agent, evaluate
    from citewalk.evaluation.questions import read_questions
    from citewalk.evaluation.retrievers import open_retriever
    from citewalk.models.language.opening import Models, open_model, refuse_without_model
    from citewalk.models.language.tally import Tally
    from citewalk.qa.by_model import CHAT_TURNS, rules_for
    from citewalk.workspace import Workspace, library_location

    systems = list(dict.fromkeys(system or [System.AGENT if model else System.READER]))
    if not model and (prompted := [name for name in systems if name != System.READER]):
        raise UsageError(f"The {prompted[0]} system needs a language model. Add --model SPEC.")
    if not model:
        refuse_without_model(base_url=base_url, templates=templates, max_tokens=max_tokens)
    chosen, tally = read_questions(questions, kind or ())[::every][:limit], Tally()
    if any(each.paper for each in chosen) and (systems != [System.READER] or not (library or demo)):
        raise UsageError("Questions that name a paper take the reader system, and --library.")
    figures: dict[str, Any] = {"questions": len(chosen), "model": model, "systems": {}}
    outages: dict[str, str] = {}

    async def run_systems() -> None:
        async with (
            Models(base_url, max_tokens) as models,
            open_retriever(retriever, workspace, source or (), progress, outages) as retrieve,
        ):
            agent = None
            if model:
                opened, wording = await open_model(models, model, templates)
                rules = await rules_for(opened, models)
                agent = Agent(opened, wording, rules, tally, models.settings.concurrency)
                if System.AGENT in systems and not rules.one_turn:
                    warn(CHAT_TURNS)
            for name in systems:
                using = None if name == System.READER else agent
                advance = partial(progress, name)
                figures["systems"][name] = await evaluate(
                    name, chosen, retrieve, workspace, using, advance
                )
            figures["usage"] = tally.totals(models.budget.usage) if model else {}

    location = library_location(library, demo)
    with Workspace(location, cached=False) as workspace, progress_bars() as progress:
        asyncio.run(run_systems())
    for name, cause in outages.items():
        warn(f"{name} missed some questions, so the figures may be too low. {cause}")
    report(figures, _table(figures), tally.warnings(), format)


def _table(figures: dict[str, Any]) -> str:
    lines = ["Means over the questions, with 95% bootstrap intervals"]
    for name, row in figures["systems"].items():
        lines += ["", name, *figure_lines(row)]
        lines += [
            f"  {group} ({part['questions']}): {_main_figures(part)}"
            for split in ("by_kind", "by_paraphrase", "by_category")
            for group, part in row[split].items()
            if split != "by_kind" or len(row[split]) > 1
        ]
    if figures["usage"]:
        lines += ["", figures["model"], *figure_lines(figures["usage"])]
    return "\n".join(lines) + "\n"


def _main_figures(part: dict[str, Any]) -> str:
    names = {"exact_match": "exact match", "list_f1": "list F1", "token_f1": "token F1"}
    figures = [f"{label} {part[name]}" for name, label in names.items() if name in part]
    return ", ".join(
        [*figures, *([f"macro F1 {part['macro_f1']:.3f}"] if "macro_f1" in part else ())]
    )
