"""Generates the rollouts with vLLM on each process's own GPU, through TRL."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from citewalk.core.errors import CitewalkError
from citewalk.core.language_model import Completion, Prompt
from citewalk.models.language.generation import end_tokens
from citewalk.training.processes import on_cpu
from citewalk.training.recipe import Sampled


def wants_vllm(settings: Sampled) -> bool:
    if settings.generator == "vllm" and not find_spec("vllm"):
        raise CitewalkError(
            'vLLM is not installed. Run pip install "trl[vllm]", or set generator to "auto".'
        )
    usable = not on_cpu() and bool(find_spec("vllm"))
    return settings.generator == "vllm" or (settings.generator == "auto" and usable)


class Vllm:
    def __init__(self, network: Any, tokenizer: Any, accelerator: Any, settings: Sampled) -> None:
        from trl.generation.vllm_generation import VLLMGeneration

        self._tokenizer, self._ends = tokenizer, end_tokens(network, tokenizer)
        self._generation = VLLMGeneration(
            network,
            accelerator,
            tokenizer,
            mode="colocate",
            gpu_memory_utilization=settings.vllm_memory,
            max_num_seqs=settings.generation_batch,
        )

    def take_weights(self) -> None:
        self._generation.sync_weights()

    def generate(self, batch: Sequence[tuple[Prompt, list[int]]]) -> list[Completion]:
        """The prompts of a turn are sampled alike, so the first speaks for all."""
        generation, (first, _) = self._generation, batch[0]
        generation.temperature, generation.top_p = first.temperature, first.top_p
        generation.max_completion_length = first.max_tokens
        generation.generation_kwargs = {"stop": [*first.stop], "stop_token_ids": [*self._ends]}
        _, written, scores, *_ = generation.generate([ids for _, ids in batch], None, 1)
        return [
            self._completion(prompt, len(ids), tuple(tokens), tuple(each[0] for each in log_probs))
            for (prompt, ids), tokens, log_probs in zip(batch, written, scores, strict=True)
        ]

    def _completion(
        self, prompt: Prompt, read: int, tokens: tuple[int, ...], log_probs: tuple[float, ...]
    ) -> Completion:
        text = self._tokenizer.decode([token for token in tokens if token not in self._ends])
        stopped = tokens[-1] in self._ends or any(stop in text for stop in prompt.stop)
        return Completion(
            text,
            prompt_tokens=read,
            completion_tokens=len(tokens),
            cut=not stopped,
            token_ids=tokens,
            log_probs=log_probs if prompt.temperature else (),
        )
