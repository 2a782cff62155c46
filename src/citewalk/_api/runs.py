"""Stored runs: reading, marking, resuming, updating and explaining them."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from citewalk._api.arguments import blocking, check_top, name_of
from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.paper import Paper, Reference
from citewalk.core.spec import Location, Method, checked
from citewalk.core.text import clean, shorten
from citewalk.review import marking
from citewalk.review.explaining import Explanation, explain_absence, explain_candidate
from citewalk.review.naming import candidate_beginning, candidate_named
from citewalk.review.report import write_report
from citewalk.search.crawling.seeds import Named
from citewalk.search.engine import Engine, OnProgress, prepare_resume, prepare_update
from citewalk.search.results.exporting import export
from citewalk.search.results.result import RankedPaper, Result, result_of
from citewalk.search.results.trail import citation_links
from citewalk.search.run.decisions import Decision, Mark
from citewalk.search.run.state import Run, State
from citewalk.search.run.store import RunStore
from citewalk.workspace import Workspace, library_location

if TYPE_CHECKING:
    from citewalk._api.session import Session

KEEP: Any = object()
"""As a verdict: leave the mark as it is."""
_PAPERS_COMPARED = 50


@dataclass(frozen=True, slots=True)
class Work:
    """A search, resume or update that has been checked and is ready to go."""

    session: "Session"
    run: Run
    like: Sequence[Named] = ()
    check: Sequence[Named] = ()

    @property
    def id(self) -> str:
        return self.run.header.id

    async def carry_out(self, progress: OnProgress | None = None) -> None:
        with ExitStack() as stack:
            opening = self.session.workspace_of(self.run.options)
            workspace = await asyncio.to_thread(stack.enter_context, opening)
            engine = Engine(workspace, stack.enter_context(self.session.store()))
            await engine.carry_out(self.run, like=self.like, check=self.check, progress=progress)

    def result(self, top: int | None = None) -> Result:
        return result_of(self.run, top)


@dataclass(frozen=True, slots=True)
class Undone:
    """Where a paper stands once its last decision is undone."""

    paper: str
    title: str
    mark: str | None
    note: str


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredRun:
    """A handle on a run. The fields are as they stood when it was opened; methods read afresh."""

    id: str
    query: str
    created: str
    state: State
    marks: int
    """The papers that have been decided on."""
    session: "Session" = field(repr=False, compare=False)

    @classmethod
    def of(cls, session: "Session", store: RunStore, id: str) -> Self:
        header = store.header(id)
        return cls(
            id=id,
            query=header.request.text,
            created=header.created,
            state=header.state,
            marks=store.log(id).papers(),
            session=session,
        )

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__ if name != "session"}

    def result(self, *, top: int | None = None) -> Result:
        return result_of(self.load(), check_top(top))

    def report(self) -> str:
        """The search record for a methods section, as Markdown."""
        return write_report(self.load())

    def export(self, format: str, papers: Sequence[str] | None = None) -> str:
        """The selected papers, or these ids in their order, as the text of a file."""
        if format == "report":
            return self.report()
        if format == "pasa-tree":
            from citewalk.search.results.tree import result_tree

            return json.dumps(result_tree(self.load()), ensure_ascii=False, indent=2) + "\n"
        result = self.result()
        if papers is not None:
            known = {alias: paper for paper in result.candidates for alias in paper.paper.ids}
            for unknown in (name for name in papers if name not in known):
                raise CitewalkError(f'The run has no paper "{shorten(clean(unknown), 60)}".')
            result = replace(result, papers=tuple({known[n].id: known[n] for n in papers}.values()))
        return export(result, format)

    def links(self) -> list[tuple[str, str]]:
        """(citing, cited) for every citation that is known among the run's papers."""
        return citation_links(self.load())

    def events(self, since: int = 0) -> list[tuple[int, str]]:
        with self.session.store() as store:
            return store.events(self.id, since)

    def cannot_resume(self) -> str | None:
        with self.session.store() as store:
            return self.session.cannot_resume(store.header(self.id).options)

    async def mark_async(
        self, paper: str | Paper | RankedPaper, verdict: str | None = KEEP, note: str | None = None
    ) -> None:
        """Say yes, no or maybe to a paper, or None to take that back. What is left out stays."""
        if verdict is KEEP and note is None:
            raise UsageError("Give a mark (yes, no or maybe), a note or both.")
        decision = Decision(
            name_of(paper),
            None if verdict is KEEP else marking.checked_verdict(verdict),
            None if note is None else clean(checked("note", note, str)),
            self.session.caller,
        )
        with self.session.store() as store:
            if await asyncio.to_thread(store.has_paper, self.id, decision.paper):
                await asyncio.to_thread(store.log(self.id).append, lambda: [decision])
                return  # without loading the run, since screeners wait for it
            run = await asyncio.to_thread(self.load)
            opener = partial(self.session.workspace_of, run.options)
            await marking.mark_one(store, run, decision, opener)

    def mark_from(self, file: Location, *, overwrite: bool = False) -> marking.MarkReport:
        """Take decisions from a CSV, TSV or xlsx file."""
        rows = marking.read_markings(Path(checked("file", file, Path)), self.session.caller)
        run = self.load()
        opener = partial(self.session.workspace_of, run.options)
        with self.session.store() as store:
            return blocking(marking.mark_many)(store, run, rows, opener, overwrite=overwrite)

    def current_marks(self) -> tuple[int, dict[str, Mark]]:
        """A number that grows with each decision, and the marks by paper."""
        with self.session.store() as store:
            ledger = store.log(self.id).ledger(self.session.caller)
        return len(ledger.log), ledger.marks(self.session.caller)

    def undo(self) -> list[Undone]:
        """Reverse the last decision, or the last file of them. Again for the one before."""
        screener = self.session.caller
        with self.session.store() as store:
            log = store.log(self.id)
            if not (made := log.append(lambda: log.ledger(screener).undoing(screener))):
                raise CitewalkError("There is no decision to undo.")
        run = self.load()
        found = filter(None, (run.find(decision.paper) for decision in made))
        marks = ((candidate.paper, candidate.mark or Mark(None)) for candidate in found)
        return [Undone(paper.id, paper.label, mark.verdict, mark.note) for paper, mark in marks]

    def plan_resume(self, max_papers: int | None = None, max_seconds: float | None = None) -> Work:
        budget = Method(max_papers=max_papers, max_seconds=max_seconds)
        work = self._continued()
        prepare_resume(work.run, budget.max_papers, budget.max_seconds)
        return work

    def plan_update(self) -> Work:
        work = self._continued()
        prepare_update(work.run)
        return work

    async def resume_async(
        self,
        *,
        top: int | None = None,
        max_papers: int | None = None,
        max_seconds: float | None = None,
        progress: OnProgress | None = None,
    ) -> Result:
        """Finish an unfinished run, or search on from a finished one's marks."""
        top = check_top(top)
        work = await asyncio.to_thread(self.plan_resume, max_papers, max_seconds)
        await work.carry_out(progress)
        return work.result(top)

    async def update_async(
        self, *, top: int | None = None, progress: OnProgress | None = None
    ) -> Result:
        """Search again past the cache, and return only papers that the run had not seen."""
        top = check_top(top)
        work = await asyncio.to_thread(self.plan_update)
        await work.carry_out(progress)
        return work.result(top)

    async def why_async(self, paper: str | Paper | RankedPaper) -> Explanation:
        """Where a paper, named by its id or the start of its title, was lost."""
        name, run = name_of(paper), await asyncio.to_thread(self.load)
        if candidate := candidate_named(run, name) or candidate_beginning(run, name):
            return explain_candidate(run, candidate)
        with ExitStack() as stack:
            opening = self.session.workspace_of(run.options)
            workspace = await asyncio.to_thread(stack.enter_context, opening)
            return await explain_absence(run, workspace, name)

    mark = blocking(mark_async)
    resume = blocking(resume_async)
    update = blocking(update_async)
    why = blocking(why_async)

    def relink(self, library: Location) -> int:
        """Say where the run's library has moved. Its other runs follow, and all are counted."""
        run, location = self.load(), library_location(checked("library", library, Path))
        held = (c.paper for c in run.candidates if any(f.source == "library" for f in c.findings))
        if not (known := [Reference(paper.id, paper.title) for paper in held][:_PAPERS_COMPARED]):
            raise CitewalkError("This run took no paper from a library.")
        with Workspace(location) as workspace:
            assert workspace.library
            found = blocking(workspace.library.resolve)(known)
        if 2 * found.count(None) > len(found):
            raise CitewalkError(
                f"{location} lacks most of this run's papers. Name its own library."
            )
        with self.session.store() as store:
            return store.relink(run.options.library, location)

    def delete(self, *, forever: bool = False) -> None:
        """Put the run in the bin, from which `restore` brings it back."""
        with self.session.store() as store:
            store.delete(self.id, forever=forever)

    def restore(self) -> None:
        with self.session.store() as store:
            store.restore(self.id)

    def load(self) -> Run:
        with self.session.store() as store:
            return store.load(self.id, self.session.caller)

    def _continued(self) -> Work:
        with self.session.store() as store:
            run = store.load(self.id)
        if refusal := self.session.cannot_resume(run.options):
            raise CitewalkError(refusal)
        if self.session.served and run.options.models:  # it spends no more than the owner allows
            run.header.options = replace(run.options, max_tokens=self.session.setup.max_tokens)
        return Work(self.session, run)
