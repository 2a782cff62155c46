"""What the tools return: little enough to leave room in an assistant's context."""

from typing import Self

from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel, Field

from citewalk._api import RankedPaper, Row, Table, short_trail
from citewalk.core.paper import Paper
from citewalk.core.text import shorten

_AUTHORS_IN_LIST = 3
_AUTHORS_IN_RECORD = 30
_REASON_CHARACTERS = 400
_ABSTRACT_CHARACTERS = 6_000


class Reply(BaseModel):
    warnings: list[str] = Field([], description="Such as a source that was down.")

    def as_result(self) -> CallToolResult:
        """Empty fields are left out."""
        return CallToolResult(
            content=[TextContent(type="text", text=self.model_dump_json(exclude_defaults=True))],
            structured_content=self.model_dump(mode="json", exclude_defaults=True),
        )


class Listed(BaseModel):
    id: str = Field("", description="Pass it to the other tools.")
    title: str = ""
    authors: str = ""
    year: int | None = None
    link: str = ""
    retracted: bool = False

    @classmethod
    def of(cls, paper: Paper, **more: object) -> Self:
        fields = {
            "id": paper.id,
            "title": shorten(paper.label, 300),
            "authors": _names(paper, _AUTHORS_IN_LIST),
            "year": paper.year,
            "link": paper.link,
            "retracted": paper.retracted,
        }
        return cls.model_validate(fields | more)


class Hit(Listed):
    score: float = Field(description="Orders this search's papers, and says nothing of their fit.")
    judgement: str = Field(description="yes, maybe, no or unjudged.")
    reason: str
    found_by: str
    flags: list[str] = []

    @classmethod
    def ranked(cls, ranked: RankedPaper) -> Self:
        return cls.of(
            ranked.paper,
            score=round(ranked.score, 2),
            judgement=ranked.judgement,
            reason=shorten(ranked.reason, _REASON_CHARACTERS),
            found_by=short_trail(ranked),
            flags=[flag for flag in ranked.flags if flag != "retracted"],
        )


class Found(Reply):
    run: str = Field(description="The stored run, for `citewalk runs` and the web page.")
    summary: str
    total: int = Field(description="The papers that get_results can page through.")
    papers: list[Hit]


class Marked(Reply):
    id: str
    title: str
    stage: str = Field(description="Where the paper now stands.")


class Explained(Marked):
    detail: str
    advice: str


class Exported(Reply):
    text: str


class Quote(BaseModel):
    id: str
    title: str
    quote: str
    link: str
    section: str = ""
    page: int | None = None


class Item(BaseModel):
    answer: str
    evidence: list[Quote]


class Answered(Reply):
    answer: str | None = Field(description="Null if no paper gives one.")
    kind: str
    confidence: float | None = Field(None, description="The chance that the answer is right.")
    evidence: list[Quote]
    items: list[Item] = Field([], description="A list's entries.")
    against: list[Quote] = Field([], description="Papers that speak for another choice.")
    nearest: list[Quote] = Field([], description="The closest passages. They are no answer.")
    answered_by: str


class Extracted(Reply):
    total: int = Field(description="The table's rows.")
    rows: list[Row] = Field(description="A cell with no value is one that the paper doesn't state.")

    @classmethod
    def of(cls, table: Table, offset: int, limit: int) -> Self:
        rows = list(table.rows[offset : offset + limit])
        return cls(total=len(table.rows), rows=rows, warnings=list(table.warnings))


class Record(Listed, Reply):
    ids: list[str]
    published: str = ""
    venue: str = ""
    abstract: str = ""

    @classmethod
    def whole(cls, paper: Paper, warnings: list[str]) -> Self:
        return cls.of(
            paper,
            ids=paper.ids,
            authors=_names(paper, _AUTHORS_IN_RECORD),
            published=paper.published,
            venue=paper.venue,
            abstract=shorten(paper.abstract, _ABSTRACT_CHARACTERS),
            warnings=warnings,
        )


class Cited(Listed):
    sections: list[str] = Field([], description="Where the paper cites it.")


class References(Reply):
    total: int
    papers: list[Cited] = Field(description="One with no link is not held by any source.")


class Citing(Reply):
    papers: list[Listed]
    more: bool = Field(description="Whether there is a further page.")


def _names(paper: Paper, most: int) -> str:
    return "; ".join(paper.authors[:most]) + (" et al." if paper.authors[most:] else "")
