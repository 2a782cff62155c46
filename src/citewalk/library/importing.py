"""Streams records into a library, keeping one record per work."""

import sqlite3
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import islice
from typing import Any

from citewalk.core.identity import merge, only_share_a_name, same_work
from citewalk.core.ids import scheme_of
from citewalk.core.paper import Paper, local_id
from citewalk.core.text import shorten
from citewalk.formats.records import Deletion, Problem, Record
from citewalk.library.library import Library
from citewalk.library.store import Store

VECTOR_STAGE = "Making vectors"
_BATCH = 1_000
_LISTED = 10_000

Progress = Callable[[str, int, int | None], None]
"""Called with a stage, the items done in it, and their total if that is known."""


@dataclass(slots=True)
class ImportReport:
    """What an import did. The lists hold the first 10,000 entries."""

    added: int = 0
    merged: int = 0
    skipped: int = 0
    deleted: int = 0
    problems: list[str] = field(default_factory=list)
    """Why each skipped record was skipped, with its file and place."""
    merges: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def read(self) -> int:
        return self.added + self.merged + self.skipped

    def to_dict(self) -> dict[str, Any]:
        counts = ("read", "added", "merged", "skipped", "deleted")
        return {name: getattr(self, name) for name in (*counts, "problems", "merges", "warnings")}


def import_records(
    library: Library, records: Iterable[Record], report: ImportReport, progress: Progress
) -> None:
    """Commit the records in batches, then bring the keyword index up to date."""
    records = iter(records)
    with library.writer_lock:
        library.index_keywords()  # from here on, a search finds an index to read
        while batch := list(islice(records, _BATCH)):
            with library.store.database.transaction() as connection:
                for record in batch:
                    _apply(library.store, connection, record, report)
            progress("Reading papers", report.read, None)
        waiting = library.store.count_changes(library.keywords.watermark.read())
        library.index_keywords(_counter(progress, "Indexing words", waiting))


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


def _apply(
    store: Store, connection: sqlite3.Connection, record: Record, report: ImportReport
) -> None:
    if isinstance(record, Problem):
        report.skipped += 1
        _note(report.problems, str(record))
    elif isinstance(record, Deletion):
        if (key := store.key_of(record.id)) is not None:
            store.remove(connection, key)
            report.deleted += 1
    else:
        _add(store, connection, _without_borrowed_ids(store, record, report), report)


def _add(store: Store, connection: sqlite3.Connection, paper: Paper, report: ImportReport) -> None:
    keys = store.keys_of(paper.ids)
    if not keys:
        twins = [key for key, known in store.titled(paper.title).items() if same_work(known, paper)]
        keys = twins[:1]
    if not keys and not (paper.title or paper.abstract):
        report.skipped += 1
        _note(
            report.problems,
            f"{paper.id}: only an id, and no record of it is at hand. --source NAME fetches it.",
        )
        return
    if not keys:
        store.put(connection, None, paper)
        report.added += 1
        return
    # One record can show that several stored ones are the same work. The oldest takes them in.
    kept, *absorbed = sorted(keys)
    known = [store.whole_paper(key) for key in (kept, *absorbed)]
    united = reduce(merge, [*known, paper])
    report.merged += 1
    if absorbed or united != known[0]:
        for key in absorbed:
            store.remove(connection, key)
        store.put(connection, kept, _under_best_id(united))
    _note(report.merges, f'"{shorten(paper.label, 80)}" into {known[0].id}')


def _without_borrowed_ids(store: Store, paper: Paper, report: ImportReport) -> Paper:
    """An id that already names a different work stays with that work."""
    holders = store.papers(store.keys_of(paper.ids)).values()
    taken = {id for holder in holders if only_share_a_name(holder, paper) for id in holder.ids}
    if not taken:
        return paper
    id, *aliases = [id for id in paper.ids if id not in taken] or [local_id(paper)]
    borrowed = ", ".join(sorted(taken.intersection(paper.ids)))
    _note(
        report.warnings, f'{borrowed} names another paper, so "{shorten(paper.label, 60)}" is {id}.'
    )
    return replace(paper, id=id, aliases=tuple(aliases))


def _under_best_id(paper: Paper) -> Paper:
    """A made-up id gives way to a real one, and lives on as an alias."""
    id, *aliases = sorted(paper.ids, key=lambda id: scheme_of(id) == "local")
    return replace(paper, id=id, aliases=tuple(aliases))


def _note(notes: list[str], note: str) -> None:
    if len(notes) < _LISTED:
        notes.append(note)
