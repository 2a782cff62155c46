"""A run's evidence table: filling it, reading it and correcting it."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from contextlib import AsyncExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from citewalk._api.arguments import blocking, name_of
from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.ids import canonical_id
from citewalk.core.paper import Paper
from citewalk.core.settings import home
from citewalk.core.spec import Location, checked
from citewalk.core.text import clean, count, fold, shorten, title_key
from citewalk.models.language.opening import refuse_without_model
from citewalk.qa.by_model import open_reader
from citewalk.qa.tables import filling
from citewalk.qa.tables.columns import Column, Columns, columns_from, read_columns
from citewalk.qa.tables.store import FILE_NAME, TableStore
from citewalk.qa.tables.table import NOT_STATED, USER, Table
from citewalk.search.results.result import RankedPaper
from citewalk.search.run.decisions import ASSISTANT

if TYPE_CHECKING:
    from citewalk._api.runs import StoredRun
    from citewalk._api.session import Session

MAX_VALUE_CHARACTERS = 2000
OnCell = Callable[[int, int], object]
"""Told of the cells that are done, and of their total."""


class StoredTable:
    """A handle on a run's table. Its rows are the papers that are selected at the time."""

    def __init__(self, run: "StoredRun") -> None:
        self.run = run
        self._reworded: list[str] = []

    def read(self) -> Table:
        """The table as it stands, without reading any paper."""
        with self._store() as store:
            return store.table(selected_in(self.run), store.columns())

    def add(self, columns: Columns = (), file: Location | None = None) -> list[Column]:
        """Add columns, or reword those of the same names. Gives them as they were understood."""
        listed = read_columns(Path(checked("file", file, Path))) if file is not None else []
        given = columns_from([*listed, *columns_from(columns)])
        with self._store() as store:
            before = {fold(each.name): each for each in store.columns()}
            store.add(given)
        self._reworded += [
            c.name for c in given if before.get(fold(c.name), c).question != c.question
        ]
        return given

    def remove(self, column: str) -> None:
        with self._store() as store:
            store.remove(checked("column", column, str))

    async def fill_async(
        self, columns: Sequence[Column] = (), progress: OnCell | None = None
    ) -> Table:
        """Read the cells of these columns, or of all, that are missing or out of date."""
        session, run = self.run.session, await asyncio.to_thread(self.run.load)
        choice = session.reading_model
        if not choice.get("model"):
            refuse_without_model(**choice)
        papers = await asyncio.to_thread(selected_in, self.run)
        async with AsyncExitStack() as stack:
            store = stack.enter_context(self._store())
            if not (columns := columns or store.columns()):
                raise UsageError('The table has no column yet. Add one, as "NAME: QUESTION".')
            opening = session.workspace_of(run.options)
            workspace = await asyncio.to_thread(stack.enter_context, opening)
            model = None
            if choice.get("model"):
                model = await stack.enter_async_context(open_reader(workspace, **choice))
            warnings = await filling.fill(
                store,
                papers,
                columns,
                workspace,
                sources=session.sources_for(run.options),
                model=model,
                progress=progress or (lambda *_: None),
            )
            table = store.table(papers, columns)
        return replace(table, warnings=(*warnings, *_cautions(table, papers), *self._stale(table)))

    fill = blocking(fill_async)

    def correct(self, paper: str | Paper | RankedPaper, column: str, value: str | None) -> None:
        """Put your own value in a cell; None says "not stated". No later reading changes it."""
        text = "" if value is None else clean(checked("value", value, str))
        if len(text) > MAX_VALUE_CHARACTERS:
            raise UsageError(f"A cell takes up to {MAX_VALUE_CHARACTERS:,} characters.")
        stated = None if text.lower() in ("", NOT_STATED) else text
        by = ASSISTANT if self.run.session.caller == ASSISTANT else USER
        with self._store() as store:
            store.correct(self._paper(paper), checked("column", column, str), stated, by)

    def reset(self, paper: str | Paper | RankedPaper, column: str) -> None:
        """Take a correction back."""
        with self._store() as store:
            store.reset(self._paper(paper), checked("column", column, str))

    def _stale(self, table: Table) -> Iterable[str]:
        for name in self._reworded:
            cells = (row.cells[name] for row in table.rows if name in row.cells)
            if kept := sum(cell.by in (USER, ASSISTANT) for cell in cells):
                yield (
                    f'"{name}" has a new question, and keeps {count(kept, "correction")} made for '
                    "the old one. Check them, or give the column another name."
                )

    def _paper(self, given: str | Paper | RankedPaper) -> Paper:
        name = clean(name_of(given))
        ids = {name, canonical_id(name), f"pmid:{name}"}
        for paper in selected_in(self.run):
            if not ids.isdisjoint(paper.ids) or title_key(paper.title) == title_key(name) != "":
                return paper
        raise CitewalkError(f'The table has no paper "{shorten(name, 60)}". Give a row\'s id.')

    def _store(self) -> closing[TableStore]:
        return closing(TableStore(home(), self.run.id))


def forget_tables(session: "Session") -> None:
    """Those of runs that are gone for good."""
    if (home() / FILE_NAME).exists():
        with session.store() as runs, closing(TableStore(home(), "")) as store:
            store.keep_only([*runs.ids(), *runs.ids(deleted=True)])


def selected_in(run: "StoredRun") -> list[Paper]:
    return [each.paper for each in run.result().papers if each.mark != "no"]


def _cautions(table: Table, papers: Sequence[Paper]) -> Iterable[str]:
    if not papers:
        yield "The run has no selected paper. Mark some as yes, and extract again."
    if brief := sum(row.read == "abstract" for row in table.rows):
        yield (
            f"No full text was at hand for {count(brief, 'paper')} of {len(papers):,}, "
            'so there "not stated" speaks for the abstract alone.'
        )
    if table.pending:
        yield f"Not read yet: {count(table.pending, 'cell')}. Extract again to go on."
    yield from (f"{paper.id} has been retracted." for paper in papers if paper.retracted)
