"""What a Crawler can do. It stops by returning no action."""

from dataclasses import asdict, dataclass
from typing import Any

from citewalk.core.paper import Mention, Paper


@dataclass(frozen=True, slots=True)
class Search:
    query: str
    limit: int = 100
    authors: tuple[str, ...] = ()
    like: tuple[str, ...] = ()
    """The ids of good hits that the query was made from."""
    with_references: bool = False
    """Look only for papers whose bibliography can then be expanded."""


@dataclass(frozen=True, slots=True)
class Expand:
    paper: str
    sections: tuple[str, ...] = ()
    """Empty for the whole bibliography. A section includes its subsections."""


@dataclass(frozen=True, slots=True)
class Citing:
    paper: str
    limit: int = 30


@dataclass(frozen=True, slots=True)
class Lookup:
    """Fetch the one paper that the request names."""

    id: str = ""
    title: str = ""


@dataclass(frozen=True, slots=True)
class Verbatim:
    """Run a Boolean query on the library, or send it to a service unchanged."""

    query: str
    limit: int


@dataclass(frozen=True, slots=True)
class Given:
    """Papers that enter without a search: the user's seeds, or a whole library to screen."""

    origin: str


Action = Search | Expand | Citing | Lookup | Verbatim | Given
_KINDS = {kind.__name__.lower(): kind for kind in (Search, Expand, Citing, Lookup, Verbatim, Given)}


@dataclass(frozen=True, slots=True)
class Hit:
    paper: Paper
    source: str
    rank: int
    """Its place, from 1, in that source's reply."""
    sections: tuple[str, ...] = ()
    mentions: tuple[Mention, ...] = ()
    """For Expand: where the expanded paper cites it, and in what words."""


@dataclass(frozen=True, slots=True)
class Outcome:
    hits: tuple[Hit, ...] = ()
    failed: bool = False
    """A source was down, so trying again may find more."""
    note: str = ""
    """For the search report, such as a service's total and how it read the query."""
    total: int | None = None
    """How many records match a Boolean query, fetched or not."""


def kind_of(action: Action) -> str:
    return type(action).__name__.lower()


def action_to_dict(action: Action) -> dict[str, Any]:
    return {"kind": kind_of(action), **asdict(action)}


def action_from_dict(stored: dict[str, Any]) -> Action:
    values: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()
    }
    action: Action = _KINDS[values.pop("kind")](**values)
    return action
