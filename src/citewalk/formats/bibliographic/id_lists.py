"""Lists of DOIs, arXiv ids and PMIDs, as people paste them together."""

import re
from collections.abc import Iterator
from pathlib import Path

from citewalk.core.ids import parse_id
from citewalk.core.paper import make_paper
from citewalk.core.text import clean, shorten
from citewalk.formats.fields.citation_text import ids_in
from citewalk.formats.io.files import MAX_RECORD_SIZE, read_lines
from citewalk.formats.records import Entry, Origin, Problem, Record

_BULLET = re.compile(r"(?:[-*•]|\d{1,4}[.):]|\[\d{1,4}\]) (?=\S)")
_LABEL = re.compile(r"\b(doi|pmid|pmcid|arxiv)[:-]? (?=\S)", re.IGNORECASE)
# A DOI may itself hold a comma or a semicolon.
_SEPARATOR = re.compile(r"\s|[,;](?=10\.\d{4}|https?:|[a-z]{3,5}:|[\d.v]++(?:[,;\s]|$))", re.I)


def read_id_list(path: Path) -> Iterator[Record]:
    """Each paper has only its ids. The importer looks up the rest."""
    for number, line in read_lines(path):
        if not is_filler(line):
            papers, origin = (
                papers_in_line(line) if len(line) <= MAX_RECORD_SIZE else [],
                Origin(str(path), number, "list of ids"),
            )
            yield from (Entry(make_paper(ids=ids), origin) for ids in papers)
            if not papers:
                shown = shorten(clean(line[:1000]), 60)
                yield Problem(str(origin), f'"{shown}" is not a DOI, an arXiv id or a PMID.')


def is_filler(line: str) -> bool:
    """An empty line, a comment or a heading."""
    text = line.strip(' \t\n,;"\x1a\u00a0')
    return text[:1] in ("", "#") or text.lower() in ("id", "```")


def papers_in_line(line: str) -> list[list[str]]:
    """The ids of each paper. A bare number is a PMID only in a line of nothing but ids."""
    line = clean(line).partition(" #")[0]
    bullet = _BULLET.match(line)
    line = _LABEL.sub(r"\1:", line[bullet.end() :] if bullet else line)
    words = [*filter(None, (word.strip("\"'[],;") for word in _SEPARATOR.split(line)))]
    ids = [parse_id(f"pmid:{word}" if word.isdigit() else word) for word in words]
    if all(ids):
        return [[id] for id in ids]
    # A formatted citation, whose ids all name one paper.
    spelled = [*(word for word in words if not word.isdigit()), *ids_in(line[:3000])]
    found = [*dict.fromkeys(filter(None, map(parse_id, spelled)))]
    schemes = {id.partition(":")[0] for id in found}
    return [found] if found and len(schemes) == len(found) else [[id] for id in found]
