"""Stored runs: reading, exporting, taking further and explaining them."""

import asyncio
import json
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from citewalk._api.arguments import blocking, check_top, existing_file, name_of, several
from citewalk._api.deciding import Deciding
from citewalk._api.screening import NextPapers, next_papers
from citewalk._api.tables import forget_tables
from citewalk._api.work import Work
from citewalk.core.errors import CitewalkError
from citewalk.core.paper import Paper, Reference
from citewalk.core.request import Request
from citewalk.core.spec import Location, Method, SearchSpec, checked
from citewalk.core.text import clean, shorten
from citewalk.review.diagram import draw
from citewalk.review.explaining import Explanation, explain_absence, explain_candidate
from citewalk.review.flow import flow_of
from citewalk.review.naming import candidate_beginning, candidate_named
from citewalk.review.packing import pack
from citewalk.review.parts import part_of
from citewalk.review.report import write_report
from citewalk.search.crawling.census import read_files
from citewalk.search.engine import OnProgress
from citewalk.search.results.exporting import export
from citewalk.search.results.result import RankedPaper, Result, result_of
from citewalk.search.results.trail import citation_links
from citewalk.search.run.store import RunStore
from citewalk.search.run.turns import Line
from citewalk.search.run.values import State
from citewalk.search.sequels import prepare_files, prepare_resume, prepare_search, prepare_update
from citewalk.workspace import Workspace, library_location

if TYPE_CHECKING:
    from citewalk._api.session import Session

_PAPERS_COMPARED = 50


@dataclass(frozen=True, kw_only=True)
class StoredRun(Deciding):
    """A handle on a run. The fields are as they stood when it was opened; methods read afresh."""

    name: str
    query: str
    created: str
    state: State
    marks: int
    """The papers that have been decided on."""

    @classmethod
    def of(cls, session: "Session", store: RunStore, id: str) -> Self:
        header = store.header(id)
        return cls(
            id=id,
            name=store.labels(id)[0],
            query=header.request.text,
            created=header.created,
            state=header.state,
            marks=store.log(id).papers(),
            session=session,
        )

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in vars(self) if name != "session"}

    def result(self, *, top: int | None = None, part: str | None = None) -> Result:
        """`part` lists papers by what people decided, in place of the selected ones."""
        if part is None:
            return result_of(self.load(), check_top(top))
        return part_of(result_of(self.load()), part, check_top(top))

    def report(self, *, diagram: bool = True) -> str:
        """The search record for a methods section, as Markdown."""
        return write_report(self.load(), self._lines(), diagram=diagram)

    def diagram(self) -> str:
        """The PRISMA 2020 flow diagram, as SVG."""
        return draw(flow_of(self.load()))

    def pack(self) -> bytes:
        """The review as one file. A named screener's holds only the decisions that they may see."""
        return pack(self.load(), self.session.caller or None, self._lines())

    def export(
        self, format: str, papers: Sequence[str] | None = None, part: str | None = None
    ) -> str:
        """The selected papers, or these ids in their order, as the text of a file."""
        if format == "report":
            return self.report()
        if format == "svg":
            return self.diagram()
        if format == "pasa-tree":
            from citewalk.search.results.tree import result_tree

            return json.dumps(result_tree(self.load()), ensure_ascii=False, indent=2) + "\n"
        result = self.result(part=part)
        if papers is not None:
            known = {alias: paper for paper in result.candidates for alias in paper.paper.ids}
            for unknown in (name for name in papers if name not in known):
                raise CitewalkError(f'The run has no paper "{shorten(clean(unknown), 60)}".')
            result = replace(result, papers=tuple({known[n].id: known[n] for n in papers}.values()))
        return export(result, format)

    def links(self) -> list[tuple[str, str]]:
        """(citing, cited) for every citation that the run followed."""
        return citation_links(self.load())

    def events(self, since: int = 0) -> list[tuple[int, str]]:
        with self.session.store() as store:
            return store.events(self.id, since)

    def cannot_resume(self) -> str | None:
        with self.session.store() as store:
            return self.session.cannot_resume(store.header(self.id).options)

    def plan_resume(self, max_papers: int | None = None, max_seconds: float | None = None) -> Work:
        budget = Method(max_papers=max_papers, max_seconds=max_seconds)
        work = self._continued()
        prepare_resume(work.run, budget.max_papers, budget.max_seconds)
        return work

    def plan_update(self) -> Work:
        work = self._continued()
        prepare_update(work.run)
        return work

    def plan_search(self, spec: SearchSpec, further: Work | None, request: Request) -> Work:
        """`request` has the conditions, if any, that replace the run's."""
        work = self._continued()
        if further and further.run.options.library not in ("", work.run.options.library):
            raise CitewalkError(
                "That run has another library, or none. Add these papers with: citewalk runs add"
            )
        is_given = request.conditions or spec.conditions is not None
        prepare_search(
            work.run, further.run if further else None, request.conditions if is_given else None
        )
        budget: dict[str, Any] = {"max_papers": spec.max_papers, "max_seconds": spec.max_seconds}
        work.run.header.options = replace(work.run.options, **budget)
        return replace(work, further=further)

    def add(
        self, files: Location | Iterable[Location], *, progress: OnProgress | None = None
    ) -> Result:
        """Take databases' exports into the run's pool. A file that it has counts only once."""
        work = self._continued()
        paths = [existing_file(file) for file in several(files)]
        read, problems = read_files(paths, work.run)
        prepare_files(work.run, read, problems)
        blocking(work.carry_out)(progress)
        return work.result()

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

    async def next_papers_async(self, count: int = 1, *, stage: str = "abstract") -> NextPapers:
        """The papers to screen next, in an order that learns, and whether you can stop."""
        return await next_papers(self.session, self.id, stage, count)

    next_papers = blocking(next_papers_async)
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
        forget_tables(self.session)

    def restore(self) -> None:
        with self.session.store() as store:
            store.restore(self.id)

    def _lines(self) -> dict[str, Line]:
        with self.session.store() as store:
            return store.turns(self.id).lines()

    def _continued(self) -> Work:
        with self.session.store() as store:
            run = store.load(self.id)
        if refusal := self.session.cannot_resume(run.options):
            raise CitewalkError(refusal)
        if self.session.served and run.options.models:  # it spends no more than the owner allows
            run.header.options = replace(run.options, max_tokens=self.session.setup.max_tokens)
        return Work(self.session, run)
