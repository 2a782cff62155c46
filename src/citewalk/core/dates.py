"""Dates that may lack a day or a month, held as `YYYY`, `YYYY-MM` or `YYYY-MM-DD`."""

import calendar
import re
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from citewalk.core.errors import UsageError

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR = r"(?P<year>[12]\d{3})"
_NAME = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_GAP = r"[-/., ]+"
_TIME = r"(?:[t ]\d\d?:\d\d.*)?"
_SPELLINGS = [
    re.compile(spelling + _TIME)
    for spelling in (
        rf"{_YEAR}(?:{_GAP}(?P<month>\d\d?)(?:{_GAP}{_DAY})?)?/*",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_YEAR}{_GAP}{_NAME}(?:{_GAP}{_DAY})?",
        rf"(?:[a-z]{{3,9}}, )?(?:{_DAY}{_GAP})?{_NAME}{_GAP}{_YEAR}",
        rf"{_NAME}{_GAP}{_DAY}{_GAP}{_YEAR}",
        rf"(?P<month>\d\d?){_GAP}{_YEAR}",
        rf"(?P<either>\d\d?){_GAP}(?P<other>\d\d?){_GAP}{_YEAR}",
    )
]


@lru_cache(maxsize=32_768)  # a large import meets each date thousands of times
def read_date(text: str) -> str:
    """As much of a paper's date as is certain: `2010a` and `01/02/2010` give `2010`."""
    if exact := _exact_date(text):
        return exact
    year = re.search(r"(?<!\d)(1[5-9]|20)\d\d(?!\d)", text)
    return year[0] if year else ""


@lru_cache(maxsize=32_768)
def first_day(published: str) -> date:
    year, month, day = [*map(int, published.split("-")), 1, 1][:3]
    return date(year, month, day)


@lru_cache(maxsize=32_768)
def last_day(published: str) -> date:
    parts = [*map(int, published.split("-"))]
    year, month = [*parts, 12][:2]
    return date(year, month, parts[2] if parts[2:] else calendar.monthrange(year, month)[1])


@dataclass(frozen=True, slots=True)
class DateRange:
    """`after` is inclusive and `before` exclusive."""

    before: date | None = None
    after: date | None = None

    def __post_init__(self) -> None:
        if self.before and self.after and self.after >= self.before:
            raise UsageError(
                f"No date is both from {self.after} on and before {self.before}. Swap them."
            )

    @classmethod
    def parse(
        cls, before: str | date | None = None, after: str | date | None = None
    ) -> "DateRange":
        return cls(_bound(before), _bound(after))

    def admits(self, published: str) -> bool:
        """Whether a paper of this date may lie in the range. An undated one may."""
        if not published:
            return True
        return (self.before is None or first_day(published) < self.before) and (
            self.after is None or last_day(published) >= self.after
        )

    def __bool__(self) -> bool:
        return bool(self.before or self.after)

    def __str__(self) -> str:
        bounds = (("from", self.after), ("before", self.before))
        return ", ".join(f"{word} {day}" for word, day in bounds if day) or "any date"


def _bound(value: str | date | None) -> date | None:
    if value is None:
        return None
    if exact := _exact_date(str(value)):
        return first_day(exact)
    raise UsageError(
        f"{str(value)[:40]!r} is not a clear date. Write it as 2024, 2024-03 or 2024-03-15."
    )


def _exact_date(text: str) -> str:
    text = text.strip().lower()
    match = next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)
    if match is None:
        return ""
    found = match.groupdict()
    month, day = found.get("month"), found.get("day")
    if found.get("name"):
        month = _MONTHS.index(found["name"]) + 1
    if found.get("either"):
        month, day = sorted((int(found["either"]), int(found["other"])))
        if month != day and day <= 12:
            return ""
    parts = [int(part) for part in (found["year"], month, day) if part is not None]
    try:
        return date(*[*parts, 1, 1][:3]).isoformat()[: 1 + 3 * len(parts)]
    except ValueError:
        return ""
