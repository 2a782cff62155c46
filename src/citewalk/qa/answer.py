"""What `ask` returns."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from citewalk.core.document import Passage, place_of
from citewalk.core.paper import Paper
from citewalk.core.source import SourceStatus
from citewalk.qa.question import Kind

MOST_EVIDENCE = 5
NEAREST = 3
ITEM_SEPARATOR = "; "


@dataclass(frozen=True, slots=True)
class Evidence:
    """A paper's words, and where they stand."""

    id: str
    title: str
    quote: str
    """An exact substring of the paper's title, abstract or full text."""
    link: str
    retracted: bool = False
    section: str = ""
    page: int | None = None

    @property
    def place(self) -> str:
        return place_of(self.section, self.page)


@dataclass(frozen=True, slots=True)
class Item:
    """One entry of a list."""

    answer: str
    evidence: tuple[Evidence, ...]
    confidence: float | None = None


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
    kind: Kind = "factoid"
    confidence: float | None = None
    """The chance that the answer is right. With no answer, that of the best one found."""
    items: tuple[Item, ...] = ()
    against: tuple[Evidence, ...] = ()
    """Papers that speak for another choice."""
    nearest: tuple[Evidence, ...] = ()
    """With no answer, the passages that came closest. They support nothing."""

    def to_dict(self) -> dict[str, Any]:
        """What `ask --format json` prints."""
        return dict(_listed(asdict(self)))


def cite(paper: Paper, quote: Passage) -> Evidence:
    return Evidence(
        paper.id, paper.label, quote.text, paper.link, paper.retracted, quote.section, quote.page
    )


def one_each(evidence: Iterable[Evidence], *, by_paper: bool = True) -> tuple[Evidence, ...]:
    """The first few: one quote from each paper, or else each quote once."""
    kept: dict[object, Evidence] = {}
    for each in evidence:
        kept.setdefault(each.id if by_paper else each, each)
    return tuple(kept.values())[:MOST_EVIDENCE]


def _listed(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _listed(each) for name, each in value.items()}
    return [*map(_listed, value)] if isinstance(value, tuple) else value
