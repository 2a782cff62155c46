"""Screening with feedback on SYNERGY, where the review authors' labels stand in for the user.

The user sees the next 10 papers each round. Every method starts from the same first 10, and goes
on down the first ranking until it has seen a yes and a no, which ASReview needs.
"""

import asyncio
import copy

import numpy as np
from asreview import ActiveLearningCycle, ActiveLearningCycleData
from asreview.models.models import get_ai_config
from pandas import DataFrame
from query_sets import arguments, library_of, query_sets

from citewalk.evaluation.queries import LabelledQuery
from citewalk.evaluation.search import run_query
from citewalk.search.engine import Engine
from citewalk.search.run.decisions import Mark
from citewalk.search.run.options import Options
from citewalk.search.run.state import Run
from citewalk.search.sequels import prepare_resume
from citewalk.workspace import Workspace

ROUND, SEEN = 10, 200


def with_citewalk(
    run: Run, start: list[str], gold: set[str], workspace: Workspace, judged: int
) -> list[str]:
    """Mark, then `runs resume`."""
    run, seen = copy.deepcopy(run), list(start)
    while len(seen) < SEEN:
        for id in seen:
            run.find(id).mark = Mark("yes" if id in gold else "no")
        prepare_resume(run, judged, None)
        asyncio.run(Engine(workspace).carry_out(run))
        seen += [c.paper.id for c in run.eligible() if not c.mark][:ROUND]
    return seen


def with_asreview(ids: list[str], features: object, start: list[str], gold: set[str]) -> list[str]:
    cycle = default_cycle()
    seen = [ids.index(id) for id in start]
    while len(seen) < SEEN:
        cycle.fit(features[seen], np.array([ids[place] in gold for place in seen], int))
        rest = np.setdiff1d(np.arange(len(ids)), seen)
        seen += rest[cycle.rank(features[rest])[:ROUND]].tolist()
    return [ids[place] for place in seen]


def default_cycle() -> ActiveLearningCycle:
    config: ActiveLearningCycleData = get_ai_config()["value"]
    return ActiveLearningCycle.from_meta(config)


def starting_papers(ranking: list[str], gold: set[str]) -> list[str]:
    for end in range(ROUND, SEEN, ROUND):
        if len({id in gold for id in ranking[:end]}) == 2:
            return ranking[:end]
    return ranking[:SEEN]


def compare(
    query: LabelledQuery, workspace: Workspace, ids: list[str], features: object, judged: int
) -> dict[str, float]:
    run = asyncio.run(run_query(query, workspace, Options(max_papers=SEEN)))
    ranking, gold = [candidate.paper.id for candidate in run.eligible()], query.relevant
    start = starting_papers(ranking, gold)
    seen = {
        "no feedback": ranking[:SEEN],
        "citewalk": with_citewalk(run, start, gold, workspace, judged),
        "ASReview": with_asreview(ids, features, start, gold),
    }
    return {name: len(gold.intersection(papers)) / len(gold) for name, papers in seen.items()}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--judged", type=int, default=0, help="the Selector's budget per round")
    options = parser.parse_args()
    [reviews] = [each for each in query_sets(options.data) if each.name == "synergy"]
    with Workspace(library_of(reviews.collection, options)) as workspace:
        papers = list(workspace.library.store.every_paper())
        texts = DataFrame(
            {"title": [p.title for p in papers], "abstract": [p.abstract for p in papers]}
        )
        ids, features = [paper.id for paper in papers], default_cycle().transform(texts)
        rows = {}
        for query in reviews.tested:
            rows[query.id] = compare(query, workspace, ids, features, options.judged)
            print(
                query.id,
                {name: round(value, 3) for name, value in rows[query.id].items()},
                flush=True,
            )
    print(f"Mean recall after {SEEN} papers:\n{DataFrame(rows).mean(axis=1).round(3).to_string()}")


if __name__ == "__main__":
    main()
