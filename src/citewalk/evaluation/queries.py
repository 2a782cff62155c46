"""Labelled queries, in the native format or PaSa's."""

from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from citewalk.core.dates import DateRange
from citewalk.core.errors import CitewalkError
from citewalk.core.ids import canonical_id
from citewalk.core.paper import Paper
from citewalk.core.source import Scope
from citewalk.core.text import clean, title_key
from citewalk.formats.io.jsonl import every_object, text_of, texts_of

# PaSa searches up to a week before the source paper's date, so as not to find that paper.
_PASA_MARGIN = timedelta(days=7)


@dataclass(frozen=True, slots=True)
class Gold:
    id: str = ""
    title: str = ""


@dataclass(frozen=True, slots=True)
class LabelledQuery:
    id: str
    text: str
    gold: tuple[Gold, ...]
    scope: Scope
    gold_titles: tuple[str, ...] = ()
    model_labelled: bool = False

    def label(self, papers: list[Paper]) -> list[str]:
        """Each paper's name in the labels: its gold id if it is gold, else its own id."""
        by_id = {gold.id: gold_name(gold) for gold in self.gold if gold.id}
        by_title = {title_key(gold.title): gold_name(gold) for gold in self.gold if gold.title}
        return [
            next((by_id[id] for id in paper.ids if id in by_id), "")
            or by_title.get(title_key(paper.title), paper.id)
            for paper in papers
        ]

    @property
    def relevant(self) -> set[str]:
        return set(map(gold_name, self.gold))


def gold_name(gold: Gold) -> str:
    return gold.id or f"title:{title_key(gold.title)}"


def read_queries(path: Path) -> list[LabelledQuery]:
    """A bad line stops the evaluation, since figures on a part of a set would mislead."""
    queries: dict[str, LabelledQuery] = {}
    for where, record in every_object(path):
        try:
            query = _query(record, default_id=str(len(queries)))
        except ValueError as error:
            raise CitewalkError(f"{where}: {error}") from None
        if queries.setdefault(query.id, query) is not query:
            raise CitewalkError(
                f'{where}: the id "{query.id}" is used twice. Give each query its own.'
            )
    if not queries:
        raise CitewalkError(f"{path} holds no query.")
    return list(queries.values())


def _query(record: dict[str, Any], default_id: str) -> LabelledQuery:
    text = clean(text_of(record, "query") or text_of(record, "question"))
    if not text or not record.keys() & {"relevant", "relevant_titles", "answer"}:
        raise ValueError(
            'a query needs "query" and "relevant" (or PaSa\'s "question" and "answer").'
        )
    dates = DateRange.parse(text_of(record, "before") or None)
    if "answer" in record:
        gold = _paired(texts_of(record, "answer_arxiv_id"), texts_of(record, "answer"))
        meta = record.get("source_meta")
        written = DateRange.parse(
            (isinstance(meta, dict) and text_of(meta, "published_time")) or None
        )
        dates = DateRange(written.before - _PASA_MARGIN) if written.before else dates
    elif ids := texts_of(record, "relevant"):
        gold = _paired(ids, [])
    else:
        gold = _paired([], texts_of(record, "relevant_titles"))
    hidden = frozenset(map(canonical_id, texts_of(record, "hidden")))
    id = clean(text_of(record, "id") or text_of(record, "qid")) or default_id
    titles = texts_of(record, "answer") or texts_of(record, "relevant_titles")
    generated = record.get("model_labelled") is True
    return LabelledQuery(id, text, gold, Scope(dates, hidden), tuple(titles), generated)


def _paired(ids: list[str], titles: list[str]) -> tuple[Gold, ...]:
    if len(ids) == len(titles):
        return tuple(Gold(canonical_id(id), title) for id, title in zip(ids, titles, strict=True))
    return tuple(Gold(title=title) for title in titles) or tuple(
        Gold(canonical_id(id)) for id in ids
    )
