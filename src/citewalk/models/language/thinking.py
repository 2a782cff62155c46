"""Tells a model's reply from thinking that nobody asked for."""

import re
from dataclasses import replace

from citewalk.core.language_model import Completion, Prompt, label_of, without_thinking


def lost_in_thought(prompt: Prompt, completion: Completion) -> bool:
    """Whether such thinking left no whole reply."""
    invited = any("<think>" in message.text for message in prompt.messages)
    if completion.thought or ("think>" in completion.text and not invited):
        return completion.cut or not without_thinking(completion.text)
    return completion.cut and not completion.text and completion.completion_tokens > 1


class ThinkingHabit:
    """Learns whether a served model starts thinking with no opening tag, as some on Ollama do.

    Ended early by the cap or a stop string, such thinking looks like any other prose.
    """

    def __init__(self) -> None:
        self.thinks_unannounced: bool | None = None

    def note(self, prompt: Prompt, completion: Completion) -> None:
        if self.thinks_unannounced is None and _opens_a_turn(prompt):
            if "think>" in completion.text:
                self.thinks_unannounced = "<think>" not in completion.text
            elif completion.thought or not (completion.cut or prompt.stop):
                self.thinks_unannounced = False

    def leaves_in_doubt(self, prompt: Prompt, completion: Completion) -> bool:
        return self.thinks_unannounced is None and _may_be_thinking(prompt, completion)

    def sorted_out(self, prompt: Prompt, completion: Completion) -> Completion:
        """Without its text, if that is known to be unfinished thinking."""
        if self.thinks_unannounced and _may_be_thinking(prompt, completion):
            return replace(completion, text="", thought=True, opening={})
        return completion


def _opens_a_turn(prompt: Prompt) -> bool:
    return not (prompt.raw or prompt.split()[1])


def _may_be_thinking(prompt: Prompt, completion: Completion) -> bool:
    """A reply that starts with a label or a marker is none. A local model's template is closed."""
    word = re.match(r"\s*([^\W\d_]+)", completion.text)
    return bool(
        (completion.cut or prompt.stop)
        and _opens_a_turn(prompt)
        and not (completion.token_ids or "think>" in completion.text)
        and word
        and label_of(word[1]) not in map(label_of, prompt.labels)
    )
