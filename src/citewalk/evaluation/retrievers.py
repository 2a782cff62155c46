"""The retrievers that PaperSearchQA compares: BM25 and e5."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing
from functools import partial
from pathlib import Path

from citewalk.core.errors import UsageError
from citewalk.core.paper import Paper
from citewalk.core.source import Query, Scope
from citewalk.core.text import words
from citewalk.library.importing import Progress, add_vectors
from citewalk.library.library import Library, Retriever
from citewalk.library.opening import open_library
from citewalk.models.encoders import Embedder
from citewalk.qa.retrieval import Retrieval, Retrieve
from citewalk.workspace import Workspace

_E5 = "intfloat/e5-small-v2"


@asynccontextmanager
async def open_retriever(
    name: str | None,
    workspace: Workspace,
    sources: Sequence[str],
    progress: Progress,
    outages: dict[str, str],
) -> AsyncIterator[Retrieve]:
    """With no name, what `ask` uses. The library keeps e5's vectors, which are made if missing.

    `outages` is told of each source that failed, and why.
    """
    if name is None:
        yield partial(_search, workspace, sources, outages)
    elif sources or not workspace.library:
        raise UsageError(f"--retriever {name} searches a library alone. Name one with --library.")
    elif name == "bm25":
        yield partial(_find, workspace.library, "keywords")
    else:
        model = workspace.settings.embedding_model
        embedder = Embedder(model if "e5" in words(Path(model).name) else _E5, workspace.settings)
        with closing(open_library(workspace.library.location, embedder)) as library:
            add_vectors(library, progress)
            yield partial(_find, library, "vectors")


async def _search(
    workspace: Workspace, sources: Sequence[str], outages: dict[str, str], text: str, limit: int
) -> list[Paper]:
    async with workspace.sources(sources) as opened:  # an opening allows only so many requests
        retrieval = Retrieval(opened, Scope())
        papers = await retrieval(text, limit)
    outages |= {each.name: each.detail for each in retrieval.statuses if each.status != "ok"}
    return papers


async def _find(library: Library, retriever: Retriever, text: str, limit: int) -> list[Paper]:
    return await asyncio.to_thread(library.find, Query(text), Scope(), limit, retriever)
