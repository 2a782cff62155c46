"""Filling a library."""

import asyncio
from collections.abc import Iterable

from citewalk._api.arguments import Location
from citewalk._api.feeds import Importable, listed
from citewalk._api.libraries import open_library
from citewalk.core.errors import CitewalkError
from citewalk.library.importing import Progress
from citewalk.library.report import ImportReport


def import_papers(
    files: Importable | Iterable[Importable],
    library: Location,
    *,
    vectors: bool = True,
    sources: Iterable[str] = (),
    replace: bool = False,
    progress: Progress | None = None,
) -> ImportReport:
    """Add papers to a library, which is made if need be: files, folders, dicts or `Paper`s.

    `sources` are the services that are asked for records that hold only an id. With `replace`, a
    record's values take the place of its paper's. `progress` gets a stage's name, the items done
    and their total (or None).
    """
    items = listed(files)
    with open_library(library, create=True) as opened:
        return opened.import_papers(
            items, vectors=vectors, sources=sources, replace=replace, progress=progress
        )


async def import_papers_async(
    files: Importable | Iterable[Importable],
    library: Location,
    *,
    vectors: bool = True,
    sources: Iterable[str] = (),
    replace: bool = False,
    progress: Progress | None = None,
) -> ImportReport:
    """`import_papers` in a worker thread. Cancelling stops it after the current batch."""
    caller = asyncio.current_task()

    def tell(stage: str, done: int, total: int | None) -> None:
        if caller and caller.cancelling():
            raise CitewalkError("The import was cancelled.")
        if progress:
            progress(stage, done, total)

    return await asyncio.to_thread(
        import_papers,
        files,
        library,
        vectors=vectors,
        sources=sources,
        replace=replace,
        progress=tell,
    )
