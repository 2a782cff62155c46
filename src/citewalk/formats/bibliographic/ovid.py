"""Ovid's records, which its text, tagged and Excel exports all hold under the same fields."""

import re

from citewalk.formats.io.markup import strip_tags
from citewalk.formats.io.rows import Row

_FIELDS = {
    "title": "title ti",
    "abstract": "abstract ab",
    "authors": "authorsfullname fa authors author au",
    "year": "yearofpublication publicationyear yr",
    "date": "dateofpublication publicationdate dp",
    "doi": "digitalobjectidentifier doi do di",
    "pmid": "uniqueidentifier pmid pm",
    "pmcid": "pmcidentifier",
    "keywords": "keywordheading authorkeywords keywords keyword keyconcepts kw",
    "meshterms": "meshsubjectheadings subjectheadings mh",
    "language": "language lg",
    "types": "publicationtype pt",
    "references": "citedreferences",
}
_TITLE_NOTES = re.compile(
    r"(?<=[.?!])(?: ?\["
    r"(?:Review|References|\d+ refs|Article|Report|Miscellaneous[\w ]{0,20})\]\.?){1,3}$"
)
_NAME_NOTES = re.compile(
    r" ?\[[^\]]{0,200}\]| (?:MD|Ph\.?D|MSc|MPH)\b[^;]{0,50}| [\d*+][\d*+, ]{0,30}(?=;|$)"
)
# "Sleep. 8(6):10-18, 2020 Mar.", "Sleep. 8(6) (pp 10-18), 2020.",
# "Sleep. Vol.8(6), 2020, pp. 10-18." or "Sleep March 2020;8(6):10-18", by the database.
_VENUE_END = re.compile(
    r"\. (?=\d|v\d|Vol\.|Conference:|\(|:)|(?: [A-Z][a-z/A-Z]+)?(?: \d\d?,)? \d{4};"
)
_NUMBERS = re.compile(
    r"(?:[.;] ?|\. v)(?P<volume>\d+[A-Z]?)(?:\((?P<issue>[^)]{1,30})\)"
    r"| n(?P<n>[\d-]+)|(?=:| \(| \d{4},))"
)
_PAGES = re.compile(
    r"(?:\bpp\.? | p(?=\d)|(?<=[\d).]):|ArtID |Article Number: )([A-Za-z]{0,3}\d[\w-]*)"
)
_YEAR = re.compile(r"(?<![\w:(-])(?:1[89]|20)\d\d(?=[ ,.;]|$)")


def from_ovid(row: Row) -> Row:
    """The row under the usual headings, with its "Source" taken apart."""
    raw = {name: strip_tags(row.first(labels.split())) for name, labels in _FIELDS.items()}
    for name in ("authors", "keywords", "meshterms", "types"):
        # An item ends at a semicolon or, failing that, at a double space or the end of a line.
        if ";" not in raw[name]:
            raw[name] = re.sub("  " if "  " in raw[name] else "\n", ";", raw[name])
    raw["references"] = re.sub(r"\n(?=[^\n,]{2,30}, [A-Z]\.)", "; ", raw["references"])
    cells = {name: " ".join(text.split()) for name, text in raw.items()}
    cells["title"] = _TITLE_NOTES.sub("", cells["title"])
    cells["authors"] = _NAME_NOTES.sub("", cells["authors"]) + ";"
    cells["meshterms"] = re.sub(r"\*|/[^;]*", "", cells["meshterms"])
    cells["pmid"] = cells["pmid"].partition(" ")[0]
    if "medline" in row.first(["db"]).lower():  # in other databases, UI is their own number
        cells["pmid"] = row.first(["ui"])
    source = _source(" ".join(row.first(["source", "so"])[:1000].split()))
    return Row(row.origin, source | {name: text for name, text in cells.items() if text})


def _source(text: str) -> dict[str, str]:
    end = _VENUE_END.search(text)
    venue, rest = (text[: end.start()], text[end.start() :]) if end else (text.rstrip("."), "")
    numbers, pages, years = _NUMBERS.search(rest), _PAGES.search(rest), _YEAR.findall(rest)
    return {
        "venue": venue,
        "volume": numbers["volume"] if numbers else "",
        "issue": numbers["issue"] or numbers["n"] or "" if numbers else "",
        "pages": pages[1] if pages else "",
        "year": "".join(years[-1:]),
    }
