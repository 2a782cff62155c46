"""The stored papers that some ids and titles name, fetched in batches and then at hand."""

from collections.abc import Iterable

from citewalk.core.paper import Paper
from citewalk.core.text import title_key
from citewalk.library.store import Store


class Directory:
    def __init__(self, store: Store) -> None:
        self.papers: dict[int, Paper] = {}
        self._store = store
        self._by_id: dict[str, list[int]] = {}
        self._by_title: dict[str, list[int]] = {}
        self._asked_ids: set[str] = set()
        self._asked_titles = {""}

    def fetch_ids(self, ids: Iterable[str]) -> None:
        if new := [id for id in dict.fromkeys(ids) if id and id not in self._asked_ids]:
            self._asked_ids.update(new)
            keys = {key for _, key in self._store.keys(new)}
            self._take(self._store.papers(sorted(keys - self.papers.keys())))

    def fetch_titles(self, titles: Iterable[str]) -> None:
        if new := sorted({*map(title_key, titles)} - self._asked_titles):
            self._asked_titles.update(new)
            self._take(self._store.titled(new))

    def keys_of(self, *ids: str) -> list[int]:
        self.fetch_ids(ids)
        return list(dict.fromkeys(key for id in ids for key in self._by_id.get(id, ())))

    def titled(self, title: str) -> list[int]:
        self.fetch_titles([title])
        return self._by_title.get(key, []) if (key := title_key(title)) else []

    def _take(self, papers: dict[int, Paper]) -> None:
        for key, paper in papers.items():
            if key not in self.papers:
                self.papers[key] = paper
                self._by_title.setdefault(title_key(paper.title), []).append(key)
                for id in paper.ids:
                    self._by_id.setdefault(id, []).append(key)
