"""Shows a search's result."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.style import Style
from rich.table import Table
from rich.text import Text

from citewalk.cli.options import Format
from citewalk.cli.terminal import check_output, emit, say, warn
from citewalk.core.errors import UsageError
from citewalk.core.text import count, shorten

if TYPE_CHECKING:
    from citewalk import RankedPaper, Result

_BY_ENDING = {
    "": Format.TABLE,
    ".txt": Format.TABLE,
    ".json": Format.JSON,
    ".md": Format.MARKDOWN,
    ".bib": Format.BIBTEX,
    ".ris": Format.RIS,
    ".csv": Format.CSV,
}
_COLOURS = {"yes": "green", "maybe": "yellow", "no": "red", "unjudged": "dim"}
_MAYBE_SHOWN = 10
_NEAREST_MISSES = 5
_WIDEST = 120


def chosen_format(format: Format | None, output: Path | None) -> Format:
    """Settled before the search, so that a slip costs no time."""
    check_output(output)
    if format or not output:
        return format or Format.TABLE
    if output.suffix.lower() not in _BY_ENDING:
        endings = ", ".join(filter(None, _BY_ENDING))
        raise UsageError(
            f"Can't tell a format from {output.name}. Use {endings}, or give --format."
        )
    return _BY_ENDING[output.suffix.lower()]


def show(result: "Result", format: Format, output: Path | None, *, maybe: bool = False) -> None:
    from citewalk import _api as api

    result = result.with_maybe() if maybe else result
    say(f"Understood as {api.understood_as(result.understood)}", "dim")
    if format == Format.TABLE:
        _show_table(result, output)
    elif format == Format.PASA_TREE:
        emit(api.open_run(result.run).export(format.value), output)
    else:
        emit(api.export(result, format.value), output)
    for warning in result.warnings:
        warn(warning)
    say(api.tally(result), "dim")
    if news := result.news:
        found, selected = count(news["found"], "new paper"), news["selected"]
        say(f"The latest step found {found}, and selected {selected:,} more.", "dim")
    if used := [f"{n:,} {name.replace('_', ' ')}" for name, n in result.usage.items() if n]:
        say(f"Language model: {', '.join(used)}", "dim")
    if result.check:
        say(api.check_summary(result))
        for paper in result.check:
            if paper.rank is None:
                say(f"Not found: {paper.title} ({paper.id})", "dim")
    go_on = f"To go on: citewalk runs resume {result.run}"
    if result.state != "finished":
        say(f"The run is {result.state}. {go_on}")
    elif result.candidates:
        say(f"{result.coverage} {'' if result.coverage.levelled_off else go_on}", "dim")


def _show_table(result: "Result", output: Path | None) -> None:
    buffer = io.StringIO() if output else None
    console = Console(file=buffer, markup=False, highlight=False, emoji=False)
    console.width = min(console.width, _WIDEST) if console.is_terminal else 100
    papers = result.papers or result.candidates[:_NEAREST_MISSES]
    if not result.papers:
        console.print(
            "No paper was selected. The nearest misses:" if papers else "No paper was found."
        )
    table = Table.grid(padding=(0, 2, 1, 0))
    table.add_column(justify="right", style="dim")
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for number, ranked in enumerate(papers, 1):
        verdict = (ranked.mark or ranked.judgement, _COLOURS[ranked.judgement])
        table.add_row(str(number), Text.assemble(f"{ranked.score:.2f}\n", verdict), _entry(ranked))
    if papers:
        console.print(table)
    if others := [each for each in result.with_maybe().papers if each not in papers]:
        _list_maybe(console, others, result.run)
    if buffer:
        emit(buffer.getvalue(), output)


def _list_maybe(console: Console, papers: list["RankedPaper"], run: str) -> None:
    console.print(f"Maybe ({len(papers):,}):", style="yellow")
    for ranked in papers[:_MAYBE_SHOWN]:
        title = shorten(ranked.title, max(console.width - len(ranked.id) - 11, 30))
        console.print(Text.assemble(f"  {ranked.score:.2f}  {title}  ", (ranked.id, "dim")))
    console.print(f"To see or export them all: citewalk runs show {run} --maybe", style="dim")


def _entry(ranked: "RankedPaper") -> Text:
    from citewalk._api import byline, short_trail

    title = Text(ranked.title, "bold")
    for flag in ranked.flags:
        title.append(f" [{flag}]", "red" if flag == "retracted" else "yellow not bold")
    link = ranked.paper.link
    lines = (
        title,
        Text(" · ".join(filter(None, (byline(ranked.paper), ranked.id))), "dim"),
        Text(link, Style(color="blue", link=link)),
        Text(ranked.reason),
        Text(f"Trail: {short_trail(ranked) or 'added by you'}", "dim"),
    )
    return Text("\n").join(lines)
