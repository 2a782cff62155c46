"""Starts, resumes and updates runs."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace

from citewalk.core.errors import BUG, CitewalkError
from citewalk.core.paper import Reference
from citewalk.core.request import BUILT_IN, Request
from citewalk.core.spec import SearchSpec
from citewalk.core.text import count, words
from citewalk.models.language.tally import OVER_BUDGET
from citewalk.search.agents import Agents, open_agents
from citewalk.search.crawling.census import take_census
from citewalk.search.crawling.executor import Executor
from citewalk.search.crawling.learned.offers import Chooser
from citewalk.search.crawling.locating import locate_links, locate_named
from citewalk.search.crawling.seeds import Named, given_papers
from citewalk.search.leg import Leg
from citewalk.search.ranking.ranker import Ranker, Say
from citewalk.search.ranking.weights import Weights, fitted_weights
from citewalk.search.run.actions import Hit
from citewalk.search.run.decisions import OWNER
from citewalk.search.run.options import Options
from citewalk.search.run.shortfalls import shortfalls
from citewalk.search.run.state import Run
from citewalk.search.run.store import RunStore, new_run_id
from citewalk.search.run.values import SEEDS, WHOLE_LIBRARY, Header, State, now
from citewalk.search.understanding.specified import request_of
from citewalk.workspace import DEMO, DEMO_WARNING, Workspace

OnProgress = Callable[[str], None]
"""Told of each step, from a worker thread, once it is stored."""
Further = Callable[[OnProgress], Awaitable[Run]]
"""Carries out another search, whose papers join the run."""
_CUT_SHORT = "The further search was cut short, and added nothing. Run it again."


class Engine:
    """With no store, runs live in memory only. `choose` stands in for the Crawler's policy."""

    def __init__(
        self, workspace: Workspace, store: RunStore | None = None, choose: Chooser | None = None
    ) -> None:
        self._choose = choose
        self.workspace = workspace
        self.store = store

    def new_run(self, spec: SearchSpec, options: Options, started_by: str = OWNER) -> Run:
        """Understand the request. Nothing is searched or stored until `carry_out`."""
        library = self.workspace.library
        request = request_of(spec, library)
        if library and library.store.is_empty():
            raise CitewalkError(f"The library {library.location} is empty. Import papers into it.")
        options = replace(options, library=self.workspace.location)
        return Run(Header(new_run_id(), now(), request, options, started_by=started_by))

    async def carry_out(
        self,
        run: Run,
        *,
        like: Sequence[Named] = (),
        check: Sequence[Named] = (),
        further: Further | None = None,
        progress: OnProgress | None = None,
    ) -> None:
        """Search until the Crawler stops or a budget ends. Cancelling leaves it resumable."""
        async with AsyncExitStack() as stack:
            if self.store:
                stack.enter_context(self.store.working_on(run.header.id))
                self.store.require_current(run)
            sources = self.workspace.sources(run.options.sources, fresh=run.only_new)
            executor = Executor(await stack.enter_async_context(sources), run.scope, run.paper)
            await self._locate(run, executor)
            await self._enter_given_papers(run, like, check, executor)
            await self._enter_library(run)
            agents = await stack.enter_async_context(
                open_agents(run, executor, self.workspace, self._choose)
            )
            await asyncio.to_thread(self._note_agents, run, agents)
            executor.scope = run.scope
            await self._search(run, agents, executor, further, progress)

    def ranker(self, request: Request, options: Options, weights: Weights, verdicts: Say) -> Ranker:
        library = None if options.sources else self.workspace.library
        vector = self.workspace.embedder.request(request.topic)
        return Ranker(request, vector, library.rarity if library else None, weights, verdicts)

    async def _search(
        self,
        run: Run,
        agents: Agents,
        executor: Executor,
        further: Further | None,
        progress: OnProgress | None,
    ) -> None:
        header, started = run.header, time.monotonic()
        saving, ended = threading.Lock(), False

        def save(message: str, last: bool) -> None:
            nonlocal ended
            with saving:
                if ended:  # a cancelled step's thread goes on for a while
                    return
                ended, header.sources = last, executor.statuses()
                if self.store:
                    self.store.refresh_marks(run)
                    self.store.save(run, message)
                if progress:
                    progress(message)

        async def checkpoint(message: str) -> None:
            await asyncio.to_thread(save, message, False)

        ranker = await asyncio.to_thread(
            self.ranker, run.request, run.options, fitted_weights(), agents.verdicts
        )
        header.state, cause = "running", ""
        state: State = "interrupted"
        try:
            if further:
                run.warn(_CUT_SHORT)
                other = await further(lambda message: save(message, False))
                header.warnings.remove(_CUT_SHORT)
                header.sequels[-1] = replace(header.sequels[-1], sources=(*other.header.sources,))
                run.record_search(other)
            leg = Leg(run, agents, executor, ranker, self.workspace, checkpoint)
            in_budget = await leg.carry_out() and not agents.tally.counts["calls_over_budget"]
            state = "finished" if in_budget else "out of budget"
            run.warn(*shortfalls(run))
        except Exception as error:
            state, cause = "failed", str(error) if isinstance(error, CitewalkError) else BUG
            raise
        finally:
            header.state = state
            header.seconds += time.monotonic() - started
            for name, number in agents.usage().items():
                header.usage[name] = header.usage.get(name, 0) + number
            run.warn(*agents.tally.warnings())
            await asyncio.to_thread(save, cause or header.state.capitalize(), True)

    async def _locate(self, run: Run, executor: Executor) -> None:
        """Settle which papers the request names, once, before anything is searched."""
        if run.steps:
            return
        header, library = run.header, self.workspace.library
        for link in await locate_links(run.request, executor, library):
            header.linked[link.name] = run.add(link.paper).paper
            [step] = run.plan([link.action], new_round=False)
            if link.outcome:
                run.record(step, link.outcome)
        header.request, note = await locate_named(run.request, executor, library)
        run.warn(*filter(None, [note]))
        if run.request.named and not run.request.named_id:  # only the nearest misses are shown
            header.options = replace(run.options, max_papers=0)

    async def _enter_given_papers(
        self, run: Run, like: Sequence[Named], check: Sequence[Named], executor: Executor
    ) -> None:
        if like or check:
            given = await given_papers(run.request, like, check, executor)
            run.record_given(SEEDS, [Hit(p, "user", n) for n, p in enumerate(given.seeds, 1)])
            run.header.check = given.check
            run.warn(*given.warnings)
            if topic := given.topic:
                run.header.request = replace(run.request, topic=topic, keywords=topic)

    async def _enter_library(self, run: Run) -> None:
        """The abstracts that the library has gained since, and all its papers for a screening."""
        if not (library := self.workspace.library):
            return
        bare = [c.paper for c in run.candidates if not c.paper.abstract]
        records = await library.resolve([Reference(paper.id, paper.title) for paper in bare])
        for paper, record in zip(bare, records, strict=True):
            if record and record.abstract and paper.id in record.ids:
                run.add(record, run.options.depth)
        if run.options.screen:
            papers, census = await asyncio.to_thread(take_census, library, run)
            run.record_splits(papers)
            entered = {c for c in run.candidates if c.came_by(WHOLE_LIBRARY)}
            hits = (Hit(p, library.name, 0) for p in papers if run.find(p.id) not in entered)
            await asyncio.to_thread(run.record_given, WHOLE_LIBRARY, hits)
            run.header.census = census

    def _note_agents(self, run: Run, agents: Agents) -> None:
        header, workspace = run.header, self.workspace
        header.crawler, header.selector = agents.crawler.name, agents.selector.name
        header.request = agents.request
        header.models |= agents.models | {
            "embedding": workspace.embedder.name,
            "cross_encoder": workspace.cross_encoder.name,
        }
        # A resume makes the calls that the budget held back.
        header.warnings = [each for each in header.warnings if not each.startswith(OVER_BUDGET)]
        run.warn(*agents.warnings, *_limits_of(workspace))
        if header.selector == BUILT_IN:
            run.warn(*_beyond_built_in(run.request))


def _limits_of(workspace: Workspace) -> Iterator[str]:
    library = workspace.library
    if workspace.location == DEMO:
        yield DEMO_WARNING
    if library and library.unindexed():
        yield "An import has not finished, so its newest papers can't be found yet."
    if library and library.has_vectors() and (missing := library.missing_vectors()):
        yield (
            f"{count(missing, 'paper')} in the library can be found by words only. "
            "Run the import again to finish their vectors."
        )


def _beyond_built_in(request: Request) -> list[str]:
    warnings = [
        f'The built-in tier can\'t check "{text}". A --model can.' for text in request.unchecked
    ]
    letters = "".join(words(request.topic))
    if sum(not letter.isascii() for letter in letters) > len(letters) / 2:
        warnings.append(
            "The built-in tier reads English. Translate the request for better results."
        )
    return warnings
