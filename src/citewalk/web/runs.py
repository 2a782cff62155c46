"""Routes that start, follow, steer and export runs."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, HTTPException, Path, Query, Response
from fastapi.responses import JSONResponse
from fastapi.sse import EventSourceResponse, format_sse_event

from citewalk.core.dates import DateRange
from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.paper import Reference, make_paper
from citewalk.core.text import clean, shorten
from citewalk.review import explaining as review
from citewalk.review.marking import Marking, make_mark, mark_papers
from citewalk.review.report import write_report
from citewalk.search.engine import prepare_resume
from citewalk.search.results.exporting import export
from citewalk.search.results.result import result_of
from citewalk.search.run import state as runs
from citewalk.search.seeds import Known
from citewalk.search.understanding.named_paper import as_reference
from citewalk.web import schemas
from citewalk.web.service import Served, Service, refuse
from citewalk.workspace import Workspace

_FILE_TYPES = {
    "json": ("json", "application/json"),
    "csl-json": ("csl.json", "application/json"),
    "bibtex": ("bib", "text/plain"),
    "ris": ("ris", "text/plain"),
    "csv": ("csv", "text/csv"),
    "markdown": ("md", "text/markdown"),
    "report": ("report.md", "text/markdown"),
}
_EVENTS: dict[str, Any] = {"content": {"text/event-stream": {}}}
_LARGEST_NUMBER = 2**53

router = APIRouter(prefix="/api/runs", tags=["runs"])


def _full_id(service: Served, run: Annotated[str, Path(max_length=40, examples=["last"])]) -> str:
    try:
        return service.store.full_id(clean(run) or "?")
    except CitewalkError:
        raise HTTPException(404, f'There is no run "{clean(run)}".') from None


RunId = Annotated[str, Depends(_full_id)]


@router.post("", status_code=201)
async def start_run(service: Served, search: schemas.Search) -> schemas.RunSummary:
    """Start a search. It goes on in the background: follow its `events`."""
    like = [_known(seed) for seed in search.like]
    if not (search.query.strip() or like):
        raise UsageError("The request is empty. Describe the papers that you need, or give seeds.")
    options = replace(
        service.options,
        sources=service.sources_for(search.sources),
        effort=search.effort,
        depth=search.depth,
        max_papers=search.max_papers,
    )
    run = await asyncio.to_thread(
        service.jobs.engine.new_run,
        search.query,
        options,
        DateRange.parse(search.before, search.after),
        search.must,
        search.must_not,
        seeded=bool(like),
    )
    await service.jobs.start(run.header.id, lambda: run, like)
    return await asyncio.to_thread(_summary_of, service, run.header.id)


@router.get("")
def list_runs(
    service: Served, limit: Annotated[int, Query(ge=1, le=10_000)] = 100
) -> list[schemas.RunSummary]:
    """The stored runs, newest first, with those of the command line."""
    going = service.jobs.going()
    return [_summary(header, going) for header in service.store.headers(limit)]


@router.get("/{run}", response_model=schemas.RunResult)
def get_run(
    service: Served,
    id: RunId,
    top: Annotated[int | None, Query(ge=1, description="The best N, selected or not.")] = None,
) -> Response:
    """The run as it stands, with its selected papers."""
    going, run = service.jobs.going(), service.store.load(id)
    result, events = result_of(run, top), service.store.events(id)
    body = result.to_dict() | _summary(run.header, going).model_dump()
    body["coverage"]["summary"] = str(result.coverage)
    body["activity"] = events[-1][1] if events else ""
    body["cannot_resume"] = service.foreign_setup(run.options)
    return JSONResponse(body)  # made here, in a worker thread, because it can be megabytes


@router.delete("/{run}", status_code=204)
async def delete_run(service: Served, id: RunId) -> None:
    """Stop the run, and delete it with its marks."""
    await service.jobs.stop(id)
    await asyncio.to_thread(service.store.delete, id)


@router.get("/{run}/events", response_class=Response, responses={200: _EVENTS})
async def follow_run(
    service: Served,
    id: RunId,
    last_event_id: Annotated[int, Header(ge=0, le=_LARGEST_NUMBER)] = 0,
) -> Response:
    """Every `step` so far and to come, as `{"message"}`; then `end`, as `{"state"}`."""

    def event(name: str, id: str | None, **data: str) -> bytes:
        return format_sse_event(event=name, id=id, data_str=json.dumps(data))

    # A route that yields events itself would log a traceback whenever a reader hangs up early.
    async def stream() -> AsyncIterator[bytes]:
        with suppress(CitewalkError):  # the run was deleted meanwhile
            async for steps in service.jobs.steps(id, last_event_id):
                events = (event("step", str(number), message=message) for number, message in steps)
                yield b"".join(events) or format_sse_event(comment="waiting")
            header = await asyncio.to_thread(service.store.header, id)
            yield event("end", None, state=header.state)

    return EventSourceResponse(stream(), headers={"X-Accel-Buffering": "no"})


@router.post("/{run}/stop")
async def stop_run(service: Served, id: RunId) -> schemas.RunSummary:
    """Stop searching. All that was found is kept, and the run can be resumed."""
    await service.jobs.stop(id)
    summary = await asyncio.to_thread(_summary_of, service, id)
    if summary.state == "running":
        raise CitewalkError("Another program is running this search. Stop it there.")
    return summary


@router.post("/{run}/resume", status_code=202)
async def resume_run(
    service: Served, id: RunId, resume: schemas.Resume | None = None
) -> schemas.RunSummary:
    """Finish a run that was cut short, or search on from a finished one's marks."""

    def prepare() -> runs.Run:
        run = service.store.load(id)
        refuse(service.foreign_setup(run.options))
        run.header.options = service.within_budget(run.options)
        prepare_resume(run, resume.max_papers if resume else None, None)
        return run

    await service.jobs.start(id, prepare)
    return await asyncio.to_thread(_summary_of, service, id)


@router.post("/{run}/marks", status_code=204)
async def mark_paper(service: Served, id: RunId, new: schemas.NewMark) -> None:
    """Say yes, no or maybe to a paper. One that the search never reached is taken into the run."""
    store, name = service.store, clean(new.paper)
    mark = make_mark(new.verdict, new.note) if new.verdict else None
    is_in_run = await asyncio.to_thread(store.has_paper, id, name)
    if mark and is_in_run:  # spares loading the run
        await asyncio.to_thread(store.save_marks, id, {name: mark})
        return
    run = await asyncio.to_thread(store.load, id)

    def own_workspace() -> AbstractContextManager[Workspace]:
        refuse(service.foreign_sources(run.options))
        return nullcontext(service.workspace)

    if mark:
        report = await mark_papers(store, run, [Marking((name,), mark)], own_workspace)
        refuse(" ".join(report.problems))
    elif candidate := run.find(name) or review.candidate_named(run, name):
        await asyncio.to_thread(store.clear_mark, id, candidate.paper.ids)


@router.get("/{run}/why")
async def explain_paper(
    service: Served, id: RunId, paper: Annotated[schemas.PaperName, Query()]
) -> review.Explanation:
    """Where a paper was lost."""
    run = await asyncio.to_thread(service.store.load, id)
    if candidate := review.candidate_named(run, paper):
        return review.explain_candidate(run, candidate)
    refuse(service.foreign_sources(run.options))
    return await review.explain_absence(run, service.workspace, paper)


_FILE: dict[str, Any] = {"content": {media: {} for _, media in _FILE_TYPES.values()}}


@router.post("/{run}/export", response_class=Response, responses={200: _FILE})
def export_run(service: Served, id: RunId, wanted: schemas.Export) -> Response:
    """The papers as a file, or with `report`, the search record for a methods section."""
    run = service.store.load(id)
    if wanted.format == "report":
        text = write_report(run)
    else:
        result = result_of(run)
        if wanted.papers is not None:
            known = {alias: paper for paper in result.candidates for alias in paper.paper.ids}
            if unknown := next((name for name in wanted.papers if name not in known), None):
                raise CitewalkError(f'The run has no paper "{shorten(clean(unknown), 60)}".')
            chosen = {known[name].id: known[name] for name in wanted.papers if name}
            result = replace(result, papers=tuple(chosen.values()))
        text = export(result, wanted.format)
    ending, media = _FILE_TYPES[wanted.format]
    name = {"Content-Disposition": f'attachment; filename="citewalk-{id}.{ending}"'}
    return Response(text, media_type=media, headers=name)


def _summary_of(service: Service, id: str) -> schemas.RunSummary:
    going = service.jobs.going()
    return _summary(service.store.header(id), going)


def _summary(header: runs.Header, going: frozenset[str]) -> schemas.RunSummary:
    """`going` is taken before the header is read, so that an end is never told with older data."""
    return schemas.RunSummary(
        run=header.id,
        query=header.request.text,
        created=header.created,
        state="running" if header.id in going else header.state,
    )


def _known(seed: str | schemas.Seed) -> Known:
    """A string is an id or a title. Unlike `--like`, it is never taken for a file's name."""
    if isinstance(seed, str):
        return as_reference(clean(seed))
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
