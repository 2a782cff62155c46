"""What a run is made of: its header, its steps and its candidates."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from citewalk.core.paper import Mention, Paper
from citewalk.core.request import BUILT_IN, Judgement, Request
from citewalk.core.source import SourceStatus
from citewalk.models.encoders import Vectors
from citewalk.search.run.actions import Action, Given
from citewalk.search.run.decisions import OWNER, Mark, Verdict
from citewalk.search.run.history import Census, Sequel
from citewalk.search.run.options import Options

SEEDS = Given("seeds")
WHOLE_LIBRARY = Given("library")
FILES = Given("files")

State = Literal["running", "interrupted", "out of budget", "failed", "finished"]
Phase = Literal["embed", "steer", "crawl", "judge"]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(slots=True)
class Step:
    """An action and what became of it."""

    number: int
    action: Action
    leg: int
    round: int
    state: Literal["pending", "done", "failed"] = "pending"
    note: str = ""
    at: str = ""


@dataclass(frozen=True, slots=True)
class Finding:
    """One way in which a paper was reached."""

    step: Step
    source: str
    rank: int
    sections: tuple[str, ...] = ()
    mentions: tuple[Mention, ...] = ()


@dataclass(slots=True, eq=False)
class Candidate:
    paper: Paper
    leg: int
    """The leg of the run that first found it."""
    depth: int
    """Citation links between it and a search hit."""
    findings: list[Finding] = field(default_factory=list)
    vector: Vectors | None = None
    judgement: Judgement | None = None
    mark: Mark | None = None
    score: float = 0.0

    def came_by(self, origin: Given) -> bool:
        for finding in self.findings:  # rankings ask this of every paper, and `any` is slower
            if type(action := finding.step.action) is Given and action == origin:
                return True
        return False

    @property
    def is_seed(self) -> bool:
        return self.came_by(SEEDS)

    @property
    def user_verdict(self) -> Verdict | None:
        """Giving a paper as a seed says yes to it."""
        return (self.mark and self.mark.verdict) or ("yes" if self.is_seed else None)

    @property
    def is_selected(self) -> bool:
        if verdict := self.user_verdict:
            return verdict == "yes"
        return self.judgement is not None and self.judgement.decision == "yes"

    @property
    def is_judged(self) -> bool:
        return self.judgement is not None and self.judgement.decision != "unjudged"


@dataclass(slots=True)
class Header:
    """The part of a run that is not a list. A leg is the first search, a resume or an update."""

    id: str
    created: str
    request: Request
    options: Options
    state: State = "running"
    phase: Phase = "embed"
    """What comes next, so that a killed search goes on exactly as an unbroken one."""
    started_by: str = OWNER
    packed_for: str = OWNER
    """In a colleague's copy, the screener who decides here unless another is named."""
    revision: int = 0
    """How often it has been stored."""
    leg: int = 0
    updated_in_leg: int | None = None
    judged_before_leg: int = 0
    selected_before_leg: list[str] | None = None
    seconds: float = 0.0
    crawler: str = BUILT_IN
    selector: str = BUILT_IN
    models: dict[str, str] = field(default_factory=dict)
    usage: dict[str, int] = field(default_factory=dict)
    """Counts from a language model, such as tokens and replies that could not be parsed."""
    sources: list[SourceStatus] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    check: list[Paper] = field(default_factory=list)
    """Papers that the user knows, kept from the Crawler to see whether it finds them."""
    sequels: list[Sequel] = field(default_factory=list)
    census: Census | None = None
    linked: dict[str, Paper] = field(default_factory=dict)
    """The papers of the citation filters, by what the request calls them."""
    hits: int | None = None
    """How many records match a Boolean query."""
