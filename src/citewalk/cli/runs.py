"""`citewalk runs`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import citewalk
from citewalk.cli import marking, options, screening, teams
from citewalk.cli.options import By, PlainFormat, RunId
from citewalk.cli.showing import chosen_format, show
from citewalk.cli.terminal import activity, check_output, emit, emit_json, say, warn
from citewalk.core.spec import EFFORT, Part
from citewalk.core.text import count, shorten

app = typer.Typer(help="Look at, steer and continue stored searches.", no_args_is_help=True)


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
        rows = ((r.id, r.created[:10], r.state.ljust(13), shorten(_label(r), 70)) for r in runs)
        emit("".join("  ".join(row) + "\n" for row in rows), None)
    else:
        say("The bin is empty." if deleted else "No runs yet. Start one with: citewalk search")


@app.command("show")
def show_run(
    run: RunId,
    part: Annotated[
        Part | None, typer.Option(help="List papers by what people decided.", case_sensitive=False)
    ] = None,
    by: By = None,
    top: options.Top = None,
    maybe: options.Maybe = False,
    format: options.ResultFormat = None,
    output: options.Output = None,
) -> None:
    """Show or export a run's result."""
    format = chosen_format(format, output)
    show(citewalk.open_run(run, by=by).result(top=top, part=part), format, output, maybe=maybe)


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
    maybe: options.Maybe = False,
    format: options.ResultFormat = None,
    output: options.Output = None,
) -> None:
    """Finish a run that was cut short, or search on from your marks."""
    format = chosen_format(format, output)
    with activity("Resuming") as progress:
        result = citewalk.open_run(run).resume(
            top=top, max_papers=max_papers, max_seconds=max_seconds, progress=progress
        )
    show(result, format, output, maybe=maybe)


@app.command()
def why(
    run: RunId,
    paper: Annotated[str, typer.Argument(help="A paper's id, or its title's first words.")],
    by: By = None,
    format: options.TableOrJson = PlainFormat.TABLE,
) -> None:
    """Say where a paper was lost."""
    explanation = citewalk.open_run(run, by=by).why(paper)
    if format == PlainFormat.JSON:
        emit_json(explanation)
    else:
        emit(f"{explanation}\n", None)


@app.command()
def update(
    run: RunId,
    top: options.Top = None,
    maybe: options.Maybe = False,
    format: options.ResultFormat = None,
    output: options.Output = None,
) -> None:
    """Search again past the cache, and show only papers that the run has not seen."""
    format = chosen_format(format, output)
    with activity("Updating") as progress:
        result = citewalk.open_run(run).update(top=top, progress=progress)
    show(result, format, output, maybe=maybe)


@app.command()
def report(run: RunId, output: options.Output = None) -> None:
    """Write the search record as Markdown; to FILE.svg, its PRISMA diagram."""
    check_output(output)
    stored, is_figure = citewalk.open_run(run), output and output.suffix.lower() == ".svg"
    emit(
        stored.diagram()
        if is_figure
        else stored.report(diagram=not sys.stdout.isatty() or bool(output)),
        output,
    )


@app.command()
def add(
    run: RunId,
    files: Annotated[
        list[Path], typer.Argument(help="Databases' exports.", exists=True, dir_okay=False)
    ],
) -> None:
    """Take the records of other databases into a run's pool."""
    with activity("Reading") as progress:
        result = citewalk.open_run(run).add(files, progress=progress)
    for warning in result.warnings:
        warn(warning)
    new = count((result.news or {})["found"], "new paper")
    say(f"Added {new}. The run has {count(len(result.candidates), 'paper')}.")


@app.command()
def edit(
    run: RunId,
    name: Annotated[str | None, typer.Option(help="A name for it.", metavar="NAME")] = None,
    reason: Annotated[
        list[str] | None,
        typer.Option(help="A reason for exclusion; repeat it for the whole list.", metavar="TEXT"),
    ] = None,
) -> None:
    """Name a run, or set its reasons for exclusion. It shows them, with the screeners."""
    stored = citewalk.open_run(run)
    stored.edit(name=name, reasons=reason)
    review = stored.review()
    screeners = (each.name + " (token)" * each.invited for each in review.screeners)
    lines = {
        "Name": review.name,
        "Reasons": "; ".join(review.reasons),
        "Screeners": ", ".join(screeners),
    }
    emit("".join(f"{label}: {value or 'none'}\n" for label, value in lines.items()), None)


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


def _label(run: "citewalk.StoredRun") -> str:
    return ": ".join(filter(None, (run.name, run.query or "(seeds)")))


app.command("next")(screening.next_papers)
for _command in (
    *(marking.mark, marking.undo),
    *(teams.conflicts, teams.invite, teams.revoke, teams.pack, teams.unpack),
):
    app.command()(_command)
