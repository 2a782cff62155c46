"""Turns `--library DIR|URL` into a library."""

from importlib.util import find_spec
from pathlib import Path

from citewalk.core.errors import CitewalkError
from citewalk.library.address import is_url, parse_address
from citewalk.library.embedded.library import EmbeddedLibrary
from citewalk.library.library import Library
from citewalk.models.encoders import Embedder


def open_library(location: str, embedder: Embedder, *, create: bool = False) -> Library:
    if not is_url(location):
        return EmbeddedLibrary(Path(location), embedder, create=create)
    if not find_spec("opensearchpy"):
        raise CitewalkError(
            'That library needs the "opensearch" extra. '
            'In citewalk\'s folder: pip install ".[opensearch]"'
        )
    from citewalk.library.opensearch.library import ClusterLibrary

    return ClusterLibrary(parse_address(location), embedder, create=create)
