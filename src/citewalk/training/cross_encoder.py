"""Fine-tunes the built-in Selector's cross-encoder to put relevant papers above their rivals."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    Trainer,
    TrainingArguments,
    set_seed,
)

from citewalk.core.errors import CitewalkError
from citewalk.models.checkpoints import fetch
from citewalk.models.language.weights import hush_transformers
from citewalk.training.job import Job
from citewalk.training.logbook import Figures, Logbook
from citewalk.training.preflight import (
    READING_SHARE,
    report_examples,
    report_time,
    seconds_to_learn,
)
from citewalk.training.processes import mean_of_all, own_share, processes, within_means
from citewalk.training.rivals import Contest, contest_splits, two_sided
from citewalk.training.student import plain, trainable
from citewalk.training.trainers import LOSS_FIGURES, common_arguments, epoch_arguments, run_trainer

_SCALING_CONTESTS = 30


class _ListwiseTrainer(Trainer):
    def compute_loss(self, model: Any, inputs: Any, *_: Any, **__: Any) -> Any:
        """Each group's first paper is the relevant one."""
        sizes = inputs.pop("sizes")
        groups = model(**inputs).logits[:, 0].split(sizes)
        return torch.stack([-scores.log_softmax(0)[0] for scores in groups]).mean()


class _Scorer:
    def __init__(self, job: Job) -> None:
        hush_transformers()
        folder = fetch(job.model)
        set_seed(job.recipe.seed)
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(folder)
            network = AutoModelForSequenceClassification.from_pretrained(
                folder, num_labels=1, dtype="float32"
            )
            if network.config.model_type != "bert":
                raise ValueError(f"its type is {network.config.model_type}")
        except (OSError, ValueError, RuntimeError) as error:
            raise CitewalkError(
                f"{job.model} is not a BERT cross-encoder with one output. Choose another."
            ) from error
        whole = job.recipe.weights.model_copy(update={"sharded": False})  # a BERT always fits
        self.network = trainable(network, whole, "SEQ_CLS")
        self._most = min(
            job.recipe.cross_encoder.max_tokens, network.config.max_position_embeddings
        )

    def inputs(self, contests: Sequence[Contest]) -> dict[str, Any]:
        pairs = [(contest.request, text) for contest in contests for text in contest.texts]
        options = {"truncation": True, "max_length": self._most, "padding": True}
        return dict(self.tokenizer(pairs, return_tensors="pt", **options))

    @torch.no_grad()
    def scores(self, contest: Contest) -> Any:
        inputs = {
            name: each.to(processes().device) for name, each in self.inputs([contest]).items()
        }
        return self.network.eval()(**inputs).logits[:, 0].float().cpu().numpy()

    def spread(self, contests: Sequence[Contest]) -> tuple[float, float]:
        scores = np.concatenate([self.scores(contest) for contest in contests])
        return float(scores.mean()), max(float(scores.std()), 1e-6)


@within_means()
def train_cross_encoder(job: Job) -> dict[str, Any] | None:
    settings, workers = job.recipe.cross_encoder, processes().num_processes
    given = contest_splits(job.data[0], job.recipe.data)
    usable = {name: two_sided(contests) for name, contests in given.items()}
    logbook = Logbook(job, "cross-encoder", settings, [*map(repr, usable["train"] + usable["dev"])])
    report_examples(job, "requests", given, usable, "lack a relevant or an irrelevant paper")
    random, dev = Random(job.recipe.seed), usable["dev"][: settings.validation_size]
    groups = [
        Contest(request, [text], random.sample(others, min(settings.rivals, len(others))))
        for request, relevant, others in usable["train"]
        for text in relevant
    ]
    scorer = _Scorer(job)

    seconds = seconds_to_learn(scorer.network, [scorer.inputs(groups[:8])["input_ids"].shape[1]])
    per_step = settings.batch * settings.accumulate
    steps = math.ceil(settings.epochs * math.ceil(len(groups) / per_step / workers))
    validation = sum(len(each.texts) for each in dev) / workers * seconds * READING_SHARE
    report_time(job, settings, steps, per_step * (settings.rivals + 1) * seconds, validation)
    if job.check_only:
        return None

    sample = dev[:_SCALING_CONTESTS]
    mean, deviation = scorer.spread(sample)

    def save(folder: Path, learnt: Mapping[str, torch.Tensor]) -> None:
        """On the starting model's scale, to which the Selector's threshold was fitted."""
        scorer.network = plain(scorer.network, learnt)
        new_mean, new_deviation = scorer.spread(sample)
        with torch.no_grad():
            head, factor = scorer.network.classifier, deviation / new_deviation
            head.weight.mul_(factor)
            head.bias.sub_(new_mean).mul_(factor).add_(mean)
        scorer.network.save_pretrained(folder)
        scorer.tokenizer.save_pretrained(folder)

    def measure() -> Figures:
        figures = mean_of_all([each.figures(scorer.scores(each)) for each in own_share(dev)])
        return {"score": figures["auc"], **figures}

    with logbook.keeping(scorer.network, save):
        arguments = common_arguments(job, logbook) | epoch_arguments(settings)
        trainer = _ListwiseTrainer(
            model=scorer.network,
            args=TrainingArguments(**arguments, remove_unused_columns=False),
            train_dataset=groups,
            data_collator=lambda b: scorer.inputs(b) | {"sizes": [len(each.texts) for each in b]},
        )
        trainer.model_accepts_loss_kwargs = False  # so that it averages over accumulated batches
        run_trainer(trainer, logbook, LOSS_FIGURES, measure)
    return logbook.summary()
