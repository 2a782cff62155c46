"""`citewalk train policy`."""

from pathlib import Path
from typing import Annotated

import typer

from citewalk.cli import options
from citewalk.cli.figures import report
from citewalk.cli.options import PlainFormat
from citewalk.cli.recipes import Library, Queries
from citewalk.cli.terminal import say


def policy(
    queries: Queries,
    library: Library,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="The file to write.", metavar="FILE", dir_okay=False),
    ],
    limit: Annotated[int, typer.Option(help="Use at most N queries.", min=1, metavar="N")] = 300,
    format: options.TableOrJson = PlainFormat.TABLE,
) -> None:
    """Adapt the built-in Crawler to your library, with PPO. It needs no language model."""
    from citewalk.training.crawling.fitting import train_policy
    from citewalk.workspace import Workspace, library_location

    with Workspace(library_location(library)) as workspace:
        summary = train_policy(queries, workspace, output, limit, say)
    lines = [
        f"Kept step {summary['step']} of {summary['steps']}. Tested on {summary['tested']:,}:",
        f"  {'':<8} {'found':>6} {'actions':>8} {'reward':>7}   gain of the trained policy",
    ]
    for name, each in summary["figures"].items():
        figures = f"{each['found']:6.3f} {each['actions']:8.0f} {each['reward']:7.3f}"
        lines.append(f"  {name:<8} {figures}   {summary['gains'].get(name, '')}".rstrip())
    lines.append(f"Use it by setting CITEWALK_CRAWLER_POLICY to {output.resolve()}\n")
    unchanged = "No step beat the starting policy on validation, so that is what was saved."
    warnings = [] if summary["step"] else [unchanged]
    report({"output": str(output), **summary}, "\n".join(lines), warnings, format)
