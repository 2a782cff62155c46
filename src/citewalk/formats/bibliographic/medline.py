"""MEDLINE, which PubMed saves as "PubMed format". PubMed's and ERIC's .nbib files hold it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from citewalk.core.dates import last_day, read_date
from citewalk.formats.fields.assembling import Fields, make_record, pmid_in
from citewalk.formats.fields.publication_types import normal_types
from citewalk.formats.io.tagged import Syntax, Tagged, read_tagged
from citewalk.formats.records import Entry, Record

_MEDLINE = Syntax(
    "MEDLINE", re.compile(r"([A-Z]{2,4})[ \t]{0,2}[-–—](?!\S)"), start="PMID", titles=("TI",)
)


def read_medline(path: Path) -> Iterator[Record]:
    return read_tagged(path, _MEDLINE, _record)


def _record(record: Tagged) -> Record:
    made = make_record(record.origin, _fields(record))
    if isinstance(made, Entry) and record.all("RIN"):  # "retraction in"
        return replace(made, paper=replace(made.paper, retracted=True))
    return made


def _fields(record: Tagged) -> Fields:
    spelled = ("".join(value.split()) for value in record.all("AID") + record.all("LID"))
    dois = [
        value.removesuffix("[doi]")
        for value in spelled
        if value.endswith("[doi]") or "doi.org/" in value
    ]
    locations = (value.removesuffix(" [pii]") for value in record.all("LID"))
    dates = (read_date(record.first(tag)[:100]) for tag in ("DP", "DEP"))
    title = record.first("TI")
    book = record.first("BTI")
    return Fields(
        title=record.first("TT", "BTI") if title in ("", "[Not Available].") else title,
        abstract=record.first("AB", "OAB"),
        authors=[*record.all("FAU", "AU"), *record.all("CN")] or record.all("FED", "ED"),
        published=min(filter(None, dates), key=last_day, default=""),  # its first appearance
        ids=[pmid_in(record.first("PMID")), *dois, record.first("PMC")],
        links=record.all("LID"),
        venue=record.first("JT", "TA") or (book if title else ""),
        volume=re.sub(r"^v(?=\d)", "", record.first("VI")),
        issue=re.sub(r"^n(?=\d)", "", record.first("IP")),
        pages=record.first("PG") or next(filter(str.isalnum, locations), ""),
        keywords=[
            *(heading.partition("/")[0].lstrip("*") for heading in record.all("MH")),
            *(term.lstrip("*") for term in record.all("OT")),
        ],
        language=record.first("LA"),
        types=normal_types([*record.all("PT"), book and ("book chapter" if title else "book")]),
    )
