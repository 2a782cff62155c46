"""What a researcher asked for, and a Selector's verdict on one paper against it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from citewalk.core.dates import DateRange
from citewalk.core.paper import Paper

BUILT_IN = "built-in"

Decision = Literal["yes", "no", "unjudged"]


@dataclass(frozen=True, slots=True)
class Request:
    """A request as it was understood."""

    text: str
    """As the user wrote it."""
    topic: str = ""
    """What papers are judged against: the text without its framing, filters and exclusions."""
    keywords: str = ""
    """What is searched for: the topic without the things that it negates."""
    dates: DateRange = field(default_factory=DateRange)
    authors: tuple[str, ...] = ()
    must: tuple[str, ...] = ()
    must_not: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    """Conditions that only a language model can check, such as comparisons."""


@dataclass(frozen=True, slots=True)
class CriterionVerdict:
    criterion: str
    wanted: bool
    """False for something that the paper must not be or do."""
    verdict: Literal["met", "not met", "not stated"]
    """Whether the paper is or does what `criterion` says."""
    quote: str = ""


@dataclass(frozen=True, slots=True)
class Judgement:
    decision: Decision
    probability: float | None
    """None when unjudged."""
    reason: str
    judged_by: str
    quote: str = ""
    """The paper's own words behind the reason: an exact substring of its text."""
    criteria: tuple[CriterionVerdict, ...] = ()

    @property
    def is_excluded(self) -> bool:
        """Whether the paper is something that the request rules out."""
        return any(each.verdict == "met" and not each.wanted for each in self.criteria)


class Selector(Protocol):
    """Reads each paper on its own, so a verdict can be cached, evaluated and used as a reward."""

    @property
    def name(self) -> str: ...

    async def judge(self, request: Request, papers: Sequence[Paper]) -> list[Judgement]:
        """One judgement per paper. One that fails is "unjudged", never "no"."""
