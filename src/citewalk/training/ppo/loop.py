"""The PPO run: sample sessions, learn from them, validate, and keep the best."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from random import Random
from typing import Any

from transformers import set_seed

from citewalk.core.request import Selector
from citewalk.evaluation.queries import LabelledQuery
from citewalk.models.language.opening import Models, open_model
from citewalk.models.language.tally import Tally
from citewalk.search.agents import built_in_selector
from citewalk.search.selecting.model import ModelSelector
from citewalk.training.data.splits import query_splits, shuffled
from citewalk.training.job import Job
from citewalk.training.logbook import Figures, Logbook
from citewalk.training.policy import Policy
from citewalk.training.ppo.learner import Learner
from citewalk.training.ppo.reach import describe_reach, with_gold
from citewalk.training.ppo.rollouts import Rollouts
from citewalk.training.preflight import (
    READING_SHARE,
    report_examples,
    report_time,
    seconds_to_learn,
)
from citewalk.training.processes import mean_of_all, own_share, processes, within_means
from citewalk.training.student import open_student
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
    logbook = Logbook(job, "ppo", settings, [repr((q.text, q.gold)) for q in (*train, *dev)])
    report_examples(job, "queries", given, usable, "have no relevant paper that they may see")
    job.tell(asyncio.run(describe_reach(train, library)))
    if next(library.store.every_paper(citing_only=True), None) is None:
        job.tell("The library has no citation links, so Search alone is trained.")
    if settings.steps <= settings.value_warmup:
        job.tell("Every step falls within value_warmup, so only the critic learns. Raise steps.")
    student = open_student(job)
    policy = Policy(
        student.network, student.tokenizer, student.templates, settings.generation_batch
    )
    # A runner, not one coroutine: the updates block, and Ctrl-C should stop them at once.
    with asyncio.Runner() as runner:
        opened = AsyncExitStack()
        selector = runner.run(
            opened.enter_async_context(open_selector(settings.selector, workspace))
        )
        try:
            rollouts = Rollouts(policy, library, selector, settings)
            if job.check_only or not logbook.saved_state:
                _report_trial(job, rollouts, train, len(dev), runner)
            if job.check_only:
                return None
            with logbook.keeping(student.network, student.save):
                _train(job, logbook, rollouts, train, dev, runner)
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


def _train(
    job: Job,
    logbook: Logbook,
    rollouts: Rollouts,
    train: Sequence[LabelledQuery],
    dev: Sequence[LabelledQuery],
    runner: asyncio.Runner,
) -> None:
    settings, network = job.recipe.ppo, rollouts.policy.network
    set_seed(job.recipe.seed)
    learner = Learner(network, job.recipe)
    if logbook.saved_state:
        learner.load(logbook.saved_state)

    def measure() -> Figures:
        crawls = runner.run(rollouts.play(own_share(dev), None))
        figures = mean_of_all([crawl.figures for crawl in crawls])
        return {"score": figures["reward"], **figures}

    logbook.validate(logbook.first_step, network, measure)
    for step in range(logbook.first_step + 1, settings.steps + 1):
        if logbook.has_stalled:
            return
        # Seeded by the step, so a resumed run samples what an unbroken one would.
        random = Random(f"{job.recipe.seed}:{step}:{processes().process_index}")
        set_seed(random.getrandbits(32))
        crawls = runner.run(rollouts.play(own_share(_queries_of(step, train, job)), random))
        sessions = [session for crawl in crawls for session in crawl.sessions]
        losses = learner.learn(sessions, warming_up=step <= settings.value_warmup)
        logbook.record(step, mean_of_all([*(crawl.figures for crawl in crawls), losses]))
        if step % settings.validate_every == 0 or step == settings.steps:
            learner.save(state := logbook.states / f"checkpoint-{step}")
            logbook.drop_states_before(state)
            logbook.validate(step, network, measure)


def _queries_of(step: int, train: Sequence[LabelledQuery], job: Job) -> list[LabelledQuery]:
    size = job.recipe.ppo.queries * processes().num_processes
    order = Random(job.recipe.seed).sample(train, len(train))
    return [order[place % len(order)] for place in range((step - 1) * size, step * size)]


def _report_trial(
    job: Job,
    rollouts: Rollouts,
    train: Sequence[LabelledQuery],
    validated: int,
    runner: asyncio.Runner,
) -> None:
    settings, started = job.recipe.ppo, time.perf_counter()
    crawls = runner.run(rollouts.play(own_share(_queries_of(1, train, job)), Random(0)))
    playing = time.perf_counter() - started
    sessions = [session for crawl in crawls for session in crawl.sessions]
    valid = sum(session.valid for session in sessions)
    advice = " Start with SFT on `citewalk data crawler`." if valid < len(sessions) / 2 else ""
    job.tell(f"Well-formed sessions in a trial: {valid} of {len(sessions)}.{advice}")
    lengths = [len(session.prompt) + len(session.rewards) for session in sessions]
    learning = seconds_to_learn(rollouts.policy.network, lengths, logits_to_keep=1)
    models = 1 + (settings.critic == "copy")
    readings = models * len(sessions) + sum(len(session.children) for session in sessions)
    passes = READING_SHARE * readings + models * settings.epochs * len(sessions)
    validation = playing * validated / settings.queries / processes().num_processes
    report_time(job, settings, settings.steps, playing + passes * learning, validation)
