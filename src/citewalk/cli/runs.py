"""`citewalk runs`."""

from pathlib import Path
from typing import Annotated

import typer

import citewalk
from citewalk.cli import options
from citewalk.cli.options import PlainFormat
from citewalk.cli.showing import chosen_format, show
from citewalk.cli.terminal import activity, check_output, emit, emit_json, say, warn
from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.text import count, shorten

app = typer.Typer(help="Look at, steer and continue stored searches.", no_args_is_help=True)
RunId = Annotated[str, typer.Argument(help='A run\'s id, a unique part of it, or "last".')]


@app.command("list")
def list_runs(format: options.TableOrJson = PlainFormat.TABLE) -> None:
    """List the stored runs, newest first."""
    runs = citewalk.list_runs()
    if format == PlainFormat.JSON:
        emit_json({"runs": runs})
    elif runs:
        rows = (
            (r.id, r.created[:10], r.state.ljust(13), shorten(r.query or "(seeds)", 70))
            for r in runs
        )
        emit("".join("  ".join(row) + "\n" for row in rows), None)
    else:
        say("No runs yet. Start one with: citewalk search")


@app.command("show")
def show_run(
    run: RunId,
    top: options.Top = None,
    format: options.ResultFormat = None,
    output: options.Output = None,
) -> None:
    """Show or export a run's result."""
    format = chosen_format(format, output)
    show(citewalk.open_run(run).result(top=top), format, output)


@app.command()
def resume(
    run: RunId,
    max_papers: Annotated[
        int | None,
        options.option(
            help="Judge at most this many more. Default: as many as last time.",
            panel=options.EFFORT,
            metavar="N",
        ),
    ] = None,
    max_seconds: options.MaxSeconds = None,
    top: options.Top = None,
    format: options.ResultFormat = None,
    output: options.Output = None,
) -> None:
    """Finish a run that was cut short, or search on from your marks."""
    format = chosen_format(format, output)
    with activity("Resuming") as progress:
        result = citewalk.open_run(run).resume(
            top=top, max_papers=max_papers, max_seconds=max_seconds, progress=progress
        )
    show(result, format, output)


@app.command()
def mark(
    run: RunId,
    paper: Annotated[str, typer.Argument(help="A paper's id or title.")] = "",
    verdict: Annotated[str, typer.Argument(help="yes, no or maybe.")] = "",
    note: Annotated[str, typer.Option(help="Why you decided so.")] = "",
    file: Annotated[
        Path | None,
        typer.Option(help="Take many decisions from a CSV, TSV or xlsx file.", exists=True),
    ] = None,
) -> None:
    """Record your own decisions, which outrank the Selector's."""
    if bool(file) == bool(paper) or bool(paper) != bool(verdict):
        raise UsageError("Give either a paper and yes, no or maybe, or --file FILE.")
    stored = citewalk.open_run(run)
    marked = 1
    if file:
        report = stored.mark_from(file)
        for problem in report.problems:
            warn(f"Skipped {problem}")
        if not (marked := report.marked):
            raise CitewalkError(f"{file} holds no decision that could be taken.")
    else:
        stored.mark(paper, verdict, note)
    say(f"Marked {count(marked, 'paper')}. To search on: citewalk runs resume {stored.id}")


@app.command()
def why(
    run: RunId,
    paper: Annotated[str, typer.Argument(help="A paper's id or title.")],
    format: options.TableOrJson = PlainFormat.TABLE,
) -> None:
    """Say where a paper was lost."""
    explanation = citewalk.open_run(run).why(paper)
    if format == PlainFormat.JSON:
        emit_json(explanation)
    else:
        emit(f"{explanation}\n", None)


@app.command()
def update(
    run: RunId,
    top: options.Top = None,
    format: options.ResultFormat = None,
    output: options.Output = None,
) -> None:
    """Search again past the cache, and show only papers that the run has not seen."""
    format = chosen_format(format, output)
    with activity("Updating") as progress:
        result = citewalk.open_run(run).update(top=top, progress=progress)
    show(result, format, output)


@app.command()
def report(run: RunId, output: options.Output = None) -> None:
    """Write the search record for a methods section, as Markdown."""
    check_output(output)
    emit(citewalk.open_run(run).report(), output)
