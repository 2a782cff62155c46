"""Labelled pairs of a request and a paper: from a file of pairs, or made from labelled queries."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.paper import Paper, make_paper
from citewalk.core.source import Query
from citewalk.core.text import clean, words
from citewalk.evaluation.queries import LabelledQuery, read_queries
from citewalk.evaluation.questions import read_flag
from citewalk.formats.io.jsonl import every_object, text_of
from citewalk.library.library import Library
from citewalk.search.selecting.verdicts import read_verdict

_POOL = 100
_PER_QUERY = 5
_PAPER_IN_PROMPT = re.compile(r"^Title: ?(.*)\n+Abstract: ?((?:.+\n?)*)", re.MULTILINE)
_REQUEST_IN_PROMPT = re.compile(
    r"^(?:User Query|Request): ?((?:(?!Criteria:).+\n?)+)", re.MULTILINE
)


@dataclass(frozen=True, slots=True)
class Pair:
    request: str
    paper: Paper
    relevant: bool
    source: str = ""
    """The paper that the request was made from, if it was."""


def read_pairs(path: Path, library: Library | None, every: int, limit: int | None) -> list[Pair]:
    """`every` and `limit` choose among the file's lines."""
    first = next(every_object(path), None)
    if first is None:
        raise CitewalkError(f"{path} holds no pair. Choose another file.")
    if not first[1].keys().isdisjoint({"messages", "title", "abstract"}):
        return [_pair(where, record) for where, record in every_object(path)][::every][:limit]
    queries = read_queries(path)[::every][:limit]
    if library is None:
        raise UsageError(f"{path} holds queries, whose papers come from a library. Add --library.")
    if pairs := [pair for query in queries for pair in _pairs_for(query, library)]:
        return pairs
    raise CitewalkError(f"No relevant paper of {path} was found. Is this the right library?")


def _pair(where: str, record: dict[str, Any]) -> Pair:
    try:
        if "messages" in record and "query" not in record:
            record = _from_messages(record["messages"])
        request, title, abstract = (text_of(record, key) for key in ("query", "title", "abstract"))
    except ValueError as error:
        raise CitewalkError(f"{where}: {error}") from None
    relevant = read_flag(record.get("relevant"))
    if relevant is None or not words(request) or not words(title + abstract):
        raise CitewalkError(
            f'{where}: a pair needs "query", "title" or "abstract", and "relevant" (true or false).'
        )
    paper = make_paper(title=title, abstract=abstract)
    return Pair(clean(request), paper, relevant, str(record.get("source") or ""))


def _from_messages(messages: Any) -> dict[str, Any]:
    """PaSa's Selector data holds only prompts, so the parts are read back out of them."""
    try:
        prompt, target = (str(message["content"]) for message in messages[-2:])
    except (LookupError, TypeError, ValueError):
        raise ValueError('"messages" must end with a prompt and its target.') from None
    paper, request = _PAPER_IN_PROMPT.search(prompt), _REQUEST_IN_PROMPT.search(prompt)
    if not (paper and request):
        raise ValueError('the prompt needs "Title:", "Abstract:" and "User Query:" lines.')
    relevant = read_verdict(target).accepted
    return {"query": request[1], "title": paper[1], "abstract": paper[2], "relevant": relevant}


def _pairs_for(query: LabelledQuery, library: Library) -> list[Pair]:
    """Relevant papers among the best hits, each with the unlisted one that ranks nearest to it.

    The two classes then look alike to the retriever, so only reading can tell them apart.
    """
    hits = library.find(Query(query.text), query.scope, _POOL)
    gold = [name in query.relevant for name in query.label(hits)]
    relevant = [rank for rank, listed in enumerate(gold) if listed]
    others = [rank for rank, listed in enumerate(gold) if not listed]
    pairs = []
    for rank in relevant[:: max(len(relevant) // _PER_QUERY, 1)][: min(_PER_QUERY, len(others))]:
        nearest = min(others, key=lambda other: abs(other - rank))
        others.remove(nearest)
        pairs += [Pair(query.text, hits[rank], True), Pair(query.text, hits[nearest], False)]
    return pairs
