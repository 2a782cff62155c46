"""The application: its routes, the page's files, and how failures become replies."""

import mimetypes
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from citewalk._api import NotInLibraryError
from citewalk.core.errors import BUG, CitewalkError, NoSuchRun, SourceError, UsageError
from citewalk.core.language_model import ModelError
from citewalk.core.spec import QuestionSpec
from citewalk.core.text import clean, shorten
from citewalk.web import (
    library,
    limits,
    retrieval,
    runs,
    schemas,
    screening,
    tables,
    teams,
    uploads,
)
from citewalk.web.guard import Guard
from citewalk.web.service import Invited, Served, Service

_STATIC = Path(__file__).with_name("static")
_STATUSES = {
    UsageError: 400,
    NoSuchRun: 404,
    NotInLibraryError: 404,
    SourceError: 502,
    ModelError: 502,
    CitewalkError: 409,
}
_REFUSAL = {
    "type": "object",
    "required": ["detail"],
    "properties": {
        "detail": {"type": "string", "description": "The cause and the fix, in a line."}
    },
}
_REFUSALS = {
    400: "The request makes no sense.",
    401: "The token is missing or wrong.",
    403: "The Host or the Origin is foreign, or a screener's token does not allow this.",
    404: "There is no such run, paper or import.",
    409: "This can't be done as things stand.",
    413: "The body is too large.",
    422: "The request does not fit the schema.",
    429: "Too much is under way.",
    502: "The sources or the language model did not answer.",
}

router = APIRouter(prefix="/api")


@router.get("/server", tags=["server"])
def describe_server(service: Served, screener: Invited) -> schemas.ServerInfo:
    """What this server searches, and with which models."""
    session, library = service.session, service.session.workspace.library
    embedding = service.embedding and not service.embedding.done()
    return schemas.ServerInfo(
        version=version("citewalk"),
        library=library
        and schemas.LibraryInfo(
            name=session.library_name,
            demo=session.is_demo,
            papers=library.store.count(),
            making_vectors=library.missing_vectors() if embedding else 0,
        ),
        sources=list(session.services),
        models=list(session.setup.models),
        screener=screener and schemas.ScreenerInfo(run=screener[0], name=screener[1]),
        upload_bytes=limits.UPLOAD_BYTES,
    )


@router.get("/preparations", tags=["server"])
async def list_preparations(service: Served) -> list[str]:
    """A sentence on each model that is being downloaded or prepared. Work that needs it waits."""
    return service.session.preparations


@router.post("/answers", tags=["questions"])
async def answer(service: Served, asked: schemas.Question) -> schemas.Answer:
    """Answer a question with the sentences that give the answer, or say that none does."""
    with service.questions.held():
        found = await service.session.ask(QuestionSpec(**asked.options()), asked.sources)
    return schemas.Answer(**found.to_dict())


def create_app(service: Service, token: str = "") -> FastAPI:
    app = FastAPI(
        title="citewalk",
        version=version("citewalk"),
        summary="Literature search that follows citations and says why each paper is there.",
        # FastAPI's own documentation pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        # The guard checks the token. This only puts it into the OpenAPI description.
        dependencies=[Depends(HTTPBearer(auto_error=False))] if token else [],
        generate_unique_id_function=lambda route: route.name,
        responses={
            status: {"description": meaning, "content": {"application/json": {"schema": _REFUSAL}}}
            for status, meaning in _REFUSALS.items()
        },
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service = service
    for routes in (
        retrieval.router,  # first, since routes are tried in turn and trainers wait on this one
        runs.router,
        teams.router,
        tables.router,
        router,
        uploads.router,
        library.router,
        screening.router,
    ):
        app.include_router(routes)
    mimetypes.add_type("text/javascript", ".js")  # Windows's registry may say otherwise
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.add_route("/", lambda _: FileResponse(_STATIC / "index.html"), include_in_schema=False)
    for kind in (CitewalkError, RequestValidationError, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _refusal)
    app.add_exception_handler(405, _wrong_method)
    app.add_middleware(Guard, token=token, invited=service.session.invited)
    return app


async def _wrong_method(request: Request, _: Exception) -> Response:
    """Starlette would name the methods of only the first route on this path."""
    path = getattr(request.scope.get("route"), "path", "")
    allowed = ", ".join(request.app.openapi()["paths"].get(path, ["get"])).upper()
    return JSONResponse({"detail": f"This path takes {allowed}."}, 405, {"Allow": allowed})


async def _refusal(_: Request, error: Exception) -> Response:
    status, detail = 500, BUG
    if isinstance(error, CitewalkError):
        status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
        detail = str(error)
    elif isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"][1:] or problem["loc"]))
        status, detail = 422, f"{shorten(place, 80)}: {problem['msg']}."
        if problem["type"] == "json_invalid" or isinstance(problem.get("input"), bytes):
            detail = "The body must be JSON, sent with Content-Type: application/json."
    elif isinstance(error, ClientDisconnect):
        status, detail = 400, "The upload was cut short."
    return JSONResponse({"detail": clean(detail)}, status)
