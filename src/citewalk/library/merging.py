"""Puts a batch of records onto the papers that they describe."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count
from typing import NamedTuple

from citewalk.core.comparison import Pair
from citewalk.core.identity import compare, merge, same_work, set_apart
from citewalk.core.ids import scheme_of
from citewalk.core.likeness import compare_titles
from citewalk.core.paper import Paper
from citewalk.core.text import clean, shorten
from citewalk.formats.records import PUBMED_XML, Deletion, Entry, Problem, Record
from citewalk.library.conflicts import differences, only_share_a_name, spare_ids
from citewalk.library.holdings import DOUBTED, Holding, ImportedRecord, import_tag, likeness_tags
from citewalk.library.report import Import, ImportReport, Notes
from citewalk.library.shelf import Shelf


class Arrival(NamedTuple):
    file: Import
    number: int
    record: Record


def free_ids(paper: Paper, shelf: Shelf, own: Sequence[int] = ()) -> list[str]:
    """The record's ids that name no paper but those in `own`, or else a spare one."""

    def is_free(id: str) -> bool:
        return all(key in own for key in shelf.named(id))

    if ids := [*filter(is_free, paper.ids)]:
        return ids
    plain, exact = spare_ids(paper)
    spares = chain([plain, exact], (f"{exact}-{number}" for number in count(2)))
    return [next(filter(is_free, spares))]


def going_by(record: ImportedRecord, ids: Sequence[str]) -> ImportedRecord:
    return record if tuple(ids) == record.paper.ids and not record.ids else replace(record, ids=ids)


class Merger:
    """Counts in the report of the whole import, and in each file's own."""

    def __init__(self, shelf: Shelf, report: ImportReport, *, replacing: bool) -> None:
        self._shelf, self._report, self._replacing = shelf, report, replacing

    def apply(self, arrivals: Sequence[Arrival]) -> None:
        records = [arrival.record for arrival in arrivals]
        papers = [record.paper for record in records if isinstance(record, Entry)]
        deleted = [record.id for record in records if isinstance(record, Deletion)]
        self._shelf.fetch(
            [*deleted, *(id for paper in papers for id in paper.ids)],
            [tag for paper in papers for tag in likeness_tags(paper)],
        )
        for file, number, record in arrivals:
            self._file, self._number = file, number
            if isinstance(record, Problem):
                self._skip(str(record))
            elif isinstance(record, Deletion):
                self._withdraw(record.id)
            else:
                paper, origin, where = record.paper, record.origin, clean(str(record.origin))
                self._add(ImportedRecord(paper, self._file.id, number, where, origin.format))

    def _add(self, record: ImportedRecord) -> None:
        shelf, paper = self._shelf, record.paper
        named, alike = shelf.named(*paper.ids), shelf.alike(likeness_tags(paper))
        if (home := self._home_of_copy(record, [*named, *alike])) is not None:
            # With --replace, a correction that was taken for another work finds its paper.
            may_move = self._replacing and not shelf[home].paper.distinct_from
            keys = [*self._sharing(paper, [k for k in named if may_move and k != home]), home]
        else:
            keys = self._sharing(paper, named)
        if named and not keys:  # its ids are taken, so it may be here under a spare one
            spared = replace(paper, id=spare_ids(paper)[0], aliases=())
            keys = self._sharing(spared, [k for k in shelf.named(spared.id) if k not in named])
            keys = keys or shelf.named(spare_ids(paper)[1])
        others = [key for key in alike if key not in named]
        if not keys and others:
            keys = self._twins(going_by(record, free_ids(paper, shelf)).contribution, others)
        if named:
            record = self._without_borrowed_ids(record, keys)
        if keys:
            self._merge(record, keys, alike)
        elif paper.title or paper.abstract:
            holding = Holding.of([record])
            verdicts = (compare(shelf[key].paper, holding.paper) for key in others)
            titles = (compare_titles(shelf[key].paper.title, paper.title) for key in named)
            if any(titles) or any(verdict.same or verdict.doubt for verdict in verdicts):
                holding.tags.add(DOUBTED)
            shelf.put(None, holding)
            self._count("added")
        else:
            self._skip(
                f"{paper.id}: only an id, and no record of it is at hand. --source NAME fetches it."
            )

    def _home_of_copy(self, record: ImportedRecord, keys: Sequence[int]) -> int | None:
        """A record that the user has put somewhere goes there again."""
        for key in keys:
            held = self._shelf[key]
            if record.key in held.records or (
                held.paper.distinct_from
                and any(each.paper == record.paper for each in held.records.values())
            ):
                return key
        return None

    def _sharing(self, paper: Paper, keys: Sequence[int]) -> list[int]:
        """One record can show that several stored papers are the same work."""
        found: dict[int, Paper] = {}
        for key in sorted(keys):
            stored = self._shelf[key].paper
            correcting = self._replacing and import_tag(self._file.id) not in self._shelf[key].tags
            is_other = only_share_a_name(stored, paper, correcting=correcting)
            if not is_other and not any(set_apart(stored, each) for each in found.values()):
                found[key] = stored
        return list(found)

    def _twins(self, paper: Paper, keys: Sequence[int]) -> list[int]:
        """The one paper that this is. A sparse record that fits two works alike joins neither."""
        twins = {key: held for key in keys if same_work(held := self._shelf[key].paper, paper)}
        if len(twins) < 2:
            return list(twins)
        pairs = {key: Pair(held, paper) for key, held in twins.items()}
        fits = {key: (pair.same_page, pair.years == 0) for key, pair in pairs.items()}
        best, *rivals = (key for key in twins if fits[key] == max(fits.values()))
        united = merge(twins[best], paper)
        return [best] if all(same_work(united, twins[key]) for key in rivals) else []

    def _without_borrowed_ids(self, record: ImportedRecord, own: Sequence[int]) -> ImportedRecord:
        """An id that already names a different work stays with that work."""
        ids = free_ids(record.paper, self._shelf, own)
        if borrowed := [
            id for id in record.paper.ids if id not in ids and scheme_of(id) != "local"
        ]:
            warning = f"{', '.join(borrowed)} names another paper, so {_named(record.paper)} is"
            self._note("warnings", f"{warning} {ids[0]}.")
        return going_by(record, ids)

    def _merge(self, record: ImportedRecord, keys: Sequence[int], alike: Sequence[int]) -> None:
        shelf, (key, *absorbed) = self._shelf, keys
        before = shelf[key].paper
        for other in absorbed:
            self._absorb(key, other)
        is_first = next(iter(shelf[key].records)) == record.key
        self._join(key, record)
        if shelf[key].paper != before:  # with its gaps filled, it may prove to be yet another
            for other in shelf.load(other for other in alike if other != key):
                verdict = compare(shelf[key].paper, shelf[other].paper)
                if verdict.same:
                    self._absorb(key, other)
                elif verdict.doubt:
                    shelf[key].tags.add(DOUBTED)
        merged = f"{_named(record.paper)} into {before.id}"
        self._report.merged += 1
        self._report.note("merges", merged)
        if is_first:  # the file is read again, and its own counts stay what they were
            self._file.added += 1
        else:
            self._file.merged += 1
            self._file.note("merges", merged)
        found = "; ".join(differences(before, record.paper, shelf[key].paper))
        if found and (self._replacing or not is_first):
            self._note("differences", f"{record.where} gives {before.id} {found}")

    def _join(self, key: int, record: ImportedRecord) -> None:
        holding = self._shelf[key]
        if self._replacing:
            latest = max(each.replaces for each in holding.records.values())
            record = replace(record, replaces=latest + 1)
        if not (held := holding.records.get(record.key)):
            self._shelf.put(key, holding.joined(record))
        elif self._replacing or (held.paper != record.paper and record.paper.text):
            record = replace(record, replaces=record.replaces or held.replaces)
            self._shelf.put(key, holding.remade((holding.records | {record.key: record}).values()))

    def _absorb(self, key: int, other: int) -> None:
        kept, gone = self._shelf[key], self._shelf[other]
        self._shelf.put(other, None)
        records = [*kept.records.values(), *gone.records.values()]
        united = kept.remade(records, gone.paper.distinct_from)
        united.tags |= gone.tags & {DOUBTED}
        self._shelf.put(key, united)
        self._note("merges", f"{_named(gone.paper)} into {kept.paper.id}")
        import_id, number = next(iter(gone.records))
        if import_id == self._file.id and number < self._number and self._report.added:
            self._count("added", -1)
            self._count("merged")

    def _withdraw(self, id: str) -> None:
        """What the user has from elsewhere too is not PubMed's to delete."""
        for key in self._shelf.named(id):
            holding = self._shelf[key]
            name = f"{id} {_named(holding.paper)}"
            others = (
                r
                for r in holding.records.values()
                if r.format != PUBMED_XML or id not in r.paper.ids
            )
            if other := next(others, None):
                source = other.where or "an earlier import"
                self._note(
                    "deletions", f"Kept {name}: PubMed deleted it, but it also came from {source}."
                )
            else:
                self._shelf.put(key, None)
                self._count("deleted")
                self._note("deletions", f"Deleted {name}, as PubMed did.")

    def _skip(self, why: str) -> None:
        self._count("skipped")
        self._note("problems", why)

    def _count(self, name: str, step: int = 1) -> None:
        for tally in (self._report, self._file):
            setattr(tally, name, getattr(tally, name) + step)

    def _note(self, kind: Notes, text: str) -> None:
        for tally in (self._report, self._file):
            tally.note(kind, text)


def _named(paper: Paper) -> str:
    return f'"{shorten(paper.label, 80)}"'
