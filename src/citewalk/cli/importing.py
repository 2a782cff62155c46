"""`citewalk import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from citewalk.cli import options
from citewalk.cli.options import PlainFormat
from citewalk.cli.terminal import emit, emit_json, progress_bars, say, warn
from citewalk.core.errors import CitewalkError
from citewalk.core.text import clean, count

if TYPE_CHECKING:
    from citewalk import ImportReport

_WARNINGS_SHOWN = 100
_MERGES_SHOWN = 20
_SLOW_TO_EMBED = 5_000


def import_files(
    files: Annotated[list[Path], typer.Argument(help="Files of papers, or folders of them.")],
    library: Annotated[
        str, typer.Option(help="The library; it is made if need be.", metavar="DIR|URL")
    ],
    no_vectors: Annotated[
        bool, typer.Option("--no-vectors", help="Skip the slow pass that adds search by meaning.")
    ] = False,
    source: Annotated[
        list[str] | None,
        typer.Option(help="A live service to fetch lists of ids from.", metavar="NAME"),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Take a record's values where its paper has others.")
    ] = False,
    format: options.TableOrJson = PlainFormat.TABLE,
) -> None:
    """Add papers to a library. Importing again fills gaps and finishes what was cut short."""
    from citewalk._api import VECTOR_STAGE, import_papers

    with progress_bars() as bars:

        def progress(stage: str, done: int, total: int | None) -> None:
            if stage == VECTOR_STAGE and not done and (total or 0) > _SLOW_TO_EMBED:
                say(
                    "The library can be searched from now on. Making vectors is slow: "
                    "Ctrl-C loses nothing, and the same command goes on later."
                )
            bars(stage, done, total)

        report = import_papers(
            files,
            library,
            vectors=not no_vectors,
            sources=source or (),
            replace=replace,
            progress=progress,
        )
    for line in _first([f"Skipped {problem}" for problem in report.problems] + report.warnings):
        warn(line)
    if format == PlainFormat.JSON:
        emit_json(report.to_dict())
    else:
        emit(_summary(report), None)
    if report.skipped and report.skipped == report.read and not report.deletions:
        raise CitewalkError("No paper could be read.")


def _first(lines: list[str], most: int = _WARNINGS_SHOWN) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], "… and more; --format json lists them."]


def _summary(report: "ImportReport") -> str:
    counts = (
        f"Read {count(report.read, 'record')}: {report.added:,} added, {report.merged:,} merged, "
        f"{report.skipped:,} skipped"
        + (f"; {report.deleted:,} deleted." if report.deleted else ".")
        + (f" {report.full_texts:,} came with full text." if report.full_texts else "")
    )
    merges = _first([clean(f"Merged {merge}") for merge in report.merges], _MERGES_SHOWN)
    changes = _first(report.differences, _MERGES_SHOWN) + _first(report.deletions, _MERGES_SHOWN)
    if any("(not taken)" in line for line in report.differences):
        changes.append("To take the new values, import the file again with --replace.")
    return "\n".join((*merges, *map(clean, changes), counts, ""))
