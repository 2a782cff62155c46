"""The holdings that one batch of work touches, with its changes, until they are written."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from typing import TypeVar

from citewalk.library.holdings import Holding
from citewalk.library.report import Import
from citewalk.library.store import Store

_Item = TypeVar("_Item")
_BATCH = 1_000
_CROWD = 20
"""A tag that more papers have says nothing, and comparing them all would not be linear."""
_UNSTORED = 2**63
"""New papers count from here, above every stored key."""


def batches(items: Iterable[_Item]) -> Iterator[list[_Item]]:
    rest = iter(items)
    while batch := list(islice(rest, _BATCH)):
        yield batch


class Shelf:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._held: dict[int, Holding] = {}
        self._changed: dict[int, Holding | None] = {}
        self._by_id: dict[str, int | None] = {}
        self._by_tag: dict[str, list[int]] = {}
        self._new_keys = count(_UNSTORED)

    def __getitem__(self, key: int) -> Holding:
        return self._held[key]

    def fetch(self, ids: Iterable[str] = (), tags: Iterable[str] = ()) -> None:
        """Ask the store once, for all that `named` and `alike` will need."""
        new_ids = {id: None for id in ids if id not in self._by_id}
        new_tags: dict[str, list[int]] = {tag: [] for tag in tags if tag not in self._by_tag}
        if not (new_ids or new_tags):
            return
        named = dict(self._store.keys(new_ids))
        for tag, key in sorted(self._store.tagged(list(new_tags), _CROWD + 1)):
            new_tags[tag].append(key)
        self._by_id |= new_ids | {id: key for id, key in named.items() if key not in self._changed}
        self._by_tag |= new_tags
        alike = (key for keys in new_tags.values() if len(keys) <= _CROWD for key in keys)
        self.load([*named.values(), *alike])

    def load(self, keys: Iterable[int]) -> list[int]:
        """Those of the keys that still hold a paper."""
        wanted = dict.fromkeys(keys)
        if new := [key for key in wanted if key not in self._held and key not in self._changed]:
            self._held |= self._store.holdings(new)
        return [key for key in wanted if key in self._held]

    def named(self, *ids: str) -> list[int]:
        self.fetch(ids)
        keys = dict.fromkeys(self._by_id[id] for id in ids)
        return [key for key in keys if key is not None and key in self._held]

    def alike(self, tags: Sequence[str]) -> list[int]:
        self.fetch(tags=tags)
        groups = (keys for tag in tags if len(keys := self._by_tag[tag]) <= _CROWD)
        return sorted({key for keys in groups for key in keys if key in self._held})

    def put(self, key: int | None, holding: Holding | None) -> int:
        """With no key the paper is new; with no holding it is removed."""
        key = next(self._new_keys) if key is None else key
        if old := self._held.pop(key, None):
            self._by_id |= {id: None for id in old.paper.ids if self._by_id.get(id) == key}
        self._changed[key] = holding
        if holding:
            self._held[key] = holding
            self._by_id |= dict.fromkeys(holding.paper.ids, key)
            for tag in holding.tags:
                keys = self._by_tag.get(tag)
                if keys is not None and len(keys) <= _CROWD and key not in keys:
                    keys.append(key)
        return key

    def write(self, imports: Sequence[Import] = ()) -> None:
        changes = [
            (key if key < _UNSTORED else None, holding)
            for key, holding in self._changed.items()
            if holding or key < _UNSTORED
        ]
        self._store.write(changes, imports)
