"""Routes that show and mend the server's library."""

from collections.abc import Iterable
from typing import Annotated, Self

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from citewalk._api import ImportedRecord, ImportReport, Paper
from citewalk.web.service import Served

_NOTES_SHOWN = 100
router = APIRouter(prefix="/api/library", tags=["library"])
Name = Annotated[str, Field(min_length=1, max_length=2_000)]
Id = Annotated[str, Query(min_length=1, max_length=2_000, description="Any of the paper's ids.")]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Limit = Annotated[int, Query(ge=1, le=1_000)]


class _Described(BaseModel):
    model_config = ConfigDict(from_attributes=True)
    ids: list[str]
    title: str
    authors: list[str]
    published: str
    venue: str
    volume: str
    issue: str
    pages: str


class HeldPaper(_Described):
    id: str
    abstract: str
    link: str


class HeldRecord(_Described):
    where: str = Field(description="The file and the line; empty if an earlier version read it.")
    import_id: str = Field(serialization_alias="import")


class PaperWithRecords(HeldPaper):
    records: list[HeldRecord]


class HeldPapers(BaseModel):
    total: int
    papers: list[HeldPaper]


class Imported(BaseModel):
    """Each list holds the first 100 entries."""

    read: int
    added: int
    merged: int
    skipped: int
    deleted: int
    problems: list[str]
    merges: list[str]
    differences: list[str]
    deletions: list[str]
    warnings: list[str]

    @classmethod
    def of(cls, report: ImportReport) -> Self:
        values = report.to_dict().items()
        return cls(**{k: v[:_NOTES_SHOWN] if isinstance(v, list) else v for k, v in values})


class ImportedFile(Imported):
    id: str
    file: str
    at: str
    bytes: int


class PossibleDuplicate(BaseModel):
    papers: list[HeldPaper]
    why: str


class PossibleDuplicates(BaseModel):
    total: int
    pairs: list[PossibleDuplicate]


class Removed(BaseModel):
    papers: int


class TwoPapers(BaseModel):
    model_config = ConfigDict(extra="forbid")
    papers: list[Name] = Field(min_length=2, max_length=2)


class OnePaper(BaseModel):
    model_config = ConfigDict(extra="forbid")
    paper: Name


@router.get("/papers")
def list_papers(
    service: Served,
    q: Annotated[str, Query(max_length=2_000, description="Words that all must occur.")] = "",
    import_id: Annotated[str, Query(alias="import", max_length=255)] = "",
    offset: Offset = 0,
    limit: Limit = 50,
) -> HeldPapers:
    """Browse or search the library's papers."""
    total, papers = service.session.library.papers(
        q, import_id=import_id, offset=offset, limit=limit
    )
    return HeldPapers(total=total, papers=_held(papers))


@router.get("/paper")
def show_paper(service: Served, id: Id) -> PaperWithRecords:
    """A paper, and the records that it was made from."""
    library = service.session.library
    [paper], records = _held([library.paper(id)]), library.records(id)
    return PaperWithRecords(**paper.model_dump(), records=[*map(_record, records)])


@router.delete("/paper")
def remove_paper(service: Served, id: Id) -> Removed:
    """Runs and marks stay readable."""
    return Removed(papers=len(service.session.library.remove(id)))


@router.get("/imports")
def list_imports(service: Served) -> list[ImportedFile]:
    """The imported files, newest first."""
    return [ImportedFile.of(each) for each in reversed(service.session.library.imports())]


@router.delete("/imports/{id}")
def remove_import(service: Served, id: str) -> Removed:
    """Take a file's records out again. Papers that another import also brought stay."""
    return Removed(papers=service.session.library.remove_import(id))


@router.get("/duplicates")
def list_duplicates(service: Served, offset: Offset = 0, limit: Limit = 50) -> PossibleDuplicates:
    """Pairs that may be one work."""
    pairs = service.session.library.duplicates()
    shown = [PossibleDuplicate(papers=_held(p), why=why) for p, why in pairs[offset:][:limit]]
    return PossibleDuplicates(total=len(pairs), pairs=shown)


@router.post("/merge")
def merge_papers(service: Served, chosen: TwoPapers) -> HeldPaper:
    """Make one paper of two. The first one's title stays."""
    return HeldPaper.model_validate(service.session.library.merge(*chosen.papers))


@router.post("/distinct", status_code=204)
def keep_apart(service: Served, chosen: TwoPapers) -> None:
    """Settle that two papers are different works."""
    service.session.library.keep_apart(*chosen.papers)


@router.post("/split")
def split_paper(service: Served, chosen: OnePaper) -> HeldPapers:
    """Make a paper of each of this one's records."""
    papers = service.session.library.split(chosen.paper)
    return HeldPapers(total=len(papers), papers=_held(papers))


def _held(papers: Iterable[Paper]) -> list[HeldPaper]:
    return [HeldPaper.model_validate(paper) for paper in papers]


def _record(record: ImportedRecord) -> HeldRecord:
    given = _Described.model_validate(record.paper).model_dump()
    return HeldRecord(**given, where=record.where, import_id=record.import_id)
