"""The seam to wherever papers come from: a library or a live service."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from citewalk.core.dates import DateRange
from citewalk.core.document import Document
from citewalk.core.errors import SourceError
from citewalk.core.paper import Paper, Reference


@dataclass(frozen=True, slots=True)
class Scope:
    """The papers that exist for one search."""

    dates: DateRange = field(default_factory=DateRange)
    hidden: frozenset[str] = frozenset()

    def admits(self, paper: Paper) -> bool:
        return self.dates.admits(paper.published) and self.hidden.isdisjoint(paper.ids)


@dataclass(frozen=True, slots=True)
class Query:
    """A search in plain words, which each source turns into its own syntax."""

    text: str
    authors: tuple[str, ...] = ()
    """Only papers by these people. With them, `text` may be empty."""
    like: tuple[Paper, ...] = ()
    """Good hits, for a source that can search by likeness."""
    with_references: bool = False
    """Only papers whose bibliography the source holds. One that can't tell returns nothing."""


@dataclass(frozen=True, slots=True)
class SourceStatus:
    name: str
    status: Literal["ok", "partial", "failed"]
    detail: str = ""


def outages(statuses: Iterable[SourceStatus]) -> list[str]:
    return [f"{s.name} ({s.status}): {s.detail}" for s in statuses if s.status != "ok"]


class Source(Protocol):
    """Batches come most promising first, and a source does as much of one as its limits allow.

    `None` in a reply means "not known here", and the next source is asked. An outage raises
    `SourceError`.
    """

    @property
    def name(self) -> str: ...

    async def search(self, query: Query, scope: Scope, limit: int) -> list[Paper] | None:
        """Up to `limit` papers, best first; None for a search that this source does not run."""

    async def resolve(self, references: Sequence[Reference]) -> list[Paper | None]:
        """The paper that each reference names, by id or else by an unambiguous title."""

    async def bibliographies(self, papers: Sequence[Paper]) -> list[tuple[Reference, ...] | None]:
        """What each paper cites, with sections where the source has them."""

    async def citing(
        self, papers: Sequence[Paper], scope: Scope, limit: int
    ) -> list[list[Paper] | None]:
        """Up to `limit` papers that cite each paper."""

    async def full_text(self, papers: Sequence[Paper]) -> list[Document | None]:
        """Each paper's body, without its title, abstract and bibliography."""


async def full_texts(
    sources: Sequence[Source],
    papers: Sequence[Paper],
    on_outage: Callable[[Source, SourceError], object] = lambda *_: None,
) -> list[Document | None]:
    """Each paper's body from the first source that has it. One that is down hands over."""
    found: list[Document | None] = [None] * len(papers)
    for source in sources:
        if lacking := [place for place, body in enumerate(found) if not body]:
            try:
                bodies = await source.full_text([papers[place] for place in lacking])
            except SourceError as error:
                on_outage(source, error)
                continue
            for place, body in zip(lacking, bodies, strict=True):
                found[place] = body
    return found
