"""What one server holds: the owner's choices, and the warm things that all requests share."""

import asyncio
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.settings import load
from citewalk.core.source import Query, Scope
from citewalk.models.language.opening import split_spec
from citewalk.qa.retrieval import Retrieve
from citewalk.search.run.options import Options
from citewalk.search.run.store import RunStore
from citewalk.sources import chosen_names
from citewalk.sources.settings import SourceSettings
from citewalk.web import limits
from citewalk.web.jobs import Jobs
from citewalk.web.limits import Slots
from citewalk.workspace import DEMO, Workspace

_MODEL_OPTIONS = ("model", "crawler_model", "selector_model", "base_url", "templates")


class Service:
    """`options` come from the command line. A request can narrow them, and never widen them."""

    def __init__(self, options: Options, workspace: Workspace, store: RunStore) -> None:
        self.options = options
        self.workspace = workspace
        self.store = store
        self.models = [
            *filter(None, (options.model, options.crawler_model, options.selector_model))
        ]
        is_local = any(split_spec(spec)[0] == "hf" for spec in self.models)
        runs, questions = limits.WITH_LOCAL_MODEL if is_local else (limits.RUNS, limits.QUESTIONS)
        self.jobs = Jobs(workspace, store, Slots(runs, "searches"))
        self.sources = self._services(options)
        self.questions = Slots(questions, "questions")
        self.uploads = Slots(limits.UPLOADS, "uploads")
        self.retrievals = Slots(limits.RETRIEVALS, "retrieval batches")
        self.retriever: tuple[str, Retrieve] | None = None
        self.embedding: asyncio.Task[None] | None = None
        self.closing = threading.Event()

    @property
    def library_name(self) -> str:
        return "demo" if self.options.library == DEMO else Path(self.options.library).name

    def warm_up(self) -> None:
        """Load the encoders and page the indexes in, so that the first search is quick too."""
        self.workspace.embedder.request("paper")
        self.workspace.cross_encoder.tokens("paper")
        if (library := self.workspace.library) and not library.store.is_empty():
            library.find(Query("paper"), Scope(), 1)

    def sources_for(self, asked: Sequence[str] | None) -> tuple[str, ...]:
        if asked is None:
            return self.sources
        if not self.sources and asked:
            raise UsageError("This server was started without live services. Leave out `sources`.")
        if not set(asked) <= set(self.sources) or not (asked or self.options.library):
            raise UsageError(f"Choose sources from this server's: {', '.join(self.sources)}.")
        return tuple(name for name in self.sources if name in asked)

    def foreign_sources(self, stored: Options) -> str | None:
        """Why a stored run's library or services may not be used here, if they may not."""
        if stored.library != self.options.library:
            return "This search used another library, or none. Serve that one to take it further."
        # Where the server has no library, no names mean the default services, as they did then.
        if extra := set(self._services(stored)) - set(self.sources):
            return f"This search used {', '.join(sorted(extra))}, which this server does not."
        return None

    def foreign_setup(self, stored: Options) -> str | None:
        """The same, with the run's language models."""
        ours = (getattr(stored, name) == getattr(self.options, name) for name in _MODEL_OPTIONS)
        if stored.uses_model and not all(ours):
            return "This search used another language model. Serve with that one to resume it."
        return self.foreign_sources(stored)

    def within_budget(self, stored: Options) -> Options:
        """A resumed run spends no more tokens than the owner allows."""
        return replace(stored, max_tokens=self.options.max_tokens)

    async def close(self) -> None:
        self.closing.set()
        await self.jobs.close()

    @staticmethod
    def _services(options: Options) -> tuple[str, ...]:
        if options.library and not options.sources:
            return ()
        try:
            return tuple(chosen_names(options.sources, load(SourceSettings, "sources")))
        except UsageError:  # a stored run's service whose key has gone since
            return options.sources


def refuse(reason: str | None) -> None:
    if reason:
        raise CitewalkError(reason)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
