"""What a caller can ask for. Each option is declared here alone: the Python API's keywords, the
command line's flags, the HTTP API's fields and the MCP tools' arguments are all made from it.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from datetime import date
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, Literal, cast, get_args

from citewalk.core.dates import DateRange
from citewalk.core.errors import UsageError
from citewalk.core.paper import Paper, Reference
from citewalk.core.request import Condition, ConditionKind
from citewalk.core.text import clean, shorten

Location = str | PathLike[str]
Known = Location | Paper | Reference
"""A paper that the user has. Text is a file or folder if there is one, else an id or a title."""
EffortName = Literal["quick", "normal", "thorough"]
Part = Literal["included", "excluded", "unsure", "unscreened", "all"]
PARTS = get_args(Part)
WHERE, WHAT, EFFORT, MODEL = "Where", "What", "Effort", "Language model"

_ACCEPTED: dict[type, tuple[tuple[type, ...], str]] = {
    str: ((str,), "text"),
    bool: ((bool,), "True or False"),
    int: ((Integral,), "a whole number"),
    float: ((Real,), "a number"),
    date: ((str, date), 'a date, such as "2024" or "2024-03"'),
    Path: ((str, PathLike), "a path"),
    Paper: ((str, PathLike, Paper, Reference), "an id, a title, a path or a Paper"),
}


@dataclass(frozen=True, slots=True)
class Option:
    default: Any
    """A tuple for an option that can be repeated."""
    kind: type
    help: str
    panel: str
    metavar: str | None = None
    flag: str = ""
    """Where it is not the option's name."""
    choices: tuple[str, ...] = ()
    least: int | None = None
    remote: bool = True
    """Whether a server's callers may set it."""
    most_remote: int | None = None
    """Their largest value, or their most items."""

    @property
    def repeats(self) -> bool:
        return isinstance(self.default, tuple)

    def checked(self, name: str, value: Any) -> Any:
        if value is None:
            return self.default
        if self.kind is Condition:
            return tuple(map(_condition, value if isinstance(value, Iterable) else (value,)))
        if not self.repeats:
            return self._one(name, value)
        is_many = isinstance(value, Iterable) and not isinstance(value, str | bytes)
        return tuple(self._one(name, item) for item in (value if is_many else (value,)))

    def _one(self, name: str, value: Any) -> Any:
        value = checked(name, getattr(value, "paper", value), self.kind, self.least)
        if self.choices and (value := value.strip().lower()) not in self.choices:
            known = ", ".join(self.choices)
            raise UsageError(f'Unknown {name} "{shorten(clean(value), 40)}". Known: {known}.')
        return value


def checked(name: str, value: Any, kind: type, least: int | None = None) -> Any:
    """The value, if it is of this kind."""
    types, described = _ACCEPTED[kind]
    if not isinstance(value, types) or isinstance(value, bool) != (kind is bool):
        raise UsageError(f"{name} must be {described}, not {shorten(clean(repr(value)), 40)}.")
    value = cast(Any, kind)(value) if kind in (int, float) else value
    if least is not None and value < least:
        raise UsageError(f"{name.replace('_', '-')} must be {least} or more, not {value}.")
    return value


def _condition(given: Any) -> Condition:
    parts = given if isinstance(given, Mapping) else {}
    text, kind = (getattr(given, name, parts.get(name)) for name in ("text", "kind"))
    if not isinstance(text, str) or kind not in get_args(ConditionKind):
        raise UsageError(
            'A condition has a text and a kind: "required", "excluded" or "preferred".'
        )
    return Condition(text, cast(ConditionKind, kind))


def option(default: Any, kind: type, help: str, panel: str, *more: Any, **named: Any) -> Any:
    declared = Option(default, kind, help, panel, *more, **named)
    return field(default=default, metadata={"option": declared})


def options_of(spec: type) -> dict[str, Option]:
    return {each.name: each.metadata["option"] for each in fields(spec) if each.metadata}


@dataclass(frozen=True)
class _Spec:
    def __post_init__(self) -> None:
        for name, declared in options_of(type(self)).items():
            object.__setattr__(self, name, declared.checked(name, getattr(self, name)))

    def part(self, spec: type) -> dict[str, Any]:
        """The values of the options that this shares with another specification."""
        return {name: getattr(self, name) for name in options_of(spec) if hasattr(self, name)}


@dataclass(frozen=True, kw_only=True)
class Place(_Spec):
    """Where papers come from."""

    library: Location | None = option(
        None, Path, "Use this library, and no live service.", WHERE, "DIR|URL"
    )
    demo: bool = option(False, bool, "Use the small library in the package.", WHERE)
    sources: Sequence[str] = option(
        (), str, "A live service; repeat it for more.", WHERE, "NAME", flag="source"
    )


@dataclass(frozen=True, kw_only=True)
class ModelChoice(_Spec):
    """One language model. With none, the built-in tier does the work."""

    model: str | None = option(
        None, str, "A language model: hf:NAME_OR_PATH or openai:NAME.", MODEL, "SPEC"
    )
    base_url: str | None = option(None, str, "An OpenAI-compatible server.", MODEL, "URL")
    templates: str | Path | None = option(None, Path, "Prompt templates.", MODEL, "FILE")
    max_tokens: int | None = option(None, int, "The token budget.", MODEL, "N", least=1)


@dataclass(frozen=True, kw_only=True)
class AgentModels(ModelChoice):
    crawler_model: str | None = option(None, str, "A model for the Crawler alone.", MODEL, "SPEC")
    selector_model: str | None = option(None, str, "A model for the Selector alone.", MODEL, "SPEC")

    @property
    def models(self) -> tuple[str, ...]:
        named = (self.model, self.crawler_model, self.selector_model)
        return tuple(dict.fromkeys(filter(None, named)))


@dataclass(frozen=True, kw_only=True)
class Setup(AgentModels, Place):
    """The owner's choices, which no caller of a server can change."""


@dataclass(frozen=True, kw_only=True)
class Dated(_Spec):
    before: str | date | None = option(
        None, date, "Only papers before this year, month or day.", WHAT, "DATE"
    )
    after: str | date | None = option(None, date, "Only papers from this date on.", WHAT, "DATE")

    @property
    def dates(self) -> DateRange:
        return DateRange.parse(self.before, self.after)


@dataclass(frozen=True, kw_only=True)
class Method(_Spec):
    """How to search. A run stores these as they are."""

    languages: Sequence[str] = option(
        (), str, "Only this language.", WHAT, "NAME", flag="language", most_remote=30
    )
    types: Sequence[str] = option(
        (), str, 'Only this type, such as "review".', WHAT, "NAME", flag="type", most_remote=30
    )
    verbatim: bool = option(
        False, bool, "Run a Boolean query as it is, on a library or one source.", WHERE
    )
    screen: bool = option(
        False, bool, "Rank and judge every paper in the library.", WHERE, remote=False
    )
    effort: str = option("normal", str, "How far to search.", EFFORT, choices=get_args(EffortName))
    depth: int = option(
        2, int, "Citation links to follow; 0 for none.", EFFORT, "N", least=0, most_remote=5
    )
    max_papers: int | None = option(
        None,
        int,
        "Judge at most this many papers. Default: by effort, 100 if normal.",
        EFFORT,
        "N",
        least=0,
        most_remote=5_000,
    )
    max_seconds: float | None = option(
        None, float, "Stop searching after this long.", EFFORT, "S", remote=False
    )
    ensemble: int = option(
        1, int, "Unite this many sampled crawls.", MODEL, "N", least=1, remote=False
    )
    preset: str | None = option(
        None, str, '"pasa" for the paper\'s loop and defaults.', MODEL, "NAME", remote=False
    )


@dataclass(frozen=True)
class SearchSpec(Method, Dated):
    """One search."""

    query: str = option("", str, "The papers you need, in your own words.", WHAT)
    _: KW_ONLY
    must: Sequence[str] = option(
        (), str, "A criterion that a paper must meet.", WHAT, "TEXT", most_remote=30
    )
    must_not: Sequence[str] = option(
        (), str, "A criterion that rules a paper out.", WHAT, "TEXT", most_remote=30
    )
    prefer: Sequence[str] = option(
        (), str, "A criterion that moves a paper up.", WHAT, "TEXT", most_remote=30
    )
    conditions: Sequence[Condition] | None = option(
        None, Condition, "Use these in place of the conditions that the query states.", WHAT
    )
    venue: Sequence[str] = option(
        (), str, "Only this journal or conference.", WHAT, "NAME", most_remote=30
    )
    cites: Sequence[str] = option(
        (), str, "Only papers that cite this id or title.", WHAT, "ID", most_remote=10
    )
    cited_by: Sequence[str] = option(
        (), str, "Only papers that this id or title cites.", WHAT, "ID", most_remote=10
    )
    like: Known | Sequence[Known] = option(
        (), Paper, "Start from papers that you have.", WHAT, "ID|FILE", most_remote=500
    )
    check: Known | Sequence[Known] = option(
        (), Paper, "Report how many of these papers are found.", WHAT, "ID|FILE", remote=False
    )
    name: str | None = option(None, str, "A name for the run.", WHERE, "NAME")
    into: str | None = option(
        None, str, "Add what it finds to this run, with its decisions.", WHERE, "RUN"
    )

    @property
    def known(self) -> tuple[Sequence[Known], Sequence[Known]]:
        """`like` and `check`, which are tuples once they are checked."""
        return cast(Sequence[Known], self.like), cast(Sequence[Known], self.check)


@dataclass(frozen=True)
class QuestionSpec(Dated):
    """One question."""

    question: str = option("", str, "A question with a short answer.", WHAT)
    choices: Iterable[str] = option(
        (), str, "An answer to choose from. Repeatable.", WHAT, "TEXT", "choice", most_remote=100
    )
    papers: Iterable[str] = option(
        (), str, "Read only this paper, by id. Repeatable.", WHAT, "ID", "paper", most_remote=200
    )
    run: str | None = option(None, str, "Read only this run's selected papers.", WHAT, "RUN")
