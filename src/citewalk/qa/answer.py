"""What `ask` returns."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from citewalk.core.paper import Paper
from citewalk.core.source import SourceStatus

MOST_EVIDENCE = 5


@dataclass(frozen=True, slots=True)
class Evidence:
    """A paper behind an answer."""

    id: str
    title: str
    quote: str
    """An exact substring of the paper's title or abstract."""
    link: str
    retracted: bool = False


@dataclass(frozen=True, slots=True)
class Answer:
    """A short answer with the papers that give it. With no such paper, `answer` is None."""

    question: str
    answer: str | None
    evidence: tuple[Evidence, ...]
    answered_by: str
    """"built-in", or the language model."""
    searches: tuple[str, ...] = ()
    sources: tuple[SourceStatus, ...] = ()
    warnings: tuple[str, ...] = ()
    usage: Mapping[str, int] = field(default_factory=dict)
    """A language model's calls, tokens and unparsed replies."""

    def to_dict(self) -> dict[str, Any]:
        """What `ask --format json` prints."""
        values = asdict(self).items()
        return {name: list(value) if isinstance(value, tuple) else value for name, value in values}


def cite(paper: Paper, quote: str) -> Evidence:
    return Evidence(paper.id, paper.label, quote, paper.link, paper.retracted)
