"""What the evaluations share: the choice of lines, and printing figures."""

from collections.abc import Mapping
from typing import Annotated, Any

import typer

from citewalk.cli.options import PlainFormat
from citewalk.cli.terminal import emit, emit_json, warn

Every = Annotated[int, typer.Option(help="Take every Nth entry of the file.", min=1, metavar="N")]
Limit = Annotated[int | None, typer.Option(help="Stop after N entries.", min=1, metavar="N")]


def report(
    figures: Mapping[str, Any], table: str, warnings: list[str], format: PlainFormat
) -> None:
    for warning in warnings:
        warn(warning)
    if format == PlainFormat.JSON:
        emit_json(figures)
    else:
        emit(table, None)


def figure_lines(figures: Mapping[str, Any]) -> list[str]:
    """One line for each plain figure. Nested ones are the caller's to lay out."""
    return [
        f"  {name.replace('_', ' '):<21} {f'{value:.2f}' if isinstance(value, float) else value}"
        for name, value in figures.items()
        if not isinstance(value, dict | list)
    ]
