"""The options that `citewalk data` and `citewalk train` share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class PresetName(StrEnum):
    CPU = "cpu"
    PAPER = "paper"


Preset = Annotated[
    PresetName, typer.Option(help="The settings to start from.", case_sensitive=False)
]
SettingsFile = Annotated[
    Path | None,
    typer.Option(
        help="A TOML file of changes to them.", metavar="FILE", exists=True, dir_okay=False
    ),
]
Library = Annotated[str, typer.Option(help="The library of papers.", metavar="DIR|URL")]
Output = Annotated[
    Path,
    typer.Option(
        "--output",
        "-o",
        help="The folder to write to. The same command goes on where it stopped.",
        metavar="DIR",
        file_okay=False,
    ),
]
Queries = Annotated[
    Path, typer.Argument(help="Labelled queries: a file, or a folder of splits.", exists=True)
]
Questions = Annotated[
    Path, typer.Argument(help="Questions: a file, or a folder of splits.", exists=True)
]
