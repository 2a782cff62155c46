"""Fits the built-in tier's weights and writes src/citewalk/search/weights.json.

Only the fitting queries of query_sets.py are read. Crawls use the present weights, so run it
twice after a change to the signals.
"""

import asyncio
import json
import pickle
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from query_sets import arguments, library_of, query_sets
from scipy.optimize import minimize
from scipy.special import log_softmax, logit

from citewalk.evaluation.queries import LabelledQuery
from citewalk.evaluation.search import run_query
from citewalk.search.engine import Engine
from citewalk.search.options import Options
from citewalk.search.ranking import Ranker, weighted
from citewalk.search.run import Run
from citewalk.search.selector import BuiltInSelector
from citewalk.search.signals import Signals
from citewalk.search.weights import Weights, fitted_weights
from citewalk.search.workspace import Workspace

WEIGHTS_FILE = Path(__file__).parents[1] / "src/citewalk/search/weights.json"
DIRECT = ("bm25", "coverage", "title", "phrases", "cosine", "search_rank")
OFTEN_MISSING = ("search_rank", "cited_in_passage", "co_cited_in_sentence")
PENALTY = 0.05
JUDGED, JUDGED_OFF_TOPIC, JUDGED_QUERIES, OFF_TOPIC_QUERIES = 20, 8, 32, 16


@dataclass
class Crawl:
    query: LabelledQuery
    workspace: Workspace
    run: Run
    weight: float
    """Each query set counts equally."""
    _ranker: Ranker | None = None

    def is_gold(self, papers: list) -> np.ndarray:
        return np.array([name in self.query.relevant for name in self.query.label(papers)])

    def selector(self, weights: Weights) -> BuiltInSelector:
        space = self.workspace
        return BuiltInSelector(space.cross_encoder, space.embedder, space.vectors_of, weights)

    def ranker(self, weights: Weights) -> Ranker:
        """Always the same one, since it remembers the papers' terms."""
        self._ranker = self._ranker or Engine(self.workspace).ranker(self.run, weights)
        self._ranker.weights = weights
        return self._ranker


@dataclass
class Example:
    signals: Signals
    gold: np.ndarray
    weight: float


def crawl(query: LabelledQuery, workspace: Workspace, kept: Path | None) -> Run:
    """A crawl with nothing judged: the Selector is by far the slowest part."""
    file = kept and kept / f"{Path(workspace.location).name}-{query.id.replace(':', '-')}.pickle"
    if file and file.exists():
        return pickle.loads(file.read_bytes())
    run = asyncio.run(run_query(query, workspace, Options(max_papers=0)))
    if file:
        file.write_bytes(pickle.dumps(run))
    return run


def examples(crawls: Sequence[Crawl], weights: Weights) -> list[Example]:
    made = []
    for each in crawls:
        pool, signals = each.ranker(weights).signals(each.run)
        gold = each.is_gold([candidate.paper for candidate in pool.candidates])
        made.append(Example(signals, gold, each.weight * gold.sum() / len(each.query.gold)))
    return [example for example in made if example.gold.any()]


def with_poorer_copies(data: list[Example]) -> list[Example]:
    """Each example also without what many sources lack, so that the other signals can stand in."""
    return data + [
        replace(e, signals={name: v * (name not in OFTEN_MISSING) for name, v in e.signals.items()})
        for e in data
    ]


def fit_ranking(data: Sequence[Example], names: Sequence[str]) -> dict[str, float]:
    """Listwise: make the gold papers likely under a softmax over each query's pool.

    Evidence of relevance may only count for a paper, which keeps the weights from exploiting
    one collection's quirks.
    """
    tables = [np.column_stack([example.signals[name] for name in names]) for example in data]
    spread = np.vstack(tables).std(axis=0)  # so that the penalty treats all signals alike
    tables = [table / spread for table in tables]
    total = sum(example.weight for example in data)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = PENALTY * weights @ weights, 2 * PENALTY * weights
        for table, example in zip(tables, data, strict=True):
            target, share = example.gold / example.gold.sum(), example.weight / total
            log_chances = log_softmax(table @ weights)
            value -= share * target @ log_chances
            slope = slope + share * (np.exp(log_chances) - target) @ table
        return value, slope

    bounds = [(0, None)] * len(names)
    best = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return {name: round(float(w), 3) for name, w in zip(names, best / spread, strict=True)}


def selector_signals(each: Crawl, weights: Weights, depth: int) -> Example:
    each.ranker(weights).rank(each.run)
    papers = [candidate.paper for candidate in each.run.eligible()[:depth]]
    signals = each.selector(weights).signals(each.run.request, papers)
    return Example(signals, each.is_gold(papers), each.weight)


def fit_selector(on_topic: list[Example], off_topic: list[Example]) -> dict[str, float]:
    """Unlisted is not irrelevant, so the labels give only the order within each request.

    A yes is then as strict as it can be while 99% of the requests with an answer get one, and the
    best paper for a typical off-topic request gets a probability of 1%.
    """
    weights = fit_ranking([e for e in on_topic if e.gold.any()], ["cross_encoder", "cosine"])
    answered, unanswered = (
        np.array([weighted(example.signals, weights).max() for example in group])
        for group in (on_topic, off_topic)
    )
    weights["bias"] = -(threshold := np.quantile(answered, 0.01))
    scale = logit(0.01) / (np.median(unanswered) - threshold)
    return {name: round(float(scale * weight), 3) for name, weight in weights.items()}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--keep-crawls", type=Path, help="a folder in which to keep and reuse them")
    options = parser.parse_args()
    if options.keep_crawls:
        options.keep_crawls.mkdir(parents=True, exist_ok=True)
    sets = [each for each in query_sets(options.data) if each.fitting]
    workspaces = {
        name: Workspace(library_of(name, options)) for name in {s.collection for s in sets}
    }

    def crawled(queries: list[LabelledQuery], collection: str) -> list[Crawl]:
        workspace = workspaces[collection]
        return [
            Crawl(query, workspace, crawl(query, workspace, options.keep_crawls), 1 / len(queries))
            for query in queries
        ]

    by_set = [crawled(each.fitting, each.collection) for each in sets]
    crawls = [each for group in by_set for each in group]
    weights = fitted_weights()
    data = with_poorer_copies(examples(crawls, weights))
    weights = replace(weights, first_pass=fit_ranking(data, DIRECT))
    data = with_poorer_copies(examples(crawls, weights))
    weights = replace(weights, second_pass=fit_ranking(data, list(data[0].signals)))

    judged = [each for group in by_set for each in group[:JUDGED_QUERIES]]
    elsewhere = [
        each
        for query_set in sets
        for collection in workspaces.keys() - {query_set.collection}
        for each in crawled(query_set.fitting[:OFF_TOPIC_QUERIES], collection)
        if each.run.candidates
    ]
    on_topic = [selector_signals(each, weights, JUDGED) for each in judged]
    off_topic = [selector_signals(each, weights, JUDGED_OFF_TOPIC) for each in elsewhere]
    weights = replace(weights, selector=fit_selector(on_topic, off_topic))
    WEIGHTS_FILE.write_text(json.dumps(asdict(weights), indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
