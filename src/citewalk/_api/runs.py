"""Stored runs: reading, marking, resuming, updating and explaining them."""

import asyncio
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from citewalk._api.arguments import Location, OnProgress, blocking, check_top, watcher
from citewalk.core.errors import CitewalkError
from citewalk.core.settings import home
from citewalk.formats.records import Problem
from citewalk.review import explaining as review
from citewalk.review.marking import Marking, MarkReport, make_mark, mark_papers, read_markings
from citewalk.review.report import write_report
from citewalk.search.engine import Engine, prepare_resume, prepare_update
from citewalk.search.results.result import Result, result_of
from citewalk.search.run.state import Header, Run
from citewalk.search.run.store import RunStore
from citewalk.workspace import Workspace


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
        report = self._mark([Marking((paper,), make_mark(verdict, note))])
        if report.problems:
            raise CitewalkError(report.problems[0])

    def mark_from(self, file: Location) -> MarkReport:
        """Take decisions from a CSV, TSV or xlsx file."""
        return self._mark(read_markings(Path(file)))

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
        return result_of(await _carry_out(run, progress), top)

    async def update_async(
        self, *, top: int | None = None, progress: OnProgress | None = None
    ) -> Result:
        """Search again past the cache, and return only papers that the run had not seen."""
        check_top(top)
        run = await asyncio.to_thread(self._load)
        prepare_update(run)
        return result_of(await _carry_out(run, progress), top)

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

    def _mark(self, markings: Sequence[Marking | Problem]) -> MarkReport:
        run = self._load()
        with closing(RunStore(home())) as store:
            return blocking(mark_papers)(
                store, run, markings, lambda: Workspace(run.options.library)
            )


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


async def _carry_out(run: Run, progress: OnProgress | None) -> Run:
    with (
        await asyncio.to_thread(Workspace, run.options.library) as workspace,
        closing(RunStore(home())) as store,
    ):
        await Engine(workspace, store).carry_out(run, watch=watcher(progress))
    return run
