"""Starts, resumes and updates runs."""

import asyncio
import re
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace

from citewalk.core.dates import DateRange
from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.request import BUILT_IN, Request, Selector
from citewalk.core.text import clean, content_words, count, title_key, words
from citewalk.library.library import Library
from citewalk.search.agents import open_agents
from citewalk.search.crawl import Crawler, crawl, now
from citewalk.search.crawling.executor import Executor
from citewalk.search.ranking.ranker import Ranker
from citewalk.search.ranking.weights import Weights, fitted_weights
from citewalk.search.run.actions import Citing, Hit, Outcome, Search, Verbatim
from citewalk.search.run.effort import NORMAL, QUICK
from citewalk.search.run.options import Options
from citewalk.search.run.state import WHOLE_LIBRARY, Header, Run
from citewalk.search.run.store import RunStore, new_run_id
from citewalk.search.seeds import Known, plant
from citewalk.search.selecting.criteria import is_publication_kind
from citewalk.search.triage import Triage
from citewalk.search.understanding import understand
from citewalk.search.understanding.named_paper import pasted_id
from citewalk.workspace import DEMO, DEMO_WARNING, Workspace

MAX_SCREENED = 100_000
_CRAWL_SHARE_OF_TIME = 0.8
# In a Boolean query: field tags, and the term or group after NOT.
_TAGS_AND_EXCLUSIONS = re.compile(r'\[[^\[\]]*\]|\b(?:AND ?)?NOT +(?:\([^()]*\)|"[^"]*"|\S+)')

Watcher = Callable[[Run, str], None]
"""Told of each step, from a worker thread, while the run holds still."""


class Engine:
    """With no store, runs live in memory only, as in an evaluation."""

    def __init__(self, workspace: Workspace, store: RunStore | None = None) -> None:
        self.workspace = workspace
        self.store = store

    def new_run(
        self,
        text: str,
        options: Options,
        dates: DateRange,
        must: Sequence[str] = (),
        must_not: Sequence[str] = (),
        *,
        seeded: bool = False,
    ) -> Run:
        """Understand the request. Nothing is searched or stored until `carry_out`."""
        library = self.workspace.library
        if options.verbatim or pasted_id(text.strip()):
            plain = " ".join(content_words(_TAGS_AND_EXCLUSIONS.sub(" ", text)))
            request = replace(understand(plain, dates, must, must_not), text=clean(text))
        elif library and library.store.titled([title_key(title := clean(text))]):
            # A pasted title's "without", years and names are no conditions.
            request = replace(
                understand("", dates, must, must_not), text=title, topic=title, keywords=title
            )
        else:
            is_author = library.is_author if library else None
            request = understand(text, dates, must, must_not, is_author)
        if not (words(request.keywords) or request.authors or seeded):
            raise UsageError("The request names no topic. Describe the papers that you need.")
        if library and library.store.is_empty():
            raise CitewalkError(f"The library {library.location} is empty. Import papers into it.")
        return Run(
            Header(new_run_id(), now(), request, replace(options, library=self.workspace.location))
        )

    async def carry_out(
        self,
        run: Run,
        *,
        like: Sequence[Known] = (),
        check: Sequence[Known] = (),
        watch: Watcher | None = None,
    ) -> None:
        """Search until the Crawler stops or a budget ends. Cancelling leaves it resumable."""
        header, started = run.header, time.monotonic()
        saving, ended = threading.Lock(), False

        def checkpoint(message: str, last: bool = False) -> None:
            nonlocal ended
            with saving:
                if ended:  # a cancelled step's thread goes on for a while
                    return
                ended, header.sources = last, executor.statuses()
                if self.store:
                    self.store.refresh_marks(run)
                    self.store.save(run, message)
                if watch:
                    watch(run, message)

        async with AsyncExitStack() as stack:
            if self.store:
                stack.enter_context(self.store.working_on(header.id))
                self.store.require_current(run)
            sources = self.workspace.sources(run.options.sources, fresh=run.only_new)
            executor = Executor(await stack.enter_async_context(sources), run.scope, run.paper)
            await self._enter_given_papers(run, like, check, executor)
            began = False
            try:
                async with open_agents(run, executor, self.workspace) as (crawler, selector):
                    header.crawler, header.selector = crawler.name, selector.name
                    triage = await asyncio.to_thread(self._triage, run, selector, checkpoint)
                    began, header.state = True, "running"
                    await _search(run, crawler, executor, triage, checkpoint)
            except Exception:
                header.state = "failed"
                raise
            finally:
                if began:  # a search that could not start leaves no run behind
                    header.state = "interrupted" if header.state == "running" else header.state
                    header.seconds += time.monotonic() - started
                    await asyncio.to_thread(checkpoint, header.state.capitalize(), last=True)

    def _triage(self, run: Run, selector: Selector, checkpoint: Callable[[str], None]) -> Triage:
        self._warn_of_limits(run)
        workspace = self.workspace
        ranker = self.ranker(run, fitted_weights())
        return Triage(ranker, selector, workspace.embedder, workspace.library, checkpoint)

    def ranker(self, run: Run, weights: Weights) -> Ranker:
        workspace = self.workspace
        run.header.models |= {
            "embedding": workspace.embedder.name,
            "cross_encoder": workspace.cross_encoder.name,
        }
        only_library = workspace.library if not run.options.sources else None
        rarity = only_library.rarity if only_library else None
        return Ranker(workspace.embedder.request(run.request.topic), rarity, weights)

    async def _enter_given_papers(
        self, run: Run, like: Sequence[Known], check: Sequence[Known], executor: Executor
    ) -> None:
        if like or check:
            await plant(run, like, check, executor)
        if run.options.screen and self.workspace.library:
            await asyncio.to_thread(_enter_library, run, self.workspace.library)

    def _warn_of_limits(self, run: Run) -> None:
        library = self.workspace.library
        if self.workspace.location == DEMO:
            run.warn(DEMO_WARNING)
        if library and library.unindexed():
            run.warn("An import has not finished, so its newest papers can't be found yet.")
        if library and library.has_vectors() and (missing := library.missing_vectors()):
            run.warn(
                f"{count(missing, 'paper')} in the library can be found by words only. "
                "Run the import again to finish their vectors."
            )
        if run.header.selector == BUILT_IN:
            for warning in _beyond_built_in(run.request):
                run.warn(warning)


def prepare_resume(run: Run, max_papers: int | None, max_seconds: float | None) -> None:
    """Finish what was left undone. A finished run searches on, with a new budget."""
    header = run.header
    for step in run.steps:
        if step.state == "failed":
            step.state = "pending"
    if header.state == "finished":
        _start_leg(run)
        if run.options.effort == QUICK:  # it has no follow-up searches, so it could not go on
            header.options = replace(run.options, effort=NORMAL)
    header.options = replace(run.options, max_seconds=max_seconds)
    if max_papers is not None:
        header.options = replace(run.options, max_papers=max_papers)
        header.judged_before_leg = len(run.judged)
    run.only_new = header.updated_in_leg == header.leg


def prepare_update(run: Run) -> None:
    """Ask the run's searches again, to show only what they had not found."""
    if run.header.state != "finished" and run.header.updated_in_leg == run.header.leg:
        prepare_resume(run, None, None)  # a new leg would take the last update's papers as seen
        return
    again = [
        step.action for step in run.steps if isinstance(step.action, Search | Citing | Verbatim)
    ]
    _start_leg(run)
    run.header.updated_in_leg, run.only_new = run.header.leg, True
    run.plan(again)


def _start_leg(run: Run) -> None:
    header = run.header
    header.leg += 1
    # "Judge none" holds for one leg, or no later one would judge anything.
    header.options = replace(run.options, max_papers=run.options.max_papers or None)
    header.judged_before_leg, header.warnings = len(run.judged), []


async def _search(
    run: Run,
    crawler: Crawler,
    executor: Executor,
    triage: Triage,
    checkpoint: Callable[[str], None],
) -> None:
    seconds, in_time = run.options.max_seconds, True
    start = asyncio.get_running_loop().time()
    executor.finish_by(seconds and start + _CRAWL_SHARE_OF_TIME * seconds)
    if run.candidates:
        await triage.rank(run)
    phases: tuple[tuple[float, Callable[[], Awaitable[None]]], ...] = (
        (_CRAWL_SHARE_OF_TIME, lambda: crawl(run, crawler, executor, triage, checkpoint)),
        (1.0, lambda: triage.judge_rest(run)),
    )
    for share, phase in phases:
        try:
            async with asyncio.timeout_at(seconds and start + share * seconds):
                await phase()
        except TimeoutError:
            in_time = False
    await triage.rank_as_is(run)
    _warn_of_empty_filters(run)
    run.header.state = "finished" if in_time else "out of budget"


def _warn_of_empty_filters(run: Run) -> None:
    if run.only_new or run.eligible():
        return
    if authors := " and ".join(run.request.authors):
        run.warn(f'No paper by "{authors}" was found. If that is no author, leave out "by".')
    elif run.options.types and (seen := {kind for c in run.candidates for kind in c.paper.types}):
        run.warn(f"No paper has that type. The papers found have: {', '.join(sorted(seen))}.")


def _enter_library(run: Run, library: Library) -> None:
    if library.store.count() > MAX_SCREENED:
        raise CitewalkError(
            f"Screening takes up to {MAX_SCREENED:,} papers. Search this library instead."
        )
    papers = [p for p in library.store.every_paper() if run.scope.admits(p) and not run.find(p.id)]
    if papers:
        [step] = run.plan([WHOLE_LIBRARY], new_round=False)
        run.record(step, Outcome(tuple(Hit(paper, library.name, 0) for paper in papers)), now())


def _beyond_built_in(request: Request) -> list[str]:
    by_words = [
        text for text in (*request.must, *request.must_not) if not is_publication_kind(text)
    ]
    warnings = [
        f'The built-in tier can\'t check "{text}". A --model can.' for text in request.unchecked
    ]
    warnings += [
        f'"{text}" is checked by its words only. A --model reads for it.' for text in by_words
    ]
    letters = "".join(words(request.topic))
    if sum(not letter.isascii() for letter in letters) > len(letters) / 2:
        warnings.append(
            "The built-in tier reads English. Translate the request for better results."
        )
    return warnings
