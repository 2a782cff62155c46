"""`citewalk runs`."""

from typing import Annotated

import typer

import citewalk
from citewalk.cli import marking, options
from citewalk.cli.options import PlainFormat, RunId
from citewalk.cli.showing import chosen_format, show
from citewalk.cli.terminal import activity, check_output, emit, emit_json, say
from citewalk.core.spec import EFFORT
from citewalk.core.text import count, shorten

app = typer.Typer(help="Look at, steer and continue stored searches.", no_args_is_help=True)
app.command()(marking.mark)
app.command()(marking.undo)


@app.command("list")
def list_runs(
    deleted: Annotated[bool, typer.Option("--deleted", help="List the bin instead.")] = False,
    format: options.TableOrJson = PlainFormat.TABLE,
) -> None:
    """List the stored runs, newest first."""
    runs = citewalk.list_runs(deleted=deleted)
    if format == PlainFormat.JSON:
        emit_json({"runs": [run.to_dict() for run in runs]})
    elif runs:
        rows = (
            (r.id, r.created[:10], r.state.ljust(13), shorten(r.query or "(seeds)", 70))
            for r in runs
        )
        emit("".join("  ".join(row) + "\n" for row in rows), None)
    else:
        say("The bin is empty." if deleted else "No runs yet. Start one with: citewalk search")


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
            panel=EFFORT,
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
def why(
    run: RunId,
    paper: Annotated[str, typer.Argument(help="A paper's id, or its title's first words.")],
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


@app.command()
def relink(
    run: RunId,
    library: Annotated[str, typer.Option(help="Where it is now.", metavar="DIR|URL")],
) -> None:
    """Point a run, and the others of its library, at the place to which that has moved."""
    say(f"Relinked {count(citewalk.open_run(run).relink(library), 'run')}.")


@app.command()
def delete(
    run: RunId,
    forever: Annotated[
        bool, typer.Option("--forever", help="Erase a run that is in the bin.")
    ] = False,
) -> None:
    """Put a run in the bin."""
    from citewalk._api import Session

    stored = Session().run(run, deleted=forever)
    stored.delete(forever=forever)
    back = "" if forever else f" To bring it back: citewalk runs restore {stored.id}"
    say(f"{'Erased' if forever else 'Deleted'} “{shorten(stored.query, 60)}”.{back}")


@app.command()
def restore(run: RunId) -> None:
    """Bring a run back from the bin, with its marks."""
    from citewalk._api import Session

    stored = Session().run(run, deleted=True)
    stored.restore()
    say(f"Restored “{shorten(stored.query, 60)}” ({stored.id}).")
