"""The PPO run: sample sessions, learn from them, validate, and keep the best."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from random import Random
from typing import Any

from transformers import set_seed

from citewalk.core.request import Selector
from citewalk.evaluation.queries import LabelledQuery
from citewalk.library.library import Library
from citewalk.models.language.opening import Models, open_model
from citewalk.models.language.tally import Tally
from citewalk.search.agents import built_in_selector
from citewalk.search.selecting.model import ModelSelector
from citewalk.training.data.splits import query_splits, shuffled
from citewalk.training.job import Job
from citewalk.training.logbook import Figures, Logbook
from citewalk.training.ppo.learner import Learner
from citewalk.training.ppo.reach import describe_reach, with_gold
from citewalk.training.ppo.rollouts import Crawl, Rollouts
from citewalk.training.preflight import (
    READING_SHARE,
    report_examples,
    report_time,
    seconds_to_read,
)
from citewalk.training.processes import mean_of_all, own_share, processes, within_means
from citewalk.training.reading import Sample
from citewalk.training.reinforcing import Sampler, run_steps
from citewalk.training.sharding import is_sharded
from citewalk.training.student import Student, open_student
from citewalk.workspace import Workspace

_NO_TOKEN_LIMIT = 10**15


@within_means()
def train_ppo(job: Job, workspace: Workspace) -> dict[str, Any] | None:
    settings, library = job.recipe.ppo, workspace.library
    assert library
    given = query_splits(job.data[0], job.recipe.data)
    usable = {
        name: asyncio.run(with_gold(shuffled(given[name], lambda query: query.text), library))
        for name in ("train", "dev")
    }
    train, dev = usable["train"], usable["dev"][: settings.validation_size]
    examples = [repr((query.text, query.gold)) for query in (*train, *dev)]
    logbook = Logbook(job, "ppo", settings, examples, library)
    report_examples(job, "queries", given, usable, "have no relevant paper that they may see")
    job.tell(asyncio.run(describe_reach(train, library)))
    if next(library.store.every_paper(citing_only=True), None) is None:
        job.tell("The library has no citation links, so Search alone is trained.")
    if settings.steps <= settings.value_warmup:
        job.tell("Every step falls within value_warmup, so only the critic learns. Raise steps.")
    student = open_student(job)
    # A runner, not one coroutine: the updates block, and Ctrl-C should stop them at once.
    with asyncio.Runner() as runner:
        opened = AsyncExitStack()
        selector = runner.run(
            opened.enter_async_context(open_selector(settings.selector, workspace))
        )
        try:
            run = Run(job, student, train, dev, library, selector, runner)
            if job.check_only or not logbook.saved_state:
                run.report_trial()
            if job.check_only:
                return None
            with logbook.keeping(student.network, student.save):
                run_steps(job, logbook, student.network, run)
        finally:
            runner.run(opened.aclose())
    return logbook.summary()


@asynccontextmanager
async def open_selector(name: str, workspace: Workspace) -> AsyncIterator[Selector | None]:
    if name.lower() in ("none", "built-in"):
        yield built_in_selector(workspace) if name.lower() == "built-in" else None
        return
    async with Models(max_tokens=_NO_TOKEN_LIMIT) as models:
        yield ModelSelector(*await open_model(models, name, None), Tally(), as_published=True)


class Run:
    def __init__(
        self,
        job: Job,
        student: Student,
        train: Sequence[LabelledQuery],
        dev: Sequence[LabelledQuery],
        library: Library,
        selector: Selector | None,
        runner: asyncio.Runner,
    ) -> None:
        self._job, self._settings, self._dev = job, job.recipe.ppo, dev
        self._library, self._selector, self._runner = library, selector, runner
        self._order = Random(job.recipe.seed).sample(train, len(train))
        self._sampler = Sampler(student, job.recipe.weights, job.recipe.ppo)
        set_seed(job.recipe.seed)
        self._learner = Learner(student.network, job.recipe)

    def step(self, number: int, random: Random) -> Figures:
        crawls = self._play(self._queries_of(number), random)
        sessions = [session for crawl in crawls for session in crawl.sessions]
        losses = self._learner.learn(sessions, warming_up=number <= self._settings.value_warmup)
        return mean_of_all([*(crawl.figures for crawl in crawls), losses])

    def measure(self) -> Figures:
        figures = mean_of_all([crawl.figures for crawl in self._play(self._dev, None)])
        return {"score": figures["reward"], **figures}

    def save(self, folder: Path) -> None:
        self._learner.descent.save(folder)

    def load(self, folder: Path) -> None:
        self._learner.descent.load(folder)

    def report_trial(self) -> None:
        job, settings, started = self._job, self._settings, time.perf_counter()
        crawls = self._play(self._queries_of(1), Random(0))
        playing = time.perf_counter() - started
        sessions = [session for crawl in crawls for session in crawl.sessions]
        valid = sum(session.valid for session in sessions)
        advice = " Start with SFT on `citewalk data crawler`." if valid < len(sessions) / 2 else ""
        job.tell(f"Well-formed sessions in a trial: {valid} of {len(sessions)}.{advice}")
        if is_sharded(job.recipe.weights):
            return
        samples = [Sample.of(each.prompt, each.reply.token_ids) for each in crawls[0].sessions]
        network = self._sampler.current(self._learner.descent).network
        reading = seconds_to_read(network, samples[: settings.batch]) / len(
            samples[: settings.batch]
        )
        models = 1 + (settings.critic == "copy")
        readings = models * len(sessions) + sum(len(session.children) for session in sessions)
        passes = readings + models * settings.epochs * len(sessions) / READING_SHARE
        validation = playing * len(self._dev) / settings.queries / processes().num_processes
        report_time(job, settings, settings.steps, playing + passes * reading, validation)

    def _play(self, queries: Sequence[LabelledQuery], random: Random | None) -> list[Crawl]:
        policy = self._sampler.current(self._learner.descent)
        rollouts = Rollouts(policy, self._library, self._selector, self._settings)
        return self._runner.run(rollouts.play(own_share(queries), random))

    def _queries_of(self, step: int) -> list[LabelledQuery]:
        size, order = self._settings.queries * processes().num_processes, self._order
        return [order[place % len(order)] for place in range((step - 1) * size, step * size)]
