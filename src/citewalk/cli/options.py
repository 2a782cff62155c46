"""Options that several commands take."""

from collections.abc import Callable, Collection
from enum import StrEnum
from inspect import Parameter, Signature, signature
from pathlib import Path
from types import GenericAlias
from typing import Annotated, Any, cast

import typer

from citewalk.core.spec import EFFORT, MODEL, WHAT, WHERE, Option, SearchSpec, Setup, options_of


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    MARKDOWN = "markdown"
    BIBTEX = "bibtex"
    RIS = "ris"
    CSL_JSON = "csl-json"
    CSV = "csv"
    PASA_TREE = "pasa-tree"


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


OUTPUT = "Output"
_DECLARED = options_of(SearchSpec) | options_of(Setup)
_PANELS = (WHERE, WHAT, EFFORT, MODEL)
_Command = Callable[..., None]


def _flag(name: str, declared: Option) -> Any:
    usual = f" Default: {declared.default}." if declared.default else ""
    return option(
        f"--{declared.flag or name.replace('_', '-')}",
        help=declared.help + usual,
        panel=declared.panel,
        metavar=declared.metavar,
    )


def _parameter(name: str, declared: Option) -> Parameter:
    kind: Any = declared.kind if declared.kind in (bool, int, float) else str
    if declared.choices:
        kind = cast(Any, StrEnum)(name, declared.choices)
    if kind is not bool and (declared.repeats or declared.default is None):
        kind = (GenericAlias(list, kind) if declared.repeats else kind) | None
    default = None if declared.repeats else declared.default
    annotation = Annotated[kind, _flag(name, declared)]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def flags(*specs: type, without: Collection[str] = ()) -> Callable[[_Command], _Command]:
    """Gives a command a flag for each option of these specifications, through its `**chosen`."""

    def decorate(command: _Command) -> _Command:
        own = [p for p in signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        declared = {name: each for spec in specs for name, each in options_of(spec).items()}
        names = sorted(declared, key=lambda name: _PANELS.index(declared[name].panel))
        taken = {*without, *(parameter.name for parameter in own)}
        added = [_parameter(name, declared[name]) for name in names if name not in taken]
        parameters = sorted([*added, *own], key=lambda parameter: parameter.kind)
        vars(command)["__signature__"] = Signature(parameters)
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return decorate


def _declared(name: str) -> Any:
    return _flag(name, _DECLARED[name])


Library = Annotated[str | None, _declared("library")]
Demo = Annotated[bool, _declared("demo")]
Sources = Annotated[list[str] | None, _declared("sources")]
MaxSeconds = Annotated[float | None, _declared("max_seconds")]
Model = Annotated[str | None, _declared("model")]
BaseUrl = Annotated[str | None, _declared("base_url")]
Preset = Annotated[str | None, _declared("preset")]
Templates = Annotated[Path | None, _declared("templates")]
MaxTokens = Annotated[int | None, _declared("max_tokens")]
Top = Annotated[
    int | None,
    option(help="Show the best N of all candidates, selected or not.", panel=OUTPUT, metavar="N"),
]
Maybe = Annotated[bool, option("--maybe", help='Include the "maybe" papers.', panel=OUTPUT)]
ResultFormat = Annotated[
    Format | None,
    option("--format", help="Default: by the ending of --output, else table.", panel=OUTPUT),
]
TableOrJson = Annotated[PlainFormat, option("--format", help="Default: table.", panel=OUTPUT)]
Output = Annotated[
    Path | None, option("--output", "-o", help="Write to this file.", panel=OUTPUT, metavar="FILE")
]
RunId = Annotated[str, typer.Argument(help='A run\'s name or id, a part of its id, or "last".')]
By = Annotated[
    str | None,
    typer.Option(envvar="CITEWALK_SCREENER", help="Your name, in a team.", metavar="NAME"),
]
