"""Papers in tables, with the columns that databases, reference managers and people give them."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from statistics import median

from citewalk.core.paper import Paper
from citewalk.core.text import clean, shorten
from citewalk.formats.bibliographic.columns import COLUMNS, record_of
from citewalk.formats.bibliographic.ovid import from_ovid
from citewalk.formats.fields.assembling import (
    address_of,
    join_list,
)
from citewalk.formats.fields.notes import join_items
from citewalk.formats.io.cells import day_comes_first, inert
from citewalk.formats.io.files import UnreadableError, guarded
from citewalk.formats.io.rows import Layout, Row, read_rows
from citewalk.formats.records import Problem, Record

NAMING_COLUMNS = frozenset(
    name for field in ("title", "doi", "pmid", "arxiv", "id", "own_ids") for name in COLUMNS[field]
)
LAYOUT = Layout(
    known=frozenset(name for names in COLUMNS.values() for name in names),
    needed=[((NAMING_COLUMNS - {"id"}) | {"abstract", "url"}, "title")],
)
_SAMPLE_ROWS = 200
_SHORT_TITLE = 25
# Only tables of papers have the first of these, and only tables of other things the second.
_OF_PAPERS = frozenset(
    name
    for field in ("abstract", "authors", "doi", "pmid", "arxiv", "own_ids", "nct", "venue")
    for name in COLUMNS[field]
) - {"summary"}
_OF_OTHER_THINGS = re.compile(
    "salary|wage|price|^sku$|quantity|phone|hiredate|employee|birth|director|artist|album|assignee"
)
_OF_PEOPLE = re.compile("^(?:full|first|last|sur)?name$|email|department|company|^age$")


def read_table(path: Path) -> Iterator[Record]:
    rows = guarded(path, lambda path: read_rows(path, LAYOUT))
    top = [*islice(rows, _SAMPLE_ROWS)]
    sample = [row for row in top if isinstance(row, Row)]
    if sample and (strange := _strange_column(sample)):
        raise UnreadableError(
            f'this is not a table of papers: it has a column "{shorten(strange, 40)}", and none '
            'for authors, an abstract, a journal or a DOI. If it is one, add a column "authors".'
        )
    day_first = day_comes_first(row.first(COLUMNS["date"]) for row in sample)
    for row in chain(top, rows):
        yield (
            row
            if isinstance(row, Problem)
            else record_of(from_ovid(row) if "orn" in row.cells else row, day_first)
        )


def _strange_column(rows: list[Row]) -> str:
    """What shows that "title" means a person's job or a film's name here; "" if nothing does."""
    names = sorted(filter(None, rows[0].cells))
    if not _OF_PAPERS.isdisjoint(names):
        return ""
    strange = [*filter(_OF_OTHER_THINGS.search, names)]
    if median(len(row.first(COLUMNS["title"]).encode()) for row in rows) < _SHORT_TITLE:
        unknown = [name for name in names if name not in LAYOUT.known]
        strange += filter(_OF_PEOPLE.search, names)
        strange += unknown if len(rows) > 4 and len(unknown) * 2 > len(names) else []
    return "".join(strange[:1])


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
