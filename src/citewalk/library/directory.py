"""The stored papers that some ids and titles name, fetched in batches and then at hand."""

from collections.abc import Iterable

from citewalk.core.paper import Paper
from citewalk.core.text import title_key
from citewalk.library.store import NAMESAKES, Store


class Directory:
    """An import also notes its changes here, so that a batch's later records see them."""

    def __init__(self, store: Store) -> None:
        self.papers: dict[int, Paper] = {}
        self._store = store
        self._by_id: dict[str, list[int]] = {}
        self._by_title: dict[str, list[int]] = {}
        self._asked_ids: set[str] = set()
        self._asked_titles = {""}
        self._met: set[int] = set()

    def fetch_ids(self, ids: Iterable[str]) -> None:
        if new := [id for id in dict.fromkeys(ids) if id and id not in self._asked_ids]:
            self._asked_ids.update(new)
            keys = {key for _, key in self._store.keys(new)}
            self._take(self._store.papers(sorted(keys - self._met)))

    def fetch_titles(self, titles: Iterable[str]) -> None:
        if new := sorted({*map(title_key, titles)} - self._asked_titles):
            self._asked_titles.update(new)
            self._take(self._store.titled(new))

    def keys_of(self, *ids: str) -> list[int]:
        self.fetch_ids(ids)
        return list(dict.fromkeys(key for id in ids for key in self._by_id.get(id, ())))

    def titled(self, title: str) -> list[int]:
        self.fetch_titles([title])
        return self._by_title.get(title_key(title), [])[:NAMESAKES]

    def put(self, key: int, paper: Paper | None) -> None:
        self._met.add(key)
        if old := self.papers.pop(key, None):
            for keys in self._entries(old):
                keys.remove(key)
        if paper:
            self.papers[key] = paper
            for keys in self._entries(paper):
                keys.append(key)

    def _take(self, papers: dict[int, Paper]) -> None:
        for key, paper in papers.items():
            if key not in self._met:
                self.put(key, paper)

    def _entries(self, paper: Paper) -> list[list[int]]:
        by_title = [self._by_title.setdefault(key, []) for key in [title_key(paper.title)] if key]
        return [*by_title, *(self._by_id.setdefault(id, []) for id in paper.ids)]
