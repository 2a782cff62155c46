"""The cited works that Scopus, Web of Science, Lens and OpenAlex put in one field."""

import re
from collections.abc import Iterator

from citewalk.core.ids import parse_id
from citewalk.core.paper import Reference
from citewalk.formats.fields.citation_text import best_id, ids_in, reference_from_text

_MAX_LENGTH = 3000
_YEAR = re.compile(r"\(\d{4}\)")
_INITIALS = r"(?:[^\W\d_a-z][a-z]?\.[ -]?){1,5}|[A-Z][A-Z.-]{0,9}"
_NAME = rf"(?:[^\s,;]{{1,30}} ){{0,3}}?[^\s,;]{{2,30}},? (?:{_INITIALS})(?:,? (?:Jr\.?|II+))?"
_LONE_NAME = re.compile(rf"{_NAME}|[A-Z][\w'’-]+, [A-Z][\w. -]{{1,25}}")
# "Wu Y., Li X., ", "Wu, Y., Li, X., " or "Wu Y.; Li X., ", by the year of the export.
_AUTHORS = re.compile(rf"(?:(?:{_NAME}|[Ee]t al\.)[,;] )++")
_FULL_NAMES = re.compile(
    r"(?:(?:[\w'’-]+ ){0,2}[A-Z][\w'’-]+, (?:[A-Z][\w.'’-]*+ ?){1,4}(?:; |(?=, )))+, "
)
_NUMBERS = re.compile(r"(?:, (?:pp\. [^,]{1,30}|[A-Z]?\d[^,]{0,15})){0,4}(?:, \(\d{4}\))?$")
_VENUE = re.compile(r"\b(?:Proc|Conf|Symp|Workshop|Journal|Trans|Advances in|[aA]r[xX]iv|CoRR)")


def read_cited_list(text: str) -> list[Reference]:
    if "|pub." in text:  # Dimensions gives each work's fields between bars
        return [Reference(id) for id in map(parse_id, text.split("|")) if id.startswith("doi:")]
    if re.match(r"[\['\" ]*(?:https://openalex\.org/)?W\d+\b|\d{3}-\d{3}-", text):
        items = re.findall(r"\bW\d+|\d{3}-[\dX-]{15}", text)
        return [Reference(lens_id(item) or f"openalex:{item}") for item in items]
    return [_reference(entry[:_MAX_LENGTH]) for entry in _entries(text)]


def lens_id(text: str) -> str:
    return f"lens:{text}" if re.fullmatch(r"(?:\d{3}-){4}\d\d[\dX]", text) else ""


def _entries(text: str) -> Iterator[str]:
    """Scopus also puts semicolons between authors, and leaves those in titles."""
    pieces = [*filter(None, map(str.strip, re.split(r";\s", text.strip().rstrip(";"))))]
    if not _YEAR.search(text):
        yield from pieces
        return
    start = 0
    for end, piece in enumerate(pieces, 1):
        following = "".join(pieces[end : end + 1])[:_MAX_LENGTH]
        is_whole = _YEAR.search(piece) or (
            not _LONE_NAME.fullmatch(piece) and _AUTHORS.match(f"{following}; ")
        )
        if is_whole or not following:
            yield " ".join("; ".join(pieces[start:end]).split())
            start = end


def _reference(entry: str) -> Reference:
    id = best_id(ids_in(entry))
    if re.match(r"[^,]*, \d{4}, |[^,]*, [A-Z\d &-]+(?:,|$)(?!.*\(\d{4}\))", entry):
        return Reference(id)  # Web of Science gives no title, so only an id is of use
    if re.search(r"\(\d{4}[a-z]?\)\. ", entry):  # APA's style
        return reference_from_text(entry)
    authors = _AUTHORS.match(entry) or _FULL_NAMES.match(entry)
    rest = entry[authors.end() :] if authors else entry
    year = _YEAR.search(rest)
    if year and rest[year.end() :].startswith(" ") and (authors or not year.start()):
        # "Title (2020) Journal, 12, pp. 1-9", or for a book "(2020) Title, , Publisher"
        book, is_book, _ = rest[year.end() :].partition(", , ")
        return Reference(id, rest[: year.start()].strip() or (book.strip() if is_book else ""))
    numbers = _NUMBERS.search(rest)
    if numbers and (numbers[0].endswith(")") or (authors and not (year or id))):
        # "Title, Journal, 12, pp. 1-9, (2020)"
        title, comma, last = rest[: numbers.start()].rpartition(", ")
        has_venue = comma and (numbers[0].count(",") > bool(year) or _VENUE.search(last))
        return Reference(id, title if has_venue else title + comma + last)
    return reference_from_text(entry)
