"""The small library inside the package.

Its abstracts are model-written summaries, and its lists of authors stop at ten.
"""

import hashlib
from importlib.resources import as_file, files
from pathlib import Path

from citewalk.formats.reading import read_records
from citewalk.library.embedded.library import EmbeddedLibrary
from citewalk.library.importing import Feed, add_vectors, import_records
from citewalk.library.library import Library
from citewalk.library.report import ImportReport
from citewalk.models.encoders import Embedder


def open_demo(home: Path, embedder: Embedder) -> Library:
    """Built on first use, in a folder named after the papers so that an upgrade gets its own."""
    papers = files("citewalk.library").joinpath("demo.jsonl")
    folder = home / "demo" / hashlib.sha256(papers.read_bytes()).hexdigest()[:8]
    library = EmbeddedLibrary(folder, embedder, create=True)
    if not library.store.count():  # it fits in one transaction, so it is whole or absent
        with as_file(papers) as path:
            import_records(
                library, [Feed("demo", read_records(path, "demo"), path)], ImportReport()
            )
    library.index_keywords()
    add_vectors(library)
    return library
