"""Routes that read an uploaded file of papers."""

import asyncio
import logging
import re
import tempfile
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request
from xopen import xopen

from citewalk._api import CitewalkError, ImportReport, Paper, StoredLibrary, UsageError, papers_in
from citewalk.core.text import clean
from citewalk.web import limits, schemas
from citewalk.web.library import Imported
from citewalk.web.service import Served, Service

FILE_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}
_PROBLEMS_SHOWN = 100
_ONE_READER = threading.Lock()  # PDFium may be used from one thread at a time

_log = logging.getLogger(__name__)
router = APIRouter(prefix="/api", tags=["files"])
FileName = Annotated[str, Query(max_length=255, description="The file's name, for messages.")]


@router.post("/imports", openapi_extra=FILE_BODY)
async def import_file(
    service: Served,
    request: Request,
    name: FileName = "upload",
    replace: Annotated[
        bool, Query(description="Take the file's values where they differ.")
    ] = False,
) -> Imported:
    """Add a file's papers to the server's library. They can be searched at once."""
    library = service.session.library

    def read(path: Path) -> tuple[bool, ImportReport]:
        with _ONE_READER:
            return library.keeps_vectors(), library.import_papers(
                path, vectors=False, replace=replace, name=clean(name) or "upload"
            )

    async with _received(service, request, name) as path:
        keeps_vectors, report = await asyncio.to_thread(read, path)
    if report.problems and report.skipped == report.read and not report.deletions:
        raise UsageError(report.problems[0])
    if keeps_vectors:
        service.embedding = asyncio.create_task(_embed(service, library, service.embedding))
    return Imported.of(report)


@router.post("/seeds", openapi_extra=FILE_BODY)
async def read_seeds(service: Served, request: Request, name: FileName = "upload") -> schemas.Seeds:
    """Read a file's papers, to pass as a search's `like`. Nothing is stored."""
    seeds = schemas.Seeds(papers=[], problems=[])

    def read(path: Path) -> None:
        with _ONE_READER:
            for record in papers_in(path, clean(name)):
                if isinstance(record, Paper):
                    seeds.papers.append(_seed(record))
                elif len(seeds.problems) < _PROBLEMS_SHOWN:
                    seeds.problems.append(record)
                if len(seeds.papers) > limits.SEEDS:
                    raise UsageError(
                        f"{clean(name)} holds over {limits.SEEDS} papers. Import it into a library."
                    )

    async with _received(service, request, name) as path:
        await asyncio.to_thread(read, path)
    if seeds.problems and not seeds.papers:
        raise UsageError(seeds.problems[0])
    return seeds


@asynccontextmanager
async def _received(service: Service, request: Request, name: str) -> AsyncIterator[Path]:
    """The body as a file, alone in a new folder. Only the name's ending is used."""
    ending = re.search(r"(\.[a-z0-9]{1,8}){0,2}\Z", name.lower())
    with service.uploads.held(), tempfile.TemporaryDirectory(prefix="citewalk-") as folder:
        path = Path(folder, f"upload{ending[0] if ending else ''}")
        with await asyncio.to_thread(path.open, "wb") as file:
            async for chunk in request.stream():
                await asyncio.to_thread(file.write, chunk)
        if await asyncio.to_thread(_unpacks_too_large, path):
            size = limits.UNPACKED_BYTES // limits.MEGABYTE
            raise HTTPException(
                413, f"The file unpacks to over {size:,} MB. Use `citewalk import` for it."
            )
        yield path


def _unpacks_too_large(path: Path) -> bool:
    size = 0
    # Each kind of compression fails in its own way, and the reader will name the damage.
    with suppress(Exception), xopen(path, "rb", threads=0) as file:
        while size <= limits.UNPACKED_BYTES and (block := file.read(limits.MEGABYTE)):
            size += len(block)
    return size > limits.UNPACKED_BYTES


def _seed(paper: Paper) -> schemas.Seed:
    return schemas.Seed(
        id=paper.id,
        title=paper.title,
        abstract=paper.abstract,
        authors=list(paper.authors),
        published=paper.published,
        references=[
            schemas.Cited(id=cited.id, title=cited.title, sections=list(cited.sections))
            for cited in paper.references
        ],
    )


async def _embed(
    service: Service, library: StoredLibrary, earlier: asyncio.Task[None] | None
) -> None:
    def stop_with_server(*_: object) -> None:
        if service.closing.is_set():
            raise CitewalkError("The server is stopping. The next import finishes them.")

    if earlier:
        await earlier
    try:
        await asyncio.to_thread(library.make_vectors, stop_with_server)
    except (CitewalkError, OSError) as error:
        _log.warning("Some papers have no vectors. %s", error)
