"""Examples to imitate, made from labelled queries and questions: sessions, verdicts, episodes."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from citewalk.evaluation.queries import LabelledQuery
from citewalk.evaluation.questions import Question
from citewalk.models.language.templates import Templates
from citewalk.training.data.building import Builder, Made, Plan, Task
from citewalk.training.data.episodes import episode_for
from citewalk.training.data.pairs import pairs_for
from citewalk.training.data.sessions import sessions_for
from citewalk.training.data.splits import query_splits, question_splits, shuffled

Make = Callable[[Any, Templates, Builder], Awaitable[Made]]


def plan_sessions(builder: Builder, queries: Path, limit: int | None) -> Plan:
    splits = query_splits(queries, builder.recipe.data)
    return _plan(splits, sessions_for, ("search", "expand"), builder, limit)


def plan_pairs(builder: Builder, queries: Path, limit: int | None) -> Plan:
    return _plan(query_splits(queries, builder.recipe.data), pairs_for, ("select",), builder, limit)


def plan_episodes(builder: Builder, questions: Path, limit: int | None) -> Plan:
    templates = ("ask", "document", "invalid", "documents", "document_characters")
    splits = question_splits(questions, builder.recipe.data)
    return _plan(splits, episode_for, templates, builder, limit)


def _plan(
    splits: Mapping[str, Sequence[LabelledQuery | Question]],
    make: Make,
    templates: tuple[str, ...],
    builder: Builder,
    limit: int | None,
) -> Plan:
    """Up to `limit` items from each split. An item's rows stay in its split."""
    wording = builder.recipe.wording(*templates)
    worded = replace(Templates(), **wording)
    tasks = [
        Task(_key(item), partial(make, item, worded, builder), name)
        for name, items in splits.items()
        for item in shuffled(items, _key)[:limit]
    ]
    return Plan(tasks, wording)


def _key(item: LabelledQuery | Question) -> str:
    if isinstance(item, Question):
        return repr((item.text, item.answers))
    return repr((item.text, item.gold, item.scope.dates, sorted(item.scope.hidden)))
