"""Finding papers."""

import asyncio
from collections.abc import Iterable
from contextlib import closing
from datetime import date
from pathlib import Path

from citewalk._api.arguments import Location, OnProgress, blocking, check_top, several, watcher
from citewalk.core.dates import DateRange
from citewalk.core.errors import UsageError
from citewalk.core.settings import home
from citewalk.core.text import clean
from citewalk.search.engine import Engine
from citewalk.search.results.result import Result, result_of
from citewalk.search.run.effort import NORMAL
from citewalk.search.run.options import DEFAULT_DEPTH, Options
from citewalk.search.run.store import RunStore
from citewalk.search.seeds import read_known
from citewalk.workspace import Workspace, library_location


async def find_papers_async(
    query: str = "",
    *,
    library: Location | None = None,
    demo: bool = False,
    sources: Iterable[str] = (),
    before: str | date | None = None,
    after: str | date | None = None,
    top: int | None = None,
    effort: str = NORMAL,
    depth: int = DEFAULT_DEPTH,
    max_papers: int | None = None,
    max_seconds: float | None = None,
    must: Iterable[str] = (),
    must_not: Iterable[str] = (),
    languages: Iterable[str] = (),
    types: Iterable[str] = (),
    like: Location | Iterable[Location] = (),
    check: Location | Iterable[Location] = (),
    screen: bool = False,
    verbatim: bool = False,
    model: str | None = None,
    crawler_model: str | None = None,
    selector_model: str | None = None,
    base_url: str | None = None,
    ensemble: int = 1,
    preset: str | None = None,
    templates: Location | None = None,
    max_tokens: int | None = None,
    progress: OnProgress | None = None,
) -> Result:
    """Search, follow citations, judge and rank; the arguments are those of `citewalk search`.

    The run is stored. `progress` is told of each step, from a worker thread.
    """
    seeds = several(like)
    if not (query.strip() or seeds):
        raise UsageError("The query is empty. Describe the papers that you need, or give --like.")
    check_top(top)
    dates = DateRange.parse(before, after)
    options = Options(
        library=library_location(library, demo),
        sources=several(sources),
        effort=effort.strip().lower(),
        depth=depth,
        max_papers=max_papers,
        max_seconds=max_seconds,
        languages=tuple(map(_language, several(languages))),
        types=tuple(map(_publication_type, several(types))),
        screen=screen,
        verbatim=verbatim,
        model=model or "",
        crawler_model=crawler_model or "",
        selector_model=selector_model or "",
        base_url=base_url or "",
        ensemble=ensemble,
        preset=preset or "",
        templates=_absolute(templates),
        max_tokens=max_tokens,
    )
    known = await asyncio.to_thread(read_known, seeds)
    held_back = await asyncio.to_thread(read_known, several(check))
    with (
        await asyncio.to_thread(Workspace, options.library) as workspace,
        closing(RunStore(home())) as store,
    ):
        engine = Engine(workspace, store)
        run = await asyncio.to_thread(
            engine.new_run,
            query,
            options,
            dates,
            several(must),
            several(must_not),
            seeded=bool(seeds),
        )
        await engine.carry_out(run, like=known, check=held_back, watch=watcher(progress))
    return result_of(run, top)


find_papers = blocking(find_papers_async)


def _absolute(path: Location | None) -> str:
    return str(Path(path).resolve()) if path else ""


def _language(name: str) -> str:
    from citewalk.formats.fields.languages import language_code

    if code := language_code(name):
        return code
    raise UsageError(f'Unknown language "{name}". Give its English name or a code such as "en".')


def _publication_type(name: str) -> str:
    from citewalk.formats.fields.publication_types import known_types

    name = clean(name).lower()
    return [*known_types([name, name.removesuffix("s")]), name][0]
