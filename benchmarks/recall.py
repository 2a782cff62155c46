"""Recall on the held-out queries, beside the ablation and the baselines."""

import asyncio
from dataclasses import replace

import numpy as np
from query_sets import arguments, library_of, query_sets

from citewalk.evaluation.metrics import estimate
from citewalk.evaluation.search import SYSTEMS, attempt, summarise
from citewalk.search.options import Options
from citewalk.search.workspace import Workspace

OFF_TOPIC_QUERIES = 5


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sets", nargs="+", help="default: all")
    parser.add_argument("--systems", nargs="*", default=SYSTEMS, choices=SYSTEMS)
    parser.add_argument(
        "--off-topic", action="store_true", help="also ask the other field's queries"
    )
    parser.add_argument("--max-papers", type=int, help="judge fewer, which is much quicker")
    options = parser.parse_args()
    sets, budget = query_sets(options.data), Options(max_papers=options.max_papers)
    for query_set in sets:
        if options.sets and query_set.name not in options.sets:
            continue
        with Workspace(library_of(query_set.collection, options)) as workspace:
            for system in options.systems:
                attempts = [
                    asyncio.run(attempt(system, q, workspace, budget)) for q in query_set.held_out
                ]
                figures = summarise(attempts)
                del figures["seconds"]  # scores are cached here; speed.py measures time
                if attempts[0].selected is not None:
                    store = workspace.library.store
                    answerable = [a for a in attempts if store.keys(a.query.relevant)]
                    figures["selects something"] = estimate([bool(a.selected) for a in answerable])
                    figures["selected"] = estimate([len(a.selected) for a in attempts])
                print(
                    query_set.name,
                    system,
                    *(f"{k} {v}" for k, v in figures.items()),
                    sep=" | ",
                    flush=True,
                )
    if options.off_topic:
        for collection in dict.fromkeys(each.collection for each in sets):
            foreign = [s for s in sets if (s.collection == "cs") != (collection == "cs")]
            queries = [replace(q, gold=()) for s in foreign for q in s.held_out[:OFF_TOPIC_QUERIES]]
            with Workspace(library_of(collection, options)) as workspace:
                attempts = [asyncio.run(attempt("citewalk", q, workspace, budget)) for q in queries]
            silent = np.mean([not each.selected for each in attempts])
            print(
                f"{collection}: nothing for {silent:.0%} of {len(queries)} off-topic queries",
                flush=True,
            )


if __name__ == "__main__":
    main()
