"""The public functions, each a session of one call."""

from collections.abc import Callable
from dataclasses import dataclass

from citewalk._api.arguments import blocking, check_top, existing_file, taking
from citewalk._api.runs import StoredRun
from citewalk._api.session import Session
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
    """Answer a factual question from papers; the arguments are those of `citewalk ask`."""
    with Session(Setup(**question.part(Setup))) as session:
        return await session.ask(question)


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
