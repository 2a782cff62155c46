"""Routes that start, follow, steer and export runs."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Path, Query, Response
from fastapi.responses import JSONResponse
from fastapi.sse import EventSourceResponse, format_sse_event

from citewalk._api import KEEP, Explanation, StoredRun, Undone
from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.paper import Paper, Reference, make_paper
from citewalk.core.spec import SearchSpec
from citewalk.core.text import clean
from citewalk.web import schemas
from citewalk.web.service import Invited, Served, Service

_FILE_TYPES = {
    "json": ("json", "application/json"),
    "csl-json": ("csl.json", "application/json"),
    "bibtex": ("bib", "text/plain"),
    "ris": ("ris", "text/plain"),
    "csv": ("csv", "text/csv"),
    "markdown": ("md", "text/markdown"),
    "report": ("report.md", "text/markdown"),
    "svg": ("svg", "image/svg+xml"),
    "review": ("review", "application/gzip"),
}
_EVENTS: dict[str, Any] = {"content": {"text/event-stream": {}}}
_LARGEST_NUMBER = 2**53

router = APIRouter(prefix="/api/runs", tags=["runs"])


RunName = Annotated[str, Path(max_length=80, examples=["last"])]


def _stored(service: Served, run: RunName, screener: Invited) -> StoredRun:
    return service.session.run(run, by=screener[1] if screener else None)


Stored = Annotated[StoredRun, Depends(_stored)]


@router.post("", status_code=201)
async def start_run(service: Served, search: schemas.Search) -> schemas.RunSummary:
    """Start a search. It goes on in the background: follow its `events`."""
    options = search.options()
    options["like"] = map(_known, options["like"])
    spec = SearchSpec(**options)
    work = await asyncio.to_thread(service.session.plan, spec, search.sources)
    await service.jobs.start(work.id, lambda: work)
    return await asyncio.to_thread(summary_of, service, work.id)


@router.get("")
def list_runs(
    service: Served,
    screener: Invited,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
    deleted: Annotated[bool, Query(description="List the bin instead.")] = False,
) -> list[schemas.RunSummary]:
    """The stored runs, newest first, with those of the command line."""
    going = service.jobs.going()
    if screener:
        return [] if deleted else [_summary(service.session.run(screener[0]), going)]
    return [_summary(run, going) for run in service.session.runs(limit, deleted=deleted)]


@router.get("/{run}", response_model=schemas.RunResult)
def get_run(
    service: Served,
    run: Stored,
    top: Annotated[int | None, Query(ge=1, description="The best N, selected or not.")] = None,
) -> Response:
    """The run as it stands, with its selected papers."""
    going, result, events = service.jobs.going(), run.result(top=top), run.events()
    summary = _summary(replace(run, state=result.state), going)
    body = result.to_dict() | summary.model_dump()
    body["coverage"]["summary"] = str(result.coverage)
    body["activity"] = events[-1][1] if events else ""
    body["cannot_resume"] = run.cannot_resume()
    return JSONResponse(body)  # made here, in a worker thread, because it can be megabytes


@router.delete("/{run}", status_code=204)
async def delete_run(service: Served, run: Stored) -> None:
    """Stop the run, and put it in the bin."""
    await service.jobs.stop(run.id)
    await asyncio.to_thread(run.delete)


@router.post("/{run}/restore")
def restore_run(service: Served, run: RunName) -> schemas.RunSummary:
    """Bring a run back from the bin, with its marks."""
    deleted = service.session.run(run, deleted=True)
    deleted.restore()
    return summary_of(service, deleted.id)


@router.get("/{run}/events", response_class=Response, responses={200: _EVENTS})
async def follow_run(
    service: Served,
    run: Stored,
    last_event_id: Annotated[int, Header(ge=0, le=_LARGEST_NUMBER)] = 0,
) -> Response:
    """Every `step` so far and to come, as `{"message"}`; then `end`, as `{"state"}`."""

    def event(name: str, id: str | None, **data: str) -> bytes:
        return format_sse_event(event=name, id=id, data_str=json.dumps(data))

    # A route that yields events itself would log a traceback whenever a reader hangs up early.
    async def stream() -> AsyncIterator[bytes]:
        with suppress(CitewalkError):  # the run was deleted meanwhile
            async for steps in service.jobs.steps(run.id, last_event_id):
                events = (event("step", str(number), message=message) for number, message in steps)
                yield b"".join(events) or format_sse_event(comment="waiting")
            ended = await asyncio.to_thread(service.session.run, run.id)
            yield event("end", None, state=ended.state)

    return EventSourceResponse(stream(), headers={"X-Accel-Buffering": "no"})


@router.post("/{run}/stop")
async def stop_run(service: Served, run: Stored) -> schemas.RunSummary:
    """Stop searching. All that was found is kept, and the run can be resumed."""
    await service.jobs.stop(run.id)
    summary = await asyncio.to_thread(summary_of, service, run.id)
    if summary.state == "running":
        raise CitewalkError("Another program is running this search. Stop it there.")
    return summary


@router.post("/{run}/resume", status_code=202)
async def resume_run(
    service: Served, run: Stored, resume: schemas.Resume | None = None
) -> schemas.RunSummary:
    """Finish a run that was cut short, or search on from a finished one's marks."""
    await service.jobs.start(run.id, partial(run.plan_resume, **dict(resume or {})))
    return await asyncio.to_thread(summary_of, service, run.id)


@router.post("/{run}/update", status_code=202)
async def update_run(service: Served, run: Stored) -> schemas.RunSummary:
    """Ask the run's searches again, past the cache. What they find is flagged `new`."""
    await service.jobs.start(run.id, run.plan_update)
    return await asyncio.to_thread(summary_of, service, run.id)


@router.post("/{run}/marks", status_code=204)
async def mark_paper(run: Stored, new: schemas.NewMark) -> None:
    """Say yes, no or maybe to a paper. One that the search never reached is taken into the run."""
    verdict = new.verdict if "verdict" in new.model_fields_set else KEEP
    await run.mark_async(new.paper, verdict, new.note, stage=new.stage, reason=new.reason)


@router.get("/{run}/marks")
def get_marks(run: Stored) -> schemas.Marks:
    """The marks and notes alone."""
    revision, marks = run.current_marks()
    shown = {
        id: schemas.Mark(
            mark=mark.verdict,
            note=mark.note,
            stage=mark.stage if mark.verdict else None,
            reason=mark.reason,
        )
        for id, mark in marks.items()
    }
    return schemas.Marks(revision=revision, marks=shown)


@router.post("/{run}/undo")
def undo_decision(run: Stored) -> Undone:
    """Reverse the last decision. Of a file of them, the reply names the first."""
    return run.undo()[0]


@router.get("/{run}/links")
def get_links(run: Stored) -> schemas.Links:
    """Every citation that the run followed."""
    return schemas.Links(links=list(map(list, run.links())))


@router.get("/{run}/why")
async def explain_paper(run: Stored, paper: Annotated[schemas.PaperName, Query()]) -> Explanation:
    """Where a paper was lost."""
    return await run.why_async(paper)


_FILE: dict[str, Any] = {"content": {media: {} for _, media in _FILE_TYPES.values()}}


@router.post("/{run}/export", response_class=Response, responses={200: _FILE})
def export_run(run: Stored, wanted: schemas.Export) -> Response:
    """The papers as a file, the search record, its diagram (`svg`), or the packed `review`."""
    ending, media = _FILE_TYPES[wanted.format]
    name = {"Content-Disposition": f'attachment; filename="citewalk-{run.id}.{ending}"'}
    if wanted.format == "review":
        return Response(run.pack(), media_type=media, headers=name)
    return Response(
        run.export(wanted.format, wanted.papers, wanted.part), media_type=media, headers=name
    )


def summary_of(service: Service, id: str) -> schemas.RunSummary:
    going = service.jobs.going()
    return _summary(service.session.run(id), going)


def _summary(run: StoredRun, going: frozenset[str]) -> schemas.RunSummary:
    """`going` is taken before the run is read, so that an end is never told with older data."""
    state = "running" if run.id in going else run.state
    return schemas.RunSummary(**run.to_dict() | {"run": run.id, "state": state})


def _known(seed: str | schemas.Seed) -> str | Paper:
    if isinstance(seed, str):
        return seed
    if not any(map(clean, (seed.id, seed.title, seed.abstract))):
        raise UsageError("A seed needs an id, a title or an abstract.")
    return make_paper(
        own_id=seed.id,
        references=[
            Reference(cited.id, cited.title, sections=tuple(cited.sections))
            for cited in seed.references
        ],
        **seed.model_dump(exclude={"id", "references"}),
    )
