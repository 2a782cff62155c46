"""Holds a served model to a reply's form, by whichever means its server has."""

from dataclasses import replace
from typing import Any

from citewalk.core.language_model import (
    BudgetError,
    Completion,
    LanguageModel,
    ModelError,
    Prompt,
    without_thinking,
)
from citewalk.models.language.forms import FormedPrompt, formed

GRAMMAR_PARAMETERS = ("grammar", "structured_outputs")
"""llama.cpp's and vLLM's. Each ignores the other's."""
_KEY_TOKENS = 64


def constraint(prompt: Prompt) -> dict[str, Any]:
    """The parameters that ask a server for the prompt's form."""
    if not (isinstance(prompt, FormedPrompt) and prompt.form):
        return {}
    if prompt.as_json:
        schema = {"name": "reply", "strict": True, "schema": prompt.form.schema()}
        return {"response_format": {"type": "json_schema", "json_schema": schema}}
    grammar = prompt.form.grammar()
    return dict(zip(GRAMMAR_PARAMETERS, (grammar, {"grammar": grammar}), strict=True))


class ConstrainedModel:
    """A `LanguageModel` that asks again, in JSON, when a reply can't be read.

    A grammar keeps the text that the prompt asks for and that checkpoints were tuned on. Ollama and
    OpenAI take only a schema, which changes that text, so it is kept for the second try.
    """

    def __init__(self, model: LanguageModel, *, constrains: bool) -> None:
        self.name = model.name
        self._model = model
        self._constrains = constrains
        self._follows_schemas = True

    async def complete(self, prompt: Prompt) -> Completion:
        if not (self._constrains and isinstance(prompt, FormedPrompt) and prompt.form):
            return await self._model.complete(formed(prompt, None))
        first = await self._model.complete(prompt)
        if prompt.raw or not self._follows_schemas or prompt.form.is_readable(first):
            return first
        room = prompt.max_tokens + _KEY_TOKENS
        try:
            second = await self._model.complete(
                replace(prompt, as_json=True, max_tokens=room, stop=())
            )
        except BudgetError:
            return first
        except ModelError:
            self._follows_schemas = False
            return first
        reply = without_thinking(second.text)
        if (text := prompt.form.write(reply)) is not None:
            return replace(second, text=text, cut=False)
        if not reply.startswith("{"):  # some servers take a schema and ignore it
            self._follows_schemas = False
        return first
