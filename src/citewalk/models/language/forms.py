"""The form that a reply must have: as a grammar of its text, and as a JSON schema of its parts."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from citewalk.core.language_model import Completion, Prompt
from citewalk.core.text import clean

Schema = dict[str, Any]
Rules = dict[str, str]
"""The names of a grammar's further rules, by their bodies."""


@dataclass(frozen=True, slots=True)
class Words:
    """The model's own words. Their limit ends a model that goes round in circles."""

    key: str
    longest: int
    before: str = ""
    after: str = ""
    without: str = "\n"
    optional: bool = False

    def grammar(self, rules: Rules) -> str:
        barred = "".join(f"\\x{ord(each):02X}" for each in f"<{self.without}")
        # "p<.05" is text, but a tag would end it.
        letter = rules.setdefault(f'[^{barred}] | "<" [^{barred}/a-z]', f"letter{len(rules)}")
        words = f'" "? [^ \\t\\r\\n{barred}] {letter}{{0,{self.longest - 2}}}'
        return _joined(self.before, words, self.after) + "?" * self.optional

    def schema(self) -> Schema:
        return {"type": "string"}

    def write(self, value: Any) -> str:
        text = clean(value)[: self.longest]
        return f"{self.before}{text}{self.after}" if text or not self.optional else ""


@dataclass(frozen=True, slots=True)
class Choice:
    key: str
    options: tuple[str, ...]
    before: str = ""
    after: str = ""

    def grammar(self, rules: Rules) -> str:
        name = rules.setdefault(" | ".join(map(_literal, self.options)), f"choice{len(rules)}")
        return _joined(self.before, name, self.after)

    def schema(self) -> Schema:
        return {"type": "string", "enum": list(self.options)}

    def write(self, value: Any) -> str:
        return f"{self.before}{clean(value)}{self.after}"


@dataclass(frozen=True, slots=True)
class Either:
    key: str
    options: tuple[Words | Choice, ...]

    def grammar(self, rules: Rules) -> str:
        return f"({' | '.join(each.grammar(rules) for each in self.options)})"

    def schema(self) -> Schema:
        return {"anyOf": [_object([each]) for each in self.options]}

    def write(self, value: Any) -> str:
        [chosen] = (each for each in self.options if each.key in value)
        return chosen.write(value[chosen.key])


@dataclass(frozen=True, slots=True)
class Many:
    item: Words | Choice | Either
    most: int
    between: str = ""
    none: str | None = None
    """What stands for no item at all, if there may be none."""

    @property
    def key(self) -> str:
        return self.item.key

    def grammar(self, rules: Rules) -> str:
        # llama.cpp limits the product of nested repetitions, but not through a rule's name.
        item = rules.setdefault(self.item.grammar(rules), f"item{len(rules)}")
        more = f" {_joined(self.between, item, '')}{{0,{self.most - 1}}}" * (self.most > 1)
        if self.none:
            return f"({item}{more} | {_literal(self.none)})"
        return f"({item}{more})" + "?" * (self.none is not None)

    def schema(self) -> Schema:
        least = int(self.none is None)
        return {
            "type": "array",
            "items": self.item.schema(),
            "minItems": least,
            "maxItems": self.most,
        }

    def write(self, value: Any) -> str:
        if not isinstance(value, list):
            raise TypeError(self.key)
        return self.between.join(map(self.item.write, value[: self.most])) or self.none or ""


Part = Words | Choice | Either | Many


@dataclass(frozen=True, slots=True)
class Form:
    parts: tuple[Part | str, ...]
    is_readable: Callable[[Completion], bool] = field(repr=False, compare=False)
    """Whether a reply will do. The readers forgive much that the form itself does not allow."""

    def grammar(self) -> str:
        """In GBNF, which llama.cpp and vLLM share."""
        rules: Rules = {}
        parts = (_literal(p) if isinstance(p, str) else p.grammar(rules) for p in self.parts)
        root = ' "\\n"? '.join(parts)
        return "".join(f"{name} ::= {body}\n" for body, name in {root: "root", **rules}.items())

    def schema(self) -> Schema:
        """Within what OpenAI's strict mode takes: every key is required, and no length is set."""
        return _object([part for part in self.parts if not isinstance(part, str)])

    def write(self, reply: str) -> str | None:
        """The text that a reply in JSON stands for. None if it does not follow the schema."""
        try:
            values = json.loads(reply)
            return "".join(p if isinstance(p, str) else p.write(values[p.key]) for p in self.parts)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return None


@dataclass(frozen=True, slots=True)
class FormedPrompt(Prompt):
    """A back end that can't hold a model to a form takes this for a plain prompt."""

    form: Form | None = None
    as_json: bool = False


def formed(prompt: Prompt, form: Form | None) -> FormedPrompt:
    plain = {each.name: getattr(prompt, each.name) for each in fields(Prompt)}
    return FormedPrompt(**plain, form=form)


def is_json(prompt: Prompt) -> bool:
    return isinstance(prompt, FormedPrompt) and prompt.as_json


def _object(parts: Sequence[Part]) -> Schema:
    return {
        "type": "object",
        "properties": {part.key: part.schema() for part in parts},
        "required": [part.key for part in parts],
        "additionalProperties": False,
    }


def _joined(before: str, middle: str, after: str) -> str:
    pieces = (before and _literal(before), middle, after and _literal(after))
    return f"({' '.join(filter(None, pieces))})"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
