"""Streams records into a library, in batches that are each committed."""

from collections.abc import Callable, Iterable
from itertools import islice

from citewalk.formats.records import Record
from citewalk.library.library import Library
from citewalk.library.merging import changes_for
from citewalk.library.report import ImportReport

VECTOR_STAGE = "Making vectors"
_BATCH = 1_000

Progress = Callable[[str, int, int | None], None]
"""Called with a stage, the items done in it, and their total if that is known."""


def import_records(
    library: Library, records: Iterable[Record], report: ImportReport, progress: Progress
) -> None:
    """Commit the records in batches, then bring the keyword index up to date."""
    records = iter(records)
    with library.writing():
        library.index_keywords()  # from here on, a search finds an index to read
        while batch := list(islice(records, _BATCH)):
            library.store.write(changes_for(batch, library.store, report))
            progress("Reading papers", report.read, None)
        library.index_keywords(_counter(progress, "Indexing words", library.unindexed()))


def add_vectors(library: Library, progress: Progress) -> None:
    library.index_vectors(_counter(progress, VECTOR_STAGE, library.missing_vectors()))


def _counter(progress: Progress, stage: str, total: int) -> Callable[[int], None]:
    done = 0

    def advance(items: int) -> None:
        nonlocal done
        done += items
        progress(stage, done, total)

    advance(0)
    return advance
