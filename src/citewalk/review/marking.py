"""Records the user's decisions on a run's papers."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import cast, get_args

from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.paper import Paper
from citewalk.core.text import clean, shorten
from citewalk.formats.records import Problem
from citewalk.review.explaining import candidate_named, look_up
from citewalk.search.run.state import Mark, Run, Verdict
from citewalk.search.run.store import RunStore
from citewalk.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Marking:
    names: tuple[str, ...]
    """The paper's ids or title, to be tried in turn."""
    mark: Mark
    where: str = ""

    def problem(self, cause: str) -> str:
        return f"{self.where}: {cause}" if self.where else cause


@dataclass(frozen=True, slots=True, kw_only=True)
class MarkReport:
    marked: int
    problems: tuple[str, ...]
    """The decisions that were not taken, each with its place and the cause."""


def make_mark(verdict: str, note: str) -> Mark:
    if (word := verdict.strip().lower()) not in get_args(Verdict):
        raise UsageError(f'A mark is yes, no or maybe, not "{shorten(clean(verdict), 40)}".')
    return Mark(cast(Verdict, word), clean(note))


def read_markings(path: Path) -> list[Marking | Problem]:
    from citewalk.formats.decisions import read_decisions

    return [
        row
        if isinstance(row, Problem)
        else Marking((row.paper, *row.other_names), make_mark(row.mark, row.note), row.where)
        for row in read_decisions(path)
    ]


async def mark_papers(
    store: RunStore,
    run: Run,
    markings: Sequence[Marking | Problem],
    open_workspace: Callable[[], AbstractContextManager[Workspace]],
) -> MarkReport:
    """A paper that the search never reached is looked up in its sources and joins the run."""
    problems = [str(marking) for marking in markings if isinstance(marking, Problem)]
    marks, unreached = {}, []
    for marking in (marking for marking in markings if isinstance(marking, Marking)):
        try:
            candidate = next(filter(None, (candidate_named(run, n) for n in marking.names)), None)
        except CitewalkError as error:
            problems.append(marking.problem(str(error)))
            continue
        if candidate:
            marks[candidate.paper.id] = marking.mark
        else:
            unreached.append(marking)
    await asyncio.to_thread(store.save_marks, run.header.id, marks)
    joining = []
    if unreached:
        names = [name for marking in unreached for name in marking.names]
        with open_workspace() as workspace:
            papers, outages = await look_up(run, workspace, names)
        found = dict(zip(names, papers, strict=True))
        for marking in unreached:
            paper = next(filter(None, map(found.get, marking.names)), None)
            if paper and run.scope.admits(paper):
                joining.append((paper, marking.mark))
                continue
            cause = (
                "is outside the run's dates" if paper else "is in neither the run nor its sources"
            )
            problems.append(
                marking.problem(f'"{shorten(marking.names[0], 80)}" {cause}. {outages}'.strip())
            )
    if joining:
        await asyncio.to_thread(_join, store, run.header.id, joining)
    return MarkReport(marked=len(marks) + len(joining), problems=tuple(problems))


def _join(store: RunStore, id: str, joining: list[tuple[Paper, Mark]]) -> None:
    with store.working_on(id):
        run = store.load(id)
        marks = {run.add(paper).paper.id: mark for paper, mark in joining}
        store.save(run)
        store.save_marks(id, marks)
