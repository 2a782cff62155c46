"""The route of the focused view: the next papers to decide on."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from citewalk._api import MAX_NEXT_PAPERS, Stage, Stopping
from citewalk.web import schemas
from citewalk.web.runs import Stored

router = APIRouter(prefix="/api/runs", tags=["runs"])


class Passage(BaseModel):
    text: str
    section: str
    page: int | None


class PaperToScreen(schemas.RankedPaper):
    passages: list[Passage] = Field([], description="At the full-text stage, if a source has it.")


class NextPapers(BaseModel):
    papers: list[PaperToScreen]
    decided: int
    included: int = Field(description="The yeses, and at the abstract stage the maybes too.")
    left: int
    stopping: Stopping | None = Field(description="Null at the full-text stage.")
    warnings: list[str]


@router.get("/{run}/next", response_model=NextPapers)
async def next_papers(
    run: Stored,
    stage: Stage = "abstract",
    count: Annotated[int, Query(ge=1, le=MAX_NEXT_PAPERS)] = 3,
) -> Response:
    """The papers that you have yet to decide, likeliest first, and how near you are to stopping."""
    return JSONResponse((await run.next_papers_async(count, stage=stage)).to_dict())
