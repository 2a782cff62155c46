"""The text exports that put a tag or a label before each field. Each is a table's row, upright."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from citewalk.formats.bibliographic.columns import record_of
from citewalk.formats.bibliographic.ovid import from_ovid
from citewalk.formats.io.markup import text_in
from citewalk.formats.io.rows import Row, column_key
from citewalk.formats.io.tagged import Syntax, Tagged, read_tagged
from citewalk.formats.io.xml_records import read_elements
from citewalk.formats.records import Problem, Record


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in text.split())


_COCHRANE_TAGS = _pairs(
    "TI=title AU=authors AB=abstract SO=venue YR=year VL=volume NO=issue PG=pages PM=pmid "
    "XR=pubmed DOI=doi KY=keywords PT=types US=url LA=language"
)
_REFWORKS_TAGS = _pairs(
    "T1=title A1=authors AB=abstract JF=venue JO=journal T2=booktitle YR=year FD=date VO=volume "
    "IS=issue SP=firstpage OP=lastpage DO=doi PMID=pmid PMCID=pmcid K1=keywords RT=types "
    "LA=language UL=url LK=link NO=extra CR=references"
)
_REFWORKS_UNREAD = (
    "SR|ID|A[2-6DNV]|T3|SN|ED|PB|PP|U\\d\\d?|C[ALN]|DB|DS|IP|OL|OT|RD|SF|SL|ST|LL|WT|WP"
)
_ABSTRACT_PARTS = (
    "background|context|introduction|objective|purpose|aim|design|setting|method|"
    "materials|participants|patients|intervention|main |measure|result|finding|discussion|"
    "conclusion|originality|(?:practical|social|research) (?:implications|limitations)"
)

_WEB_OF_SCIENCE = Syntax(
    "Web of Science", re.compile(r"([A-Z][A-Z0-9])(?!\S)"), "PT", ("TI",), "ER", paragraphs=True
)
_OVID = Syntax(
    "Ovid",
    re.compile(r"(<)\d+\.? ?>\s*$|([A-Z][A-Z\d]) {1,2}-(?!\S)|([A-Z][\w /&()-]{1,50}):?\s*$"),
    "<",
)
_OVID_TAGGED = Syntax("Ovid", re.compile(r"(<)\d+\.? ?>\s*$|([A-Z][A-Z\d]) {1,2}-(?!\S)"), "<")
_COCHRANE = Syntax("Cochrane", re.compile(r"Record (#)\d+ of \d+|([A-Z]{2}|DOI):(?!\S)"), "#")
_PROQUEST = Syntax(
    "ProQuest",
    re.compile(
        r"(Document) \d+ of \d+\s*$|(_)_{20,}|(ProQuest document link)|(http)s?://\S+\s*$"
        rf"|(?!(?i:{_ABSTRACT_PARTS}))([A-Z][A-Za-z /()-]{{1,40}}):(?!\S)"
    ),
    "Document",
    paragraphs=True,
)
_PROQUEST_INFO = re.compile(  # "Sleep ; Oxford Vol. 8, Iss. 6, (Mar 2020): 10-18."
    r"(?P<publication>[^;\[]{1,200}?)(?: ?[;\[].{0,100}?)?(?:\s+Vol\. (?P<vol>\w+),)?"
    r"(?:\s+Iss\. (?P<issuenumber>[^,]{1,30}),)?\s+\((?P<date>[^()]{0,30}\d{4})\)"
    r"(?:: (?P<pagination>[\w-]+))?"
)
_REFWORKS = Syntax(
    "RefWorks",
    re.compile(rf"({'|'.join(_REFWORKS_TAGS)}|vo|{_REFWORKS_UNREAD})(?!\S)"),
    "RT",
    paragraphs=True,
)
_NOTE_EXPRESS = Syntax("NoteExpress", re.compile(r"\{([^{}]{1,40})\}:"), "Reference Type")
_CNKI = Syntax(
    "CNKI", re.compile(r"([A-Za-z]+-\w{1,12})[:\uff1a]"), "SrcDatabase-来源库", ("Title-题名",)
)


def read_web_of_science(path: Path) -> Iterator[Record]:
    """Its plain-text export has the tags that its tab-delimited one has as columns."""

    def make(record: Tagged) -> Record:
        record.values |= {tag: record.lines(tag) for tag in ("AU", "AF", "CR")}
        return record_of(_row(record))

    return read_tagged(path, _WEB_OF_SCIENCE, make)


def read_ovid(path: Path) -> Iterator[Record]:
    return read_tagged(path, _OVID, _ovid_record)


def read_ovid_tagged(path: Path) -> Iterator[Record]:
    return read_tagged(path, _OVID_TAGGED, _ovid_record)


def read_cochrane(path: Path) -> Iterator[Record]:
    return read_tagged(path, _COCHRANE, lambda record: record_of(_row(record, _COCHRANE_TAGS)))


def read_proquest(path: Path) -> Iterator[Record]:
    return read_tagged(path, _PROQUEST, _proquest_record)


def read_refworks(path: Path) -> Iterator[Record]:
    return read_tagged(path, _REFWORKS, _refworks_record)


def read_refworks_xml(path: Path) -> Iterator[Record]:
    for found in read_elements(path, ("reference",), "RefWorks XML"):
        if isinstance(found, Problem):
            yield found
            continue
        record = Tagged(found[0])
        for field in found[1]:
            record.values.setdefault(str(field.tag).upper(), []).append(text_in(field))
        yield _refworks_record(record)


def read_note_express(path: Path) -> Iterator[Record]:
    return read_tagged(path, _NOTE_EXPRESS, lambda record: record_of(_row(record)))


def read_cnki(path: Path) -> Iterator[Record]:
    return read_tagged(path, _CNKI, lambda record: record_of(_row(record)))


def _row(record: Tagged, headings: Mapping[str, str] | None = None) -> Row:
    """With `headings`, only the tags that it names are kept."""
    cells = {
        column_key(tag) if headings is None else headings.get(tag, ""): "; ".join(values)
        for tag, values in record.values.items()
    }
    return Row(record.origin, cells)


def _ovid_record(record: Tagged) -> Record:
    return record_of(from_ovid(_row(record)))


def _refworks_record(record: Tagged) -> Record:
    return record_of(_row(record, _REFWORKS_TAGS))


def _proquest_record(record: Tagged) -> Record:
    """A record opens with its bare title. Its full text, if any, precedes its other fields."""
    cells = {
        column_key(label): values[-1].partition("\n")[0] for label, values in record.values.items()
    }
    label, values = next(iter(record.values.items()), ("Document", [""]))
    heading = values[0] if label == "Document" else f"{label}: {values[0]}"
    info = _PROQUEST_INFO.match(cells.get("publicationinfo", "")[:500])
    brief = {name: text for name, text in info.groupdict().items() if text} if info else {}
    abstract = record.first(
        "Abstract", "Abstract (summary)", "Abstract (Abstract)", "Abstract (English)"
    )
    return record_of(
        Row(
            record.origin,
            {"title": heading.partition("\n")[0], **brief, **cells}
            | {"abstract": abstract, "subjects": cells.get("subject", ""), "references": ""},
        )
    )
