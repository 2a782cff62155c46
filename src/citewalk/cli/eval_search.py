"""`citewalk eval search`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from citewalk.cli import options
from citewalk.cli.figures import Every, Limit, report
from citewalk.cli.options import PlainFormat
from citewalk.cli.terminal import progress_bars
from citewalk.core.spec import Method, Setup, options_of
from citewalk.core.text import count

if TYPE_CHECKING:
    from citewalk.evaluation.metrics import Estimate


@options.flags(Setup, Method, without=("languages", "types", "verbatim", "screen", "max_seconds"))
def eval_search(
    queries: Annotated[
        Path,
        typer.Argument(help="Labelled queries, native or PaSa's.", exists=True, dir_okay=False),
    ],
    *,
    system: Annotated[
        list[str] | None,
        typer.Option(
            help="citewalk (default), no-expand, bm25, vectors, hybrid, hybrid-ce, all.",
            metavar="NAME",
        ),
    ] = None,
    every: Every = 1,
    limit: Limit = None,
    trec: Annotated[
        Path | None,
        typer.Option(help="Write TREC run files and qrels here.", metavar="DIR", file_okay=False),
    ] = None,
    trees: Annotated[
        Path | None,
        typer.Option(help="Write PaSa's result trees here.", metavar="DIR", file_okay=False),
    ] = None,
    cached: Annotated[
        bool, typer.Option("--cached", help="Reuse the encoders' scores; seconds then mean little.")
    ] = False,
    format: options.TableOrJson = PlainFormat.TABLE,
    **given: Any,
) -> None:
    """Measure recall and precision on labelled queries, beside standard baselines."""
    import asyncio

    from citewalk.evaluation import search as evaluation
    from citewalk.evaluation.queries import read_queries
    from citewalk.models.language.opening import Models
    from citewalk.search.run.options import Options
    from citewalk.workspace import Workspace

    chosen = list(enumerate(read_queries(queries)))[::every][:limit]
    names = [name.lower() for name in system or ["citewalk"]]
    systems = list(evaluation.SYSTEMS if "all" in names else dict.fromkeys(names))
    setup = Setup(**{name: given.pop(name) for name in options_of(Setup)})
    search_options = Options.of(setup, Method(**given))
    figures, warnings = {}, []
    tokens = Models(setup.base_url, setup.max_tokens).budget.limit if setup.models else None
    with Workspace(search_options.library, cached=cached) as workspace, progress_bars() as progress:
        for name in systems:
            evaluation.check_system(name, workspace)
        for folder in filter(None, (trec, trees)):
            folder.mkdir(parents=True, exist_ok=True)
        for name in systems:
            attempts: list[evaluation.Attempt] = []
            for line, query in chosen:
                tree = trees / f"{line}.json" if trees and name == "citewalk" else None
                progress(name, len(attempts), len(chosen))
                budgeted = replace(search_options, max_tokens=tokens)
                attempts.append(
                    asyncio.run(evaluation.attempt(name, query, workspace, budgeted, tree))
                )
                tokens = tokens and max(tokens - attempts[-1].tokens, 1)
            warnings += evaluation.caveats(name, attempts)
            figures[name] = evaluation.summarise(attempts)
            if trec:
                evaluation.write_trec(trec, name, attempts)
    table = _table(len(chosen), figures)
    report({"queries": len(chosen), "systems": figures}, table, warnings, format)


def _table(queries: int, figures: dict[str, dict[str, "Estimate"]]) -> str:
    lines = [f"Means over {count(queries, 'query', 'queries')}, with 95% bootstrap intervals"]
    for system, row in figures.items():
        lines += [
            "",
            system,
            *(f"  {name.replace('_', ' '):<15} {value}" for name, value in row.items()),
        ]
    return "\n".join(lines) + "\n"
