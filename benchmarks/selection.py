"""How right the Selector's yes and maybe are. With --fit, writes the weights of a paper's standing.

Each query is searched once and kept, and its decisions come from weights fitted without it, in
three folds. "By match alone" takes every paper whose own match is 0.5 or more.
"""

import argparse
import asyncio
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
from fit import is_gold
from fitting import fit_logistic, save_weights
from query_sets import arguments, kept, library_of, query_sets

from citewalk.evaluation.metrics import Estimate
from citewalk.evaluation.queries import LabelledQuery
from citewalk.evaluation.search import run_query
from citewalk.search.engine import Engine
from citewalk.search.ranking.weights import fitted_weights
from citewalk.search.run.options import Options
from citewalk.search.selecting.shortlist import field_of, rivals_in
from citewalk.search.selecting.standing import Field, signals, standings
from citewalk.workspace import Workspace

SETS = ("real", "auto", "litsearch", "cystic-fibrosis", "synergy")
FOLDS, SMALL_SET, OFF_TOPIC_QUERIES = 3, 25, 4
DEPTH = 60  # judged or not, since how deep the judging goes depends on the matches
BINS = (0, 0.1, 0.3, 0.5, 0.7, 1.01)


@dataclass
class Search:
    query_set: str
    fold: int
    field: Field
    gold: np.ndarray
    all_gold: int

    @property
    def judged(self) -> np.ndarray:
        return ~np.isnan(self.field.matches)


def field_and_gold(query: LabelledQuery, workspace: Workspace, judged: int | None) -> tuple:
    run = asyncio.run(run_query(query, workspace, Options(max_papers=judged)))
    ranker = Engine(workspace).ranker(run.request, run.options, fitted_weights(), "advise")
    agreement = ranker.evidence(run.candidates).agreement if run.candidates else 0.0
    rivals = rivals_in(run)
    return field_of(run.request, rivals, agreement), is_gold(query, rivals)


def searches_of(options: argparse.Namespace, *, off_topic: bool = False) -> list[Search]:
    made = []
    for each in (s for s in query_sets(options.data) if s.name in SETS):
        is_large, collection = not each.is_cross_validated, each.collection
        queries = each.tested[: options.limit if is_large else None]
        judged = options.max_papers if is_large else None
        if off_topic:
            queries, judged = queries[:OFF_TOPIC_QUERIES], None
            collection = "synergy" if collection == "cs" else "cs"
        with Workspace(library_of(collection, options)) as workspace:
            for number, query in enumerate(queries):
                file = options.kept / "selection" / f"{each.name}-{number}-{collection}.pickle"
                found = kept(file, partial(field_and_gold, query, workspace, judged))
                made.append(Search(each.name, number % FOLDS, *found, len(query.relevant)))
    return made


def fit(searches: list[Search]) -> dict[str, float]:
    """The sets count about equally: one with many gold papers would else drown the others."""
    sizes, golds = Counter(each.query_set for each in searches), Counter()
    for each in searches:
        golds[each.query_set] += each.gold[:DEPTH].sum() / sizes[each.query_set]
    used = [each for each in searches if each.judged.any()]
    counts = [
        SMALL_SET / max(sizes[each.query_set], SMALL_SET) / golds[each.query_set] ** 0.25
        for each in used
    ]
    return fit_logistic(
        [{name: v[:DEPTH] for name, v in signals(each.field).items()} for each in used],
        [each.gold[:DEPTH] for each in used],
        np.repeat(counts, [len(each.gold[:DEPTH]) for each in used]),
        penalty=0.5,
    )


def figures(searches: list[Search], chosen: list[np.ndarray]) -> str:
    """Precision and recall are means over the queries, and F1 is of those means."""
    right = np.array([s.gold[c].sum() for s, c in zip(searches, chosen, strict=True)])
    sizes = np.array([each.sum() for each in chosen])
    rows = np.column_stack([right / np.maximum(sizes, 1), right / [s.all_gold for s in searches]])

    def f1(rows: np.ndarray) -> float:
        precision, recall = rows.mean(axis=0)
        return 2 * precision * recall / max(precision + recall, 1e-9)

    samples = np.random.default_rng(0).choice(rows, (1000, len(rows)))
    interval = Estimate(f1(rows), *np.quantile([*map(f1, samples)], (0.025, 0.975)))
    precision, recall = rows.mean(axis=0)
    return f"{sizes.mean():.1f} papers, P {precision:.3f}, R {recall:.3f}, F1 {interval}"


def report(searches: list[Search]) -> None:
    weights = [fit([each for each in searches if each.fold != fold]) for fold in range(FOLDS)]
    verdicts = []
    for name in SETS:
        own, ways = [each for each in searches if each.query_set == name], {}
        for each in own:
            decisions, chances = standings(each.field, weights[each.fold])
            allowed, decisions = each.field.in_play & each.judged, np.array(decisions, str)
            for way, chosen in {
                "yes": allowed & (decisions == "yes"),
                "yes and maybe": allowed & (decisions != "no"),
                "by match alone": allowed & (each.field.matches >= 0.5),
                "best 50": np.arange(len(decisions)) < 50,
            }.items():
                ways.setdefault(way, []).append(chosen)
            verdicts += zip(chances[allowed], each.gold[allowed], strict=True)
        print(
            f"{name}, {len(own)} queries, {np.mean([c.any() for c in ways['yes']]):.0%} with a yes"
        )
        for way, chosen in ways.items():
            print(f"  {way}: {figures(own, chosen)}")
    chances, gold = np.array(verdicts).T
    for low, high in (*pairwise(BINS), (0, 0.3)):
        if (inside := (chances >= low) & (chances < high)).any():
            print(f"probability {low} to {high}: {inside.sum()}, {gold[inside].mean():.1%} gold")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--limit", type=int, help="only the first queries of the two large sets")
    parser.add_argument("--max-papers", type=int, help="judged for each of those")
    parser.add_argument("--off-topic", action="store_true", help="ask the other field's queries")
    options = parser.parse_args()
    searches = searches_of(options, off_topic=options.off_topic)
    if options.off_topic:
        selects = ["yes" in standings(s.field, fitted_weights().standing)[0] for s in searches]
        print(f"A yes for {sum(selects)} of {len(selects)} off-topic queries")
        return
    report(searches)
    if options.fit:
        save_weights(replace(fitted_weights(), standing=fit(searches)))


if __name__ == "__main__":
    main()
