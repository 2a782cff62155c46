"""The GRPO run: choose questions, play a group of episodes for each, and learn from them."""

import asyncio
import time
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

from accelerate.utils import gather_object

from citewalk.core.errors import CitewalkError
from citewalk.core.source import Scope
from citewalk.evaluation.questions import Question
from citewalk.library.library import Library
from citewalk.models.language.templates import Templates
from citewalk.qa.episode import Rules, information
from citewalk.qa.matching import exact_match
from citewalk.qa.retrieval import Retrieval
from citewalk.text.passages import find_words
from citewalk.training.data.splits import question_splits, shuffled
from citewalk.training.grpo.curriculum import Curriculum
from citewalk.training.grpo.learner import Attempt, Group, Learner, is_mixed
from citewalk.training.job import Job
from citewalk.training.logbook import Figures, Logbook
from citewalk.training.preflight import READING_SHARE, report_examples, report_time, seconds_to_read
from citewalk.training.processes import mean_of_all, own_share, processes, within_means
from citewalk.training.qa_rollouts import examine, is_valid, play, trace_of
from citewalk.training.reinforcing import Sampler, run_steps
from citewalk.training.sharding import is_sharded
from citewalk.training.student import Student, open_student

_SAMPLE, _TRIED = 100, 4
_STORED = ("id", "text", "answers", "evidence", "category", "paraphrased", "model_labelled")


@within_means()
def train_grpo(job: Job, library: Library) -> dict[str, Any] | None:
    settings = job.recipe.grpo
    splits = question_splits(job.data[0], job.recipe.data)
    train, dev = (shuffled(splits[name], lambda each: each.text) for name in ("train", "dev"))
    logbook = Logbook(job, "grpo", settings, [*map(_as_stored, (*train, *dev))], library)
    report_examples(job, "questions", splits, splits, "")
    if len(train) < (needed := settings.questions * processes().num_processes):
        raise CitewalkError(f"A batch takes {needed} questions. Add more, or lower grpo.questions.")
    student, dev = open_student(job), dev[: settings.validation_size]
    shown = [is_shown(question, library, student.templates) for question in train[:_SAMPLE]]
    job.tell(
        f"Reachable answers: a search for the question shows the answer to {sum(shown)} of "
        f"{len(shown)} questions tried."
    )
    run = Run(job, student, train, dev, library)
    if job.check_only or not logbook.saved_state:
        run.report_trial()
    if job.check_only:
        return None
    with logbook.keeping(student.network, student.save):
        run_steps(job, logbook, student.network, run)
    return logbook.summary()


def _as_stored(question: Question) -> str:
    """For the digest of a run's data, which must outlast new fields of `Question`."""
    return f"Question({', '.join(f'{name}={getattr(question, name)!r}' for name in _STORED)})"


def is_shown(question: Question, library: Library, templates: Templates) -> bool:
    """Whether the model would see an answer if it searched for the question itself."""
    if question.kind == "yes-no":
        return True  # a guess is sometimes right
    hits = templates.documents or Rules().hits
    papers = asyncio.run(Retrieval([library], Scope())(question.text, hits))
    shown = information(papers, question.text, templates, templates.document_characters)
    return any(find_words(answer, shown) for answer in question.answers)


class Run:
    def __init__(
        self,
        job: Job,
        student: Student,
        train: Sequence[Question],
        dev: Sequence[Question],
        library: Library,
    ) -> None:
        self._job, self._train, self._dev, self._library = job, train, dev, library
        self._settings = settings = job.recipe.grpo
        self._sampler = Sampler(student, job.recipe.weights, settings)
        self._learner = Learner(student.network, job.recipe)
        self._curriculum = Curriculum(
            Random(job.recipe.seed).sample(range(len(train)), len(train)),
            lambda number: is_shown(train[number], library, student.templates),
            settings.revisit,
        )
        self._batch: list[Group] = []

    def step(self, number: int, random: Random) -> Figures:
        settings = self._settings
        update = (number - 1) % settings.updates
        if not update or not self._batch:
            count = settings.questions * processes().num_processes
            alike = Random(f"{self._job.recipe.seed}:{number}")  # in every process
            drawn = own_share(self._curriculum.draw(count, alike))
            self._batch = self._play([self._train[each] for each in drawn])
            outcomes = zip(drawn, map(is_mixed, self._batch), strict=True)
            self._curriculum.mixed.update(gather_object([*outcomes]))
        groups = self._batch[update :: settings.updates]
        losses = self._learner.learn(groups, self._batch[0][0])
        played = [
            {"reward": each.reward, "valid": each.valid, "tied_groups": not is_mixed(group)}
            for group in groups or self._batch
            for each in group
        ]
        return mean_of_all([*played, losses])

    def measure(self) -> Figures:
        policy = self._sampler.current(self._learner.descent)
        figures = mean_of_all(examine(own_share(self._dev), policy, self._library, self._settings))
        return {"score": figures["exact_match"], **figures}

    def save(self, folder: Path) -> None:
        self._learner.descent.save(
            folder, place=self._curriculum.place, mixed=self._curriculum.mixed
        )

    def load(self, folder: Path) -> None:
        saved = self._learner.descent.load(folder)
        self._curriculum.place = saved.get("place", 0)
        self._curriculum.mixed = saved.get("mixed", {})

    def report_trial(self) -> None:
        job, settings, started = self._job, self._settings, time.perf_counter()
        groups = self._play(self._train[: min(settings.questions, _TRIED)])
        playing = (time.perf_counter() - started) / len(groups)
        valid = [attempt.valid for group in groups for attempt in group]
        advice = " Start with SFT on `citewalk data episodes`." * (sum(valid) < len(valid) / 2)
        job.tell(f"Well-formed episodes in a trial: {sum(valid)} of {len(valid)}.{advice}")
        if is_sharded(job.recipe.weights):
            return
        network = self._sampler.current(self._learner.descent).network
        reading = seconds_to_read(network, [attempt.trace.sample for attempt in groups[0]])
        # About half of the groups are tied.
        learning = reading * (1 / READING_SHARE + bool(settings.beta)) / (1 + settings.skip_ties)
        step = (playing + learning) * settings.questions / settings.updates
        validation = len(self._dev) * playing / min(settings.group, 2) / processes().num_processes
        report_time(job, settings, settings.steps, step, validation)

    def _play(self, questions: Sequence[Question]) -> list[Group]:
        policy, size = self._sampler.current(self._learner.descent), self._settings.group
        asked = [question for question in questions for _ in range(size)]
        texts = [question.text for question in asked]
        played = play(texts, policy, self._library, self._settings, sampled=True)
        attempts = [
            Attempt(
                trace_of(episode, replies, policy.tokenizer),
                exact_match(episode.answer, question.answers),
                is_valid(episode),
                bool(episode.invalid_actions),
            )
            for question, (episode, replies) in zip(asked, played, strict=True)
        ]
        return [attempts[start : start + size] for start in range(0, len(attempts), size)]
