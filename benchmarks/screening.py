"""Papers read to reach 95% recall, beside ASReview's default model, and when the test stops.

The data's labels stand in for the screener. A start is one relevant and one irrelevant paper, at
random, which both methods are given. Both refit whenever the papers read have grown by an eighth.
Each review is screened with the constants that suit the other seven best.
"""

import asyncio
import json
import lzma
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product
from pathlib import Path
from unittest.mock import patch

import numpy as np
from asreview import ActiveLearningCycle
from asreview.models.models import get_ai_config
from pandas import DataFrame
from query_sets import arguments, kept, library_of

from citewalk.core.ids import canonical_id
from citewalk.core.spec import SearchSpec
from citewalk.evaluation.queries import LabelledQuery, read_queries
from citewalk.review.screening_pool import ScreeningPool
from citewalk.review.stopping import stopping_test
from citewalk.search.engine import Engine
from citewalk.search.ranking import learning
from citewalk.search.run.options import Options
from citewalk.workspace import Workspace

# SYNERGY's file holds the pools one after another. No link crosses these cuts; where a few
# unlinked papers leave a choice, their titles settle it.
CUTS = (0, 1622, 1880, 3052, 3933, 4908, 5273, 6223, 6948)
LEVELS = {
    "_MEANING": (0.08, 0.16, 0.32),
    "_NEIGHBOURS": (0.0, 0.2, 0.5),
    "_CO_CITATION": (0.0, 0.2, 0.5),
    "_RIDGE": (1.5, 3.0, 6.0),
    "_FIRST_RANKING": (0.04, 0.08, 0.14),
    "_WEIGHT_OF_A_YES": (1.0, 1.5, 2.0),
}
Scores = Callable[[np.ndarray], np.ndarray]


@dataclass
class Review:
    name: str
    pool: ScreeningPool
    relevant: np.ndarray

    @cached_property
    def features(self) -> tuple:
        return self.pool.features(), self.pool.links()

    def citewalk(self, **constants: float) -> Scores:
        with patch.dict(vars(learning), constants):
            learner = learning.Learner(*self.features)

        def scores(labels: np.ndarray) -> np.ndarray:
            with patch.dict(vars(learning), constants):
                return learner.scores(self.pool.first_scores, labels)

        return scores

    def asreview(self) -> Scores:
        cycle = ActiveLearningCycle.from_meta(get_ai_config()["value"])
        texts = [{"title": c.paper.title, "abstract": c.paper.abstract} for c in self.pool.papers]
        features = cycle.transform(DataFrame(texts))

        def scores(labels: np.ndarray) -> np.ndarray:
            if len(set(labels[seen := np.flatnonzero(labels)])) < 2:  # it needs a yes and a no
                return self.pool.first_scores
            cycle.fit(features[seen], (labels[seen] > 0).astype(int))
            return -np.argsort(cycle.rank(features))

        return scores

    def start(self, seed: int) -> list[int]:
        random = np.random.default_rng(seed)
        return [random.choice(np.flatnonzero(self.relevant == kind)) for kind in (True, False)]

    def order(self, scores: Scores, start: list[int], share: float = 1.0) -> np.ndarray:
        """Whether each paper read was relevant. Those after that share of them are unsorted."""
        read, labels = list(start), np.zeros(len(self.relevant), int)
        while self.relevant[read].sum() < share * self.relevant.sum():
            labels[read] = 2 * self.relevant[read] - 1
            rest = np.flatnonzero(labels == 0)
            best = np.argsort(-scores(labels)[rest], kind="stable")
            read += rest[best[: max(2, len(read) // 8)]].tolist()
        return np.append(self.relevant[read], np.delete(self.relevant, read))


def read_to_95(order: np.ndarray) -> int:
    return int(np.argmax(100 * order.cumsum() >= 95 * order.sum())) + 1


def stop(order: np.ndarray, given: int) -> int:
    """The papers read when the test first allows it, if it is looked at after every decision."""
    read = given
    while True:
        unread, found = len(order) - np.arange(given, read), int(order[:read].sum())
        test = stopping_test(order[given:read], unread, found=found, left=len(order) - read)
        if test.can_stop:
            return read
        hits = np.flatnonzero(order[read : read + test.more_needed])
        read += hits[0] + 1 if len(hits) else test.more_needed


def tried(review: Review) -> np.ndarray:
    """For each constant and level, how late the last fifth of the relevant papers come.

    The 27 trials are an orthogonal array: each pair of levels meets equally often.
    """
    lateness = np.zeros((len(LEVELS), 3))
    for a, b, c in product(range(3), repeat=3):
        levels = np.array([a, b, c, a + b + c, a + b + 2 * c, a + 2 * b + c]) % 3
        order = review.order(review.citewalk(**constants_at(levels)), [])
        places = np.flatnonzero(order) + 1
        lateness[np.arange(len(LEVELS)), levels] += np.log(places[len(places) * 4 // 5 :]).mean()
    return lateness


def constants_at(levels: np.ndarray) -> dict[str, float]:
    return {name: LEVELS[name][level] for name, level in zip(LEVELS, levels, strict=True)}


def review_of(query: LabelledQuery, workspace: Workspace, hidden: list[str]) -> Review:
    engine = Engine(workspace)
    options = Options(library=workspace.location, screen=True, max_papers=0, hidden=tuple(hidden))
    asyncio.run(engine.carry_out(run := engine.new_run(SearchSpec(query.text), options)))
    pool = ScreeningPool(run, lambda: nullcontext(workspace))
    names = query.label([candidate.paper for candidate in pool.papers])
    return Review(query.id, pool, np.isin(names, list(query.relevant)))


def synergy(folder: Path, workspace: Workspace) -> Iterator[Review]:
    with lzma.open(folder / "papers.jsonl.xz", "rt", encoding="utf-8") as file:
        ids = [canonical_id(json.loads(line)["id"]) for line in file]
    queries = read_queries(folder / "queries.jsonl")
    for query, (start, end) in zip(queries, pairwise(CUTS), strict=True):
        assert query.relevant <= set(ids[start:end])
        yield review_of(query, workspace, ids[:start] + ids[end:])


def compare(review: Review, starts: list[list[int]], **constants: float) -> dict[str, float]:
    ours, theirs = review.citewalk(**constants), review.asreview()
    unlinked = review.citewalk(**constants | {"_NEIGHBOURS": 0.0, "_CO_CITATION": 0.0})
    orders = [review.order(ours, start) for start in starts]
    stops = [stop(order, len(start)) for order, start in zip(orders, starts, strict=True)]
    recalls = np.array(
        [order[:n].sum() / order.sum() for order, n in zip(orders, stops, strict=True)]
    )
    return {
        "pool": len(review.relevant),
        "relevant": review.relevant.sum(),
        "ASReview": np.mean([read_to_95(review.order(theirs, start, 0.95)) for start in starts]),
        "citewalk": np.mean([*map(read_to_95, orders)]),
        "no links": np.mean([read_to_95(review.order(unlinked, s, 0.95)) for s in starts[:5]]),
        "read at stop": np.mean(stops),
        "too early": (recalls < 0.95).sum(),
        "least recall": recalls.min(),
    }


def show(rows: dict[str, dict[str, float]]) -> None:
    table = DataFrame(rows).T
    print(table.round(2).to_string(), table.sum().round().to_string(), sep="\n")
    for name in ("citewalk", "no links"):
        ratios = table[name] / table["ASReview"]
        print(
            f"{name} over ASReview: {table[name].sum() / table['ASReview'].sum():.3f} in all, "
            f"{ratios.mean():.3f} on average, fewer in {(ratios < 1).sum()} of {len(ratios)}"
        )
    saved = 1 - table["read at stop"] / table["pool"]
    print(f"Saved at the stop: {np.average(saved, weights=table['pool']):.3f}", flush=True)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--starts", type=int, default=20)
    options = parser.parse_args()
    with Workspace(library_of("synergy", options)) as workspace:
        reviews = list(synergy(options.data / "synergy", workspace))
        trials = kept(options.kept / "screening", lambda: np.array([*map(tried, reviews)]))
        print("Best for all eight:", constants_at(trials.sum(axis=0).argmin(axis=1)), flush=True)
        rows = {}
        for review, own in zip(reviews, trials, strict=True):
            constants = constants_at((trials.sum(axis=0) - own).argmin(axis=1))
            starts = [review.start(seed) for seed in range(options.starts)]
            rows[review.name] = compare(review, starts, **constants)
        show(rows)
    with Workspace(library_of("cystic-fibrosis", options)) as workspace:
        queries = read_queries(options.data / "cystic-fibrosis" / "queries.jsonl")[::5]
        show({query.id: compare(review_of(query, workspace, []), [[]]) for query in queries})


if __name__ == "__main__":
    main()
