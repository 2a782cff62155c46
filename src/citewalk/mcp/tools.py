"""The tools. The library and the models are the owner's choice alone."""

import asyncio
import itertools
from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult
from pydantic import Field

from citewalk._api import KEEP, ExportFormat, Result, Session, StoredRun, Verdict, tally
from citewalk.core.errors import CitewalkError
from citewalk.core.spec import Dated, QuestionSpec, SearchSpec
from citewalk.mcp import replies
from citewalk.mcp.arguments import Limit, Name, Offset, RunName, options

_LONGEST_EXPORT = 200_000


class Tools:
    def __init__(self, session: Session) -> None:
        self._session = session

    @options(SearchSpec, query=str)
    async def search_papers(
        self, context: Context[Any, Any], *, limit: Limit = 10, **chosen: Any
    ) -> Annotated[CallToolResult, replies.Found]:
        """Find papers on a topic. It searches, follows citations both ways and judges the
        candidates, which takes from seconds to a minute or so. Returns the best papers, each with a
        judgement, a reason that quotes it, and how it was found. Those judged "no" are near misses.
        """
        result = await self._session.search(SearchSpec(**chosen), progress=_progress(context))
        return _page(result, 0, limit)

    async def get_results(
        self, run: RunName, limit: Limit = 10, offset: Offset = 0
    ) -> Annotated[CallToolResult, replies.Found]:
        """Page through a stored search's papers, without searching again."""
        return _page(await asyncio.to_thread(self._run(run).result), offset, limit)

    async def mark_paper(
        self,
        run: RunName,
        paper: Name,
        verdict: Annotated[
            Verdict | Literal["none"] | None, Field(description="none takes it back.")
        ] = None,
        note: Annotated[str | None, Field(max_length=2000, description="Why.")] = None,
    ) -> Annotated[CallToolResult, replies.Marked]:
        """Say yes, no or maybe to a paper, to steer resume_search. It is recorded as the
        assistant's decision, and one that a person made outranks it.
        """
        stored = self._run(run)
        await stored.mark_async(paper, verdict or KEEP, note)
        explained = await stored.why_async(paper)
        return replies.Marked(
            id=explained.id, title=explained.title, stage=explained.stage
        ).as_result()

    async def resume_search(
        self, context: Context[Any, Any], run: RunName, limit: Limit = 10
    ) -> Annotated[CallToolResult, replies.Found]:
        """Finish a search that was cut short, or search on from its marks. Newly found papers are
        flagged "new".
        """
        return _page(await self._run(run).resume_async(progress=_progress(context)), 0, limit)

    async def explain_paper(
        self, run: RunName, paper: Name
    ) -> Annotated[CallToolResult, replies.Explained]:
        """Say why a paper is, or is not, among a search's results."""
        return replies.Explained(**asdict(await self._run(run).why_async(paper))).as_result()

    async def export_papers(
        self,
        run: RunName,
        format: Annotated[
            ExportFormat | Literal["report"],
            Field(description="report is the search record for a methods section."),
        ] = "bibtex",
        papers: Annotated[
            list[str] | None, Field(description="Ids, in order. Default: the selected papers.")
        ] = None,
    ) -> Annotated[CallToolResult, replies.Exported]:
        """Get a search's papers as the text of a bibliography file."""
        stored = self._run(run)
        if format == "report":
            text = await asyncio.to_thread(stored.report, diagram=False)
        else:
            text = await asyncio.to_thread(stored.export, format, papers)
        if len(text) > _LONGEST_EXPORT:
            raise CitewalkError(f"That is over {_LONGEST_EXPORT:,} characters. Name fewer papers.")
        return replies.Exported(text=text).as_result()

    @options(QuestionSpec, question=str)
    async def answer_question(
        self, context: Context[Any, Any], **chosen: Any
    ) -> Annotated[CallToolResult, replies.Answered]:
        """Answer a question from papers with a phrase, a list, yes or no, or one of your choices,
        and the sentences that give the answer. Check them: it is only as good as its evidence. For
        a list of papers or an overview of a field, use search_papers.
        """
        await context.report_progress(1, message="Reading papers")
        found = await self._session.ask(QuestionSpec(**chosen))
        return replies.Answered(**found.to_dict()).as_result()

    async def extract_table(
        self,
        context: Context[Any, Any],
        run: RunName,
        columns: Annotated[
            list[str] | None,
            Field(description='Each as "NAME: QUESTION", which may end with "[A | B]".'),
        ] = None,
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> Annotated[CallToolResult, replies.Extracted]:
        """Put the same questions to each of a search's selected papers, at about a second a cell.
        Each cell has its value, quote and place. Cells are stored, so calling again is quick: do
        that to page, or with no columns to see them all.
        """
        table, loop = self._session.table(run), asyncio.get_running_loop()
        reports: list[asyncio.Task[None]] = []

        def report(done: int, total: int) -> None:
            reports.append(loop.create_task(context.report_progress(done, total)))

        filled = await table.fill_async(await asyncio.to_thread(table.add, columns or ()), report)
        await asyncio.gather(*reports, return_exceptions=True)
        return replies.Extracted.of(filled, offset, limit).as_result()

    async def correct_cell(
        self,
        run: RunName,
        paper: Name,
        column: Annotated[str, Field(description="Its name.")],
        value: Annotated[str | None, Field(description="Null if the paper does not say.")],
    ) -> Annotated[CallToolResult, replies.Reply]:
        """Correct a cell of extract_table's. It is recorded as the assistant's value, and one that
        a person gave stays.
        """
        await asyncio.to_thread(self._session.table(run).correct, paper, column, value)
        return replies.Reply().as_result()

    async def get_paper(self, paper: Name) -> Annotated[CallToolResult, replies.Record]:
        """Get one paper's abstract, authors, date, venue, ids and link."""
        papers = self._session.papers
        return replies.Record.whole(await papers.paper(paper), papers.warnings).as_result()

    async def get_references(
        self, paper: Name, limit: Limit = 30, offset: Offset = 0
    ) -> Annotated[CallToolResult, replies.References]:
        """List the papers that a paper cites, with the sections that cite them where known."""
        papers = self._session.papers
        entries, total = await papers.references(paper, offset, limit)
        cited = [
            replies.Cited.of(found, sections=entry.sections)
            if found
            else replies.Cited(id=entry.id, title=entry.title, sections=list(entry.sections))
            for entry, found in entries
        ]
        warnings = ["No source gave this paper's bibliography."] * (not total) + papers.warnings
        return replies.References(total=total, papers=cited, warnings=warnings).as_result()

    @options(Dated)
    async def get_citing_papers(
        self, paper: Name, *, limit: Limit = 30, offset: Offset = 0, **chosen: Any
    ) -> Annotated[CallToolResult, replies.Citing]:
        """List later papers that cite a paper. A library knows only those that it holds."""
        papers, end = self._session.papers, offset + limit
        citing = await papers.citing(paper, Dated(**chosen).dates, end + 1)
        listed = [replies.Listed.of(each) for each in citing[offset:end]]
        more = len(citing) > end
        return replies.Citing(papers=listed, more=more, warnings=papers.warnings).as_result()

    def _run(self, name: str) -> StoredRun:
        return self._session.run(name)


def _progress(context: Context[Any, Any]) -> Callable[[str], None]:
    loop, steps = asyncio.get_running_loop(), itertools.count(1)

    def report(message: str) -> None:
        sending = context.report_progress(next(steps), message=message)
        asyncio.run_coroutine_threadsafe(sending, loop).exception()  # waits, to keep the order

    return report


def _page(result: Result, offset: int, limit: int) -> CallToolResult:
    new = [paper for paper in result.candidates if "known" not in paper.flags]
    tiers = {"yes": 0, "maybe": 1}
    best = sorted(new, key=lambda paper: tiers.get(paper.judgement, 2))[offset : offset + limit]
    return replies.Found(
        run=result.run,
        summary=f"{tally(result)}. {result.coverage}",
        total=len(new),
        papers=[replies.Hit.ranked(paper) for paper in best],
        warnings=list(result.warnings),
    ).as_result()
