"""The public functions, each a session of one call."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from citewalk._api.arguments import blocking, check_top, existing_file, several, taking
from citewalk._api.runs import StoredRun
from citewalk._api.session import Session
from citewalk._api.tables import OnCell, StoredTable
from citewalk.core.spec import (
    Location,
    ModelChoice,
    Place,
    QuestionSpec,
    SearchSpec,
    Setup,
    checked,
)
from citewalk.qa.answer import Answer
from citewalk.qa.tables.columns import Columns
from citewalk.qa.tables.table import Table
from citewalk.search.results.result import Result


@dataclass(frozen=True, kw_only=True)
class _Search(SearchSpec, Setup):
    top: int | None = None
    progress: Callable[[str], None] | None = None


@dataclass(frozen=True, kw_only=True)
class _Question(QuestionSpec, ModelChoice, Place):
    pass


@taking(_Search)
async def find_papers_async(search: _Search) -> Result:
    """Search, follow citations, judge and rank; the arguments are those of `citewalk search`.

    The run is stored. `progress` is told of each step, from a worker thread.
    """
    with Session(search) as session:
        return await session.search(search, top=check_top(search.top), progress=search.progress)


@taking(_Question)
async def ask_async(question: _Question) -> Answer:
    """Answer a question from papers; the arguments are those of `citewalk ask`."""
    with Session(Setup(**question.part(Setup))) as session:
        return await session.ask(question)


async def extract_async(
    run: str | Result | StoredRun,
    columns: Columns = (),
    *,
    file: Location | None = None,
    sources: Iterable[str] = (),
    progress: OnCell | None = None,
    model: str | None = None,
    base_url: str | None = None,
    templates: Location | None = None,
    max_tokens: int | None = None,
) -> Table:
    """Put questions to each of a run's selected papers, as `citewalk extract` does."""
    setup = Setup(
        sources=several(sources),
        model=model,
        base_url=base_url,
        templates=None if templates is None else checked("templates", templates, Path),
        max_tokens=max_tokens,
    )
    with Session(setup) as session:
        table = session.table(_id_of(run))
        return await table.fill_async(table.add(columns, file), progress)


extract = blocking(extract_async)
find_papers = blocking(find_papers_async)
ask = blocking(ask_async)


def list_runs(*, deleted: bool = False) -> list[StoredRun]:
    """Newest first; with `deleted`, those in the bin."""
    return Session().runs(deleted=deleted)


def open_run(id: str, *, by: str | None = None) -> StoredRun:
    """The run with this name, id or part of one; "last" is your newest. `by` names a screener."""
    return Session().run(checked("id", id, str), by=by)


def unpack_run(file: Location, *, by: str | None = None) -> StoredRun:
    """Open a packed review, or merge it with its copy here. `by` made its unnamed decisions."""
    path = existing_file(file)
    return Session().unpack(path.read_bytes(), path.name, by)[0]


def open_table(run: str | Result | StoredRun) -> StoredTable:
    """A run's evidence table, to read or to correct."""
    return Session().table(_id_of(run))


def _id_of(run: str | Result | StoredRun) -> str:
    if isinstance(run, Result | StoredRun):
        return run.run if isinstance(run, Result) else run.id
    return str(checked("run", run, str))
