"""What the API takes and gives. No field names a path, an address or a model."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from citewalk._api import (
    MAX_QUESTION_CHARACTERS,
    MAX_REQUEST_CHARACTERS,
    CheckedPaper,
    Evidence,
    ExportFormat,
    Item,
    Kind,
    Stage,
    State,
    Verdict,
)
from citewalk._api.remote import LONGEST_ITEM, remote_fields
from citewalk.core.request import Condition, CriterionVerdict, Decision, Filter
from citewalk.core.source import SourceStatus
from citewalk.core.spec import Method, Part, QuestionSpec, SearchSpec

Line = Annotated[str, Field(max_length=LONGEST_ITEM)]
PaperName = Annotated[Line, Field(min_length=1, description="An id or a title.")]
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


class Scoped(_Input):
    sources: list[Line] | None = Field(
        None, max_length=20, description="Some of the server's live services. Default: all of them."
    )

    def options(self) -> dict[str, Any]:
        return {name: value for name, value in self if name != "sources"}


def _model(name: str, base: type[_Input], fields: dict[str, Any]) -> Any:
    return create_model(name, __base__=base, **fields)


_Request = Annotated[str, Field(max_length=MAX_REQUEST_CHARACTERS, examples=["dense retrieval"])]
_Asked = Annotated[str, Field(max_length=MAX_QUESTION_CHARACTERS)]

if TYPE_CHECKING:
    Search = Scoped
    Question = Scoped
    Resume = _Input
else:
    Search = _model(
        "Search", Scoped, remote_fields(SearchSpec, query=_Request, like=PaperName | Seed)
    )
    Question = _model("Question", Scoped, remote_fields(QuestionSpec, question=_Asked))
    Resume = _model("Resume", _Input, {"max_papers": remote_fields(Method)["max_papers"]})


class NewMark(_Input):
    """What is left out stays as it is."""

    paper: PaperName
    verdict: Verdict | None = Field(None, description="Null takes the mark back.")
    note: Line | None = None
    stage: Stage = "abstract"
    reason: Line = Field("", description="For a no: one of the review's reasons, if it has any.")


class Mark(BaseModel):
    mark: Verdict | None
    note: str
    stage: Stage | None
    reason: str


class Marks(BaseModel):
    revision: int = Field(description="Grows with each decision.")
    marks: dict[str, Mark]


class Links(BaseModel):
    links: list[list[str]] = Field(description="The citing paper's id and the cited one's.")


class Export(_Input):
    format: ExportFormat | Literal["report", "svg", "review"]
    part: Part | None = Field(None, description="Papers by what people decided.")
    papers: list[str] | None = Field(None, description="Ids, in order. Default: the selected ones.")


class LibraryInfo(BaseModel):
    name: str
    demo: bool
    papers: int
    making_vectors: int = Field(description="Uploaded papers that are found by words only, so far.")


class ScreenerInfo(BaseModel):
    name: str
    run: str


class ServerInfo(BaseModel):
    screener: ScreenerInfo | None = Field(description="Whose token the request had.")
    version: str
    library: LibraryInfo | None
    sources: list[str]
    models: list[str]
    upload_bytes: int


class RunSummary(BaseModel):
    run: str
    name: str
    query: str
    created: str
    state: State
    marks: int = Field(description="The papers that have been decided on.")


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
    stage: Stage | None
    exclusion_reason: str


class Counts(BaseModel):
    found: int
    judged: int
    selected: int
    maybe: int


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
    conditions: list[Condition]
    filters: list[Filter]
    named: str
    boolean: str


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
    hits: int | None = Field(description="How many records match a Boolean query.")
    tier: str
    crawler: str
    selector: str
    check: list[CheckedPaper]
    usage: Usage
    seconds: float
    news: dict[str, int] | None = Field(description="What searching on `found` and `selected`.")


class Answer(BaseModel):
    question: str
    kind: Kind
    answer: str | None
    confidence: float | None = Field(description="The chance of being right; null from a model.")
    evidence: list[Evidence]
    items: list[Item]
    against: list[Evidence] = Field(description="Papers that speak for another choice.")
    nearest: list[Evidence] = Field(description="With no answer, the closest passages.")
    answered_by: str
    searches: list[str]
    sources: list[SourceStatus]
    warnings: list[str]
    usage: Usage


class Seeds(BaseModel):
    papers: list[Seed]
    problems: list[str]
