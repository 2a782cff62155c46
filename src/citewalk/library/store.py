"""Where a library's truth is kept. Every question is a batch, since a store may be far away."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import lru_cache
from typing import Protocol

from citewalk.core.dates import DateRange, first_day, last_day
from citewalk.core.paper import Paper, Reference
from citewalk.library.holdings import Holding
from citewalk.library.report import Import

NAMESAKES = 50
Change = tuple[int | None, Holding | None]
"""A key and all that it now holds. With no key the paper is new; with no holding it is removed."""


class Store(Protocol):
    def count(self, tag: str = "") -> int:
        """How many papers there are, or how many have this tag."""

    def is_empty(self) -> bool: ...

    def keys(self, ids: Iterable[str]) -> list[tuple[str, int]]:
        """Those of the ids that are known, each with its paper's key."""

    def papers(self, keys: Sequence[int]) -> dict[int, Paper]:
        """The papers that still exist, in the order asked, without their bibliographies."""

    def titled(self, title_keys: Iterable[str]) -> dict[int, Paper]:
        """Papers with these titles. "Editorial" has thousands, so only `NAMESAKES` of each come."""

    def references(self, keys: Sequence[int]) -> dict[int, tuple[Reference, ...]]:
        """The bibliographies of those that have one."""

    def mentions(
        self, papers: Sequence[Paper], dates: DateRange, wanted: int = 0
    ) -> list[list[tuple[int, Reference]]]:
        """For each paper, the entries with its id or title, and the keys that cite them."""

    def every_paper(self, *, citing_only: bool = False) -> Iterator[Paper]: ...

    def every_key(self, tag: str = "") -> Iterator[int]:
        """Of all papers, or of those with this tag, in rising order."""

    def holdings(self, keys: Sequence[int]) -> dict[int, Holding]:
        """The papers that still exist, in the order asked, with bibliographies and records."""

    def tagged(self, tags: Sequence[str], most: int) -> list[tuple[str, int]]:
        """Up to `most` keys for each tag."""

    def untagged(self) -> Iterator[int]:
        """The papers that an earlier version stored. They must be written in this order."""

    def imports(self, *ids: str) -> list[Import]:
        """These imports, or all."""

    def write(self, changes: Sequence[Change], imports: Sequence[Import] = ()) -> None:
        """When this returns, the changes are durable. The caller is the only writer.

        A paper that equals its holding's `stored` one keeps its vector.
        """

    def forget(self, import_id: str) -> None: ...


@lru_cache(maxsize=32_768)
def day_bounds(published: str) -> tuple[int, int]:
    """A date's earliest and latest day as ordinals. An undated paper spans all time."""
    if not published:
        return date.min.toordinal(), date.max.toordinal()
    return first_day(published).toordinal(), last_day(published).toordinal()


def day_limits(dates: DateRange) -> tuple[int, int]:
    """A paper passes if its first day is below the one, and its last is the other or later."""
    return (dates.before or date.max).toordinal(), (dates.after or date.min).toordinal()
