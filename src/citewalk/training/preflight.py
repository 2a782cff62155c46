"""What a user should know before spending hours: usable data, reachable gold and the time."""

import time
from collections.abc import Sequence
from typing import Any

import torch

from citewalk.core.errors import CitewalkError
from citewalk.core.text import count
from citewalk.training.data.splits import Splits
from citewalk.training.job import Job
from citewalk.training.processes import processes
from citewalk.training.reading import Sample, read
from citewalk.training.recipe import Schedule

# A forward pass costs about this share of one with its backward pass.
READING_SHARE = 0.5


def report_examples(
    job: Job, noun: str, given: Splits[Any], usable: Splits[Any], why_not: str
) -> None:
    """Raises unless both training and validation have something to work with."""
    total, train, dev = len(given["train"]), len(usable["train"]), len(usable["dev"])
    left_out = f" The others {why_not}." if train < total else ""
    job.tell(
        f"Usable {noun}: {train:,} of {total:,} to train on, and {dev:,} to validate.{left_out}"
    )
    if not (train and dev):
        cause = f"the others {why_not}" if train < total or given["dev"] else "there are too few"
        raise CitewalkError(
            f"No {noun} are left for {'validation' if train else 'training'}: {cause}. "
            "Add more, from several source papers."
        )


def seconds_to_learn(network: Any, lengths: Sequence[int], **inputs: Any) -> float:
    """The time of a forward and a backward pass over one example of the mean length."""
    ids = torch.zeros((1, max(sum(lengths) // len(lengths), 2)), dtype=torch.long)
    for _ in range(2):  # the first pass is slower
        started = time.perf_counter()
        (logits := network(input_ids=ids.to(processes().device), **inputs).logits).sum().backward()
        logits.cpu()  # waits for an accelerator
    network.zero_grad()
    return time.perf_counter() - started


@torch.no_grad()
def seconds_to_read(network: Any, samples: Sequence[Sample]) -> float:
    """The time of one forward pass over them all."""
    started = time.perf_counter()
    read(network, samples, 1)[0].log_probs.cpu()  # waits for an accelerator
    return time.perf_counter() - started


def report_time(job: Job, schedule: Schedule, steps: int, step: float, validation: float) -> None:
    """`step` and `validation` are the seconds of one of each."""
    seconds = steps * step + (-(-steps // schedule.validate_every) + 1) * validation
    minutes = max(round(seconds / 60), 1)
    spoken = count(minutes, "minute") if minutes < 120 else count(round(minutes / 60), "hour")
    job.tell(f"Expected time: about {spoken} for {count(steps, 'step')}.")
