"""`citewalk search`."""

from typing import Annotated, Any

import typer

import citewalk
from citewalk.cli import options
from citewalk.cli.showing import chosen_format, show
from citewalk.cli.terminal import activity, text_argument
from citewalk.core.spec import SearchSpec, Setup


@options.flags(Setup, SearchSpec, without=["conditions"])
def search(
    query: Annotated[
        str,
        typer.Argument(help='The papers you need, in your own words; "-" reads standard input.'),
    ] = "",
    *,
    top: options.Top = None,
    maybe: options.Maybe = False,
    format: options.ResultFormat = None,
    output: options.Output = None,
    **chosen: Any,
) -> None:
    """Find papers, each with a score, a decision, a reason and how it was found."""
    format, text = chosen_format(format, output), text_argument(query)
    with activity("Starting") as progress:
        result = citewalk.find_papers(text, top=top, progress=progress, **chosen)
    show(result, format, output, maybe=maybe)
