"""What `runs resume` gains from marks. The data's labels stand in for the user.

The user marks the next 20 papers, and resumes. The Selector reads nothing.
"""

import asyncio
from statistics import mean

from query_sets import arguments, library_of

from citewalk.evaluation.queries import LabelledQuery, read_queries
from citewalk.evaluation.search import run_query
from citewalk.search.engine import Engine
from citewalk.search.run.decisions import Mark
from citewalk.search.run.options import Options
from citewalk.search.sequels import prepare_resume
from citewalk.workspace import Workspace

ROUND = 20
COLLECTIONS = {"synergy": (1, 200), "cystic-fibrosis": (5, 60)}
"""The step between the queries taken, and how many papers are seen."""


def recalls(query: LabelledQuery, workspace: Workspace, most: int) -> tuple[float, float]:
    """Without marks, and with them."""
    run, gold = asyncio.run(run_query(query, workspace, Options(max_papers=0))), query.relevant
    ranking = [candidate.paper.id for candidate in run.eligible()]
    seen = ranking[:ROUND]
    for _ in range(most // ROUND - 1):
        for id in seen:
            run.find(id).mark = Mark("yes" if id in gold else "no")
        prepare_resume(run, 0, None)
        asyncio.run(Engine(workspace).carry_out(run))
        seen += [c.paper.id for c in run.eligible() if not c.mark][:ROUND]
    return len(gold & {*ranking[:most]}) / len(gold), len(gold & {*seen}) / len(gold)


def main() -> None:
    options = arguments(__doc__).parse_args()
    for name, (every, most) in COLLECTIONS.items():
        queries = read_queries(options.data / name / "queries.jsonl")[::every]
        with Workspace(library_of(name, options)) as workspace:
            rows = [recalls(query, workspace, most) for query in queries]
        unaided, aided = map(mean, zip(*rows, strict=True))
        print(
            f"{name}, {len(rows)} queries: recall after {most} papers is {unaided:.3f} without "
            f"marks and {aided:.3f} with them; better in {sum(a < b for a, b in rows)}, "
            f"worse in {sum(a > b for a, b in rows)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
