"""Recall, the selected set and calibration, on queries that the weights were not fitted on.

The small sets are cross-validated. "Left out" ranks the same candidates again, with weights that
were fitted without any query of that collection.
"""

import argparse
import asyncio
import json
from dataclasses import replace
from functools import partial
from itertools import pairwise
from unittest.mock import patch

import numpy as np
from fit import all_examples, fit_ranking, is_gold
from query_sets import QuerySet, arguments, kept, library_of, query_sets

from citewalk.evaluation.metrics import estimate, retrieval_metrics
from citewalk.evaluation.queries import LabelledQuery
from citewalk.evaluation.search import attempt, run_query
from citewalk.search.engine import Engine
from citewalk.search.ranking.weights import Weights, fitted_weights
from citewalk.search.run.effort import EFFORTS, NORMAL
from citewalk.search.run.options import Options
from citewalk.workspace import Workspace

FOLDS = 3
OFF_TOPIC_QUERIES = 3
BINS = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.01)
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
    chances = [each.judgement.probability for each in run.judged]
    row["verdicts"] = list(zip(chances, is_gold(query, run.judged), strict=True))
    if system == NORMAL:
        collection = query_set.collection
        others = refitted(f"without-{collection}", lambda s, _: s.collection != collection, options)
        ranker = Engine(workspace).ranker(run.request, run.options, others, "advise")
        run.record_ranking(ranker.rank(run.candidates))
        row["recall@50, left out"] = metrics()["recall@50"]
    return row


def print_calibration(verdicts: list[tuple[float, bool]]) -> None:
    chances, gold = np.array(verdicts).T
    for low, high in pairwise(BINS):
        if (inside := (chances >= low) & (chances < high)).any():
            print(
                f"  probability from {low}: {inside.sum()} papers, {gold[inside].mean():.1%} gold"
            )


def print_off_topic(sets: list[QuerySet], options: argparse.Namespace) -> None:
    selections = []
    for each in sets:
        queries: list[LabelledQuery] = each.tested[-OFF_TOPIC_QUERIES:]
        with Workspace(
            library_of("synergy" if each.collection == "cs" else "cs", options)
        ) as other:
            for query in queries:
                tried = attempt("citewalk", replace(query, gold=()), other, Options())
                selections.append(bool(asyncio.run(tried).selected))
    print(f"Something selected for {sum(selections)} of {len(selections)} off-topic queries")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sets", nargs="+", help="default: all")
    systems = (*EFFORTS, "no-expand", *BASELINES)
    parser.add_argument("--systems", nargs="*", default=list(EFFORTS), choices=systems)
    parser.add_argument("--limit", type=int, help="only the first queries of each set")
    parser.add_argument(
        "--off-topic", action="store_true", help="also ask the other field's queries"
    )
    options = parser.parse_args()
    sets = [s for s in query_sets(options.data) if s.name in (options.sets or [s.name])]
    for system in options.systems:
        verdicts = []
        for each in sets:
            with Workspace(library_of(each.collection, options)) as workspace:
                rows = [
                    kept(
                        options.kept / "recall" / f"{system}-{each.name}-{number}.pickle",
                        partial(measure, each, number, system, workspace, options),
                    )
                    for number in range(len(each.tested))[: options.limit]
                ]
            verdicts += [verdict for row in rows for verdict in row.pop("verdicts", ())]
            names = dict.fromkeys(name for row in rows for name in row if name != "seconds")
            figures = {name: estimate([row[name] for row in rows if name in row]) for name in names}
            cells = (f"{name} {value}" for name, value in figures.items())
            print(system, each.name, f"{len(rows)} queries", *cells, sep=" | ", flush=True)
            file = options.kept / f"recall-{system}-{each.name}.json"
            file.write_text(json.dumps(figures["recall@50"].mean), encoding="utf-8")
        if verdicts:
            print_calibration(verdicts)
    if options.off_topic:
        print_off_topic(sets, options)


if __name__ == "__main__":
    main()
