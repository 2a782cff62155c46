"""Options that several commands take."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    MARKDOWN = "markdown"
    BIBTEX = "bibtex"
    RIS = "ris"
    CSL_JSON = "csl-json"
    CSV = "csv"
    PASA_TREE = "pasa-tree"


class EffortName(StrEnum):
    QUICK = "quick"
    NORMAL = "normal"
    THOROUGH = "thorough"


class Retriever(StrEnum):
    BM25 = "bm25"
    E5 = "e5"


class PlainFormat(StrEnum):
    TABLE = "table"
    JSON = "json"


def option(*names: str, help: str, panel: str, metavar: str | None = None) -> Any:
    return typer.Option(
        *names,
        help=help,
        rich_help_panel=panel,
        metavar=metavar,
        case_sensitive=False,
        show_default=False,
    )


WHERE, WHAT, EFFORT, MODEL, OUTPUT = "Where", "What", "Effort", "Language model", "Output"

Library = Annotated[
    str | None,
    option(help="Use this library, and no live service.", panel=WHERE, metavar="DIR|URL"),
]
Demo = Annotated[bool, option("--demo", help="Use the small library in the package.", panel=WHERE)]
Sources = Annotated[
    list[str] | None,
    option("--source", help="A live service; repeat it for more.", panel=WHERE, metavar="NAME"),
]
Before = Annotated[
    str | None,
    option(help="Only papers before this year, month or day.", panel=WHAT, metavar="DATE"),
]
After = Annotated[
    str | None, option(help="Only papers from this date on.", panel=WHAT, metavar="DATE")
]
Effort = Annotated[EffortName, option(help="How far to search. Default: normal.", panel=EFFORT)]
Depth = Annotated[
    int,
    option(
        help="Citation links to follow from a hit; 0 for none. Default: 2.",
        panel=EFFORT,
        metavar="N",
    ),
]
MaxPapers = Annotated[
    int | None,
    option(
        help="Judge at most this many papers. Default: by --effort, 100 if normal.",
        panel=EFFORT,
        metavar="N",
    ),
]
MaxSeconds = Annotated[
    float | None, option(help="Stop searching after this long.", panel=EFFORT, metavar="S")
]
Model = Annotated[
    str | None,
    option(help="A language model: hf:NAME_OR_PATH or openai:NAME.", panel=MODEL, metavar="SPEC"),
]
CrawlerModel = Annotated[
    str | None, option(help="A model for the Crawler alone.", panel=MODEL, metavar="SPEC")
]
SelectorModel = Annotated[
    str | None, option(help="A model for the Selector alone.", panel=MODEL, metavar="SPEC")
]
BaseUrl = Annotated[
    str | None, option(help="An OpenAI-compatible server.", panel=MODEL, metavar="URL")
]
Ensemble = Annotated[int, option(help="Unite this many sampled crawls.", panel=MODEL, metavar="N")]
Preset = Annotated[
    str | None,
    option(help='"pasa" for the paper\'s loop and defaults.', panel=MODEL, metavar="NAME"),
]
Templates = Annotated[Path | None, option(help="Prompt templates.", panel=MODEL, metavar="FILE")]
MaxTokens = Annotated[int | None, option(help="The token budget.", panel=MODEL, metavar="N")]
Top = Annotated[
    int | None,
    option(help="Show the best N of all candidates, selected or not.", panel=OUTPUT, metavar="N"),
]
ResultFormat = Annotated[
    Format | None,
    option("--format", help="Default: by the ending of --output, else table.", panel=OUTPUT),
]
TableOrJson = Annotated[PlainFormat, option("--format", help="Default: table.", panel=OUTPUT)]
Output = Annotated[
    Path | None, option("--output", "-o", help="Write to this file.", panel=OUTPUT, metavar="FILE")
]
