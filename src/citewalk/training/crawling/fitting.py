"""Adapts the built-in Crawler's policy to one library, and measures the result."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from citewalk.core.errors import CitewalkError
from citewalk.core.text import count
from citewalk.evaluation.metrics import Estimate, estimate
from citewalk.evaluation.queries import LabelledQuery
from citewalk.search.crawling.learned.policy import load_policy
from citewalk.search.run.effort import Effort
from citewalk.training.crawling.learning import greedy, reinforce
from citewalk.training.crawling.recording import record
from citewalk.training.crawling.replay import Decide, Replay
from citewalk.training.crawling.teacher import by_rule
from citewalk.training.data.splits import query_splits, shuffled
from citewalk.training.recipe import load_recipe
from citewalk.workspace import Workspace

_STEPS = 60
_HELD_OUT = 0.15
_TOLD_EVERY = 25


def train_policy(
    queries: Path, workspace: Workspace, output: Path, limit: int, tell: Callable[[str], None]
) -> dict[str, Any]:
    """Keeps the step that does best on `dev`, and reports on `test`."""
    start = load_policy(workspace.settings.crawler_policy)
    if not output.parent.is_dir():
        raise CitewalkError(f"There is no folder {output.parent} to write to.")
    shares = {"dev_share": _HELD_OUT, "test_share": _HELD_OUT}
    splits = query_splits(queries, load_recipe("cpu", None).data.model_copy(update=shares))
    kept = min(limit / max(sum(map(len, splits.values())), 1), 1)
    train, dev, test = (
        _replay(name, shuffled(each, lambda q: q.text)[: round(kept * len(each))], workspace, tell)
        for name, each in splits.items()
    )
    tell(f"Learning from {count(train.size, 'crawl')}")
    policies = [start, *reinforce(start, train, _STEPS, np.random.default_rng(0))]
    rewards = [dev.play(greedy(each), Effort().worth).figures["reward"].mean() for each in policies]
    step = int(np.argmax(rewards))
    output.write_text(policies[step].to_json(), encoding="utf-8")
    rivals = {"rules": by_rule, "start": greedy(start), "trained": greedy(policies[step])}
    return {"step": step, "steps": _STEPS, "tested": test.size, **contest(test, rivals, "trained")}


def contest(replay: Replay, rivals: Mapping[str, Decide], hero: str) -> dict[str, Any]:
    """Each one's mean figures at normal effort, and the hero's paired gain in reward over each."""
    played = {name: replay.play(each, Effort().worth).figures for name, each in rivals.items()}
    gains: dict[str, Estimate] = {
        name: estimate((played[hero]["reward"] - figures["reward"]).tolist())
        for name, figures in played.items()
        if name != hero
    }
    means = {
        name: {figure: float(values.mean()) for figure, values in figures.items()}
        for name, figures in played.items()
    }
    return {"figures": means, "gains": gains}


def _replay(
    name: str, queries: Sequence[LabelledQuery], workspace: Workspace, tell: Callable[[str], None]
) -> Replay:
    recordings = []
    for number, query in enumerate(queries):
        if not number % _TOLD_EVERY:
            tell(f"Crawling for the {name} queries: {number:,} of {len(queries):,}")
        if query.gold and (made := asyncio.run(record(query, workspace))):
            recordings.append(made)
    if not any(each.shares.any() for each in recordings):
        raise CitewalkError(
            f"No crawl reaches a relevant paper for the {name} share of the queries "
            f"({len(queries):,}). Give more, and check that the library holds their papers."
        )
    return Replay(recordings)
