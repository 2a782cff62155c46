"""Can a run estimate what share of the relevant papers it has selected?

Two estimators are compared with the truth and with a constant guess. Each is also tried after a
linear correction. The constant and the correction come from other cystic fibrosis queries.
"""

import asyncio
from dataclasses import replace

import numpy as np
from query_sets import arguments, library_of, query_sets

from citewalk.evaluation.metrics import estimate
from citewalk.evaluation.queries import LabelledQuery
from citewalk.evaluation.search import run_query
from citewalk.search.results.coverage import coverage_of
from citewalk.search.run.actions import Search
from citewalk.search.run.options import Options
from citewalk.search.run.state import Run
from citewalk.workspace import Workspace


def saturation(run: Run) -> float:
    """Fit found = total * (1 - exp(-judged / tau)) to the discovery curve."""
    curve = np.array(coverage_of(run).curve, float)
    if not curve.any():
        return 0.0
    shapes = 1 - np.exp(-np.arange(1, len(curve) + 1) / np.geomspace(1, 1000, 200)[:, None])
    totals = shapes @ curve / (shapes**2).sum(axis=1)
    best = ((totals[:, None] * shapes - curve) ** 2).sum(axis=1).argmin()
    return min(1.0, curve[-1] / totals[best])


def capture_recapture(run: Run) -> float:
    """Chapman's estimate, from the overlap of the search and the citation routes."""
    routes = [
        {isinstance(finding.step.action, Search) for finding in candidate.findings}
        for candidate in run.candidates
        if candidate.is_selected
    ]
    searched, cited = (sum(route in each for each in routes) for route in (True, False))
    total = (searched + 1) * (cited + 1) / (sum(len(each) == 2 for each in routes) + 1) - 1
    return min(1.0, len(routes) / total) if routes else 0.0


def measure(queries: list[LabelledQuery], library: str) -> dict[str, np.ndarray]:
    rows = []
    with Workspace(library) as workspace:
        for query in queries:
            run = asyncio.run(run_query(query, workspace, Options()))
            selected = query.label([c.paper for c in run.eligible() if c.is_selected])
            truth = len(query.relevant.intersection(selected)) / len(query.relevant)
            rows.append((truth, saturation(run), capture_recapture(run)))
    return dict(zip(("truth", "saturation", "capture-recapture"), np.array(rows).T, strict=True))


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--limit", type=int, help="the most queries to take from each set")
    options = parser.parse_args()
    sets = [each for each in query_sets(options.data) if each.collection != "cs"]
    fibrosis, reviews = sets
    sets = [replace(fibrosis, tested=fibrosis.tested[::2]), reviews]
    fitting = measure(
        fibrosis.fitting[1::2][: options.limit], library_of(fibrosis.collection, options)
    )
    fitting_truth = fitting.pop("truth")
    for query_set in sets:
        guesses = measure(
            query_set.tested[: options.limit], library_of(query_set.collection, options)
        )
        truth = guesses.pop("truth")
        for name, values in fitting.items():
            correction = np.polyfit(values, fitting_truth, 1)
            guesses[f"{name}, corrected"] = np.polyval(correction, guesses[name])
        guesses["constant"] = np.full(len(truth), np.median(fitting_truth))
        print(f"{query_set.name}: true recall {truth.mean():.3f}; mean absolute error of")
        for name, guess in guesses.items():
            print(f"  {name}: {estimate(np.abs(guess - truth).tolist())}")


if __name__ == "__main__":
    main()
