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
from scipy.special import expit, log_softmax

from citewalk.evaluation.queries import LabelledQuery
from citewalk.evaluation.search import run_query
from citewalk.search.engine import Engine
from citewalk.search.options import Options
from citewalk.search.ranking import Ranker, verdict_signal, weighted
from citewalk.search.run import Run
from citewalk.search.selector import BuiltInSelector
from citewalk.search.signals import Signals
from citewalk.search.weights import Weights, fitted_weights
from citewalk.search.workspace import Workspace

WEIGHTS_FILE = Path(__file__).parents[1] / "src/citewalk/search/weights.json"
DIRECT = ("bm25", "coverage", "title", "phrases", "cosine", "search_rank")
JUDGED, JUDGED_OFF_TOPIC, JUDGED_QUERIES, OFF_TOPIC_QUERIES = 30, 10, 40, 20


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
        signals["verdict"] = verdict_signal(pool.candidates)
        made.append(Example(signals, gold, each.weight * gold.sum() / len(each.query.gold)))
    return [example for example in made if example.gold.any()]


def fit_ranking(
    data: Sequence[Example], names: Sequence[str], signed: Sequence[str] = ()
) -> dict[str, float]:
    """Listwise: make the gold papers likely under a softmax over each query's pool.

    Evidence of relevance may only count for a paper, which keeps the weights from exploiting
    one collection's quirks. `signed` signals may count against it.
    """
    tables = [np.column_stack([example.signals[name] for name in names]) for example in data]
    total = sum(example.weight for example in data)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = 2e-4 * weights @ weights, 4e-4 * weights
        for table, example in zip(tables, data, strict=True):
            target, share = example.gold / example.gold.sum(), example.weight / total
            log_chances = log_softmax(table @ weights)
            value -= share * target @ log_chances
            slope = slope + share * (np.exp(log_chances) - target) @ table
        return value, slope

    bounds = [(None if name in signed else 0, None) for name in names]
    best = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return {name: round(float(weight), 3) for name, weight in zip(names, best, strict=True)}


def selector_signals(each: Crawl, weights: Weights, depth: int) -> Example:
    each.ranker(weights).rank(each.run)
    papers = [candidate.paper for candidate in each.run.eligible()[:depth]]
    signals = each.selector(weights).signals(each.run.request, papers)
    return Example(signals, each.is_gold(papers), each.weight)


def fit_selector(on_topic: list[Example], off_topic: list[Example]) -> dict[str, float]:
    """Logistic regression for the direction; then a threshold, since unlisted is not irrelevant.

    The threshold best separates requests that have an answer from those that have none.
    """
    names = list(on_topic[0].signals)
    data = on_topic + off_topic
    table = np.vstack([np.column_stack([e.signals[name] for name in names]) for e in data])
    gold = np.concatenate([example.gold for example in data])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = table @ weights
        return float(np.sum(np.logaddexp(0, odds) - gold * odds)), (expit(odds) - gold) @ table

    weights = dict(zip(names, minimize(loss, np.zeros(len(names)), jac=True).x, strict=True))
    answered, unanswered = (
        np.array([weighted(example.signals, weights).max() for example in group])
        for group in (on_topic, off_topic)
    )
    threshold = (np.quantile(answered, 0.05) + np.quantile(unanswered, 0.95)) / 2
    print(f"selects for {np.mean(answered > threshold):.0%} of requests with an answer,", end=" ")
    print(f"and for {np.mean(unanswered > threshold):.0%} of those without")
    weights["bias"] -= threshold
    return {name: round(float(weight), 3) for name, weight in weights.items()}


def fit_verdict(crawls: list[Crawl], weights: Weights) -> float:
    """The Selector's weight beside the other signals, among the papers that it has read."""
    data = []
    for each in crawls:
        selector = each.selector(weights)
        judged = each.run.eligible()[:JUDGED]
        verdicts = asyncio.run(selector.judge(each.run.request, [c.paper for c in judged]))
        each.run.record_judgements(judged, verdicts)
        for example in examples([each], replace(weights, verdict=0)):
            read = example.signals["verdict"] != 0
            rest = weighted(example.signals, weights.second_pass)
            signals = {"rest": rest[read], "verdict": example.signals["verdict"][read]}
            data.append(Example(signals, example.gold[read], example.weight))
    fitted = fit_ranking([example for example in data if example.gold.any()], ["rest", "verdict"])
    return round(fitted["verdict"] / fitted["rest"], 3)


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
    weights = replace(weights, first_pass=fit_ranking(examples(crawls, weights), DIRECT))
    data = examples(crawls, weights)
    names = [name for name in data[0].signals if name != "verdict"]
    weights = replace(weights, second_pass=fit_ranking(data, names, signed=["cited_at_all"]))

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
    weights = replace(weights, verdict=fit_verdict(judged, weights))
    WEIGHTS_FILE.write_text(json.dumps(asdict(weights), indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
