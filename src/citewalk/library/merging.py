"""Works out what a batch of records changes in a store, keeping one record per work."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from citewalk.core.identity import merge, only_share_a_name, same_work
from citewalk.core.ids import scheme_of
from citewalk.core.paper import Paper, local_id
from citewalk.core.text import shorten
from citewalk.formats.records import Deletion, Problem, Record
from citewalk.library.directory import Directory
from citewalk.library.report import ImportReport, note
from citewalk.library.store import Change, Store

_UNSTORED = 2**63
"""The batch's new papers count from here, above every stored key."""


def changes_for(records: Sequence[Record], store: Store, report: ImportReport) -> list[Change]:
    batch = _Batch(records, store, report)
    for record in records:
        batch.apply(record)
    return [
        (key if key < _UNSTORED else None, paper)
        for key, paper in batch.changed.items()
        if paper or key < _UNSTORED
    ]


class _Batch:
    def __init__(self, records: Sequence[Record], store: Store, report: ImportReport) -> None:
        self.changed: dict[int, Paper | None] = {}
        self._store, self._report = store, report
        self._known = known = Directory(store)
        papers = [record for record in records if isinstance(record, Paper)]
        deleted = [record.id for record in records if isinstance(record, Deletion)]
        known.fetch_ids([*deleted, *(id for paper in papers for id in paper.ids)])
        known.fetch_titles(paper.title for paper in papers)
        self._references = dict.fromkeys(known.papers, ()) | store.references(list(known.papers))

    def apply(self, record: Record) -> None:
        if isinstance(record, Problem):
            self._skip(str(record))
        elif isinstance(record, Deletion):
            for key in self._known.keys_of(record.id):
                self._put(key, None)
                self._report.deleted += 1
        else:
            self._add(self._without_borrowed_ids(record))

    def _add(self, paper: Paper) -> None:
        known = self._known
        twins = (key for key in known.titled(paper.title) if same_work(known.papers[key], paper))
        if keys := known.keys_of(*paper.ids) or [*twins][:1]:
            self._merge(paper, *sorted(keys))
        elif paper.title or paper.abstract:
            self._put(_UNSTORED + len(self.changed), paper)
            self._report.added += 1
        else:
            self._skip(
                f"{paper.id}: only an id, and no record of it is at hand. --source NAME fetches it."
            )

    def _merge(self, paper: Paper, kept: int, *absorbed: int) -> None:
        """One record can show that several stored ones are the same work."""
        stored = [self._whole(key) for key in (kept, *absorbed)]
        united = reduce(merge, [*stored, paper])
        self._report.merged += 1
        if absorbed or united != stored[0]:
            for key in absorbed:
                self._put(key, None)
            self._put(kept, _under_best_id(united))
        note(self._report.merges, f'"{shorten(paper.label, 80)}" into {stored[0].id}')

    def _without_borrowed_ids(self, paper: Paper) -> Paper:
        """An id that already names a different work stays with that work."""
        holders = (self._known.papers[key] for key in self._known.keys_of(*paper.ids))
        taken = {id for holder in holders if only_share_a_name(holder, paper) for id in holder.ids}
        if not taken:
            return paper
        id, *aliases = [id for id in paper.ids if id not in taken] or [local_id(paper)]
        borrowed = ", ".join(sorted(taken.intersection(paper.ids)))
        warning = f'{borrowed} names another paper, so "{shorten(paper.label, 60)}" is {id}.'
        note(self._report.warnings, warning)
        return replace(paper, id=id, aliases=tuple(aliases))

    def _whole(self, key: int) -> Paper:
        if paper := self.changed.get(key):
            return paper
        references = self._references if key in self._references else self._store.references([key])
        return replace(self._known.papers[key], references=references.get(key, ()))

    def _put(self, key: int, paper: Paper | None) -> None:
        self.changed[key] = paper
        self._known.put(key, paper)

    def _skip(self, why: str) -> None:
        self._report.skipped += 1
        note(self._report.problems, why)


def _under_best_id(paper: Paper) -> Paper:
    """A made-up id gives way to a real one, and lives on as an alias."""
    id, *aliases = sorted(paper.ids, key=lambda id: scheme_of(id) == "local")
    return replace(paper, id=id, aliases=tuple(aliases))
