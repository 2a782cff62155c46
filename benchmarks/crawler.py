"""Trains the built-in Crawler's policy, and compares it with the rules and with imitation.

With --write, the first seed's last step becomes search/crawling/learned/policy.json. No held-out
query chooses a step or a seed. SYNERGY is a collection that no training query comes from.
"""

import argparse
import asyncio
from functools import partial
from pathlib import Path

import numpy as np
from query_sets import QuerySet, arguments, kept, library_of, query_sets

from citewalk.evaluation.metrics import estimate
from citewalk.evaluation.queries import LabelledQuery
from citewalk.search.run.effort import Effort
from citewalk.training.crawling.learning import greedy, imitate, reinforce
from citewalk.training.crawling.recording import Recording, record
from citewalk.training.crawling.replay import Replay
from citewalk.training.crawling.teacher import by_rule
from citewalk.workspace import Workspace

POLICY_FILE = Path(__file__).parents[1] / "src/citewalk/search/crawling/learned/policy.json"
TRAINED_ON = ("auto", "related-work", "cystic-fibrosis")
SEEDS, STEPS = 3, 80
THRIFTY = 1500


def recordings(
    query_set: QuerySet, queries: list[LabelledQuery], options: argparse.Namespace
) -> list[Recording]:
    with Workspace(library_of(query_set.collection, options)) as workspace:

        def make(query: LabelledQuery) -> Recording | None:
            return asyncio.run(record(query, workspace))

        folder = options.kept / "recordings"
        made = (
            kept(folder / f"{q.id.replace(':', '-')}.pickle", partial(make, q)) for q in queries
        )
        return [each for each in made if each]


def trained(replay: Replay, seed: int) -> tuple:
    random = np.random.default_rng(seed)
    start = imitate(replay, random)
    return start, [*reinforce(start, replay, STEPS, random)][-1]


def report(name: str, replay: Replay, pairs: list[tuple]) -> None:
    def played(policies: list, worth: int = Effort().worth) -> list[dict]:
        return [replay.play(greedy(each), worth).figures for each in policies]

    starts, ends = zip(*pairs, strict=True)
    rules, imitated, ours = (
        replay.play(by_rule, Effort().worth).figures,
        played(starts),
        played(ends),
    )
    print(f"{name}, {replay.size} queries")
    rows = {
        "rules": [rules],
        "imitation": imitated,
        "PPO": ours,
        "PPO, thrifty": played(ends, THRIFTY),
    }
    for label, seeds in rows.items():
        cells = (f"{figure} {np.mean([s[figure] for s in seeds]):.3f}" for figure in rules)
        print(f"  {label}:", ", ".join(cells))
    for seed, (before, after) in enumerate(zip(imitated, ours, strict=True)):
        over_rules, over_start = (estimate(after["reward"] - x["reward"]) for x in (rules, before))
        found = estimate(after["found"] - rules["found"])
        print(
            f"  seed {seed}: reward {over_rules} over rules, {over_start} over start; found {found}"
        )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--limit", type=int, default=50, help="held-out queries of each set")
    options = parser.parse_args()
    sets = query_sets(options.data)
    taught = [r for s in sets if s.name in TRAINED_ON for r in recordings(s, s.fitting, options)]
    print(f"Training on {len(taught)} queries", flush=True)
    pairs = [
        kept(options.kept / f"policy-{seed}.pickle", partial(trained, Replay(taught), seed))
        for seed in range(SEEDS)
    ]
    if options.write:
        POLICY_FILE.write_text(pairs[0][1].to_json(), encoding="utf-8")
    held_out = {s.name: recordings(s, s.tested[: options.limit], options) for s in sets}
    for name, each in held_out.items():
        report(name, Replay(each), pairs)
    report("all", Replay([each for group in held_out.values() for each in group]), pairs)


if __name__ == "__main__":
    main()
