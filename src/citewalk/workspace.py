"""What searches share: the settings, the cache, the encoders, a library and the live services."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np

from citewalk.core.cache import Cache
from citewalk.core.errors import UsageError
from citewalk.core.paper import Paper
from citewalk.core.settings import Settings, home, load
from citewalk.core.source import Source
from citewalk.library.address import is_url, parse_address
from citewalk.library.demo import open_demo
from citewalk.library.library import Library
from citewalk.library.opening import open_library
from citewalk.models.checker import Checker
from citewalk.models.encoders import CrossEncoder, Embedder, Vectors
from citewalk.models.entailer import Entailer
from citewalk.models.reader import Reader

DEMO = ":demo:"
DEMO_WARNING = "The demo holds real papers, but its abstracts are model-written summaries."


def library_location(library: str | PathLike[str] | None, demo: bool = False) -> str:
    """How a run remembers its library, so that it resumes from any folder."""
    if library is not None and demo:
        raise UsageError("Choose either --library or --demo.")
    if library is None:
        return DEMO if demo else ""
    if not str(library).strip():
        raise UsageError("The library's name is empty. Name a folder.")
    if is_url(str(library)):
        return str(parse_address(str(library)))
    return str(Path(library).expanduser().resolve())


class Workspace:
    """Safe to share between searches that run at once."""

    def __init__(self, location: str = "", *, create: bool = False, cached: bool = True) -> None:
        self.location = location
        self.settings = settings = load(Settings)
        # Bulk vectors go to the library, so its embedder needs no cache.
        bulk = Embedder(settings.embedding_model, settings)
        self.library: Library | None = None
        if location == DEMO:
            self.library = open_demo(home(), bulk)
        elif location:
            self.library = open_library(location, bulk, create=create)
        self.cache = Cache(home())
        scores = self.cache if cached else None
        self.embedder = Embedder(settings.embedding_model, settings, scores)
        self.cross_encoder = CrossEncoder(settings.cross_encoder, settings, scores)
        self.entailer = Entailer(settings.condition_model, settings, scores)
        self.checker = Checker(settings.checker_model, settings, scores)
        self.reader = Reader(settings.reader_model, settings, scores)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cache.close()
        if self.library:
            self.library.close()

    @asynccontextmanager
    async def sources(
        self, names: Sequence[str] = (), *, fresh: bool = False
    ) -> AsyncIterator[list[Source]]:
        """The library and the named services; with neither, the default services."""
        async with AsyncExitStack() as stack:
            sources: list[Source] = [self.library] if self.library else []
            if names or not self.library:
                from citewalk.sources import open_sources

                sources += await stack.enter_async_context(
                    open_sources(names, self.cache, fresh=fresh)
                )
            yield sources

    def vectors_of(self, papers: Sequence[Paper]) -> Vectors:
        """The library's vectors where it has them, and new ones for the rest."""
        stored = self.library.stored_vectors(papers) if self.library else [None] * len(papers)
        lacking = [paper.text for paper, row in zip(papers, stored, strict=True) if row is None]
        made = iter(self.embedder.papers(lacking))
        return np.array([next(made) if row is None else row for row in stored])
