"""What a researcher asked for, and a Selector's verdict on one paper against it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

from citewalk.core.dates import DateRange
from citewalk.core.paper import Paper
from citewalk.core.verbs import opens_with_verb

BUILT_IN = "built-in"

Decision = Literal["yes", "maybe", "no", "unjudged"]
MAX_CONDITIONS = 60
ConditionKind = Literal["required", "excluded", "preferred"]
FilterField = Literal["dates", "author", "venue", "type", "language", "cites", "cited_by"]


@dataclass(frozen=True, slots=True)
class Condition:
    """Something that a reader can check of one paper."""

    text: str
    """Short and positive: "mice", "randomised trials", "uses dense vectors"."""
    kind: ConditionKind = "required"

    @property
    def is_verb_phrase(self) -> bool:
        """Whether "The paper" may stand before it. If not, it names a thing."""
        return opens_with_verb(self.text)


@dataclass(frozen=True, slots=True)
class Filter:
    """Something that a paper's record or links settle. One of the values must fit, or none may."""

    field: FilterField
    values: tuple[str, ...]
    negated: bool = False

    @property
    def is_link(self) -> bool:
        return self.field in ("cites", "cited_by")

    def __str__(self) -> str:
        lead = {"dates": "from", "author": "by", "cites": "citing", "cited_by": "cited by"}
        return (
            f"{'not ' * self.negated}{lead.get(self.field, self.field)} {' or '.join(self.values)}"
        )


@dataclass(frozen=True, slots=True)
class Request:
    """A request as it was understood."""

    text: str
    """As the user wrote it."""
    topic: str = ""
    """What papers are judged against: the text without its framing, filters and exclusions."""
    keywords: str = ""
    """What is searched for: the topic and what is required, without the things that it negates."""
    dates: DateRange = field(default_factory=DateRange)
    authors: tuple[str, ...] = ()
    """All of them wrote the paper."""
    must: tuple[str, ...] = ()
    must_not: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    """What only a language model can check, such as comparisons."""
    prefer: tuple[str, ...] = ()
    is_edited: bool = False
    """The user gave the conditions, so no model reads further ones out of the text."""
    filters: tuple[Filter, ...] = ()
    """Those beside `dates` and `authors`."""
    named: str = ""
    """The name or title of the paper that is wanted, as in "the BERT paper"."""
    named_id: str = ""
    """Its id, once a source is found to hold it."""
    also_named: tuple[str, ...] = ()
    """Further ones, as in "and the GPT-3 paper"."""
    also_named_ids: tuple[str, ...] = ()
    boolean: str = ""
    """A Boolean query, with brackets that show how it was read."""

    @property
    def is_topical(self) -> bool:
        """If not, the request itself says which papers are meant, and none is off the topic."""
        return bool(self.topic) and not (self.boolean or self.named_id)

    @property
    def names(self) -> tuple[str, ...]:
        return (self.named, *self.also_named) if self.named else ()

    @property
    def named_ids(self) -> tuple[str, ...]:
        return (self.named_id, *self.also_named_ids) if self.named_id else ()

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return (
            *(Condition(text, "required") for text in self.must),
            *(Condition(text, "excluded") for text in self.must_not),
            *(Condition(text, "preferred") for text in self.prefer),
        )

    def with_conditions(self, conditions: Sequence[Condition]) -> "Request":
        """These in place of its own."""

        def texts(kind: ConditionKind) -> tuple[str, ...]:
            return tuple(dict.fromkeys(each.text for each in conditions if each.kind == kind))

        return replace(
            self, must=texts("required"), must_not=texts("excluded"), prefer=texts("preferred")
        )


@dataclass(frozen=True, slots=True)
class CriterionVerdict:
    criterion: str
    wanted: bool
    """False for something that the paper must not be or do."""
    verdict: Literal["met", "not met", "not stated"]
    """Whether the paper is or does what `criterion` says."""
    quote: str = ""
    probability: float | None = None
    """That it is met, where the reader gives one."""
    preferred: bool = False
    """True if a paper may do without it."""
    section: str = ""
    """Where the quote stands, if it is from the full text."""

    @property
    def condition(self) -> Condition:
        kind: ConditionKind = "required" if self.wanted else "excluded"
        return Condition(self.criterion, "preferred" if self.preferred else kind)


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
    match: float | None = None
    """How well the paper alone fits the topic, if the decision weighs its rivals too."""

    @property
    def on_topic(self) -> float | None:
        return self.probability if self.match is None else self.match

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
