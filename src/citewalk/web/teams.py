"""Routes for a review's settings, its screeners and their conflicts."""

import asyncio

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field

from citewalk._api import Conflicts, Review
from citewalk.web import schemas
from citewalk.web.runs import Stored, summary_of
from citewalk.web.service import Served
from citewalk.web.uploads import FILE_BODY

router = APIRouter(prefix="/api", tags=["teams"])


class Changes(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    name: schemas.Line | None = None
    reasons: list[schemas.Line] | None = Field(None, max_length=100)


class NewScreener(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    name: schemas.Line


class Invitation(BaseModel):
    name: str
    token: str = Field(description="It is shown this once.")


@router.get("/runs/{run}/review")
def get_review(run: Stored) -> Review:
    """The run's name, its reasons for exclusion and its screeners."""
    return run.review()


@router.patch("/runs/{run}/review")
def edit_review(run: Stored, changes: Changes) -> Review:
    """Name the run, or set its reasons for exclusion."""
    run.edit(name=changes.name, reasons=changes.reasons)
    return run.review()


@router.post("/runs/{run}/screeners", status_code=201)
def invite_screener(run: Stored, screener: NewScreener) -> Invitation:
    """Make a token for a screener, in place of any that they had."""
    return Invitation(name=screener.name, token=run.invite(screener.name))


@router.delete("/runs/{run}/screeners/{name}", status_code=204)
def revoke_screener(run: Stored, name: str) -> None:
    """End a screener's token. Their decisions stay."""
    run.revoke(name)


@router.get("/runs/{run}/conflicts")
def get_conflicts(run: Stored) -> Conflicts:
    """The papers on which two screeners differ, and how well each pair agrees."""
    return run.conflicts()


@router.post("/reviews", openapi_extra=FILE_BODY)
async def unpack_review(
    service: Served, request: Request, by: str | None = None
) -> schemas.RunSummary:
    """Open a packed review, or merge it with its copy here. `by` made its unnamed decisions."""
    with service.uploads.held():
        content = await request.body()
        run, _ = await asyncio.to_thread(service.session.unpack, content, "The file", by)
    return await asyncio.to_thread(summary_of, service, run.id)
