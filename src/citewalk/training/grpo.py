"""GRPO for the QA agent. TRL makes the update, from our episodes and the exact-match reward."""

import asyncio
import time
from collections.abc import Sequence
from typing import Any

from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from citewalk.core.errors import CitewalkError
from citewalk.core.source import Scope
from citewalk.evaluation.questions import Question
from citewalk.library.library import Library
from citewalk.qa.matching import exact_match
from citewalk.qa.retrieval import Retrieval
from citewalk.text.passages import find_words
from citewalk.training.data.splits import question_splits, shuffled
from citewalk.training.job import Job
from citewalk.training.logbook import Figures, Logbook
from citewalk.training.policy import Policy
from citewalk.training.preflight import (
    READING_SHARE,
    report_examples,
    report_time,
    seconds_to_learn,
)
from citewalk.training.processes import mean_of_all, own_share, processes, within_means
from citewalk.training.qa_rollouts import examine, is_valid, play, trace_of
from citewalk.training.student import open_student
from citewalk.training.trainers import LOSS_FIGURES, common_arguments, run_trainer

_FIGURES = LOSS_FIGURES | {
    "reward": "reward",
    "rewards/well_formed/mean": "valid",
    "frac_reward_zero_std": "tied_groups",
    "kl": "kl",
    "entropy": "entropy",
}
_SAMPLE, _SAMPLE_HITS = 100, 10


def correct(given: list[str | None], answers: list[list[str]], **_: Any) -> list[float]:
    return [exact_match(answer, accepted) for answer, accepted in zip(given, answers, strict=True)]


def well_formed(valid: list[bool], **_: Any) -> list[float]:
    """Has no weight in the reward. It is here for TRL to average and report."""
    return [float(each) for each in valid]


@within_means()
def train_grpo(job: Job, library: Library) -> dict[str, Any] | None:
    settings = job.recipe.grpo
    splits = question_splits(job.data[0], job.recipe.data)
    train, dev = (shuffled(splits[name], lambda each: each.text) for name in ("train", "dev"))
    logbook = Logbook(job, "grpo", settings, [*map(repr, (*train, *dev))])
    report_examples(job, "questions", splits, splits, "")
    if len(train) < (needed := settings.questions * processes().num_processes):
        raise CitewalkError(f"A batch takes {needed} questions. Add more, or lower grpo.questions.")
    _report_reach(job, train[:_SAMPLE], library)
    student, dev = open_student(job), dev[: settings.validation_size]
    policy = Policy(
        student.network, student.tokenizer, student.templates, settings.generation_batch
    )
    if job.check_only or not logbook.saved_state:
        _report_trial(job, train, len(dev), policy, library)
    if job.check_only:
        return None

    def measure() -> Figures:
        figures = mean_of_all(examine(own_share(dev), policy, library, settings))
        return {"score": figures["exact_match"], **figures}

    with logbook.keeping(student.network, student.save):
        run_trainer(grpo_trainer(job, logbook, train, policy, library), logbook, _FIGURES, measure)
    return logbook.summary()


def grpo_trainer(
    job: Job, logbook: Logbook, questions: Sequence[Question], policy: Policy, library: Library
) -> Any:
    settings = job.recipe.grpo

    def rollout(prompts: list[str], trainer: Any) -> dict[str, Any]:
        """TRL has already repeated each prompt for its group."""
        episodes = play(prompts, policy, library, settings, sampled=True)
        traces = [trace_of(episode, policy.tokenizer) for episode in episodes]
        return {
            "prompt_ids": [trace.prompt for trace in traces],
            "completion_ids": [trace.completion for trace in traces],
            "logprobs": None,
            "env_mask": [
                [0] * len(trace.own)
                if settings.skip_void and episode.invalid_actions
                else trace.own
                for trace, episode in zip(traces, episodes, strict=True)
            ],
            "given": [episode.answer for episode in episodes],
            "valid": [is_valid(episode) for episode in episodes],
        }

    passes = settings.questions * settings.group // settings.batch
    trainer = GRPOTrainer(
        model=policy.network,
        processing_class=policy.tokenizer,
        reward_funcs=[correct, well_formed],
        rollout_func=rollout,
        train_dataset=Dataset.from_list(
            [{"prompt": each.text, "answers": list(each.answers)} for each in questions]
        ),
        args=GRPOConfig(
            **common_arguments(job, logbook),
            max_steps=settings.steps,
            lr_scheduler_type="constant",
            weight_decay=settings.weight_decay,
            per_device_train_batch_size=settings.batch,
            steps_per_generation=passes,
            gradient_accumulation_steps=passes // settings.updates,
            num_generations=settings.group,
            reward_weights=[1.0, 0.0],
            temperature=settings.temperature,
            beta=settings.beta,
            epsilon=settings.clip,
            entropy_coef=settings.entropy,
            loss_type="grpo",
            use_bias_correction_kl=False,
            disable_dropout=True,
        ),
    )
    if trainer.ref_model is not None:  # TRL reads it anew, without any adapter that was merged in
        reference = trainer.accelerator.unwrap_model(trainer.ref_model)
        reference.load_state_dict(policy.network.state_dict())
    return trainer


def _report_reach(job: Job, questions: Sequence[Question], library: Library) -> None:
    async def is_shown(question: Question) -> bool:
        papers = await Retrieval([library], Scope())(question.text, _SAMPLE_HITS)
        return any(find_words(answer, p.text) for p in papers for answer in question.answers)

    shown = sum(asyncio.run(is_shown(question)) for question in questions)
    job.tell(
        f"Reachable answers: the best {_SAMPLE_HITS} hits of a plain search hold the answer to "
        f"{shown} of {len(questions)} questions tried."
    )


def _report_trial(
    job: Job, questions: Sequence[Question], validated: int, policy: Policy, library: Library
) -> None:
    settings, started = job.recipe.grpo, time.perf_counter()
    per_batch = settings.questions * settings.group
    tried = [each.text for each in questions[: min(settings.generation_batch, per_batch)]]
    episodes = play(tried, policy, library, settings, sampled=True)
    playing = (time.perf_counter() - started) / len(tried)
    valid = sum(map(is_valid, episodes))
    advice = " Start with SFT on `citewalk data episodes`." if valid < len(tried) / 2 else ""
    job.tell(f"Well-formed episodes in a trial: {valid} of {len(tried)}.{advice}")
    traces = [trace_of(episode, policy.tokenizer) for episode in episodes]
    learning = seconds_to_learn(policy.network, [len(t.prompt + t.completion) for t in traces])
    readings = bool(settings.beta) + (settings.updates > 1)
    step = (playing + learning * (1 + readings * READING_SHARE)) * per_batch / settings.updates
    report_time(
        job, settings, settings.steps, step, validated * playing / processes().num_processes
    )
