"""The retrievers that PaperSearchQA compares: BM25 and e5."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, closing, contextmanager
from functools import partial
from pathlib import Path

from citewalk.core.errors import UsageError
from citewalk.core.paper import Paper
from citewalk.core.source import Query, Scope
from citewalk.core.text import words
from citewalk.library.embedded.held_scores import HeldScores
from citewalk.library.embedded.library import EmbeddedLibrary
from citewalk.library.importing import Progress, add_vectors
from citewalk.library.library import Library, Retriever
from citewalk.library.opening import open_library
from citewalk.models.encoders import Embedder
from citewalk.qa.retrieval import Retrieval, Retrieve
from citewalk.workspace import Workspace

_E5 = "intfloat/e5-small-v2"

Find = Callable[[str, int], list[Paper]]
"""A `Retrieve` that blocks."""


@asynccontextmanager
async def open_retriever(
    name: str | None,
    workspace: Workspace,
    sources: Sequence[str],
    progress: Progress,
    outages: dict[str, str],
) -> AsyncIterator[Retrieve]:
    """With no name, what `ask` uses. `outages` is told of each source that failed, and why."""
    if name is None:
        yield partial(_search, workspace, sources, outages)
        return
    if sources:
        raise _not_alone(name)
    with open_finder(name, workspace, progress) as find:
        yield lambda text, limit: asyncio.to_thread(find, text, limit)


@contextmanager
def open_finder(
    name: str | None, workspace: Workspace, progress: Progress, *, lasting: bool = False
) -> Iterator[Find]:
    """The same for the library alone. The library keeps e5's vectors, which are made if missing.

    A `lasting` one takes longer to open, so that each search is quicker.
    """
    if not (library := workspace.library):
        raise _not_alone(name)
    if name == "bm25" and lasting and isinstance(library, EmbeddedLibrary):
        held = HeldScores(Path(library.location), partial(progress, "Loading the keywords' scores"))
        yield lambda text, limit: [*library.store.papers(held.best(text, limit)).values()]
    elif name == "e5":
        model = workspace.settings.embedding_model
        embedder = Embedder(model if "e5" in words(Path(model).name) else _E5, workspace.settings)
        with closing(open_library(library.location, embedder)) as embedded:
            add_vectors(embedded, progress)
            yield partial(_find, embedded, "vectors")
    else:
        yield partial(_find, library, "keywords" if name else "hybrid")


def _not_alone(name: str | None) -> UsageError:
    return UsageError(f"--retriever {name} searches a library alone. Name one with --library.")


async def _search(
    workspace: Workspace, sources: Sequence[str], outages: dict[str, str], text: str, limit: int
) -> list[Paper]:
    async with workspace.sources(sources) as opened:  # an opening allows only so many requests
        retrieval = Retrieval(opened, Scope())
        papers = await retrieval(text, limit)
    outages |= {each.name: each.detail for each in retrieval.statuses if each.status != "ok"}
    return papers


def _find(library: Library, retriever: Retriever, text: str, limit: int) -> list[Paper]:
    return library.find(Query(text), Scope(), limit, retriever)
