"""The crawl loop, the same for every Crawler and Selector."""

import asyncio
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Protocol

from citewalk.core.text import count, shorten
from citewalk.search.crawling.executor import Executor
from citewalk.search.run.actions import Action, Search, Verbatim, kind_of
from citewalk.search.run.state import Run, Step
from citewalk.search.triage import Triage


class Crawler(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def reads(self) -> int:
        """How many of the best candidates it wants judged before each round."""

    async def next_actions(self, run: Run) -> list[Action]:
        """What to do next, most promising first. No action is Stop."""


async def crawl(
    run: Run,
    crawler: Crawler,
    executor: Executor,
    triage: Triage,
    checkpoint: Callable[[str], None],
) -> None:
    while steps := run.pending or run.plan(await crawler.next_actions(run)):
        await asyncio.to_thread(checkpoint, _describe(steps))
        outcomes = await executor.execute([step.action for step in steps])
        for step, outcome in zip(steps, outcomes, strict=True):
            run.record(step, outcome, now())
        await triage.rank(run)
        await triage.judge_leaders(run, crawler.reads)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _describe(steps: list[Step]) -> str:
    kinds = Counter(kind_of(step.action) for step in steps)
    if followed := max(kinds["expand"], kinds["citing"]):
        return f"Following the citations of {count(followed, 'paper')}"
    queries = [step.action.query for step in steps if isinstance(step.action, Search | Verbatim)]
    return f"Searching for “{shorten(queries[0], 60)}”" if queries else "Looking papers up"
