"""Mending a library by hand. Each change remakes papers from their records."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.identity import compare, set_apart
from citewalk.core.ids import canonical_id, scheme_of
from citewalk.core.likeness import Titles, compare_titles
from citewalk.core.paper import Paper
from citewalk.core.text import clean, shorten, title_key
from citewalk.library.holdings import DOUBTED, Holding, ImportedRecord, import_tag, likeness_tags
from citewalk.library.merging import free_ids, going_by
from citewalk.library.shelf import Shelf, batches
from citewalk.library.store import Store


class NotInLibraryError(CitewalkError):
    """No paper or import has this name."""


class Duplicates(NamedTuple):
    """Two papers that may be one work."""

    papers: tuple[Paper, Paper]
    why: str


def keys_named(store: Store, names: Iterable[str]) -> list[int]:
    """Each name is an id in any spelling, or the whole title of just one paper."""
    spellings = {name: (name, canonical_id(name), f"pmid:{name}") for name in map(clean, names)}
    known = dict(store.keys(id for ids in spellings.values() for id in ids))
    keys = []
    for name, ids in spellings.items():
        found = [known[id] for id in ids if id in known][:1] or [*store.titled([title_key(name)])]
        if len(found) != 1:
            cause = "Several papers have the title" if found else "The library has no paper"
            raise NotInLibraryError(
                f'{cause} "{shorten(name, 80)}". `citewalk library list WORDS` shows the ids.'
            )
        keys += found
    return list(dict.fromkeys(keys))


def remove(store: Store, names: Iterable[str]) -> list[Paper]:
    papers = store.papers(keys_named(store, names))
    store.write([(key, None) for key in papers])
    return list(papers.values())


def remove_import(store: Store, import_id: str) -> int:
    """Papers that other imports also brought stay, as those give them. Says how many went."""
    removed = 0
    for keys in batches(store.every_key(import_tag(import_id))):
        shelf = Shelf(store)
        for key in shelf.load(keys):
            rest = [r for r in shelf[key].records.values() if r.import_id != import_id]
            is_left = any(record.paper.text for record in rest)
            shelf.put(key, shelf[key].remade(rest) if is_left else None)
            removed += not is_left
        shelf.write()
    store.forget(import_id)
    return removed


def merge(store: Store, names: Sequence[str]) -> Paper:
    """The first paper's values come first."""
    shelf = Shelf(store)
    key, *others = keys = shelf.load(_several(store, names))
    records = [record for each in keys for record in shelf[each].records.values()]
    united = shelf[key].remade(records, [id for k in others for id in shelf[k].paper.distinct_from])
    united.tags.add(DOUBTED)  # the others' doubts are now its own
    for other in others:
        shelf.put(other, None)
    shelf.put(key, united)
    shelf.write()
    return united.paper


def keep_apart(store: Store, names: Sequence[str]) -> None:
    shelf = Shelf(store)
    _keep_apart(shelf, shelf.load(_several(store, names)))
    shelf.write()


def split(store: Store, name: str) -> list[Paper]:
    """One paper for each record. Exact copies stay together, as do records with only an id."""
    shelf = Shelf(store)
    [key] = shelf.load(keys_named(store, [name]))
    whole = shelf[key]
    groups: dict[Paper, list[ImportedRecord]] = {}
    for record in sorted(whole.records.values(), key=lambda record: not record.paper.text):
        groups.setdefault(record.paper if record.paper.text else next(iter(groups)), []).append(
            record
        )
    if len(groups) < 2:
        raise CitewalkError(f"{whole.paper.id} has no records that differ, so it can't be split.")
    shelf.fetch(whole.paper.ids)
    shelf.put(key, None)
    keys: list[int] = []
    for group in groups.values():
        records = [going_by(record, free_ids(record.paper, shelf)) for record in group]
        part = Holding.of(records, whole.paper.distinct_from) if keys else whole.remade(records)
        part.tags.add(DOUBTED)
        keys.append(shelf.put(None if keys else key, part))
    _keep_apart(shelf, keys)
    shelf.write()
    return [shelf[key].paper for key in keys]


def possible_duplicates(store: Store) -> list[Duplicates]:
    """An import only tags the papers that it had doubts about, so the pairs are never stale."""
    pairs: dict[frozenset[int], Duplicates] = {}
    for keys in batches(store.every_key(DOUBTED)):
        shelf = Shelf(store)
        clues = {key: _clues(shelf[key]) for key in shelf.load(keys)}
        shelf.fetch(*([clue for each in clues.values() for clue in each[n]] for n in (0, 1)))
        for key, (ids, tags) in clues.items():
            for other, why in _doubts(shelf, key, ids, tags):
                both = shelf[other].paper, shelf[key].paper
                pairs.setdefault(frozenset((key, other)), Duplicates(both, why))
    return list(pairs.values())


def _clues(holding: Holding) -> tuple[list[str], list[str]]:
    papers = [holding.paper, *(record.paper for record in holding.records.values())]
    ids = {id for paper in papers for id in paper.ids} - set(holding.paper.ids)
    return sorted(ids), [tag for paper in papers for tag in likeness_tags(paper)]


def _doubts(shelf: Shelf, key: int, ids: list[str], tags: list[str]) -> Iterator[tuple[int, str]]:
    paper = shelf[key].paper
    for other in shelf.alike(tags):
        verdict = compare(shelf[other].paper, paper)
        if other != key and (verdict.same or verdict.doubt):
            yield other, verdict.doubt or "Nothing tells them apart."
    for id in ids:
        for other in shelf.named(id):
            holder = shelf[other].paper
            is_related = compare_titles(holder.title, paper.title) > Titles.UNRELATED
            if is_related and scheme_of(id) != "local" and not set_apart(holder, paper):
                yield other, f"Both came as {id}, but they differ in too much."


def _keep_apart(shelf: Shelf, keys: Sequence[int]) -> None:
    ids = [shelf[key].paper.id for key in keys]
    for key in keys:
        shelf.put(key, shelf[key].remade(shelf[key].records.values(), ids))


def _several(store: Store, names: Sequence[str]) -> list[int]:
    if len(keys := keys_named(store, names)) < 2:
        raise UsageError("Name two different papers.")
    return keys
