"""Which reader a file needs, told from its content: names mislead."""

import re
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

from citewalk.formats.articles.arxiv_html import read_arxiv_html
from citewalk.formats.articles.jats import read_jats
from citewalk.formats.bibliographic import id_lists, tables
from citewalk.formats.bibliographic.bibtex import read_bibtex
from citewalk.formats.bibliographic.medline import read_medline
from citewalk.formats.bibliographic.pubmed_xml import read_pubmed_xml
from citewalk.formats.bibliographic.ris import read_endnote, read_ris
from citewalk.formats.corpora.json_papers import read_json, read_json_lines
from citewalk.formats.corpora.pasa import INDEX_NAME, read_pasa_database, read_pasa_index
from citewalk.formats.io.files import UnreadableError, encoding_of, head_of
from citewalk.formats.io.rows import ROWS_ABOVE_HEADER, find_header
from citewalk.formats.records import Record

Reader = Callable[[Path], Iterator[Record]]

_FIRST_LINES: dict[Reader, str] = {
    read_ris: r"[ \t]{0,8}(?:(?i:TY)[ \t\u00a0]{0,4}[-–—][ \t\u00a0]*[A-Za-z]|ER  -)",
    read_medline: r"PMID ?- ?\d+ *\n+[A-Z]{2,4}[ \u00a0]{0,2}- (?<!PMID- )",
    read_bibtex: r"[ \t]*@[ \t]*[a-zA-Z]+\s{0,9}[{(]",
    tables.read_web_of_science: r"FN (?:Clarivate|Thomson|ISI)|PT [JBSPC]$",
    read_endnote: r"%0 [A-Z]",
}
_UNREAD_KINDS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as .xlsx or CSV.",
    b"PAR1": "a Parquet file. Save it as CSV or JSON Lines.",
    b"SQLite format 3": "a database. Export the papers from its program as RIS or BibTeX.",
    b"{\\rtf": "rich text. Save it as plain text.",
}
_FORMATS = "BibTeX, RIS, CSL-JSON, MEDLINE, CSV, xlsx, PubMed XML, JATS, JSON Lines or PDF"


def reader_for(path: Path) -> Reader:
    head = head_of(path)
    if re.search(rb"(?:^\W*|\n)%PDF-\d", head[:1024]):
        from citewalk.formats.articles.pdf import read_pdf

        return read_pdf
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _archive_reader(path)
    for magic, advice in _UNREAD_KINDS.items():
        if head.startswith(magic):
            raise UnreadableError(f"this is {advice}")
    if path.name == INDEX_NAME:
        return read_pasa_index
    encoding = encoding_of(head)
    raw = head.decode(encoding, "replace").lstrip("\ufeff \t\r\n")
    text = re.sub("\r\n?", "\n", raw)
    if not text:
        raise UnreadableError("the file is empty.")
    if re.match(r"<[?!a-zA-Z]", text):
        return _markup_reader(text)
    if re.match(r'\[\s*[{\]]|\{\s*["}]', text):
        # The reader of JSON Lines goes on after a damaged line, but takes only bytes of UTF-8.
        by_line = _is_one_a_line(path, raw) and not encoding.lower().startswith(
            ("utf-16", "utf-32")
        )
        return read_json_lines if by_line else read_json
    return _text_reader(path, text)


def _is_one_a_line(path: Path, text: str) -> bool:
    first = text.partition("\n")[0].strip()
    if first == "{" or first.startswith("[") or re.search(r"\}\r?\{\"", first):
        return False
    return first.endswith("}") or _has_suffix(path, ".jsonl", ".ndjson")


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
            "only .xlsx is read of the office formats. Save it as that or as text."
        )
    return read_pasa_database


def _markup_reader(text: str) -> Reader:
    if "<PubmedArticle" in text or "<PubmedBookArticle" in text:
        return read_pubmed_xml
    if re.search(r"<html|<!doctype html|ltx_document", text[:5000], re.IGNORECASE):
        return read_arxiv_html
    if re.search(r"<(?:\w+:)?article[\s>]", text):
        return read_jats
    raise UnreadableError("this XML is neither PubMed's nor JATS. Export the papers as RIS.")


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
