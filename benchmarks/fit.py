"""Fits the built-in tier's weights and writes src/citewalk/search/ranking/weights.json.

Only the fitting queries of query_sets.py are read. Crawls and signals use the present weights, so
after a change to the signals run it twice, deleting --kept in between.
"""

import argparse
import asyncio
from dataclasses import replace
from pathlib import Path

import numpy as np
from fitting import Example, fit_second_pass, fit_softmax, save_weights
from query_sets import QuerySet, arguments, kept, library_of, query_sets
from scipy.special import logit

from citewalk.evaluation.queries import LabelledQuery
from citewalk.evaluation.search import run_query
from citewalk.search.agents import built_in_selector
from citewalk.search.engine import Engine
from citewalk.search.ranking.ranker import weighted
from citewalk.search.ranking.weights import Weights, fitted_weights
from citewalk.search.run.options import Options
from citewalk.search.run.state import Run
from citewalk.workspace import Workspace

DIRECT = ("bm25", "coverage", "title", "phrases", "cosine", "search_rank")
SELECTED_FROM, SELECTOR_QUERIES, OFF_TOPIC_FROM, OFF_TOPIC_QUERIES = 20, 32, 8, 16


def crawl(query: LabelledQuery, workspace: Workspace, options: argparse.Namespace) -> Run:
    """With nothing judged: the Selector is by far the slowest part."""
    name = f"{Path(workspace.location).name}-{query.id.replace(':', '-')}.pickle"
    unjudged = Options(max_papers=0)
    file = options.kept / "crawls" / name
    return kept(file, lambda: asyncio.run(run_query(query, workspace, unjudged)))


def is_gold(query: LabelledQuery, candidates: list) -> np.ndarray:
    return np.isin(query.label([each.paper for each in candidates]), list(query.relevant))


def selector_example(name: str, query: LabelledQuery, run: Run, depth: int, workspace) -> Example:
    best = run.eligible()[:depth]
    signals = built_in_selector(workspace).signals(run.request, [each.paper for each in best])
    return Example(name, signals, 0, is_gold(query, best), len(query.relevant))


def examples_of(
    query_set: QuerySet, options: argparse.Namespace
) -> list[tuple[Example, Example | None]]:
    """For each fitting query, an example for the ranking and perhaps one for the Selector."""
    made = []
    with Workspace(library_of(query_set.collection, options)) as workspace:
        for number, query in enumerate(query_set.fitting):
            run = crawl(query, workspace, options)
            ranker = Engine(workspace).ranker(run.request, run.options, fitted_weights(), "advise")
            pool, signals, agreement = ranker.evidence(run.candidates)
            gold = is_gold(query, pool.candidates)
            made.append(
                (
                    Example(query_set.name, signals, agreement, gold, len(query.relevant)),
                    selector_example(query_set.name, query, run, SELECTED_FROM, workspace)
                    if number < SELECTOR_QUERIES
                    else None,
                )
            )
    return made


def all_examples(options: argparse.Namespace) -> dict[str, list[tuple[Example, Example | None]]]:
    return {
        each.name: kept(
            options.kept / f"examples-{each.name}.pickle", lambda s=each: examples_of(s, options)
        )
        for each in query_sets(options.data)
    }


def fit_ranking(examples: list[Example]) -> Weights:
    weights = replace(fitted_weights(), first_pass=fit_softmax(examples, DIRECT))
    return fit_second_pass(examples, weights)


def off_topic_examples(options: argparse.Namespace) -> list[Example]:
    """The medical queries on the AI papers, and the other way round."""
    made = []
    for each in query_sets(options.data):
        elsewhere = "cystic-fibrosis" if each.collection == "cs" else "cs"
        with Workspace(library_of(elsewhere, options)) as workspace:
            for query in each.fitting[:OFF_TOPIC_QUERIES]:
                if (run := crawl(query, workspace, options)).eligible():
                    made.append(selector_example(each.name, query, run, OFF_TOPIC_FROM, workspace))
    return made


def fit_selector(on_topic: list[Example], off_topic: list[Example]) -> dict[str, float]:
    """Unlisted is not irrelevant, so the labels give only the order within each request.

    A yes is then as strict as it can be while 99% of the requests with an answer get one, and the
    best paper for a typical off-topic request gets a probability of 1%.
    """
    weights = fit_softmax(on_topic, ["cross_encoder", "cosine"])
    answered, unanswered = (
        np.array([weighted(example.signals, weights).max() for example in group])
        for group in (on_topic, off_topic)
    )
    weights["bias"] = -(threshold := np.quantile(answered, 0.01))
    scale = logit(0.01) / (np.median(unanswered) - threshold)
    return {name: round(float(scale * weight), 3) for name, weight in weights.items()}


def main() -> None:
    options = arguments(__doc__).parse_args()
    pairs = [pair for each in all_examples(options).values() for pair in each]
    weights = fit_ranking([ranking for ranking, _ in pairs])
    on_topic = [selecting for _, selecting in pairs if selecting]
    weights = replace(weights, selector=fit_selector(on_topic, off_topic_examples(options)))
    save_weights(weights)


if __name__ == "__main__":
    main()
