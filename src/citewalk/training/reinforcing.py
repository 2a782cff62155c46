"""What PPO and GRPO share: the policy that samples for them, and the round of steps."""

from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any, Protocol

import torch
from transformers import set_seed

from citewalk.training.descent import Descent
from citewalk.training.job import Job
from citewalk.training.logbook import Figures, Logbook
from citewalk.training.policy import Policy
from citewalk.training.processes import processes
from citewalk.training.recipe import Sampled, Weights
from citewalk.training.sharding import frozen_copy, gathered, is_sharded
from citewalk.training.student import Student
from citewalk.training.vllm import Vllm, wants_vllm


class Method(Protocol):
    def step(self, number: int, random: Random) -> Figures: ...

    def measure(self) -> Figures: ...

    def save(self, folder: Path) -> None: ...

    def load(self, folder: Path) -> None: ...


class Sampler:
    """Processes generate at their own pace, which sharded weights don't allow. So they then
    generate with a whole copy, or with vLLM's. Make it before the network is sharded."""

    def __init__(self, student: Student, weights: Weights, settings: Sampled) -> None:
        self._network, self._settings = student.network, settings
        self._with_vllm = wants_vllm(settings)
        self._copied = is_sharded(weights) and not self._with_vllm
        network = frozen_copy(student.network, weights) if self._copied else student.network
        self._policy = Policy(
            network, student.tokenizer, student.templates, settings.generation_batch
        )
        self._version = -1

    @torch.no_grad()
    def current(self, descent: Descent) -> Policy:
        """The policy with the latest weights. Every process must ask."""
        if self._with_vllm and not self._policy.engine:
            vllm = Vllm(self._network, self._policy.tokenizer, descent.accelerator, self._settings)
            self._policy = replace(self._policy, engine=vllm)
        if self._version != descent.version:
            self._version = descent.version
            if self._policy.engine:
                self._policy.engine.take_weights()
            for name, weight in gathered(self._network) if self._copied else ():
                self._policy.network.get_parameter(name).copy_(weight)
        return self._policy


def run_steps(job: Job, logbook: Logbook, network: Any, method: Method) -> None:
    schedule = logbook.schedule
    assert isinstance(schedule, Sampled)
    if logbook.saved_state:
        method.load(logbook.saved_state)
    logbook.validate(logbook.first_step, network, method.measure)
    for step in range(logbook.first_step + 1, schedule.steps + 1):
        if logbook.has_stalled:
            return
        # Seeded by the step, so a resumed run samples what an unbroken one would.
        random = Random(f"{job.recipe.seed}:{step}:{processes().process_index}")
        set_seed(random.getrandbits(32))
        logbook.record(step, method.step(step, random))
        if step % schedule.validate_every == 0 or step == schedule.steps:
            method.save(state := logbook.states / f"checkpoint-{step}")
            logbook.drop_states_before(state)
            logbook.validate(step, network, method.measure)
