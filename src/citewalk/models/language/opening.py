"""Turns `--model SPEC` into a language model."""

import asyncio
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, Self

from citewalk.core.cache import Cache
from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.language_model import (
    BudgetError,
    LanguageModel,
    Message,
    ModelError,
    Prompt,
)
from citewalk.core.settings import home, load
from citewalk.core.source import SourceStatus
from citewalk.core.text import clean, shorten
from citewalk.models.language.constraining import ConstrainedModel
from citewalk.models.language.forms import Choice, Form, formed
from citewalk.models.language.metering import LEAST_CAP, Backend, Budget, MeteredModel
from citewalk.models.language.settings import LanguageModelSettings
from citewalk.models.language.templates import Templates, load_templates


class Models:
    """The language models of one job, which share a budget. Use it with `async with`."""

    def __init__(
        self, base_url: str | None = None, max_tokens: int | None = None, *, cached: bool = True
    ) -> None:
        if max_tokens is not None and max_tokens < 1:
            raise UsageError("--max-tokens must be 1 or more.")
        given: dict[str, Any] = {"base_url": base_url} if base_url else {}
        self.settings = load(LanguageModelSettings, "language_model").model_copy(update=given)
        self.budget = Budget(max_tokens or self.settings.max_tokens)
        self.folders: dict[str, Path] = {}
        """Where each local model lies, by its name."""
        self._cached = cached
        self._opened: dict[tuple[str, str], LanguageModel] = {}
        self._closing = AsyncExitStack()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._closing.aclose()

    async def open(self, spec: str) -> LanguageModel:
        kind, name = split_spec(spec)
        if (kind, name) not in self._opened:
            backend = await asyncio.to_thread(self._backend, kind, name)
            self._closing.push_async_callback(backend.close)
            cache = await asyncio.to_thread(Cache, home()) if self._cached else None
            if cache:
                self._closing.callback(cache.close)
            metered = MeteredModel(
                backend,
                self.budget,
                cache,
                concurrency=self.settings.concurrency,
                thinking_tokens=self.settings.thinking_tokens,
            )
            constrains = kind == "openai" and self.settings.constrain
            self._opened[kind, name] = ConstrainedModel(metered, constrains=constrains)
        return self._opened[kind, name]

    def _backend(self, kind: str, name: str) -> Backend:
        if kind == "openai":
            from citewalk.models.language.server import ServerModel

            return ServerModel(name, self.settings)
        from citewalk.models.language.local import open_checkpoint

        model, folder = open_checkpoint(name, self.settings)
        self.folders[model.name] = folder
        return model


async def open_model(
    models: Models, spec: str, templates: str | Path | None
) -> tuple[LanguageModel, Templates]:
    """A model and the wording to prompt it with."""
    file = Path(templates) if templates else None
    await asyncio.to_thread(load_templates, file)  # a bad file should not wait for a download
    model = await models.open(spec)
    return model, await asyncio.to_thread(load_templates, file, models.folders.get(model.name))


def refuse_without_model(**options: object) -> None:
    """Refuse any of these that was given, rather than ignore it."""
    for name, value in options.items():
        if value not in (None, ""):
            raise UsageError(f"--{name.replace('_', '-')} needs a model. Add --model SPEC.")


def split_spec(spec: str) -> tuple[str, str]:
    kind, _, name = (part.strip() for part in spec.partition(":"))
    if kind.lower() not in ("hf", "openai") or not name:
        raise UsageError(
            f'"{shorten(clean(spec), 60)}" names no model. Write hf:NAME_OR_PATH for a local one, '
            "or openai:NAME (with --base-url for any compatible server)."
        )
    return kind.lower(), name


async def continues_turns(model: LanguageModel) -> bool:
    """Whether the back end continues an open assistant turn.

    Many servers close the turn and start another without saying so. That shows in the prompt's
    length: an open turn of one word adds one token, and a closed one adds its markers too.
    """
    question = Message("user", "Count to three.")
    plain = await model.complete(Prompt((question,), LEAST_CAP))
    try:
        opened = await model.complete(Prompt((question, Message("assistant", "One")), 1))
    except BudgetError:
        raise
    except ModelError:
        return False
    return 0 < opened.prompt_tokens - plain.prompt_tokens <= 2


async def keeps_forms(model: LanguageModel) -> bool:
    """Whether the back end can make the model write what it never would by itself."""
    word = "quillwort"
    form = Form((Choice("word", (word,)),), lambda reply: reply.text.strip() == word)
    prompt = Prompt((Message("user", "Count to three."),), LEAST_CAP)
    return form.is_readable(await model.complete(formed(prompt, form)))


async def check_model(spec: str, base_url: str | None = None) -> SourceStatus:
    """Make a few tiny calls, and say what the model's back end can do."""
    question = Message("user", "Is water wet? Reply True or False.")
    try:
        async with Models(base_url, cached=False) as models:
            model = await models.open(spec)
            reply = await model.complete(Prompt((question,), LEAST_CAP, labels=("True", "False")))
            continues, constrained = await continues_turns(model), await keeps_forms(model)
    except CitewalkError as error:
        return SourceStatus(clean(spec), "failed", str(error))
    abilities = (
        "gives token scores" if reply.opening else "gives no token scores, so scores are coarse",
        "continues a turn" if continues else "can't continue a turn, so `ask` uses chat turns",
        "holds replies to their form" if constrained else "can't hold replies to their form",
    )
    return SourceStatus(model.name, "ok", "; ".join(abilities))
