"""Whether a paper passes a request's filters. One whose value is unknown passes."""

from citewalk.core.dates import first_day, last_day
from citewalk.core.identity import names_author
from citewalk.core.paper import Paper
from citewalk.core.request import Filter
from citewalk.core.venues import is_preprint_server, names_venue

_PUBLISHED = frozenset({"journal article", "conference paper"})


def passes(wanted: Filter, paper: Paper) -> bool:
    """Of the filters that the record alone settles."""
    if is_unknown(wanted, paper):
        return True
    return any(_fits(wanted.field, value, paper) for value in wanted.values) != wanted.negated


def is_unknown(wanted: Filter, paper: Paper) -> bool:
    if wanted.field == "venue":  # a preprint's record does not say where it later appeared
        is_asked_for = any(map(is_preprint_server, wanted.values))
        return not paper.venue or (is_preprint_server(paper.venue) and not is_asked_for)
    known = {"type": paper.types, "language": paper.language, "dates": paper.published}
    return not known.get(wanted.field, True)


def _fits(field: str, value: str, paper: Paper) -> bool:
    if field == "dates":
        first, _, last = value.partition(" to ")
        is_late_enough = first_day(paper.published) >= first_day(first)
        return is_late_enough and last_day(paper.published) <= last_day(last or first)
    if field == "author":
        return names_author(value, paper)
    if field == "venue":
        return names_venue(value, paper.venue)
    if field == "language":
        return value == paper.language
    has_appeared = not _PUBLISHED.isdisjoint(paper.types)
    return value in paper.types and not (value == "preprint" and has_appeared)
