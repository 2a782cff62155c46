import asyncio
from contextlib import closing

import pytest
from sources import corpus
from sources.standin import Catalogue, StandIn

from citewalk.core.cache import Cache
from citewalk.core.settings import Settings, load
from citewalk.formats.records import Entry, Origin
from citewalk.library.embedded.library import EmbeddedLibrary
from citewalk.library.importing import Feed, import_records
from citewalk.library.report import ImportReport
from citewalk.models.encoders import Embedder
from citewalk.sources import open_sources, pace

SECOND = 0.01


@pytest.fixture(scope="session")
def catalogue(tmp_path_factory, session_environment):
    settings = load(Settings)
    embedder = Embedder(settings.embedding_model, settings)
    with closing(
        EmbeddedLibrary(tmp_path_factory.mktemp("served"), embedder, create=True)
    ) as library:
        entries = [Entry(p, Origin("corpus"), corpus.BODIES.get(p.id)) for p in corpus.PAPERS]
        import_records(library, [Feed("corpus", entries)], ImportReport())
        yield Catalogue(library)


@pytest.fixture
def standin(catalogue, monkeypatch):
    """All the services, a hundred times as fast. Its limits leave room for a busy machine."""
    monkeypatch.setattr(pace, "SECOND", SECOND)
    with StandIn(catalogue, second=SECOND / 10) as server:
        for name, value in {**server.environment, "NO_PROXY": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def keys(standin, monkeypatch):
    for name in ("OPENALEX", "NCBI", "SEMANTIC_SCHOLAR", "SERPER"):
        monkeypatch.setenv(f"{name}_API_KEY", standin.key)


@pytest.fixture
def ask(home):
    """`ask(name, call)` opens one source as a search does, and awaits `call(source)`."""

    def ask(name, call, fresh=False):
        async def run():
            async with open_sources([name], cache, fresh=fresh) as [source]:
                return await call(source)

        with closing(Cache(home)) as cache:
            return asyncio.run(run())

    return ask
