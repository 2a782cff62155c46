"""A Hugging Face checkpoint or adapter in this process. Needs the `local` extra."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from citewalk.core.errors import CitewalkError
from citewalk.core.language_model import Completion, ModelError, Prompt, PromptRefusedError
from citewalk.core.text import clean, shorten
from citewalk.models.language import weights
from citewalk.models.language.settings import LanguageModelSettings

# One batch at a time in the whole process, since each already uses the whole device.
_WORKER = ThreadPoolExecutor(1, "citewalk-language-model")
_GATHERING_SECONDS = 0.02


class LocalModel:
    """A `Backend` that runs the calls that wait at the same time as one batch.

    `load` gives the network and its tokenizer, and is not called until a reply is needed.
    """

    def __init__(self, name: str, load: Callable[[], tuple[Any, Any]], version: str = "") -> None:
        self.name = name
        self._load = load
        self.fingerprint = version
        self._waiting: list[tuple[Prompt, asyncio.Future[Completion]]] = []
        self._batches: asyncio.Task[None] | None = None

    async def close(self) -> None:
        if self._batches:
            self._batches.cancel()
            with suppress(asyncio.CancelledError):
                await self._batches

    async def complete(self, prompt: Prompt) -> Completion:
        reply: asyncio.Future[Completion] = asyncio.get_running_loop().create_future()
        self._waiting.append((prompt, reply))
        if self._batches is None or self._batches.done():
            self._batches = asyncio.create_task(self._run_batches())
        return await reply

    async def _run_batches(self) -> None:
        while self._waiting:
            await asyncio.sleep(_GATHERING_SECONDS)
            batch, self._waiting = [each for each in self._waiting if not each[1].done()], []
            if batch:
                await self._run([prompt for prompt, _ in batch], [reply for _, reply in batch])

    async def _run(self, prompts: list[Prompt], replies: list[asyncio.Future[Completion]]) -> None:
        def abandoned() -> bool:
            return all(reply.done() for reply in replies)

        try:
            outcomes = await asyncio.get_running_loop().run_in_executor(
                _WORKER, self._generate, prompts, abandoned
            )
        except Exception as error:  # whatever it is, the callers must not wait for ever
            outcomes = [error] * len(prompts)
        for reply, outcome in zip(replies, outcomes, strict=True):
            if reply.done():
                continue
            if isinstance(outcome, Completion):
                reply.set_result(outcome)
            else:
                reply.set_exception(outcome)

    def _generate(
        self, prompts: list[Prompt], abandoned: Callable[[], bool]
    ) -> list[Completion | Exception]:
        from citewalk.models.language.generation import context_length, encode, generate

        network, tokenizer = self._load()
        context = context_length(network)
        encoded = [encode(tokenizer, prompt) for prompt in prompts]
        fitting = [(p, ids) for p, ids in zip(prompts, encoded, strict=True) if len(ids) < context]
        try:
            replies = iter(generate(network, tokenizer, fitting, abandoned) if fitting else [])
        except RuntimeError as error:
            raise ModelError(
                f"{self.name} failed ({shorten(clean(str(error)), 160)}). "
                "If memory ran out, lower CITEWALK_CONCURRENCY."
            ) from error
        return [
            next(replies)
            if len(ids) < context
            else PromptRefusedError(
                f"A prompt of {len(ids):,} tokens is too long for {self.name}, which reads "
                f"{context:,}. Choose a model with a longer context."
            )
            for ids in encoded
        ]


def open_checkpoint(name: str, settings: LanguageModelSettings) -> tuple[LocalModel, Path]:
    """The model and its own folder. Blocks while it downloads, the first time."""
    if not all(map(find_spec, ("torch", "transformers", "peft"))):
        raise CitewalkError(
            f'hf:{name} needs the "local" extra. In citewalk\'s folder: pip install ".[local]"'
        )
    folders = weights.locate(name)
    version = weights.version(folders)

    def load() -> tuple[Any, Any]:
        return weights.load(folders, version, settings.device, settings.dtype)

    return LocalModel(f"hf:{name}", load, f"{version} {settings.dtype}"), folders[-1]
