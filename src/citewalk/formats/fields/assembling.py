"""From the raw fields of any exported record to a paper."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from citewalk.core.dates import read_date
from citewalk.core.ids import link_for, parse_id, scheme_of
from citewalk.core.paper import Paper, Reference, make_paper
from citewalk.core.text import clean, shorten
from citewalk.formats.fields.citation_text import ids_in
from citewalk.formats.fields.languages import language_code
from citewalk.formats.fields.latex import without_styles
from citewalk.formats.fields.names import is_name
from citewalk.formats.fields.notes import is_own_export, restored
from citewalk.formats.io.cells import whole_number
from citewalk.formats.io.markup import strip_tags
from citewalk.formats.records import Entry, Origin, Problem

_PLACEHOLDER = re.compile(
    r"\[?(?:(?:no (?:abstract|title)(?: is)?|(?:abstract |title )?not) available|no abstract"
    r"|n/a|nan?|none|null|#n/a|#(?:div/0|value|ref|num)!|#name\?|-)\.?\]?\.?",
    re.IGNORECASE,
)
_RETRACTED_TITLE = re.compile(r"\[?retracted(?: article)?[:\]]", re.IGNORECASE)
_NOTED_ID = re.compile(r"^[ \t]*((?:PMID|PMCID|DOI|arXiv): ?\S+)", re.IGNORECASE | re.MULTILINE)
_ANNOUNCED_PMID = re.compile(r"\b(?:PUBMED|MEDLINE)[ :]+(\d+)\b|\b(\d{1,9}) \[PMID\]")
_MONTH_AND_DAY = re.compile(r"[a-z]{3,9}\.?(?: \d\d?)?|\d\d?(?: \d\d?)?", re.IGNORECASE)
_MAX_DATE_LENGTH = 100


@dataclass(kw_only=True, slots=True)
class Fields:
    title: str = ""
    abstract: str = ""
    authors: Sequence[str] = ()
    published: str = ""
    ids: Sequence[str] = ()
    """In any spelling that `parse_id` knows."""
    database_id: str = ""
    """Such as Lens's, by which other records of that database cite it."""
    links: Sequence[str] = ()
    """The first is the paper's address. Any may spell an id."""
    venue: str = ""
    volume: str = ""
    issue: str = ""
    pages: str = ""
    keywords: Sequence[str] = ()
    language: str = ""
    types: Sequence[str] = ()
    references: Sequence[Reference] = ()
    note: str = ""


def make_record(origin: Origin, fields: Fields, key: str = "") -> Entry | Problem:
    """`key` is what the file calls the record, to name it by if it can't be used."""
    own = is_own_export(fields.note)
    tidy = clean if own else _tidy
    title = tidy(fields.title)
    on_arxiv = fields.venue.lower().startswith(("arxiv", "corr ")) or fields.venue == "CoRR"
    hints = [*fields.links, *ids_in(f"{fields.venue} {fields.volume}" if on_arxiv else "")]
    paper = make_paper(
        ids=[*fields.ids]
        if own
        else _with_hints(fields.ids, _NOTED_ID.findall(fields.note), hints),
        title=title,
        abstract=tidy(fields.abstract),
        authors=fields.authors if own else [*filter(is_name, map(tidy, fields.authors))],
        published=fields.published,
        venue=tidy(fields.venue),
        volume=tidy(fields.volume),
        issue=tidy(fields.issue),
        pages=fields.pages if own else re.sub(" ?[-‐–—]+ ?", "-", tidy(fields.pages)),
        keywords=[*dict.fromkeys(map(tidy, fields.keywords))],
        language=language_code(fields.language[:100]),
        types=["preprint"] if on_arxiv else fields.types,
        url=next(filter(None, map(tidy if own else _address, fields.links)), ""),
        retracted="retracted publication" in fields.types or bool(_RETRACTED_TITLE.match(title)),
        references=fields.references,
    )
    if own:
        paper = restored(paper, fields.note)
    if fields.database_id and paper.text:
        id, *aliases = [*(id for id in paper.ids if scheme_of(id) != "local"), fields.database_id]
        paper = replace(paper, id=id, aliases=tuple(aliases))
    if paper.title or paper.abstract or scheme_of(paper.id) != "local":
        return Entry(paper, origin)
    known = clean(key or ", ".join(filter(None, (*paper.authors[:1], paper.published))))
    name = f'"{shorten(known, 60)}"' if known else "this record"
    return Problem(str(origin), f"{name} has no title, abstract, DOI, PMID or arXiv id. Add one.")


def date_from(year: str, *dates: str) -> str:
    """The most precise of `dates` that falls in `year`. They may lack it, as "SEP 22" does."""
    year = read_date(year[:_MAX_DATE_LENGTH])
    found = [year]
    for date in (text.strip()[:_MAX_DATE_LENGTH] for text in dates):
        in_full = f"{year[:4]} {date}" if _MONTH_AND_DAY.fullmatch(date) else date
        found.append(read_date(in_full))
    first = next(filter(None, found), "")
    return max((date for date in found if date.startswith(first)), key=len)


def page_range(first: str, last: str = "") -> str:
    return "-".join(dict.fromkeys(filter(None, (first.strip(), last.strip()))))


def doi_in(text: str) -> str:
    """Also from behind a library's proxy, or before a remark."""
    return parse_id(text) or next(filter(None, map(parse_id, ids_in(text[:1000]))), "")


def pmid_in(text: str) -> str:
    return parse_id(text) or announced_pmid(text) or parse_id(f"pmid:{whole_number(text.strip())}")


def announced_pmid(text: str) -> str:
    """Cochrane writes "PUBMED 123,EMBASE 456", and Dimensions "123 [PMID]"."""
    found = _ANNOUNCED_PMID.search(text)
    return parse_id(f"pmid:{found[1] or found[2]}") if found else ""


def split_list(text: str) -> list[str]:
    """Items between semicolons or, if there are none, between commas."""
    items = re.split(r"(?<!\\);", text) if ";" in text else text.split(",")
    return [*filter(None, (item.strip().replace("\\;", ";") for item in items))]


def join_list(items: Sequence[str]) -> str:
    text = "; ".join(re.sub(r"\\$", r"\\ ", item).replace(";", "\\;") for item in items)
    return f"{text};" if len(items) == 1 and "," in text else text


def address_of(paper: Paper) -> str:
    """Where an export sends its reader. A search for the title is no address to cite."""
    return paper.url or (paper.link if any(map(link_for, paper.ids)) else "")


def _tidy(text: str) -> str:
    text = clean(without_styles(strip_tags(text)))
    return "" if _PLACEHOLDER.fullmatch(text) else text


def _address(text: str) -> str:
    return text if text.strip().lower().startswith(("http://", "https://")) else ""


def _with_hints(*spellings: Iterable[str]) -> list[str]:
    """One id a scheme, the surest: a record's further links often lead to other works."""
    found: dict[str, str] = {}
    for id in (parse_id(clean(text)) for group in spellings for text in group):
        found.setdefault(scheme_of(id), id)
    return [*found.values()]
