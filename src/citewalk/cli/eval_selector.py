"""`citewalk eval selector`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from citewalk.cli import options
from citewalk.cli.figures import Every, Limit, figure_lines, report
from citewalk.cli.options import PlainFormat
from citewalk.cli.terminal import progress_bars


def eval_selector(
    pairs: Annotated[
        Path,
        typer.Argument(
            help="Labelled pairs, native or PaSa's; or labelled queries, with --library.",
            exists=True,
            dir_okay=False,
        ),
    ],
    library: options.Library = None,
    demo: options.Demo = False,
    every: Every = 1,
    limit: Limit = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    preset: options.Preset = None,
    templates: options.Templates = None,
    max_tokens: options.MaxTokens = None,
    format: options.TableOrJson = PlainFormat.TABLE,
) -> None:
    """Measure a Selector's precision, recall, F1 and calibration."""
    import asyncio

    from citewalk.core.request import Selector
    from citewalk.evaluation.pairs import read_pairs
    from citewalk.evaluation.selector import judge_pairs, summarise
    from citewalk.models.language.opening import Models, open_model, refuse_without_model
    from citewalk.models.language.tally import Tally
    from citewalk.search.agents import built_in_selector, is_pasa
    from citewalk.search.selecting.model import ModelSelector
    from citewalk.workspace import Workspace, library_location

    pasa, tally = is_pasa(preset), Tally()
    if not model:
        refuse_without_model(
            preset=preset, base_url=base_url, templates=templates, max_tokens=max_tokens
        )

    async def measure() -> dict[str, Any]:
        async with Models(base_url, max_tokens) as models:
            selector: Selector = built_in_selector(workspace)
            if model:
                opened, wording = await open_model(models, model, templates)
                selector = ModelSelector(opened, wording, tally, as_published=pasa)
            made = await judge_pairs(
                selector, chosen, lambda done: progress("Judging", done, len(chosen))
            )
            usage = tally.totals(models.budget.usage) if model else {}
            return {"selector": selector.name, **summarise(chosen, made), "usage": usage}

    with Workspace(library_location(library, demo)) as workspace, progress_bars() as progress:
        chosen = read_pairs(pairs, workspace.library, every, limit)
        figures = asyncio.run(measure())
    report(figures, _table(figures), tally.warnings(), format)


def _table(figures: dict[str, Any]) -> str:
    lines = [
        "Figures over the judged pairs, with 95% bootstrap intervals",
        *figure_lines(figures | figures["usage"]),
        "",
        "Calibration",
        "  pairs  probability  share relevant",
        *(
            f"  {each['pairs']:>5}  {each['probability']:>11.3f}  {each['relevant']:>14.3f}"
            for each in figures["calibration"]
        ),
    ]
    return "\n".join(lines) + "\n"
