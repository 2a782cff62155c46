"""Which reader a file needs, told from its content: names mislead."""

import re
import zipfile
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from xopen import xopen

from citewalk.formats.articles.arxiv_html import read_arxiv_html
from citewalk.formats.articles.jats import read_jats
from citewalk.formats.bibliographic import id_lists, labelled, tables
from citewalk.formats.bibliographic.bibtex import read_bibtex
from citewalk.formats.bibliographic.medline import read_medline
from citewalk.formats.bibliographic.pubmed_xml import read_pubmed_xml
from citewalk.formats.bibliographic.ris import read_endnote, read_endnote_xml, read_ris
from citewalk.formats.corpora.json_papers import read_json, read_json_lines
from citewalk.formats.corpora.pasa import INDEX_NAME, read_pasa_database, read_pasa_index
from citewalk.formats.io.files import UnreadableError, open_text, sound_blocks
from citewalk.formats.io.jsonl import ASIDE
from citewalk.formats.io.rows import ROWS_ABOVE_HEADER, find_header
from citewalk.formats.io.workbooks import OLD_OFFICE
from citewalk.formats.records import Record

Reader = Callable[[Path], Iterator[Record]]

_FIRST_LINES: dict[Reader, str] = {
    read_ris: r"[ \t]{0,8}(?:(?i:TY)[ \t]{0,4}[-–—][ \t]*[A-Za-z]|ER  -)",
    read_medline: r"PMID ?- ?\d+ *\n+[A-Z]{2,4} {0,2}- (?<!PMID- )|OWN - ERIC",
    read_bibtex: r"[ \t]*@[ \t]*[a-zA-Z]+\s{0,9}[{(]",
    labelled.read_web_of_science: r"FN (?:Clarivate|Thomson|ISI)|PT [JBSPC]$",
    read_endnote: r"%0 [A-Z]",
    labelled.read_ovid: r"<\d+\.? ?>\s*\n[A-Z][\w /]+:? *\n\s*[ \t]\S",
    labelled.read_ovid_tagged: r"<\d+\.? ?>\s*\n(?!TY)[A-Z]{2} {1,2}- ",
    labelled.read_cochrane: r"Record #\d+ of \d+",
    labelled.read_proquest: r"Report Information from ProQuest|Document \d+ of \d+ *$",
    labelled.read_refworks: r"RT [A-Z][A-Za-z ,/]+\n+(?:[A-Z][A-Z\d]|PMID) ",
    labelled.read_note_express: r"\{Reference Type\}:",
    labelled.read_cnki: r"(?:SrcDatabase-来源库|Title-题名)[:\uff1a]",
}
_MARKUP: dict[Reader, str] = {
    read_pubmed_xml: r"<Pubmed(?:Book)?Article",
    read_arxiv_html: r"(?is)\A.{0,5000}?(?:<html|<!doctype html|ltx_document)",
    read_jats: r"<(?:\w+:)?article[\s>]",
    read_endnote_xml: r"<records[\s>]",
    labelled.read_refworks_xml: r"<refworks[\s>]",
}
_HEAD_BLOCKS = 128
_UNREAD_KINDS = {
    b"PAR1": "a Parquet file. Save it as CSV or JSON Lines.",
    b"SQLite format 3": "a database. Export the papers from its program as RIS or BibTeX.",
    b"{\\rtf": "rich text. Save it as plain text.",
}
_FORMATS = "BibTeX, RIS, CSL-JSON, MEDLINE, CSV, Excel, EndNote or PubMed XML, JATS, JSON or PDF"


def reader_for(path: Path) -> Reader:
    with xopen(path, "rb", threads=0) as file:
        start = file.read(1024)
    if re.search(rb"(?:^\W*|\n)%PDF-\d", start):
        from citewalk.formats.articles.pdf import read_pdf

        return read_pdf
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _archive_reader(path)
    if start.startswith(OLD_OFFICE):
        return tables.read_table
    for magic, advice in _UNREAD_KINDS.items():
        if start.startswith(magic):
            raise UnreadableError(f"this is {advice}")
    if path.name == INDEX_NAME:
        return read_pasa_index
    with open_text(path) as lines:
        text = "".join(islice(sound_blocks(lines), _HEAD_BLOCKS)).replace("\xa0", " ")
    text = re.sub(rf"\A(?:[\s\ufeff]|{ASIDE})*+", "", text)
    if not text:
        raise UnreadableError("the file is empty.")
    if re.match(r"<[?!a-zA-Z]", text):
        return _markup_reader(path, text)
    if re.match(r'\[\s*[{\]]|\{\s*["}]', text):
        return read_json_lines if _is_one_a_line(path, text) else read_json
    return _text_reader(path, text)


def _is_one_a_line(path: Path, text: str) -> bool:
    first, _, others = (part.strip() for part in text.partition("\n"))
    if first == "{" or first.startswith("[") or re.search(r"\}\{\"", first):
        return False
    return bool(others and first.endswith("}")) or _has_suffix(path, ".jsonl", ".ndjson")


def _has_suffix(path: Path, *suffixes: str) -> bool:
    return any(suffix.lower() in suffixes for suffix in path.suffixes[-2:])


def _archive_reader(path: Path) -> Reader:
    try:
        with zipfile.ZipFile(path) as archive:
            names = set(archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise UnreadableError("the archive is cut short or damaged. Download it again.") from None
    if "xl/workbook.xml" in names:
        return tables.read_table
    if names & {"[Content_Types].xml", "mimetype"}:
        raise UnreadableError(
            "of the office formats, only Excel's are read. Save it as .xlsx or as text."
        )
    return read_pasa_database


def _markup_reader(path: Path, text: str) -> Reader:
    if path.suffix.lower() == ".xls" and "<table" in text.lower():
        return tables.read_table
    for reader, pattern in _MARKUP.items():
        if re.search(pattern, text):
            return reader
    raise UnreadableError("this XML is not PubMed's, EndNote's, RefWorks' or JATS. Export as RIS.")


def _text_reader(path: Path, text: str) -> Reader:
    """A table's cell may hold a BibTeX entry, and a stray line may look like a heading."""
    lines = text.split("\n", ROWS_ABOVE_HEADER)[:ROWS_ABOVE_HEADER]
    header, _, fit = find_header(lines, tables.LAYOUT)
    starts = {
        text.count("\n", 0, found.start()): reader
        for reader, pattern in _FIRST_LINES.items()
        if (found := re.search(f"^(?:{pattern})", text, re.MULTILINE))
    }
    if starts and not (fit > 1 and header < min(starts)):
        return starts[min(starts)]
    if fit < 2 and _has_suffix(path, ".jsonl", ".ndjson", ".json"):
        return read_json if _has_suffix(path, ".json") else read_json_lines  # to name the fault
    if fit:
        return tables.read_table
    filled = [line for line in lines if not id_lists.is_filler(line)]
    listed = [line for line in filled if id_lists.papers_in_line(line[:3000])]
    is_named_table = _has_suffix(path, ".csv", ".tsv")
    if listed and (
        listed[0] == filled[0] or (len(listed) * 2 >= len(filled) and not is_named_table)
    ):
        return id_lists.read_id_list
    if is_named_table:
        return tables.read_table  # to name the columns that it has
    raise UnreadableError(f"no papers found. Give {_FORMATS}, or a list of ids.")
