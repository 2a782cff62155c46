"""A run held in memory for screening, with the features from which its order is learned."""

import threading
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from citewalk.core.errors import CitewalkError
from citewalk.core.text import title_key
from citewalk.library.store import Store
from citewalk.models.encoders import unit
from citewalk.review.marking import OpenWorkspace
from citewalk.search.ranking.learning import Learner
from citewalk.search.ranking.link_signals import crawled_links
from citewalk.search.ranking.pool_text import Vocabulary
from citewalk.search.ranking.signals import Pool
from citewalk.search.ranking.sparse import Array
from citewalk.search.run.state import Run

_BATCH = 1000


class ScreeningPool:
    """A paper is known by its place, which is its rank by score. No decision changes this."""

    def __init__(self, run: Run, opener: OpenWorkspace | None = None) -> None:
        self.run = run
        self.papers = sorted(run.candidates, key=lambda c: (-c.score, c.paper.id))
        self.place_of = {id: place for place, c in enumerate(self.papers) for id in c.paper.ids}
        self.admitted = np.array([not run.filtered_by(c.paper) for c in self.papers], bool)
        self.seeds = np.array([c.is_seed for c in self.papers], bool)
        searched = np.array([bool(c.findings) for c in self.papers], bool)
        self.found = int((self.admitted & searched).sum())
        """Without the papers that people brought in by marking them."""
        self.first_scores = -np.arange(len(self.papers), dtype=float)
        self._opener = opener
        self._learner: Learner | None = None
        self._building = threading.Lock()

    def scores(self, labels: Array) -> Array:
        with self._building:
            self._learner = self._learner or Learner(self.features(), self.links())
        return self._learner.scores(self.first_scores, labels)

    def features(self) -> Pool:
        width = max((len(c.vector) for c in self.papers if c.vector is not None), default=1)
        absent = np.zeros(width, np.int8)
        vectors = np.array([absent if c.vector is None else c.vector for c in self.papers])
        return Pool(self.papers, Vocabulary().matrix([c.paper for c in self.papers]), unit(vectors))

    def links(self) -> list[tuple[int, int]]:
        links = [*crawled_links(self.papers)]
        if self._opener and self.run.options.library:
            # A review that came as a file has no library, and makes do with the crawl's links.
            with suppress(CitewalkError), self._opener() as workspace:
                links += self._held_links(workspace.library.store) if workspace.library else ()
        return links

    def _held_links(self, store: Store) -> Iterator[tuple[int, int]]:
        places = {key: self.place_of[id] for id, key in store.keys(self.place_of)}
        titled: dict[str, int | None] = {"": None}
        for place, candidate in enumerate(self.papers):
            title = title_key(candidate.paper.title)
            titled[title] = None if title in titled else place
        keys = list(places)
        for start in range(0, len(keys), _BATCH):
            for key, references in store.references(keys[start : start + _BATCH]).items():
                for entry in references:
                    cited = self.place_of.get(entry.id)
                    cited = titled.get(title_key(entry.title)) if cited is None else cited
                    if cited is not None and cited != places[key]:
                        yield places[key], cited
