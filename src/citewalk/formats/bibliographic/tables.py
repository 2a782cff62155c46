"""Papers in tables, with the columns that databases, reference managers and people give them."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

from citewalk.core.ids import parse_id
from citewalk.core.paper import Paper, Reference
from citewalk.core.text import clean
from citewalk.formats.corpora.arxiv_snapshot import arxiv_number
from citewalk.formats.fields.assembling import (
    Fields,
    address_of,
    date_from,
    doi_in,
    join_list,
    make_record,
    page_range,
    pmid_in,
    split_list,
)
from citewalk.formats.fields.citation_text import best_id, ids_in, reference_from_text
from citewalk.formats.fields.names import split_names
from citewalk.formats.fields.notes import join_items, table_note
from citewalk.formats.fields.publication_types import normal_types
from citewalk.formats.io.cells import day_comes_first, inert, plain_date, whole_number
from citewalk.formats.io.files import guarded
from citewalk.formats.io.rows import Layout, Row, read_rows
from citewalk.formats.io.tagged import Syntax, read_tagged
from citewalk.formats.records import Origin, Problem, Record

# Headings as `column_key` spells them, best first. The two-letter ones are Web of Science's.
COLUMNS = {
    field: tuple(names.split())
    for field, names in {
        "title": "title articletitle documenttitle papertitle itemtitle primarytitle titles "
        "displayname titel titre titulo ti",
        "abstract": "abstract abstractnote abstracts abstracttext notesabstract summary ab",
        "authors": "authorfullnames authors author authornames creators af au",
        "year": "year publicationyear pubyear yearpublished publishedyear py",
        "date": "published publicationdate date datepublished publisheddate pubdate "
        "dateofpublication coverdate pd",
        "month": "month",
        "day": "day",
        "doi": "doi dois itemdoi doilink doiurl di",
        "pmid": "pmid pmids pubmedid pubmed medlinepmid pm",
        "arxiv": "arxiv arxivid arxivids eprint",
        "id": "id ids identifier paperid pmcid",
        "own_ids": "citewalkids",
        "url": "url link pdflink articleurl linkattachments",
        "venue": "venue journal sourcetitle publicationtitle journalbook journalname journaltitle "
        "secondarytitle booktitle publication conferencename so",
        "volume": "volume vol journalvolume vl",
        "issue": "issue journalissue is",
        "pages": "pages pagination",
        "first_page": "pagestart startpage firstpage bp",
        "last_page": "pageend endpage lastpage ep",
        "article_number": "artno articlenumber ar",
        "keywords": "keywords keyword authorkeywords indexkeywords keywordsplus manualtags "
        "automatictags tags meshterms ieeeterms de",
        "language": "language languageoforiginaldocument articlelanguage lang la",
        "types": "types documenttype itemtype publicationtype contenttype documentidentifier "
        "type dt pt",
        "retracted": "retracted isretracted",
        "references": "references citedreferences cr",
        "citation": "citation",
        "note": "extra",
    }.items()
}
NAMING_COLUMNS = frozenset(
    name for field in ("title", "doi", "pmid", "arxiv", "id", "own_ids") for name in COLUMNS[field]
)
LAYOUT = Layout(
    known=frozenset(name for names in COLUMNS.values() for name in names),
    needed=[((NAMING_COLUMNS - {"id"}) | {"abstract", "url"}, "title")],
)
_ROWS_THAT_SHOW_DATE_ORDER = 200
_WEB_OF_SCIENCE = Syntax(re.compile(r"([A-Z][A-Z0-9])(?!\S)"), "PT", titles=("TI",), end="ER")
_PUBMED_CITATION = re.compile(
    r"\. (?P<date>\d{4}[^;:.]{0,20})(?:;(?P<volume>[^(:.]{0,20})(?:\((?P<issue>[^)]{0,30})\))?)?"
    r"(?::(?P<pages>[^.]{0,40}))?\."
)
_SCOPUS_AUTHORS = re.compile(r"(?:(?:[^,]{2,40} [A-Z][A-Z.-]{0,9}|[Ee]t al\.), )++")
_SCOPUS_NUMBERS = re.compile(r"(?:, (?:pp\. [^,]{1,30}|[A-Z]?\d[^,]{0,15})){0,4}, \(\d{4}\)$")


def read_table(path: Path) -> Iterator[Record]:
    rows = guarded(path, lambda path: read_rows(path, LAYOUT))
    top = [*islice(rows, _ROWS_THAT_SHOW_DATE_ORDER)]
    day_first = day_comes_first(row.first(COLUMNS["date"]) for row in top if isinstance(row, Row))
    for row in chain(top, rows):
        yield row if isinstance(row, Problem) else make_record(row.origin, _fields(row, day_first))


def read_web_of_science(path: Path) -> Iterator[Record]:
    """Its plain-text export has the tags that its tab-delimited one has as columns."""
    for record in read_tagged(path, _WEB_OF_SCIENCE):
        cells = {
            tag.lower(): ("; " if tag in ("AU", "AF", "CR") else " ").join(record.lines(tag))
            for tag in record.values
        }
        origin = Origin(str(path), record.line, "Web of Science")
        yield make_record(origin, _fields(Row(origin, cells)))


def ids_of(row: Row) -> list[str]:
    return [
        doi_in(row.first(COLUMNS["doi"])),
        pmid_in(row.first(COLUMNS["pmid"])),
        parse_id(arxiv_number(row.first(COLUMNS["arxiv"]).replace(",", "."))),
        *map(parse_id, row.all(COLUMNS["id"])),
    ]


def write_csv(papers: Sequence[tuple[Paper, Mapping[str, str]]]) -> str:
    own = [*_cells(Paper(""))]
    extra = [*dict.fromkeys(name for _, extras in papers for name in extras if name not in own)]
    header = [*own[:2], *extra, *own[2:]]  # a verdict is read beside its title
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(inert(clean(name)) for name in header)
    for paper, extras in papers:
        cells = {**extras, **_cells(paper)}
        writer.writerow(inert(clean(cells.get(name, ""))) for name in header)
    return text.getvalue()


def _cells(paper: Paper) -> dict[str, str]:
    return {
        "id": paper.id,
        "title": paper.title,
        "authors": join_list(paper.authors),
        "year": paper.published[:4],
        "published": paper.published,
        "venue": paper.venue,
        "volume": paper.volume,
        "issue": paper.issue,
        "pages": paper.pages,
        "abstract": paper.abstract,
        "keywords": join_list(paper.keywords),
        "language": paper.language,
        "types": join_list(paper.types),
        "retracted": "yes" if paper.retracted else "",
        "doi": paper.id_in("doi"),
        "pmid": paper.id_in("pmid"),
        "url": address_of(paper),
        "citewalk_ids": join_items(paper.ids),
    }


def _fields(row: Row, day_first: bool | None = None) -> Fields:
    def text(field: str) -> str:
        return row.first(COLUMNS[field])

    def number(field: str) -> str:
        return text(field) if own_ids else whole_number(text(field))

    own_ids = text("own_ids")
    cited_as = _PUBMED_CITATION.search(text("citation")[:500])
    cited = cited_as.groupdict("") if cited_as else {}
    retracted = text("retracted").lower() in ("yes", "true", "1")
    types = split_list(text("types")) if own_ids else normal_types(text("types").split(";"))
    month = number("month")
    return Fields(
        title=text("title"),
        abstract=text("abstract"),
        authors=split_list(text("authors")) if own_ids else _items(text("authors"), split_names),
        published=date_from(
            number("year"),
            *(plain_date(cell, day_first) for cell in row.all(COLUMNS["date"])),
            cited.get("date", ""),
            month,
            f"{month} {number('day')}",
        ),
        ids=ids_of(row),
        links=row.all(COLUMNS["url"]),
        venue=text("venue"),
        volume=number("volume") or cited.get("volume", ""),
        issue=number("issue") or cited.get("issue", ""),
        pages=text("pages")
        or page_range(number("first_page"), number("last_page"))
        or number("article_number")
        or cited.get("pages", ""),
        keywords=[
            word for cell in row.all(COLUMNS["keywords"]) for word in _items(cell, split_list)
        ],
        language=text("language"),
        types=[*types, *(["retracted publication"] if retracted else [])],
        references=_references(text("references")),
        note=table_note(own_ids, tuple(types), retracted) if own_ids else text("note"),
    )


def _items(cell: str, split: Callable[[str], list[str]]) -> list[str]:
    """Data frames write a list as Python prints it."""
    if cell.startswith(("['", '["', "[]")) and cell.endswith("]"):
        return [single or double for single, double in re.findall("'([^']*)'|\"([^\"]*)\"", cell)]
    return split(cell)


def _references(cell: str) -> list[Reference]:
    from_scopus = re.search(r", \(\d{4}\)(?:;|$)", cell)
    entries = re.split(r"(?<=\(\d{4}\)); " if from_scopus else "; ", cell)
    return [_reference(entry[:3000]) for entry in entries if entry]


def _reference(entry: str) -> Reference:
    """Scopus writes "Wu Y., Li X., Title, Journal, 12, pp. 1-9, (2020)"."""
    numbers = _SCOPUS_NUMBERS.search(entry)
    if numbers is None:
        # Web of Science gives no title, so only an id makes its entry of use.
        titleless = re.match(r"[^,]*, \d{4}, ", entry)
        return Reference(best_id(ids_in(entry))) if titleless else reference_from_text(entry)
    authors = _SCOPUS_AUTHORS.match(entry)
    work = entry[authors.end() if authors else 0 : numbers.start()]
    in_journal = numbers[0].count(",") > 1
    return Reference(best_id(ids_in(entry)), work.rsplit(", ", 1)[0] if in_journal else work)
