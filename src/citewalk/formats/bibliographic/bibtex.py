"""BibTeX and BibLaTeX."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from urllib.parse import quote

from citewalk.core.ids import parse_id
from citewalk.core.paper import Paper
from citewalk.formats.bibliographic.bibtex_syntax import RawEntry, read_entries
from citewalk.formats.fields.assembling import (
    Fields,
    address_of,
    date_from,
    doi_in,
    make_record,
    pmid_in,
)
from citewalk.formats.fields.cited_lists import read_cited_list
from citewalk.formats.fields.latex import braces_balance, from_latex, to_latex, verbatim
from citewalk.formats.fields.names import name_parts, surname_first
from citewalk.formats.fields.notes import is_own_export, note_lines
from citewalk.formats.fields.publication_types import codes_for, known_types
from citewalk.formats.records import Problem, Record

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CONTAINERS = ("proceedings", "book", "collection", "mvbook", "mvproceedings")
_VENUES = ("journal", "journaltitle", "booktitle", "school", "institution", "howpublished")
_VENUE_FIELD = {
    "article": "journal",
    "inproceedings": "booktitle",
    "incollection": "booktitle",
    "phdthesis": "school",
    "techreport": "institution",
}
_AND = re.compile(r"(?<=\s)and(?=\s)|[{}]", re.IGNORECASE)
_COMMA = re.compile("[,{}]")
_SEMICOLON = re.compile(r"(?<!\\);|[{}]")


def read_bibtex(path: Path) -> Iterator[Record]:
    # A container follows the entries that refer to it, so finding one takes a second pass.
    containers = cache(lambda: _containers(path))
    for entry in read_entries(path):
        if isinstance(entry, Problem):
            yield entry
            continue
        parent = entry.fields.get("crossref", "").lower()
        inherited = containers().get(parent, {}) if parent else {}
        yield make_record(entry.origin, _fields(entry.kind, inherited | entry.fields), entry.key)


def write_bibtex(paper: Paper, extras: Mapping[str, str], key: str) -> str:
    kind = codes_for(paper).bibtex
    arxiv_id = paper.id_in("arxiv")
    doi = paper.id_in("doi")
    fields = {
        "author": " and ".join(map(_written_name, paper.authors)),
        "title": paper.title and f"{{{to_latex(paper.title)}}}",  # or styles change its case
        _VENUE_FIELD.get(kind, "howpublished"): to_latex(paper.venue),
        "year": paper.published[:4],
        "date": paper.published if paper.published[7:] else "",
        "volume": to_latex(paper.volume),
        "number": to_latex(paper.issue),
        "pages": re.sub(r"(?<=\w)-(?=\w)", "--", to_latex(paper.pages)),
        "doi": doi if braces_balance(doi) and "\\" not in doi else "",
        "eprint": arxiv_id,
        "archiveprefix": arxiv_id and "arXiv",
        "pmid": paper.id_in("pmid"),
        "url": re.sub(r"[{}\\]", lambda sign: quote(sign[0]), address_of(paper)),
        "langid": paper.language,
        "keywords": ", ".join(map(_written_keyword, paper.keywords)),
        "abstract": to_latex(paper.abstract),
        # Unlike `note`, styles don't print this field in the bibliography.
        "annote": "\n    ".join(map(to_latex, note_lines(paper, extras))),
    }
    lines = [f"  {name} = {{{value}}}" for name, value in fields.items() if value]
    if month := paper.published[5:7]:
        lines.insert(
            lines.index(f"  year = {{{paper.year}}}") + 1, f"  month = {_MONTHS[int(month) - 1]}"
        )
    return ",\n".join([f"@{kind}{{{key}", *lines]) + "\n}\n"


def _fields(kind: str, raw: dict[str, str]) -> Fields:
    def text(*names: str) -> str:
        return from_latex(next((raw[name] for name in names if name in raw), ""))

    note = "\n".join(text(name) for name in ("note", "annote", "annotation", "extra"))
    venue, keywords = text(*_VENUES), raw.get("keywords", raw.get("keyword", ""))
    is_address = venue.startswith("http") and not is_own_export(note)
    separator = _SEMICOLON if len(_split(keywords, _SEMICOLON)) > 1 else _COMMA
    is_whole = kind in _CONTAINERS
    from_pubmed = text("eprinttype", "archiveprefix").lower() in ("pubmed", "pmid")
    return Fields(
        title=": ".join(
            filter(None, (text("title", "booktitle" if is_whole else ""), text("subtitle")))
        ),
        abstract=text("abstract"),
        authors=[*map(_read_name, _split(raw.get("author", raw.get("editor", "")), _AND))],
        published=date_from(
            text("year"),
            text("date").partition("/")[0],
            text("month"),
            f"{text('month')} {text('day')}",
        ),
        ids=[
            doi_in(verbatim(raw.get("doi", ""))),
            pmid_in(text("eprint") if from_pubmed else text("pmid", "pubmed_id", "pubmedid")),
            text("pmcid"),
            *(
                id
                for name in ("eprint", "arxivid")
                if (id := parse_id(text(name))).startswith("arxiv:")
            ),
        ],
        links=[
            verbatim(raw.get("url", "")),
            verbatim(raw.get("ee", "")),
            venue if is_address else "",
        ],
        venue="" if is_address else venue,
        volume=text("volume"),
        issue=text("number", "issue"),
        pages=from_latex(re.sub("-{2,}", "-", raw.get("pages", ""))) or text("eid", "articleno"),
        keywords=[
            *map(
                from_latex,
                _split(keywords, separator) + _split(raw.get("author_keywords", ""), _SEMICOLON),
            )
        ],
        language=text("langid", "language"),
        types=known_types([kind, *text("type", "document_type").split(";")]),
        references=read_cited_list(
            # Web of Science puts each on a line of its own.
            verbatim(raw.get("cited-references", "")).replace(".\n", "; ") or text("references")
        ),
        note=note,
    )


def _containers(path: Path) -> dict[str, dict[str, str]]:
    return {
        entry.key.lower(): {
            "booktitle": entry.fields.get("title", ""),
            **{
                name: entry.fields[name]
                for name in ("booktitle", "year", "month", "date", "volume")
                if name in entry.fields
            },
        }
        for entry in read_entries(path)
        if isinstance(entry, RawEntry) and entry.kind in _CONTAINERS
    }


def _split(text: str, separator: re.Pattern[str]) -> list[str]:
    """Cuts outside braces only. `separator` matches the braces too."""
    parts, start, depth = [], 0, 0
    for mark in separator.finditer(text):
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if depth == 0 and mark[0] != "}":
            parts.append(text[start : mark.start()])
            start = mark.end()
    return [part.strip() for part in (*parts, text[start:]) if part.strip()]


def _read_name(name: str) -> str:
    parts = [from_latex(part) for part in _split(name, _COMMA)]
    if any(part.startswith("family=") for part in parts):  # BibLaTeX's extended form
        named = {key: value for key, _, value in (part.partition("=") for part in parts)}
        return surname_first(f"{named.get('prefix', '')} {named['family']}", named.get("given", ""))
    if len(parts) == 3:  # "Pielke, Jr, Roger"
        return surname_first(" ".join(parts[:2]), parts[2])
    return ", ".join(parts)


def _written_name(name: str) -> str:
    family, given = name_parts(name)
    return surname_first(to_latex(family), to_latex(given)) if given else f"{{{to_latex(family)}}}"


def _written_keyword(keyword: str) -> str:
    return f"{{{to_latex(keyword)}}}" if re.search("[,;]", keyword) else to_latex(keyword)
