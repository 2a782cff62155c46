"""Supervised fine-tuning with TRL: the Selector, the Crawler's imitation and the QA warm start."""

import math
from functools import partial
from typing import Any

from datasets import Dataset
from trl import SFTConfig, SFTTrainer

from citewalk.training.chats import Chat, read_chats, tokenised
from citewalk.training.data.splits import Splits, read_splits, shuffled
from citewalk.training.job import Job
from citewalk.training.logbook import Figures, Logbook
from citewalk.training.preflight import (
    READING_SHARE,
    report_examples,
    report_time,
    seconds_to_learn,
)
from citewalk.training.processes import processes, within_means
from citewalk.training.recipe import Weights
from citewalk.training.sharding import is_sharded, turn_on_fsdp
from citewalk.training.student import open_student
from citewalk.training.trainers import LOSS_FIGURES, common_arguments, epoch_arguments, run_trainer


class _ShardedTrainer(SFTTrainer):  # type: ignore[misc]
    def __init__(self, weights: Weights, **given: Any) -> None:
        self._weights = weights
        super().__init__(**given)

    def create_accelerator_and_postprocess(self) -> None:
        super().create_accelerator_and_postprocess()
        turn_on_fsdp(self.accelerator, self._weights)
        self.is_fsdp_enabled = True


@within_means()
def train_sft(job: Job) -> dict[str, Any] | None:
    settings = job.recipe.sft
    each_file = [
        read_splits(path, read_chats, lambda c: c.ties, job.recipe.data) for path in job.data
    ]
    chats: Splits[Chat] = {
        name: shuffled((chat for splits in each_file for chat in splits[name]), repr)
        for name in ("train", "dev")
    }
    logbook = Logbook(job, "sft", settings, [*map(repr, chats["train"] + chats["dev"])])
    student = open_student(job, [path if path.is_dir() else path.parent for path in job.data])
    context = getattr(student.network.config, "max_position_embeddings", settings.max_tokens)
    most = min(settings.max_tokens, context)
    examples = {
        name: [
            example
            for chat in each
            if len((example := tokenised(chat, student.tokenizer))["labels"]) <= most
        ]
        for name, each in chats.items()
    }
    report_examples(job, "examples", chats, examples, f"are over {most:,} tokens")
    train, dev = examples["train"], examples["dev"][: settings.validation_size]

    if not (sharded := is_sharded(job.recipe.weights)):
        seconds = seconds_to_learn(student.network, [len(each["labels"]) for each in train])
        per_step, workers = settings.batch * settings.accumulate, processes().num_processes
        steps = math.ceil(settings.epochs * math.ceil(len(train) / per_step / workers))
        validation = len(dev) / workers * seconds * READING_SHARE
        report_time(job, settings, steps, per_step * seconds, validation)
    if job.check_only:
        return None

    with logbook.keeping(student.network, student.save):
        make = partial(_ShardedTrainer, job.recipe.weights) if sharded else SFTTrainer
        trainer = make(
            model=student.network,
            processing_class=student.tokenizer,
            train_dataset=Dataset.from_list(train),
            eval_dataset=Dataset.from_list(dev),
            args=SFTConfig(
                **common_arguments(job, logbook),
                **epoch_arguments(settings),
                max_length=None,
                dataset_kwargs={"skip_prepare_dataset": True},
            ),
        )

        def measure() -> Figures:
            figures = trainer.evaluate()
            loss = figures["eval_loss"]
            return {"score": -loss, "loss": loss}

        run_trainer(trainer, logbook, LOSS_FIGURES, measure)
    return logbook.summary()
