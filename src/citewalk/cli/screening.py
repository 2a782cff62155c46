"""`citewalk runs next`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

import citewalk
from citewalk.cli.options import By, PlainFormat, RunId, TableOrJson
from citewalk.cli.terminal import emit, emit_json, say, warn
from citewalk.core.text import clean

if TYPE_CHECKING:
    from citewalk._api import NextPapers, RankedPaper


def next_papers(
    run: RunId,
    by: By = None,
    stage: Annotated[str, typer.Option(help="abstract or full-text.", metavar="NAME")] = "abstract",
    count: Annotated[int, typer.Option(help="How many papers. Default: 1.", metavar="N")] = 1,
    format: TableOrJson = PlainFormat.TABLE,
) -> None:
    """Show the next paper to screen, and whether you can stop."""
    stored = citewalk.open_run(run, by=by)
    drawn = stored.next_papers(count, stage=stage)
    if format == PlainFormat.JSON:
        emit_json(drawn.to_dict())
        return
    for paper in drawn.papers:
        emit("".join(f"{clean(line)}\n" for line in _lines(paper, drawn)) + "\n", None)
    for warning in drawn.warnings:
        warn(warning)
    say(f"{drawn.decided:,} decided, {drawn.included:,} included, {drawn.left:,} left.")
    if drawn.stopping:
        say(drawn.stopping.summary)
    if drawn.papers:
        flags = " --by NAME" * bool(by) + " --stage full-text" * (drawn.stage == "full-text")
        say(f"To decide: citewalk runs mark {stored.id} PAPER yes|no|maybe{flags}", "dim")


def _lines(paper: "RankedPaper", drawn: "NextPapers") -> Iterator[str]:
    from citewalk._api import byline

    yield " ".join((paper.title, *(f"[{flag}]" for flag in paper.flags)))
    yield " · ".join(filter(None, (byline(paper.paper), paper.id, paper.paper.link)))
    yield from filter(None, (paper.paper.abstract, paper.note and f"Note: {paper.note}"))
    for reading in paper.criteria:
        role = "Wanted" if reading.wanted else "Ruled out"
        quote = reading.quote and f" “{reading.quote}”"
        yield f"{role}: {reading.criterion}: {reading.verdict}.{quote}"
    if drawn.stage == "full-text" and paper.id not in drawn.passages:
        yield "No source gave its full text."
    for passage in drawn.passages.get(paper.id, ()):
        place = ", ".join(
            filter(None, (passage.section, f"p. {passage.page}" * bool(passage.page)))
        )
        yield f"[{place}] {passage.text}" if place else passage.text
