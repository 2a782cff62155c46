"""Reads a request as people write it: framing, filters, exclusions and the topic itself."""

from collections.abc import Callable, Sequence

from citewalk.core.dates import DateRange
from citewalk.core.errors import UsageError
from citewalk.core.request import Request
from citewalk.core.text import clean
from citewalk.search.understanding.authors import take_authors, take_bare_author
from citewalk.search.understanding.exclusions import (
    take_exclusions,
    unchecked_conditions,
    without_negations,
)
from citewalk.search.understanding.framing import without_framing
from citewalk.search.understanding.periods import take_dates

MAX_REQUEST_CHARACTERS = 20_000


def understand(
    text: str,
    dates: DateRange,
    must: Sequence[str] = (),
    must_not: Sequence[str] = (),
    is_author: Callable[[str], bool] | None = None,
) -> Request:
    """`is_author` lets a bare name count as one."""
    if len(text) + sum(map(len, (*must, *must_not))) > MAX_REQUEST_CHARACTERS:
        raise UsageError(f"The request is over {MAX_REQUEST_CHARACTERS:,} characters. Shorten it.")
    text = clean(text)
    rest, all_dates = take_dates(text, dates)
    rest, excluded = take_exclusions(rest)
    rest, authors = take_authors(rest)
    topic = without_framing(rest)
    if is_author and not authors:
        topic, authors = take_bare_author(topic, is_author)
    if not (topic or authors or excluded):
        topic, all_dates = text, dates
    must = tuple(filter(None, map(clean, must)))
    return Request(
        text=text,
        topic=topic or " ".join(must),
        keywords=without_negations(" ".join((topic, *must))),
        dates=all_dates,
        authors=authors,
        must=must,
        must_not=tuple(dict.fromkeys(filter(None, map(clean, (*excluded, *must_not))))),
        unchecked=unchecked_conditions(topic),
    )
