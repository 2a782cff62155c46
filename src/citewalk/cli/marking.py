"""`citewalk runs mark` and `undo`."""

from pathlib import Path
from typing import Annotated

import typer

import citewalk
from citewalk.cli.options import By, RunId
from citewalk.cli.terminal import say, warn
from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.text import count, shorten

_UNDONE_SHOWN = 20


def mark(
    run: RunId,
    paper: Annotated[str, typer.Argument(help="A paper's id, or its title's first words.")] = "",
    verdict: Annotated[str, typer.Argument(help="yes, no or maybe; none takes a mark back.")] = "",
    note: Annotated[str | None, typer.Option(help="A note. Left out, the old one stays.")] = None,
    by: By = None,
    stage: Annotated[
        str | None, typer.Option(help="abstract (the default) or full-text.", metavar="NAME")
    ] = None,
    reason: Annotated[str, typer.Option(help="Why it is excluded.", metavar="TEXT")] = "",
    file: Annotated[
        Path | None,
        typer.Option(help="Take many decisions from a CSV, TSV or xlsx file.", exists=True),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Let the file change earlier decisions and notes.")
    ] = False,
) -> None:
    """Record your own decisions, which outrank the Selector's."""
    from citewalk._api import KEEP

    if bool(file) == bool(paper) or (paper and not verdict and note is None):
        raise UsageError("Give either a paper and yes, no or maybe, or --file FILE.")
    stored, marked = citewalk.open_run(run, by=by), 1
    if file:
        report = stored.mark_from(file, overwrite=overwrite, stage=stage)
        for problem in report.problems:
            warn(f"Skipped {problem}")
        for change in report.held:
            warn(f"Not changed: {change}")
        if report.held:
            say(
                f"To make {count(len(report.held), 'such change')} too, add --overwrite. "
                "If these are somebody else's decisions, add --by NAME instead."
            )
        if not ((marked := report.marked) or report.held):
            raise CitewalkError(f"{file} holds no decision that could be taken.")
    else:
        stored.mark(paper, verdict or KEEP, note, stage=stage or "abstract", reason=reason)
    request = shorten(stored.name or stored.query or "papers like yours", 60)
    say(
        f"Marked {count(marked, 'paper')} in “{request}”. "
        f"To search on: citewalk runs resume {stored.id}"
    )
    if (review := stored.review()).is_team:
        say(
            f"Recorded for {review.you}. In a team, a verdict holds once two screeners agree. "
            f"Open conflicts: {review.conflicts:,}.",
            "dim",
        )


def undo(run: RunId, by: By = None) -> None:
    """Reverse your last decision, or your last file of them."""
    undone = citewalk.open_run(run, by=by).undo()
    for each in undone[:_UNDONE_SHOWN]:
        say(f"“{shorten(each.title, 70)}” is {each.mark or 'unmarked'} again.")
    say(f"Undid {count(len(undone), 'decision')}.")
