"""RIS as databases and reference managers write it, and EndNote's two variants of it."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from citewalk.core.paper import Paper, Reference
from citewalk.formats.fields.assembling import (
    Fields,
    address_of,
    announced_pmid,
    date_from,
    doi_in,
    make_record,
    page_range,
    pmid_in,
)
from citewalk.formats.fields.citation_text import reference_from_text
from citewalk.formats.fields.cited_lists import read_cited_list
from citewalk.formats.fields.names import name_parts, surname_first
from citewalk.formats.fields.notes import is_own_export, note_lines
from citewalk.formats.fields.publication_types import codes_for, known_types
from citewalk.formats.io.markup import strip_tags, text_in
from citewalk.formats.io.tagged import Syntax, Tagged, read_tagged
from citewalk.formats.io.xml_records import read_elements
from citewalk.formats.records import Problem, Record

# Only common tags may be spaced loosely, since a wrapped abstract can begin "UK - wide".
_COMMON = "TY|ER|TI|T[12]|A[BU1]|N[12]|PY|Y1|DA|DO|J[AFO]|VL|IS|[SE]P|KW|LA|UR|SN|ID|AD|PB|M3|DB"
_RIS = Syntax(
    "RIS",
    re.compile(
        rf"[ \t]{{0,8}}(?:([A-Za-z][A-Za-z0-9]) {{2}}[-–—]"
        rf"|({_COMMON})[ \t]{{0,4}}[-–—](?!\S))"
    ),
    start="TY",
    titles=("TI", "T1"),
    end="ER",
    paragraphs=True,
)
_ENDNOTE = Syntax("EndNote", re.compile(r"%(\S)(?!\S)"), start="0", titles=("T",))
_ENDNOTE_TAGS = dict(
    zip(
        "0TAEXD8RJBVNPKGUZM9W~",
        "TY TI AU ED AB PY DA DO JF T2 VL IS SP KW LA UR N1 AN M3 DP DB".split(),  # noqa: SIM905
        strict=True,
    )
)
_ENDNOTE_PATHS = {
    "TI": "titles/title",
    "T2": "titles/secondary-title",
    "JO": "periodical/full-title",
    "AU": "contributors/authors/author",
    "ED": "contributors/secondary-authors/author",
    "AB": "abstract",
    "PY": "dates/year",
    "DA": "dates/pub-dates/date",
    "VL": "volume",
    "IS": "number",
    "SP": "pages",
    "KW": "keywords/keyword",
    "LA": "language",
    "DO": "electronic-resource-num",
    "UR": "urls/*/url",
    "AN": "accession-num",
    "M3": "work-type",
    "DB": "remote-database-name",
    "DP": "remote-database-provider",
    **{f"C{number}": f"custom{number}" for number in (2, 3, 5, 7)},
}
# Where each database puts the PMID. Elsewhere these tags hold other numbers.
_PMID_TAGS = {"scopus": ("C2",), "embase": ("C5",), "pubmed": ("AN",), "medline": ("C5", "AN")}


def read_ris(path: Path) -> Iterator[Record]:
    return read_tagged(path, _RIS, _record)


def read_endnote(path: Path) -> Iterator[Record]:
    def make(record: Tagged) -> Record:
        values = {ris: record.values[tag] for tag, ris in _ENDNOTE_TAGS.items() if record.all(tag)}
        return _record(Tagged(record.origin, values))

    return read_tagged(path, _ENDNOTE, make)


def read_endnote_xml(path: Path) -> Iterator[Record]:
    for found in read_elements(path, ("record",), "EndNote XML"):
        if isinstance(found, Problem):
            yield found
            continue
        origin, element = found
        values = {
            "TY": [kind.get("name", "") for kind in element.iterfind("ref-type")],
            "N1": ["\n".join(str(element.xpath("string(notes)")).splitlines())],
        }
        for tag, where in _ENDNOTE_PATHS.items():
            if texts := [*filter(None, map(text_in, element.iterfind(where)))]:
                values[tag] = texts
        yield _record(Tagged(origin, values))


def write_ris(paper: Paper, extras: Mapping[str, str], key: str) -> str:
    first_page, last_page = paper.pages, ""
    if pages := re.fullmatch(r"(\w+)-(?!\1$)(\w+)", paper.pages):
        first_page, last_page = pages.groups()
    lines = [
        ("TY", codes_for(paper).ris),
        ("ID", key),
        ("TI", paper.title),
        *(("AU", surname_first(*name_parts(author))) for author in paper.authors),
        ("PY", paper.published[:4]),
        ("DA", paper.published and "/".join([*paper.published.split("-"), "", "", ""][:4])),
        ("T2", paper.venue),
        ("VL", paper.volume),
        ("IS", paper.issue),
        ("SP", first_page),
        ("EP", last_page),
        ("AB", paper.abstract),
        *(("KW", keyword) for keyword in paper.keywords),
        ("LA", paper.language),
        ("DO", paper.id_in("doi")),
        ("UR", address_of(paper)),
        *(("N1", line) for line in note_lines(paper, extras)),
    ]
    return "".join(f"{tag}  - {value}\n" for tag, value in lines if value) + "ER  - \n"


def _record(record: Tagged) -> Record:
    return make_record(record.origin, _fields(record))


def _fields(record: Tagged) -> Fields:
    note = "\n".join(record.lines("N1"))
    own = is_own_export(note)
    keywords = record.lines("KW")
    if len(keywords) == 1 and not own:
        keywords = strip_tags(keywords[0]).split(";")
    is_book = record.first("TY").upper() in ("BOOK", "UNPB") and not record.all("TI", "T1")
    authors = record.lines("AU") or record.lines("A1") or record.lines("ED")
    subtypes = [part for line in record.lines("M3", "PT") for part in re.split("[;,]", line)]
    return Fields(
        title=record.first("TI", "T1", "CT", "TT") or (record.first("BT") if is_book else ""),
        abstract=" ".join(record.all("AB", "N2")),
        authors=authors
        if own
        else [name.strip(" ,") for line in authors for name in strip_tags(line).split(";")],
        published=date_from(record.first("PY", "Y1"), *record.all("DA"), *record.all("Y1")),
        ids=[doi_in(record.first("DO", "DI")), _pmid(record), *_announced_ids(record)],
        links=record.lines("UR", "L2", "L3"),
        venue=record.first("JF", "T2", "JO", "JA", "J2", "J1")
        or ("" if is_book else record.first("BT")),
        volume=record.first("VL"),
        issue=record.first("IS"),
        pages=page_range(record.first("SP"), record.first("EP")) or record.first("C7"),
        keywords=keywords if own else [keyword.strip("* ") for keyword in keywords],
        language=record.first("LA"),
        types=_types(record.first("TY"), subtypes),
        references=[] if own else _references(record, note),
        note=note,
    )


def _types(code: str, subtypes: list[str]) -> list[str]:
    stated = known_types(subtypes)
    # Scopus and Embase file everything under JOUR, and say what it is in M3.
    if {"preprint", "conference paper", "conference abstract", "book chapter"} & set(stated):
        return stated
    return known_types([code, *subtypes])


def _pmid(record: Tagged) -> str:
    source = " ".join(record.lines("DB", "DP")).lower()
    tags = [tag for name, tags in _PMID_TAGS.items() if name in source for tag in tags]
    if "embase" in source and "AN" in tags:
        tags.remove("AN")  # Embase's own accession numbers look like PMIDs
    if source == "nlm":
        tags.append("AN")
    if source.startswith("ovid medline"):
        tags.append("ID")
    return pmid_in(record.first("PM", *tags))


def _announced_ids(record: Tagged) -> list[str]:
    """Ids that need no tag to explain them, such as "PMC7026692" or "PUBMED:30922926"."""
    values = record.lines("AN", "C2", "C3", "M3", "U1", "U2")
    return [announced_pmid(value) or value.removesuffix(" [PMCID]") for value in values]


def _references(record: Tagged, note: str) -> list[Reference]:
    """Scopus lists the cited works in a note, and Ovid in M1, where others put numbers."""
    for text in record.all("N1") if "References: " in note else ():
        if listed := re.search(r"(?:^|\n|; )References: (?!\d+\b)(.*)", text, re.DOTALL):
            return read_cited_list(listed[1])
    cited = record.all("M1") if "psyc" in record.first("DB").lower() else record.all("CR")
    return [reference_from_text(entry) for entry in cited]
