"""Generates with a network that is being trained, through the code that serves it later."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from citewalk.core.language_model import (
    Completion,
    LanguageModel,
    ModelError,
    Prompt,
    PromptRefusedError,
)
from citewalk.core.text import clean, shorten
from citewalk.models.language.generation import context_length, encode, generate, new_tree
from citewalk.models.language.prefixes import Tree
from citewalk.models.language.templates import Templates
from citewalk.training.vllm import Vllm

_Result = TypeVar("_Result")
_Game = Callable[[LanguageModel], Coroutine[Any, Any, _Result]]


@dataclass(frozen=True, slots=True)
class Policy:
    network: Any
    tokenizer: Any
    templates: Templates
    batch: int
    engine: Vllm | None = None
    """Generates in the network's place."""

    def fits(self, prompt: Prompt) -> bool:
        return len(encode(self.tokenizer, prompt)) < context_length(self.network)

    def complete(self, prompts: Sequence[Prompt], tree: Tree | None = None) -> list[Completion]:
        encoded = [encode(self.tokenizer, prompt) for prompt in prompts]
        if any(len(ids) >= context_length(self.network) for ids in encoded):
            raise PromptRefusedError(
                "A prompt is too long for this model. Shorten the templates' documents, or "
                "choose a model with a longer context."
            )
        rows = list(zip(prompts, encoded, strict=True))
        order = sorted(range(len(rows)), key=encoded.__getitem__)  # alike ones together
        replies: dict[int, Completion] = {}
        was_training = self.network.training
        self.network.eval()
        try:
            for start in range(0, len(order), self.batch):
                places = order[start : start + self.batch]
                batch = [rows[place] for place in places]
                if self.engine:
                    made = self.engine.generate(batch)
                else:
                    made = generate(self.network, self.tokenizer, batch, tree=tree)
                replies.update(zip(places, made, strict=True))
        except RuntimeError as error:
            raise ModelError(
                f"Generation failed ({shorten(clean(str(error)), 160)}). "
                "If memory ran out, lower generation_batch."
            ) from error
        self.network.train(was_training)
        return [replies[place] for place in range(len(rows))]

    async def play_together(
        self, games: Sequence[_Game[_Result]]
    ) -> list[tuple[_Result, list[Completion]]]:
        """Each game's result, and the replies that it got."""
        batches = (games[start : start + self.batch] for start in range(0, len(games), self.batch))
        return [result for batch in batches for result in await self._play(batch)]

    async def _play(
        self, games: Sequence[_Game[_Result]]
    ) -> list[tuple[_Result, list[Completion]]]:
        """Each game makes one call at a time. All take a turn at once, so a seed fixes the run."""
        calls: asyncio.Queue[_Call | None] = asyncio.Queue()
        tasks = [asyncio.create_task(game(_Seat(place, calls))) for place, game in enumerate(games)]
        for task in tasks:
            task.add_done_callback(lambda _: calls.put_nowait(None))
        replies: list[list[Completion]] = [[] for _ in games]
        playing, tree = len(tasks), None if self.engine else new_tree(self.network)
        while playing:
            turn = sorted(filter(None, [await calls.get() for _ in range(playing)]))
            for call, reply in zip(
                turn, self.complete([c.prompt for c in turn], tree), strict=True
            ):
                call.reply.set_result(reply)
                replies[call.place].append(reply)
            playing = len(turn)
        return [*zip(await asyncio.gather(*tasks), replies, strict=True)]


class _Call(NamedTuple):
    place: int
    prompt: Prompt
    reply: asyncio.Future[Completion]


@dataclass(frozen=True, slots=True)
class _Seat:
    place: int
    calls: asyncio.Queue[_Call | None]
    name = "policy"

    async def complete(self, prompt: Prompt) -> Completion:
        reply: asyncio.Future[Completion] = asyncio.get_running_loop().create_future()
        self.calls.put_nowait(_Call(self.place, prompt, reply))
        return await reply
