"""The commands of `citewalk runs` for screening with other people."""

from pathlib import Path
from typing import Annotated

import typer

import citewalk
from citewalk.cli import options
from citewalk.cli.options import By, PlainFormat, RunId
from citewalk.cli.terminal import check_output, emit, emit_json, say
from citewalk.core.text import clean, count

_Name = Annotated[str, typer.Argument(help="The screener.")]


def conflicts(run: RunId, format: options.TableOrJson = PlainFormat.TABLE) -> None:
    """List the papers on which two screeners differ, with their agreement."""
    found = citewalk.open_run(run).conflicts()
    if format == PlainFormat.JSON:
        return emit_json(found)
    lines = []
    for conflict in found.conflicts:
        lines.append(f"{conflict.title} ({conflict.paper}), {conflict.stage} stage")
        for vote in conflict.decisions:
            lines.append(
                "  " + " · ".join(filter(None, (vote.by, vote.verdict, vote.reason, vote.note)))
            )
    advice = " A third screener's mark settles one." * bool(found.conflicts)
    summary = f"{count(len(found.conflicts), 'conflict')}.{advice}"
    return emit("\n".join((*lines, *map(str, found.agreement), summary, "")), None)


def invite(run: RunId, name: _Name) -> None:
    """Print a token with which a screener can work on this run through `citewalk serve`."""
    emit(citewalk.open_run(run).invite(name) + "\n", None)
    say(f"Give it to {name} with the server's address. It is not shown again.")


def revoke(run: RunId, name: _Name) -> None:
    """End a screener's token. Their decisions stay."""
    citewalk.open_run(run).revoke(name)
    say(f"The token of {name} no longer holds.")


def pack(
    run: RunId,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file.", metavar="FILE")],
    by: By = None,
) -> None:
    """Write a whole review to one file. With --by, only the decisions that they may see."""
    check_output(output)
    output.write_bytes(citewalk.open_run(run, by=by).pack())
    say(f"Packed. To open it: citewalk runs unpack {output.name}")


def unpack(
    file: Annotated[Path, typer.Argument(help="A packed review.", exists=True, dir_okay=False)],
    by: Annotated[
        str | None, typer.Option(help="Who made its decisions that have no name.", metavar="NAME")
    ] = None,
) -> None:
    """Open a packed review, or merge its decisions into the copy that is here."""
    from citewalk._api import Session

    stored, gained = Session().unpack(file.read_bytes(), clean(file.name), by)
    say(f"Run {stored.name or stored.id} gained {count(gained, 'decision')}.")
