"""One leg of a run, the same for every Crawler and Selector.

The stages read the run and return values. Only this loop, the engine and `sequels` write it.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any

from citewalk.core.text import count, shorten
from citewalk.search.agents import Agents
from citewalk.search.crawling.executor import Executor
from citewalk.search.ranking.ranker import Ranker
from citewalk.search.run.actions import Search, Verbatim, kind_of
from citewalk.search.run.state import Run
from citewalk.search.run.values import Candidate, Phase, Step
from citewalk.search.selecting.budget import has_run_dry, judgements_left
from citewalk.search.selecting.shortlist import Shortlist
from citewalk.workspace import Workspace

_BATCH = 20
_CRAWL_SHARE_OF_TIME = 0.8
_EMBEDDED_OF_A_MARK = 100


class Leg:
    """`checkpoint` stores the run and tells the user what is happening."""

    def __init__(
        self,
        run: Run,
        agents: Agents,
        executor: Executor,
        ranker: Ranker,
        workspace: Workspace,
        checkpoint: Callable[[str], Awaitable[None]],
    ) -> None:
        self._run = run
        self._agents = agents
        self._executor = executor
        self._ranker = ranker
        self._workspace = workspace
        self._checkpoint = checkpoint
        self._shortlist = agents.selector if isinstance(agents.selector, Shortlist) else None
        self._attempted: set[tuple[Candidate, str]] = set()
        self._ahead: asyncio.Future[Any] | None = None

    async def carry_out(self) -> bool:
        """Crawl and judge. False if the time ran out."""
        seconds, in_time = self._run.options.max_seconds, True
        start = asyncio.get_running_loop().time()
        self._executor.finish_by(seconds and start + _CRAWL_SHARE_OF_TIME * seconds)
        opening = "Going on" if self._run.rounds else ""  # a slow Selector may be next
        await (self._embed() if self._run.header.phase == "embed" else self._rank(opening))
        for share, work in ((_CRAWL_SHARE_OF_TIME, self._crawl), (1.0, self._judge_rest)):
            try:
                async with asyncio.timeout_at(seconds and start + share * seconds):
                    await work()
            except TimeoutError:
                in_time = False
        if self._ahead:
            self._ahead.cancel()
        await self._rank()
        return in_time

    async def _crawl(self) -> None:
        phases = {"crawl": self._fetch, "embed": self._embed, "steer": self._judge_leaders}
        while phase := phases.get(self._run.header.phase):
            await phase()

    async def _fetch(self) -> None:
        run = self._run
        if steps := run.pending or run.plan(await self._agents.crawler.next_actions(run)):
            await self._checkpoint(_describe(steps))
            outcomes = await self._executor.execute([step.action for step in steps])
            for step, outcome in zip(steps, outcomes, strict=True):
                run.record(step, outcome)
        run.header.phase = "embed" if steps else "judge"

    async def _embed(self) -> None:
        """Give the most promising candidates a vector."""
        run, library = self._run, self._workspace.library
        if library and (lacking := [c for c in run.candidates if c.vector is None]):
            stored = await asyncio.to_thread(library.stored_vectors, [c.paper for c in lacking])
            run.record_vectors(lacking, stored)
        if run.candidates:
            await self._rank(f"Ranked {count(len(run.candidates), 'paper')}")
        if lacking := _worth_embedding(run):
            texts = [candidate.paper.text for candidate in lacking]
            made = await asyncio.to_thread(self._workspace.embedder.papers, texts)
            run.record_vectors(lacking, made)
        run.header.phase = "steer" if run.rounds and not run.pending else "crawl"
        if (sequel := run.sequel(run.header.leg)) and not (sequel.crawls or run.pending):
            run.header.phase = "judge"
        if lacking:
            await self._rank(f"Read {count(len(lacking), 'paper')} for meaning")

    async def _judge_leaders(self) -> None:
        """Judge what is new among the best, so that the Crawler can steer by it."""
        leaders = [c for c in self._run.eligible() if not c.user_verdict]
        waiting = [*filter(self._is_waiting, leaders[: self._agents.crawler.reads])]
        while waiting:
            batch, waiting = waiting[:_BATCH], waiting[_BATCH:]
            if not await self._judge(batch, then="steer" if waiting else "crawl"):
                break
        self._run.header.phase = "crawl"
        self._skim_ahead(leaders)

    def _skim_ahead(self, leaders: list[Candidate]) -> None:
        """A round keeps only one core busy. The others fill the cache with the next scores."""
        run, effort = self._run, self._run.options.amounts
        if self._shortlist and effort.steering and run.rounds < effort.rounds:
            likely = leaders[: effort.least_judged + _BATCH * (run.rounds - 1)]
            papers = [c.paper for c in likely if self._is_waiting(c)][: judgements_left(run)]
            skim = self._shortlist.judge(run.request, papers)
            self._ahead = asyncio.gather(skim, return_exceptions=True)  # the real call raises them

    async def _judge_rest(self) -> None:
        """Work down the ranking until the budget or the yield runs out."""
        run = self._run
        size = max(_BATCH, len(run.candidates) // 100)  # each batch costs a ranking of the pool
        size = len(run.candidates) if run.is_listing else size
        while True:
            while await self._read(urgent=True):
                pass
            pool = dict.fromkeys((*run.reopened, *(() if has_run_dry(run) else run.eligible())))
            batch = [*filter(self._is_waiting, pool)][:size]
            if not (await self._judge(batch, run.header.phase) or await self._read(urgent=False)):
                break
        if self._shortlist and (left := self._shortlist.unread(run, "yes")):
            run.warn(
                f"{count(len(left), 'paper')} that could be a yes stayed a maybe, since the budget "
                "for reading conditions ran out. Resume the run to read on."
            )

    async def _read(self, *, urgent: bool) -> bool:
        """Read the conditions of the next papers that could be selected."""
        if not self._shortlist or not (batch := self._shortlist.to_read(self._run, urgent=urgent)):
            return False
        await self._checkpoint(f"Reading the conditions in {count(len(batch), 'paper')}")
        self._run.revise_judgements(await self._shortlist.read(self._run, batch))
        await self._rank()
        return True

    def _is_waiting(self, candidate: Candidate) -> bool:
        is_settled = candidate.is_judged or candidate.user_verdict
        return not (is_settled or (candidate, candidate.paper.abstract) in self._attempted)

    async def _judge(self, batch: list[Candidate], then: Phase) -> bool:
        run = self._run
        if not (batch := batch[: judgements_left(run)]):
            return False
        self._attempted.update((candidate, candidate.paper.abstract) for candidate in batch)
        if self._ahead:
            await asyncio.wait([self._ahead])
        made = await self._agents.selector.judge(run.request, [c.paper for c in batch])
        run.record_judgements(batch, made)
        run.header.phase = then
        await self._rank(f"Judged {count(len(run.judged), 'paper')}")
        return any(candidate.is_judged for candidate in batch)

    async def _rank(self, message: str = "") -> None:
        self._run.record_ranking(await asyncio.to_thread(self._ranker.rank, self._run.candidates))
        if self._shortlist and self._run.candidates:
            *_, agreement = await asyncio.to_thread(self._ranker.evidence, self._run.candidates)
            decided = await asyncio.to_thread(self._shortlist.decisions, self._run, agreement)
            self._run.revise_judgements(decided)
        if message:
            await self._checkpoint(message)


def _worth_embedding(run: Run) -> list[Candidate]:
    """The best papers that are still open, and enough of the marked ones to learn from."""
    if run.options.preset:
        return []
    depth = run.options.amounts.embedded * (run.rounds + 2) // 3 + run.header.judged_before_leg
    most: dict[str | None, int] = dict.fromkeys(("yes", "no", "maybe"), _EMBEDDED_OF_A_MARK)
    most[None] = depth
    groups = {verdict: [c for c in run.candidates if c.user_verdict == verdict] for verdict in most}
    for verdict in filter(None, most):  # those that have a vector use up their mark's share
        groups[verdict].sort(key=lambda candidate: candidate.vector is None)
    return [
        c for verdict, each in groups.items() for c in each[: most[verdict]] if c.vector is None
    ]


def _describe(steps: list[Step]) -> str:
    kinds = Counter(kind_of(step.action) for step in steps)
    if followed := max(kinds["expand"], kinds["citing"]):
        return f"Following the citations of {count(followed, 'paper')}"
    queries = [step.action.query for step in steps if isinstance(step.action, Search | Verbatim)]
    return f"Searching for “{shorten(queries[0], 60)}”" if queries else "Looking papers up"
