"""Streams records into a library, in batches that are each committed."""

import hashlib
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace as changed
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from citewalk.core.identity import compare
from citewalk.core.text import clean
from citewalk.formats.records import Entry, Record
from citewalk.library import texts
from citewalk.library.holdings import DOUBTED, EARLIER, import_tag, likeness_tags
from citewalk.library.library import Library
from citewalk.library.merging import Arrival, Merger
from citewalk.library.report import Import, ImportReport
from citewalk.library.shelf import Shelf, batches
from citewalk.library.store import Store

VECTOR_STAGE = "Making vectors"

Progress = Callable[[str, int, int | None], None]
"""Called with a stage, the items done in it, and their total if that is known."""


class Feed(NamedTuple):
    """One import: a file's records, or some that were passed in."""

    name: str
    records: Iterable[Record]
    path: Path | None = None


def silent(*_: object) -> None:
    """A `Progress` that shows nothing."""


def import_records(
    library: Library,
    feeds: Iterable[Feed],
    report: ImportReport,
    progress: Progress = silent,
    *,
    replace: bool = False,
) -> None:
    """Commit the records in batches, then bring the keyword index up to date."""
    store, done_before = library.store, dict[str, int]()
    with editing(library, progress):
        arrivals = (_with_text_kept(each, library, report) for each in _arrivals(feeds))
        for batch in batches(arrivals):
            files = {arrival.file.id: arrival.file for arrival in batch}
            if new := files.keys() - done_before.keys():
                done_before |= dict.fromkeys(new, 0)
                for old in store.imports(*new):
                    file, done_before[old.id] = files[old.id], old.read
                    file.at, file.deleted = old.at, old.deleted
                    file.deletions = [each for each in old.deletions if each.startswith("Deleted")]
            shelf = Shelf(store)
            Merger(shelf, report, replacing=replace).apply(batch)
            # A second reading that is cut short must not lower the counts of the first.
            shelf.write([file for file in files.values() if file.read >= done_before[file.id]])
            progress("Reading papers", report.read, None)


@contextmanager
def editing(library: Library, progress: Progress = silent) -> Iterator[None]:
    """Keeps other writers out, and leaves the keyword index up to date."""
    with library.writing():
        library.index_keywords()  # from here on, a search finds an index to read
        _adopt_earlier_papers(library.store, progress)
        yield
        library.index_keywords(_counter(progress, "Indexing words", library.unindexed()))
        _drop_unclaimed_texts(library)


def _with_text_kept(arrival: Arrival, library: Library, report: ImportReport) -> Arrival:
    """The text is stored before its record, so that no record names a missing one."""
    entry = arrival.record
    if not isinstance(entry, Entry) or not entry.body:
        return arrival
    refusal, id = texts.too_long(entry.body), ""
    if not refusal:
        library.texts.put(id := texts.id_of(entry.body), entry.body)
    for tally in (report, arrival.file):
        tally.full_texts += not refusal
        if refusal:
            tally.note("warnings", f"{clean(str(entry.origin))}: {refusal}")
    return arrival._replace(record=Entry(changed(entry.paper, text_id=id), entry.origin))


def _drop_unclaimed_texts(library: Library) -> None:
    for ids in batches(() if library.texts.is_empty() else library.texts.every_id()):
        claimed = {tag for tag, _ in library.store.tagged([*map(texts.text_tag, ids)], 1)}
        if unclaimed := [id for id in ids if texts.text_tag(id) not in claimed]:
            library.texts.drop(unclaimed)


def _adopt_earlier_papers(store: Store, progress: Progress) -> None:
    """Tag the papers of a version that kept no records. Their text and vectors stay as they are."""
    for keys in batches(store.untagged()):
        [file] = store.imports(EARLIER) or [Import(id=EARLIER, file="(earlier imports)")]
        shelf = Shelf(store)
        tags = {key: likeness_tags(shelf[key].paper) for key in shelf.load(keys)}
        shelf.fetch(tags=(tag for each in tags.values() for tag in each))
        for key, own in tags.items():
            holding = shelf[key]
            verdicts = (compare(holding.paper, shelf[other].paper) for other in shelf.alike(own))
            is_doubted = any(verdict.same or verdict.doubt for verdict in verdicts)
            holding.tags = {import_tag(EARLIER), *own, *[DOUBTED] * is_doubted}
            shelf.put(key, holding)
        file.added += len(tags)
        shelf.write([file])
        progress("Upgrading the library", file.added, None)


def _arrivals(feeds: Iterable[Feed]) -> Iterator[Arrival]:
    met: set[str] = set()
    for name, records, path in feeds:
        file = Import(id=secrets.token_hex(5), file=clean(name), at=_now())
        with suppress(OSError):  # the reader will name the cause
            if path and path.is_file():
                with path.open("rb") as stream:
                    content = hashlib.file_digest(stream, "sha256")
                content.update(Path(file.file).name.encode())
                file.id, file.bytes = content.hexdigest()[:10], path.stat().st_size
        if file.id in met:  # such as two databases' exports that happen to be the same
            file.id = hashlib.sha256(f"{file.id}{len(met)}".encode()).hexdigest()[:10]
        met.add(file.id)
        yield from (Arrival(file, number, record) for number, record in enumerate(records))


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def add_vectors(library: Library, progress: Progress = silent) -> None:
    library.index_vectors(_counter(progress, VECTOR_STAGE, library.missing_vectors()))


def _counter(progress: Progress, stage: str, total: int) -> Callable[[int], None]:
    done = 0

    def advance(items: int) -> None:
        nonlocal done
        done += items
        progress(stage, done, total)

    advance(0)
    return advance
