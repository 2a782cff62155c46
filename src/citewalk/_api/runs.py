"""Stored runs: reading, marking, resuming, updating and explaining them."""

import asyncio
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from citewalk._api.arguments import Location, OnProgress, blocking, check_top, watcher
from citewalk.core.errors import CitewalkError
from citewalk.core.settings import home
from citewalk.core.text import shorten
from citewalk.formats.records import Problem
from citewalk.search import review
from citewalk.search.engine import Engine, prepare_resume, prepare_update
from citewalk.search.report import write_report
from citewalk.search.result import Result, result_of
from citewalk.search.run import Header, Mark, Run
from citewalk.search.run_store import RunStore
from citewalk.search.workspace import Workspace


@dataclass(frozen=True, slots=True, kw_only=True)
class MarkReport:
    marked: int
    problems: tuple[str, ...]
    """The decisions that were not taken, each with its place and the cause."""


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredRun:
    """A handle on a run. The fields are as they stood when it was opened; methods read afresh."""

    id: str
    query: str
    created: str
    state: str

    def result(self, *, top: int | None = None) -> Result:
        check_top(top)
        return result_of(self._load(), top)

    def report(self) -> str:
        """The search record for a methods section, as Markdown."""
        return write_report(self._load())

    def mark(self, paper: str, verdict: str, note: str = "") -> None:
        """Say yes, no or maybe to a paper, named by its id or title."""
        report = self._mark([("", paper, review.make_mark(verdict, note))])
        if report.problems:
            raise CitewalkError(report.problems[0])

    def mark_from(self, file: Location) -> MarkReport:
        """Take decisions from a CSV, TSV or xlsx file."""
        from citewalk.formats.decisions import read_decisions

        rows = list(read_decisions(Path(file)))
        decisions = [row for row in rows if not isinstance(row, Problem)]
        report = self._mark(
            [(f"{d.where}: ", d.paper, review.make_mark(d.mark, d.note)) for d in decisions]
        )
        unread = (str(row) for row in rows if isinstance(row, Problem))
        return MarkReport(marked=report.marked, problems=(*unread, *report.problems))

    async def resume_async(
        self,
        *,
        top: int | None = None,
        max_papers: int | None = None,
        max_seconds: float | None = None,
        progress: OnProgress | None = None,
    ) -> Result:
        """Finish an unfinished run, or search on from a finished one's marks."""
        check_top(top)
        run = await asyncio.to_thread(self._load)
        prepare_resume(run, max_papers, max_seconds)
        return result_of(await _carry_out(run, progress, fresh=False), top)

    async def update_async(
        self, *, top: int | None = None, progress: OnProgress | None = None
    ) -> Result:
        """Search again past the cache, and return only papers that the run had not seen."""
        check_top(top)
        run = await asyncio.to_thread(self._load)
        prepare_update(run)
        return result_of(await _carry_out(run, progress, fresh=True), top)

    async def why_async(self, paper: str) -> review.Explanation:
        """Where a paper, named by its id or title, was lost."""
        run = await asyncio.to_thread(self._load)
        if candidate := review.candidate_named(run, paper):
            return review.explain_candidate(run, candidate)
        with await asyncio.to_thread(Workspace, run.options.library) as workspace:
            return await review.explain_absence(run, workspace, paper)

    resume = blocking(resume_async)
    update = blocking(update_async)
    why = blocking(why_async)

    def _load(self) -> Run:
        with closing(RunStore(home())) as store:
            return store.load(self.id)

    def _mark(self, decisions: Sequence[tuple[str, str, Mark]]) -> MarkReport:
        """Each decision is (its place as a prefix for messages, the paper's name, the mark)."""
        run, marks, outside, problems = self._load(), {}, [], []
        for where, name, mark in decisions:
            try:
                if candidate := review.candidate_named(run, name):
                    marks[candidate.paper.id] = mark
                else:
                    outside.append((where, name, mark))
            except CitewalkError as error:
                problems.append(f"{where}{error}")
        added = []
        with closing(RunStore(home())) as store:
            store.save_marks(self.id, marks)
            if outside:
                with Workspace(run.options.library) as workspace:
                    found, outages = blocking(review.look_up)(
                        run, workspace, [o[1] for o in outside]
                    )
                for (where, name, mark), paper in zip(outside, found, strict=True):
                    if paper and run.scope.admits(paper):
                        added.append((paper, mark))
                        continue
                    cause = (
                        "is outside the run's dates"
                        if paper
                        else "is in neither the run nor its sources"
                    )
                    problems.append(f'{where}"{shorten(name, 80)}" {cause}. {outages}'.strip())
            if added:
                review.add_marked(store, self.id, added)
        return MarkReport(marked=len(marks) + len(added), problems=tuple(problems))


def list_runs() -> list[StoredRun]:
    """Newest first."""
    with closing(RunStore(home())) as store:
        return [_handle(header) for header in store.headers()]


def open_run(id: str) -> StoredRun:
    """The run with this id, or a unique part of it; "last" is the newest."""
    with closing(RunStore(home())) as store:
        return _handle(store.header(id))


def _handle(header: Header) -> StoredRun:
    return StoredRun(
        id=header.id, query=header.request.text, created=header.created, state=header.state
    )


async def _carry_out(run: Run, progress: OnProgress | None, *, fresh: bool) -> Run:
    with (
        await asyncio.to_thread(Workspace, run.options.library) as workspace,
        closing(RunStore(home())) as store,
    ):
        await Engine(workspace, store).carry_out(run, fresh=fresh, watch=watcher(progress))
    return run
