"""The arXiv metadata snapshot: one JSON object per line, for every paper."""

from typing import Any

from citewalk.core.paper import Paper, make_paper
from citewalk.formats.fields.latex import from_latex
from citewalk.formats.fields.names import split_names, surname_first
from citewalk.formats.io.jsonl import text_of


def is_snapshot_row(row: dict[str, Any]) -> bool:
    return "authors_parsed" in row or "journal-ref" in row


def paper_from_snapshot(row: dict[str, Any]) -> Paper:
    id = arxiv_number(text_of(row, "id"))
    versions = row.get("versions")
    first = versions[0] if isinstance(versions, list) and versions else None
    submitted = text_of(first, "created") if isinstance(first, dict) else ""
    paper = make_paper(
        # Any DOI after the first is an erratum's or a comment's.
        ids=[f"arxiv:{id}", *text_of(row, "doi").split()[:1]],
        title=text_of(row, "title"),
        abstract=text_of(row, "abstract"),
        authors=_authors(row),
        published=submitted or month_of(id),
        venue=text_of(row, "journal-ref"),
        keywords=text_of(row, "categories").split(),
        types=["preprint"],
    )
    if not (paper.title or paper.abstract):
        raise ValueError(f"{paper.id} has neither a title nor an abstract.")
    return paper


def arxiv_number(text: str) -> str:
    """Restores the zeros that 0704.0010 loses when a tool takes it for a number."""
    month, dot, serial = text.partition(".")
    if not (dot and month.isdigit() and serial.isdigit()):
        return text
    month = month.zfill(4)
    return f"{month}.{serial.ljust(5 if month >= '1501' else 4, '0')}"


def month_of(arxiv_id: str) -> str:
    """When a paper was first announced, which its id spells out."""
    digits = arxiv_id.rpartition("/")[2][:4]
    return f"{19 if digits >= '91' else 20}{digits[:2]}-{digits[2:]}" if digits.isdigit() else ""


def _authors(row: dict[str, Any]) -> list[str]:
    parsed = row.get("authors_parsed")
    if not (isinstance(parsed, list) and all(isinstance(name, list) for name in parsed)):
        return split_names(from_latex(text_of(row, "authors")))
    names = (
        [*(text_of({"name": part}, "name") for part in name[:3]), "", "", ""] for name in parsed
    )
    return [surname_first(f"{name[0]} {name[2]}", name[1]) for name in names]
