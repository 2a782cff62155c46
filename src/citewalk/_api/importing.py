"""Filling a library."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from citewalk._api.arguments import Location, blocking, several
from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.identity import merge
from citewalk.core.paper import Paper, Reference
from citewalk.core.source import Scope, outages
from citewalk.formats.reading import read_papers
from citewalk.formats.records import Record
from citewalk.library.importing import Progress, add_vectors, import_records
from citewalk.library.report import ImportReport
from citewalk.search.crawling.executor import Executor
from citewalk.workspace import Workspace, library_location

_LOOKUP_BATCH = 100


def import_papers(
    files: Location | Iterable[Location],
    library: Location,
    *,
    vectors: bool = True,
    sources: Iterable[str] = (),
    progress: Progress | None = None,
) -> ImportReport:
    """Add the papers in these files and folders to a library, which is made if need be.

    `sources` are the services that are asked for records that hold only an id. `progress` gets a
    stage's name, the items done and their total (or None).
    """
    paths = [Path(file) for file in several(files)]
    if not paths:
        raise UsageError("Name the files to import.")
    for path in paths:
        if not path.exists():
            raise CitewalkError(f"There is no file {path}. Nothing was imported.")
    services, report, tell = several(sources), ImportReport(), progress or (lambda *_: None)
    with Workspace(library_location(library), create=True) as workspace:
        assert workspace.library
        records: Iterator[Record] = (record for path in paths for record in read_papers(path))
        if services:
            records = _with_ids_looked_up(records, workspace, services, report)
        import_records(workspace.library, records, report, tell)
        if vectors:
            add_vectors(workspace.library, tell)
    return report


async def import_papers_async(
    files: Location | Iterable[Location],
    library: Location,
    *,
    vectors: bool = True,
    sources: Iterable[str] = (),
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
        import_papers, files, library, vectors=vectors, sources=sources, progress=tell
    )


def _with_ids_looked_up(
    records: Iterable[Record], workspace: Workspace, services: Sequence[str], report: ImportReport
) -> Iterator[Record]:
    async def look_up(papers: list[Paper]) -> list[Paper]:
        async with workspace.sources(services) as sources:
            executor = Executor(sources, Scope(), {p.id: p for p in papers}.__getitem__)
            found = await executor.resolve([Reference(paper.id) for paper in papers])
            down = outages(executor.statuses())
        report.warnings += [each for each in down if each not in report.warnings]
        return [
            merge(full, bare) if full else bare for bare, full in zip(papers, found, strict=True)
        ]

    bare: list[Paper] = []
    for record in records:
        if isinstance(record, Paper) and not record.text:
            bare.append(record)
        else:
            yield record
    for start in range(0, len(bare), _LOOKUP_BATCH):
        yield from blocking(look_up)(bare[start : start + _LOOKUP_BATCH])
