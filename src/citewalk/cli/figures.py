"""What `eval qa` and `eval selector` share: the choice of lines, and printing figures."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Annotated, Any

import typer

from citewalk.cli.options import PlainFormat
from citewalk.cli.terminal import emit, warn

Every = Annotated[int, typer.Option(help="Take every Nth entry of the file.", min=1, metavar="N")]
Limit = Annotated[int | None, typer.Option(help="Stop after N entries.", min=1, metavar="N")]


def report(
    figures: Mapping[str, Any], table: str, warnings: list[str], format: PlainFormat
) -> None:
    for warning in warnings:
        warn(warning)
    as_json = json.dumps(figures, indent=2, ensure_ascii=False, default=asdict) + "\n"
    emit(as_json if format == PlainFormat.JSON else table, None)


def figure_lines(figures: Mapping[str, Any]) -> list[str]:
    """One line for each plain figure. Nested ones are the caller's to lay out."""
    return [
        f"  {name.replace('_', ' '):<21} {f'{value:.2f}' if isinstance(value, float) else value}"
        for name, value in figures.items()
        if not isinstance(value, dict | list)
    ]
