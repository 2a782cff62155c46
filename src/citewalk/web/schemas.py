"""What the API takes and gives. No field names a path, an address or a model."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from citewalk.core.request import CriterionVerdict, Decision
from citewalk.core.source import SourceStatus
from citewalk.qa.answer import Evidence
from citewalk.qa.asking import MAX_QUESTION_CHARACTERS
from citewalk.search.results.coverage import CheckedPaper
from citewalk.search.results.exporting import ExportFormat
from citewalk.search.run.effort import EffortName
from citewalk.search.run.options import DEFAULT_DEPTH
from citewalk.search.run.state import State, Verdict
from citewalk.search.understanding import MAX_REQUEST_CHARACTERS
from citewalk.web import limits

# JSON has one kind of number, so 3.0 is a whole one. "3" and true are not.
WHOLE = BeforeValidator(
    lambda value: int(value) if isinstance(value, float) and value.is_integer() else value
)
Line = Annotated[str, Field(max_length=2000)]
PaperName = Annotated[str, Field(min_length=1, max_length=2000, description="An id or a title.")]
Day = Annotated[str, Field(max_length=40, description="A year, a month or a day.")]
Budget = Annotated[
    int, Field(ge=0, le=limits.JUDGED, description="The most papers to judge."), WHOLE
]
Usage = Annotated[dict[str, int], Field(description="A language model's calls and tokens.")]


class _Input(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Cited(_Input):
    id: str = ""
    title: str = ""
    sections: list[str] = []


class Seed(_Input):
    """A paper to start from, which the sources need not hold."""

    id: str = ""
    title: str = ""
    abstract: str = ""
    authors: list[str] = []
    published: str = ""
    references: list[Cited] = []


class _Scoped(_Input):
    before: Day | None = None
    after: Day | None = None
    sources: list[Line] | None = Field(
        None, max_length=20, description="Some of the server's live services. Default: all of them."
    )


class Search(_Scoped):
    query: str = Field("", max_length=MAX_REQUEST_CHARACTERS, examples=["dense passage retrieval"])
    must: list[Line] = Field([], max_length=limits.CRITERIA)
    must_not: list[Line] = Field([], max_length=limits.CRITERIA)
    like: list[PaperName | Seed] = Field([], max_length=limits.SEEDS)
    effort: EffortName = "normal"
    depth: Annotated[int, Field(ge=0, le=limits.DEPTH), WHOLE] = DEFAULT_DEPTH
    max_papers: Budget | None = None


class Resume(_Input):
    max_papers: Budget | None = None


class Question(_Scoped):
    question: str = Field(max_length=MAX_QUESTION_CHARACTERS)


class NewMark(_Input):
    paper: PaperName
    verdict: Verdict | None = Field(description="Null takes the mark back.")
    note: Line = ""


class Export(_Input):
    format: ExportFormat | Literal["report"]
    papers: list[str] | None = Field(None, description="Ids, in order. Default: the selected ones.")


class LibraryInfo(BaseModel):
    name: str
    demo: bool
    papers: int
    making_vectors: int = Field(description="Uploaded papers that are found by words only, so far.")


class ServerInfo(BaseModel):
    version: str
    library: LibraryInfo | None
    sources: list[str]
    models: list[str]
    upload_bytes: int


class RunSummary(BaseModel):
    run: str
    query: str
    created: str
    state: State


class FoundBy(BaseModel):
    action: str = Field(description="search, expand (`paper` cites it), citing, seed, and so on.")
    source: str = ""
    query: str = ""
    rank: int = 0
    paper: str = ""
    title: str = ""
    sections: list[str] = []
    sentence: str = ""


class RankedPaper(BaseModel):
    id: str
    ids: list[str]
    title: str
    authors: list[str]
    published: str | None
    venue: str
    abstract: str
    link: str
    score: float = Field(ge=0, le=1)
    judgement: Decision
    probability: float | None
    judged_by: str
    reason: str
    quote: str
    criteria: list[CriterionVerdict]
    found_by: list[FoundBy]
    flags: list[str]
    mark: Verdict | None
    note: str


class Counts(BaseModel):
    found: int
    judged: int
    selected: int


class Coverage(BaseModel):
    curve: list[int] = Field(description="The papers selected after each judgement.")
    levelled_off: bool
    summary: str


class Understood(BaseModel):
    topic: str
    keywords: str
    before: str | None
    after: str | None
    authors: list[str]
    must: list[str]
    must_not: list[str]
    unchecked: list[str]


class RunResult(RunSummary):
    """What `citewalk search --format json` prints, and more."""

    activity: str = Field(description="The latest step, or the cause of a failure.")
    cannot_resume: str | None = Field(description="Why this server can't take the run further.")
    papers: list[RankedPaper]
    sources: list[SourceStatus]
    warnings: list[str]
    counts: Counts
    coverage: Coverage
    understood: Understood
    tier: str
    crawler: str
    selector: str
    check: list[CheckedPaper]
    usage: Usage
    seconds: float


class Answer(BaseModel):
    question: str
    answer: str | None
    evidence: list[Evidence]
    answered_by: str
    searches: list[str]
    sources: list[SourceStatus]
    warnings: list[str]
    usage: Usage


class Imported(BaseModel):
    read: int
    added: int
    merged: int
    skipped: int
    deleted: int
    problems: list[str]
    warnings: list[str]


class Seeds(BaseModel):
    papers: list[Seed]
    problems: list[str]
