"""Requests that name one paper: a pasted title, DOI or arXiv address."""

from functools import lru_cache

from citewalk.core.ids import parse_id
from citewalk.core.paper import Paper, Reference
from citewalk.core.request import Request
from citewalk.core.text import title_key


@lru_cache(maxsize=64)
def pasted_id(text: str) -> str:
    return parse_id(text.strip("<>\"' ")) or (
        parse_id(f"pmid:{text}") if len(text) > 4 and text.isdigit() else ""
    )


def is_named(request: Request, paper: Paper) -> bool:
    if request.named_id:
        return any(id in paper.ids for id in request.named_ids)
    if pasted := pasted_id(request.text):
        return pasted in paper.ids
    if request.text in paper.ids:
        return True
    alike_in_length = abs(len(request.text) - len(paper.title)) <= 10 + len(paper.title) // 5
    return alike_in_length and "" != title_key(paper.title) == title_key(request.text)


def as_reference(text: str) -> Reference:
    """An id or a title as a person typed it. A file's own id may look like either."""
    if id := pasted_id(text):
        return Reference(id)
    return Reference(text, text)
