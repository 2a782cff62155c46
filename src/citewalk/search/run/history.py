"""What a run took in besides its first search, for its record."""

from dataclasses import dataclass
from typing import Literal

from citewalk.core.source import SourceStatus


@dataclass(frozen=True, slots=True)
class RecordFile:
    """A database's export."""

    name: str
    records: int
    at: str = ""
    """When it was imported."""
    bytes: int = 0
    id: str = ""


@dataclass(frozen=True, slots=True)
class Census:
    """A screened library, as it stood when the run last read it."""

    files: tuple[RecordFile, ...]
    outside: int
    """Its papers that the run's dates kept out."""
    gone: int
    """The run's papers that it no longer holds."""


@dataclass(frozen=True, slots=True)
class Sequel:
    """A leg after the first."""

    leg: int
    kind: Literal["resume", "update", "search", "files", "conditions"]
    at: str
    text: str = ""
    """A further search's request."""
    services: tuple[str, ...] = ()
    """The live services that it named."""
    sources: tuple[SourceStatus, ...] = ()
    files: tuple[RecordFile, ...] = ()

    @property
    def crawls(self) -> bool:
        """The others bring their papers with them, which are only ranked and judged."""
        return self.kind in ("resume", "update")
