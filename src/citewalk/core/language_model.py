"""The seam to a language model: a chat, or the continuation of a turn or of raw text."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

from citewalk.core.errors import CitewalkError


class ModelError(CitewalkError):
    """A language model gave no reply."""


class PromptRefusedError(ModelError):
    """The model won't take this prompt, though it may take others."""


class BudgetError(ModelError):
    """The token budget has no room for the call."""


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["user", "assistant"]
    text: str
    token_ids: tuple[int, ...] = ()
    """The tokens as they were sampled. Encoding `text` again could give others."""


@dataclass(frozen=True, slots=True)
class Prompt:
    messages: tuple[Message, ...]
    """Assistant messages at the end are the pieces of an open turn, which the model continues."""
    max_tokens: int
    raw: bool = False
    """Continue the messages' text as it stands, with no chat template."""
    temperature: float = 0.0
    top_p: float = 1.0
    seed: int | None = None
    """Makes a sampled reply repeatable, and so worth caching."""
    stop: tuple[str, ...] = ()
    """A hint to end at any of these. The reply may lack the string, hold it or run past it."""
    labels: tuple[str, ...] = ()
    """The words that the reply should open with. Asks for `Completion.opening`."""

    def split(self) -> tuple[tuple[Message, ...], tuple[Message, ...]]:
        """The finished turns, and the pieces of the open one."""
        end = max(place for place, each in enumerate(self.messages, 1) if each.role == "user")
        return self.messages[:end], self.messages[end:]


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    """Only what the model added."""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cut: bool = False
    """Whether `max_tokens` ended it."""
    thought: bool = False
    """Whether the model also wrote thinking text that `text` doesn't hold."""
    opening: Mapping[str, float] = field(default_factory=dict)
    """The probabilities of tokens in the label's place, over the whole vocabulary. Empty when
    the back end gives no token scores."""
    token_ids: tuple[int, ...] = ()
    """From a local model only."""
    log_probs: tuple[float, ...] = ()
    """Of those tokens, if they were sampled: at the temperature, before any top-p cut."""


class LanguageModel(Protocol):
    @property
    def name(self) -> str: ...

    async def complete(self, prompt: Prompt) -> Completion:
        """Make calls at the same time, and they are batched. Failure raises `ModelError`."""


def without_thinking(text: str) -> str:
    """A template may have supplied the opening tag, and a cut reply lacks the closing one."""
    return text.rpartition("</think>")[2].partition("<think>")[0].strip()


def label_of(token: str) -> str:
    """What the spellings of one label share, such as "True", " true" and "**TRUE"."""
    return "".join(filter(str.isalpha, token)).lower()
