"""What a clause of a request can say."""

from datetime import date
from typing import Literal, NamedTuple

from citewalk.core.request import Condition, Filter


class Period(NamedTuple):
    after: date | None
    """The first day that is wanted."""
    before: date | None
    """The first day that no longer is."""


class Author(NamedTuple):
    name: str


class Unchecked(NamedTuple):
    text: str


Part = Condition | Filter | Period | Author | Unchecked


class Clause(NamedTuple):
    end: int
    """The first token after it."""
    parts: tuple[Part, ...]
    stays: Literal["nowhere", "in the topic", "everywhere"] = "nowhere"
    """Where its words remain. Those in the topic are judged by, but not searched for."""
