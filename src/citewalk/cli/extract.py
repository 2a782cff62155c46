"""`citewalk extract`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from rich import table as rich_table
from rich.console import Console
from rich.text import Text

from citewalk.cli import options
from citewalk.cli.terminal import check_output, progress_bars, say, warn
from citewalk.core.errors import UsageError
from citewalk.core.spec import WHAT, WHERE, ModelChoice, Setup
from citewalk.core.text import count, shorten

if TYPE_CHECKING:
    from citewalk import Table


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    XLSX = "xlsx"
    JSON = "json"


def _option(*names: str, help: str, metavar: str, panel: str = WHAT) -> Any:
    return options.option(*names, help=help, panel=panel, metavar=metavar)


@options.flags(ModelChoice)
def extract(
    run: options.RunId,
    *,
    column: Annotated[
        list[str] | None,
        _option(help='"NAME: QUESTION", which may end with "[A | B]". Repeatable.', metavar="TEXT"),
    ] = None,
    columns: Annotated[
        Path | None, _option(help="A file of columns: lines, a sheet or JSON.", metavar="FILE")
    ] = None,
    remove: Annotated[
        list[str] | None, _option(help="Take this column out. Repeatable.", metavar="NAME")
    ] = None,
    correct: Annotated[
        list[str] | None,
        _option(help='Your value for a cell: "PAPER | NAME | VALUE". Repeatable.', metavar="TEXT"),
    ] = None,
    source: Annotated[
        list[str] | None,
        _option(help="Also fetch open full text from this service.", metavar="NAME", panel=WHERE),
    ] = None,
    format: Annotated[
        Format | None,
        options.option(
            help="Default: by the ending of --output, else table.", panel=options.OUTPUT
        ),
    ] = None,
    output: options.Output = None,
    **chosen: Any,
) -> None:
    """Put questions to each of a run's selected papers, and get a table with a quote for each cell.

    With no column it shows the whole stored table, and reads what is still missing.
    """
    from citewalk._api import Session

    format, corrections = (
        _format_for(format, output),
        [each.split("|", 2) for each in correct or ()],
    )
    if any(len(parts) < 3 for parts in corrections):
        raise UsageError('Write --correct as "PAPER | NAME | VALUE".')
    with Session(Setup(sources=source or (), **chosen)) as session, progress_bars() as bars:
        stored = session.table(run)
        given = stored.add(column or (), columns)
        for name in remove or ():
            stored.remove(name)
        for paper, name, value in corrections:
            stored.correct(paper.strip(), name, value)
        table = stored.fill(given, lambda done, total: bars("Reading cells", done, total))
    for warning in table.warnings:
        warn(warning)
    if output:
        output.write_bytes(table.export(format))
        say(f"Wrote {count(len(table.rows), 'paper')} to {output}.")
    elif format == Format.TABLE:
        _show(table)
    else:
        sys.stdout.buffer.write(table.export(format))
        sys.stdout.buffer.flush()


def _format_for(format: Format | None, output: Path | None) -> Format:
    check_output(output)
    ending = output.suffix[1:].lower() if output else "table"
    chosen = format or next((each for each in Format if each == ending), Format.TABLE)
    if output and chosen == Format.TABLE:
        raise UsageError("Name a .csv, .xlsx or .json file, or give one of these as --format.")
    if not output and chosen == Format.XLSX:
        raise UsageError("An xlsx file needs a name. Add --output FILE.xlsx.")
    return chosen


def _show(table: "Table") -> None:
    shown = rich_table.Table(box=None, pad_edge=False, header_style="bold")
    for name in ("Paper", *(each.name for each in table.columns)):
        shown.add_column(Text(name), overflow="fold")
    for row in table.rows:
        cells = (Text(cell.shown, "" if cell.value else "dim") for cell in row.cells.values())
        shown.add_row(Text.assemble(shorten(row.title, 60), (f"\n{row.id}", "dim")), *cells)
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(shown)
    console.print(
        "\nCheck each cell by its quote: --output FILE.xlsx, or --format json.", style="dim"
    )
