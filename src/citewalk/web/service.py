"""What one server holds: the owner's session, and the work that is under way."""

import asyncio
import threading
from collections.abc import Callable
from typing import Annotated

from fastapi import Depends, Request

from citewalk._api import Session
from citewalk.core.paper import Paper
from citewalk.web import limits
from citewalk.web.fillings import Fillings
from citewalk.web.jobs import Jobs
from citewalk.web.limits import Slots


class Service:
    def __init__(self, session: Session) -> None:
        self.session = session
        usual = limits.RUNS, limits.QUESTIONS
        runs, questions = limits.WITH_LOCAL_MODEL if session.has_local_model else usual
        self.jobs = Jobs(session, Slots(runs, "searches"))
        self.questions = Slots(questions, "questions")
        self.fillings = Fillings(self.questions)
        self.uploads = Slots(limits.UPLOADS, "uploads")
        self.retrievals = Slots(limits.RETRIEVALS, "retrieval batches")
        self.retriever: tuple[str, Callable[[str, int], list[Paper]]] | None = None
        self.embedding: asyncio.Task[None] | None = None
        self.closing = threading.Event()

    async def close(self) -> None:
        self.closing.set()
        await self.fillings.close()
        await self.jobs.close()


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]


async def _screener(request: Request) -> tuple[str, str] | None:
    screener: tuple[str, str] | None = request.scope["screener"]
    return screener


Invited = Annotated[tuple[str, str] | None, Depends(_screener)]
"""The run and the name of a caller who has a screener's token."""
