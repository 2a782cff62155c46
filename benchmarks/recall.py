"""Recall, on queries that the weights were not fitted on.

The small sets are cross-validated. "Left out" ranks the same candidates again, with weights that
were fitted without any query of that collection.
"""

import argparse
import asyncio
from functools import partial
from unittest.mock import patch

from fit import all_examples, fit_ranking
from query_sets import QuerySet, arguments, kept, library_of, query_sets

from citewalk.evaluation.metrics import estimate, retrieval_metrics
from citewalk.evaluation.search import attempt, run_query
from citewalk.search.engine import Engine
from citewalk.search.ranking.weights import Weights, fitted_weights
from citewalk.search.run.effort import EFFORTS, NORMAL
from citewalk.search.run.options import Options
from citewalk.workspace import Workspace

FOLDS = 3
BASELINES = ("bm25", "vectors", "hybrid", "hybrid-ce")


def refitted(name: str, keeps, options: argparse.Namespace) -> Weights:
    def fit() -> Weights:
        sets, examples = query_sets(options.data), all_examples(options)
        numbered = [(s, n, pair[0]) for s in sets for n, pair in enumerate(examples[s.name])]
        return fit_ranking([example for s, n, example in numbered if keeps(s, n)])

    return kept(options.kept / f"weights-{name}.pickle", fit)


def measure(
    query_set: QuerySet, number: int, system: str, workspace: Workspace, options: argparse.Namespace
) -> dict:
    query, weights = query_set.tested[number], fitted_weights()
    if system in BASELINES:
        return asyncio.run(attempt(system, query, workspace, Options())).metrics
    if query_set.is_cross_validated:
        fold = number % FOLDS
        weights = refitted(
            f"fold-{fold}", lambda s, n: not s.is_cross_validated or n % FOLDS != fold, options
        )
    chosen = Options(depth=0) if system == "no-expand" else Options(effort=system)
    with patch("citewalk.search.engine.fitted_weights", lambda: weights):
        run = asyncio.run(run_query(query, workspace, chosen))

    def metrics() -> dict[str, float]:
        selected = query.label([each.paper for each in run.eligible() if each.is_selected])
        ranked = query.label([each.paper for each in run.eligible()])
        return retrieval_metrics(ranked, selected, query.relevant) | {"selected": len(selected)}

    row = metrics() | {"judged": len(run.judged)}
    if workspace.library.store.keys(query.relevant):
        row["selects something"] = bool(row["selected"])
    if system == NORMAL:
        collection = query_set.collection
        others = refitted(f"without-{collection}", lambda s, _: s.collection != collection, options)
        ranker = Engine(workspace).ranker(run.request, run.options, others, "advise")
        run.record_ranking(ranker.rank(run.candidates))
        row["recall@50, left out"] = metrics()["recall@50"]
    return row


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sets", nargs="+", help="default: all")
    systems = (*EFFORTS, "no-expand", *BASELINES)
    parser.add_argument("--systems", nargs="*", default=list(EFFORTS), choices=systems)
    parser.add_argument("--limit", type=int, help="only the first queries of each set")
    options = parser.parse_args()
    sets = [s for s in query_sets(options.data) if s.name in (options.sets or [s.name])]
    for system in options.systems:
        for each in sets:
            with Workspace(library_of(each.collection, options)) as workspace:
                rows = [
                    kept(
                        options.kept / "recall" / f"{system}-{each.name}-{number}.pickle",
                        partial(measure, each, number, system, workspace, options),
                    )
                    for number in range(len(each.tested))[: options.limit]
                ]
            names = dict.fromkeys(name for row in rows for name in row if name != "seconds")
            figures = {name: estimate([row[name] for row in rows if name in row]) for name in names}
            cells = (f"{name} {value}" for name, value in figures.items())
            print(system, each.name, f"{len(rows)} queries", *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
