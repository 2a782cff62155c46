"""Caches a model's replies, counts its tokens and keeps it within a budget."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, dataclass, replace
from typing import Protocol

from citewalk.core.cache import DAY, Cache, cache_key
from citewalk.core.language_model import (
    BudgetError,
    Completion,
    LanguageModel,
    ModelError,
    Prompt,
    PromptRefusedError,
)
from citewalk.models.language.forms import formed, is_json
from citewalk.models.language.thinking import ThinkingHabit, lost_in_thought

LEAST_CAP = 16
"""Some servers refuse a smaller one."""
_CACHE_SECONDS = 30 * DAY
_FAILURES_IN_A_ROW = 3
_TRIALS = 2
# English runs at over 4 bytes a token, so this overestimates nearly every prompt.
_BYTES_PER_TOKEN = 3
_TEMPLATE_TOKENS = 48


class CapRefusedError(PromptRefusedError):
    """The server gave no reply because `max_tokens` was too small."""


class Backend(LanguageModel, Protocol):
    @property
    def fingerprint(self) -> str:
        """Changes when the same prompt would get another reply."""

    async def close(self) -> None: ...


@dataclass(slots=True)
class Usage:
    calls: int = 0
    cached_calls: int = 0
    """Replies from the cache, which cost no tokens."""
    prompt_tokens: int = 0
    completion_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


def estimate_tokens(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // _BYTES_PER_TOKEN)


class Budget:
    """One limit for all the models of a job. A call starts only if its worst case fits."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.usage = Usage()
        self._reserved = 0
        self._settled = asyncio.Event()

    @asynccontextmanager
    async def room_for(self, tokens: int) -> AsyncIterator[None]:
        # Calls in flight mostly use less than they reserved, so wait for them before refusing.
        while self.usage.tokens + self._reserved + tokens > self.limit:
            if not self._reserved:
                raise BudgetError(
                    f"The budget of {self.limit:,} tokens has no room for another call. "
                    "Raise --max-tokens."
                )
            self._settled.clear()
            await self._settled.wait()
        self._reserved += tokens
        try:
            yield
        finally:
            self._reserved -= tokens
            self._settled.set()


class MeteredModel:
    """A `LanguageModel`."""

    def __init__(
        self,
        backend: Backend,
        budget: Budget,
        cache: Cache | None,
        *,
        concurrency: int,
        thinking_tokens: int,
    ) -> None:
        self.name = backend.name
        self._backend = backend
        self._budget = budget
        self._cache = cache
        self._slots = asyncio.Semaphore(concurrency)
        self._thinking_tokens = thinking_tokens
        self._thinks = False
        self._habit = ThinkingHabit()
        self._trials = _TRIALS if thinking_tokens else 0
        self._trying = asyncio.Lock()
        self._takes_tiny_caps = True
        self._failures: list[ModelError] = []

    async def complete(self, prompt: Prompt) -> Completion:
        if self._cache is None or (prompt.temperature and prompt.seed is None):
            return await self._fresh(prompt)
        key = cache_key("whole completion", self._backend.fingerprint, repr(prompt))
        if stored := (await asyncio.to_thread(self._cache.get, [key]))[0]:
            self._budget.usage.cached_calls += 1
            fields = json.loads(stored)
            lists = {name: tuple(each) for name, each in fields.items() if isinstance(each, list)}
            return Completion(**fields | lists)
        completion = await self._fresh(prompt)
        if not (
            lost_in_thought(prompt, completion) or self._habit.leaves_in_doubt(prompt, completion)
        ):
            entry = {key: json.dumps(asdict(completion)).encode()}
            await asyncio.to_thread(self._cache.put, entry, _CACHE_SECONDS)
        return completion

    async def _fresh(self, prompt: Prompt) -> Completion:
        # Thinking counts against the cap, and a stop string can fire inside it.
        roomy = replace(prompt, max_tokens=prompt.max_tokens + self._thinking_tokens, stop=())
        if not is_json(roomy):  # a grammar would hold from the first token, which is thinking
            roomy = formed(roomy, None)
        async with self._slots:
            if not self._thinks:
                try:
                    completion = await self._settled(prompt, await self._call(prompt), roomy)
                    if not (self._thinking_tokens and lost_in_thought(prompt, completion)):
                        return completion
                except CapRefusedError:
                    if not self._thinking_tokens:
                        raise
                self._thinks = True
            return self._habit.sorted_out(roomy, await self._call(roomy))

    async def _settled(self, prompt: Prompt, completion: Completion, roomy: Prompt) -> Completion:
        """Whether a reply was thinking shows only at its end, so one call may reach that."""
        if self._habit.leaves_in_doubt(prompt, completion):
            async with self._trying:
                if self._trials and self._habit.leaves_in_doubt(prompt, completion):
                    self._trials -= 1
                    with suppress(ModelError):
                        whole = await self._call(roomy)
                        if self._habit.thinks_unannounced:
                            self._thinks = True
                            return whole
        return self._habit.sorted_out(prompt, completion)

    async def _call(self, prompt: Prompt) -> Completion:
        if prompt.max_tokens >= LEAST_CAP:
            return await self._counted(prompt)
        if self._takes_tiny_caps:
            with suppress(CapRefusedError):
                return await self._counted(prompt)
            self._takes_tiny_caps = False
        return await self._counted(replace(prompt, max_tokens=LEAST_CAP))

    async def _counted(self, prompt: Prompt) -> Completion:
        expected = _TEMPLATE_TOKENS + sum(estimate_tokens(each.text) for each in prompt.messages)
        async with self._budget.room_for(expected + prompt.max_tokens):
            if len(self._failures) >= _FAILURES_IN_A_ROW:
                raise ModelError(str(self._failures[-1]))
            usage = self._budget.usage
            try:
                completion = await self._backend.complete(prompt)
            except CapRefusedError:
                if prompt.max_tokens >= LEAST_CAP:  # it thought until then, and may charge for it
                    usage.prompt_tokens += expected
                    usage.completion_tokens += prompt.max_tokens
                raise
            except PromptRefusedError:
                raise
            except ModelError as error:
                self._failures.append(error)
                raise
            self._failures.clear()
            self._habit.note(prompt, completion)
            usage.calls += 1
            usage.prompt_tokens += completion.prompt_tokens or expected
            usage.completion_tokens += completion.completion_tokens or estimate_tokens(
                completion.text
            )
        return completion
