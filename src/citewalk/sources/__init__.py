"""The live services, one module each, and the HTTP policy that they share."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager

from citewalk.core.cache import Cache
from citewalk.core.errors import UsageError
from citewalk.core.settings import load
from citewalk.core.text import clean, shorten, title_key
from citewalk.sources.arxiv import Arxiv
from citewalk.sources.europepmc import EuropePmc
from citewalk.sources.http import Web, open_web
from citewalk.sources.live import LiveSource
from citewalk.sources.openalex import OpenAlex
from citewalk.sources.pubmed import PubMed
from citewalk.sources.semantic_scholar import SemanticScholar
from citewalk.sources.serper import Serper
from citewalk.sources.settings import SourceSettings

# In the order in which they are asked for links and lookups: those with full texts come first,
# and those that cost credits or time get only what is left.
_SOURCES: dict[str, Callable[[Web, SourceSettings], LiveSource]] = {
    source.name: source for source in (EuropePmc, Arxiv, OpenAlex, SemanticScholar, PubMed, Serper)
}
NAMES = tuple(_SOURCES)
_SPELLINGS = {title_key(name): name for name in NAMES} | {
    "s2": SemanticScholar.name,
    "google": Serper.name,
}


@asynccontextmanager
async def open_sources(
    names: Sequence[str], cache: Cache, *, fresh: bool = False
) -> AsyncIterator[list[LiveSource]]:
    """The named services, or the default ones, for one search. `fresh` reads nothing cached."""
    settings = load(SourceSettings, "sources")
    chosen = chosen_names(names, settings)
    async with open_web(cache, fresh) as web:
        yield [_SOURCES[name](web, settings) for name in chosen]


def chosen_names(names: Sequence[str], settings: SourceSettings) -> list[str]:
    keys = {
        SemanticScholar.name: settings.semantic_scholar_api_key,
        Serper.name: settings.serper_api_key,
    }
    given = [part for name in names for part in name.split(",") if part.strip()]
    if not given:
        return [name for name in NAMES if keys.get(name, True)]
    for name in given:
        if title_key(name) not in _SPELLINGS:
            raise UsageError(
                f'There is no source "{shorten(clean(name), 40)}". '
                f"Choose from: {', '.join(sorted(NAMES))}."
            )
    chosen = {_SPELLINGS[title_key(name)] for name in given}
    if Serper.name in chosen and not settings.serper_api_key:
        raise UsageError("Google is searched through serper.dev. Put its key in SERPER_API_KEY.")
    return [name for name in NAMES if name in chosen]
