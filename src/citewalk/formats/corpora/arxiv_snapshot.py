"""The arXiv metadata snapshot: one JSON object per line, for every paper."""

from typing import Any

from citewalk.core.paper import Paper, make_paper
from citewalk.formats.fields.arxiv_ids import arxiv_number, month_of
from citewalk.formats.fields.latex import from_latex, without_styles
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
        abstract=without_styles(text_of(row, "abstract")),
        authors=_authors(row),
        published=submitted or month_of(f"arxiv:{id}"),
        venue=text_of(row, "journal-ref"),
        keywords=text_of(row, "categories").split(),
        types=["preprint"],
    )
    if not (paper.title or paper.abstract):
        raise ValueError(f"{paper.id} has neither a title nor an abstract.")
    return paper


def _authors(row: dict[str, Any]) -> list[str]:
    parsed = row.get("authors_parsed")
    if not (isinstance(parsed, list) and all(isinstance(name, list) for name in parsed)):
        return split_names(from_latex(text_of(row, "authors")))
    names = (
        [*(text_of({"name": part}, "name") for part in name[:3]), "", "", ""] for name in parsed
    )
    return [surname_first(f"{name[0]} {name[2]}", name[1]) for name in names]
