"""The one way into citewalk, for the Python API, the command line, the web app and MCP."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from citewalk._api.libraries import StoredLibrary
from citewalk._api.lookups import Lookups
from citewalk._api.runs import StoredRun
from citewalk._api.tables import StoredTable, selected_in
from citewalk._api.work import Work
from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.paper import Paper
from citewalk.core.settings import home, load
from citewalk.core.source import Query, Scope
from citewalk.core.spec import AgentModels, Method, ModelChoice, QuestionSpec, SearchSpec, Setup
from citewalk.library.importing import Progress
from citewalk.models.checkpoints import preparations
from citewalk.models.language.opening import split_spec
from citewalk.models.language.templates import load_templates
from citewalk.qa.answer import Answer
from citewalk.qa.asking import answer_question
from citewalk.qa.question import understand
from citewalk.review import teams
from citewalk.review.marking import spelt_as
from citewalk.review.packing import unpack
from citewalk.review.screening import Desks
from citewalk.search.crawling.seeds import read_known
from citewalk.search.engine import Engine
from citewalk.search.results.result import Result
from citewalk.search.run.decisions import ASSISTANT, OWNER
from citewalk.search.run.options import Options
from citewalk.search.run.store import RunStore
from citewalk.workspace import DEMO, Workspace


class Session:
    """Searches and answers with one setup, and works on stored runs.

    A `served` session acts for callers who are not the owner: they name no file, and a run that
    was made with another setup can be read but not taken further. Elsewhere a run brings its own.
    """

    def __init__(
        self, setup: Setup | None = None, *, served: bool = False, caller: str = OWNER
    ) -> None:
        self.setup = setup or Setup()
        self.served = served
        self.caller = caller
        self.options = Options.of(self.setup, Method())
        self.desks = Desks(expire=served)
        self._closing = ExitStack()
        self._store: RunStore | None = None
        self._workspace: Workspace | None = None
        # A server's mistakes show when it starts, not at its first request.
        self.services = _services(self.options) if served else self.options.sources
        for spec in self.setup.models:
            split_spec(spec)
        if self.setup.templates:
            load_templates(Path(self.setup.templates))

    def __enter__(self) -> Self:
        self._store = self._closing.enter_context(closing(RunStore(home())))
        return self

    def __exit__(self, *_: object) -> None:
        self._store = self._workspace = None
        self._closing.close()

    def open(self, *, create: bool = False) -> Workspace:
        """With `create`, a folder that is missing or empty becomes a library."""
        if not self._workspace:
            location, folder = self.options.library, Path(self.options.library)
            is_new = create and folder.is_absolute() and not any(folder.glob("*"))
            self._workspace = self._closing.enter_context(Workspace(location, create=is_new))
            if is_new and self._workspace.library:
                self._workspace.library.index_keywords()
        return self._workspace

    @property
    def workspace(self) -> Workspace:
        return self.open()

    @property
    def library(self) -> StoredLibrary:
        return StoredLibrary(self.workspace)

    @property
    def is_demo(self) -> bool:
        return self.options.library == DEMO

    @property
    def library_name(self) -> str:
        return "demo" if self.is_demo else Path(self.options.library).name

    @property
    def has_local_model(self) -> bool:
        return any(split_spec(spec)[0] == "hf" for spec in self.setup.models)

    @property
    def papers(self) -> Lookups:
        return Lookups(self.workspace, self.options.sources)

    @property
    def preparations(self) -> list[str]:
        """A sentence on each built-in model that is being downloaded or prepared."""
        return preparations()

    def warm_up(self) -> None:
        """Load the encoders and page the indexes in, so that the first search is quick too."""
        self.workspace.embedder.request("paper")
        self.workspace.cross_encoder.tokens("paper")
        if (library := self.workspace.library) and not library.store.is_empty():
            library.find(Query("paper"), Scope(), 1)

    def plan(self, spec: SearchSpec, sources: Sequence[str] | None = None) -> Work:
        """Check and understand a search. `sources` narrows the session's services."""
        review = self.run(spec.into) if spec.into else None
        if not (spec.query.strip() or spec.like or spec.cites or spec.cited_by or review):
            raise UsageError(
                "The query is empty. Describe the papers that you need, or give seeds."
            )
        options = replace(Options.of(self.setup, spec), sources=self._narrowed(sources))
        if not review:
            self.open()
            work = self._new_work(spec, options)
            with self.store() as store:
                work.run.name = store.free_name(spec.name or "")
            return work
        if spec.name:
            raise UsageError("Give either --name or --into. To rename a run: citewalk runs edit")
        if not (self.served or options.library or options.sources):
            with self.store() as store:
                own = store.header(review.id).options
            options = replace(options, library=own.library, sources=own.sources)
        searches = spec.query.strip() or spec.like
        spec = spec if searches else replace(spec, query=review.query)
        further = self._new_work(spec, replace(options, max_papers=0))
        return review.plan_search(
            spec, further if searches or spec.screen else None, further.run.request
        )

    def _new_work(self, spec: SearchSpec, options: Options) -> Work:
        like, check = (read_known(known, files=not self.served) for known in spec.known)
        with self.workspace_of(options) as workspace:
            run = Engine(workspace).new_run(
                spec, options, ASSISTANT if self.caller == ASSISTANT else OWNER
            )
        return Work(self, run, like, check)

    async def search(
        self,
        spec: SearchSpec,
        *,
        top: int | None = None,
        progress: Callable[[str], None] | None = None,
    ) -> Result:
        work = await asyncio.to_thread(self.plan, spec)
        await work.carry_out(progress)
        return work.result(top)

    async def ask(self, spec: QuestionSpec, sources: Sequence[str] | None = None) -> Answer:
        question, papers = understand(spec.question, spec.choices), tuple(spec.papers)
        asked: dict[str, Any] = {"dates": spec.dates, "papers": papers, **self.reading_model}
        asking = partial(answer_question, question)
        if spec.run is None:
            workspace = await asyncio.to_thread(self.open)
            return await asking(workspace, sources=self._narrowed(sources), **asked)
        run = self.run(spec.run)
        stored = (await asyncio.to_thread(run.load)).options
        if not (selected := await asyncio.to_thread(selected_in, run)):
            raise CitewalkError(f"Run {run.id} has no selected paper. Mark some as yes.")
        with ExitStack() as stack:
            workspace = await asyncio.to_thread(stack.enter_context, self.workspace_of(stored))
            return await asking(
                workspace, sources=self.sources_for(stored), among=selected, **asked
            )

    def table(self, run: str) -> StoredTable:
        return StoredTable(self.run(run))

    @property
    def reading_model(self) -> dict[str, Any]:
        """A server's other model options may be for its Crawler or Selector alone."""
        return self.setup.part(ModelChoice) if self.setup.model or not self.served else {}

    def sources_for(self, stored: Options) -> tuple[str, ...]:
        """The services that are asked for a run's full texts: its own, and this session's."""
        if self.options.library not in ("", stored.library):
            raise UsageError("A run is read from its own library. Leave out --library and --demo.")
        return tuple(dict.fromkeys((*_services(stored), *self.options.sources)))

    def retriever(
        self, name: str | None, progress: Progress
    ) -> AbstractContextManager[Callable[[str, int], list[Paper]]]:
        """A blocking search of the library: its best papers for a text, up to a limit."""
        from citewalk.evaluation.retrievers import open_finder

        return open_finder(name, self.workspace, progress, lasting=True)

    def runs(self, limit: int = -1, *, deleted: bool = False) -> list[StoredRun]:
        """Newest first."""
        with self.store() as store:
            return [StoredRun.of(self, store, id) for id in store.ids(limit, deleted=deleted)]

    def run(self, name: str, *, by: str | None = None, deleted: bool = False) -> StoredRun:
        """The run with this name, id or part of one, as this screener sees it.

        "last" is the user's own newest, and for an assistant the assistant's.
        """
        with self.store() as store:
            id = store.full_id(name, by_assistant=self.caller == ASSISTANT, deleted=deleted)
            session = copy(self)
            if self.caller != ASSISTANT:
                session.caller = self.screener(id, by or self.caller or store.header(id).packed_for)
            return StoredRun.of(session, store, id)

    def screener(self, run: str, name: str) -> str:
        """The name as this run has it, whatever its letter case."""
        if not (name := teams.checked_screener(name)):
            return OWNER
        with self.store() as store:
            return spelt_as(name, store.log(run).names())

    def invited(self, token: str) -> tuple[str, str] | None:
        """The run and the screener that a token is for."""
        with self.store() as store:
            return store.invited(teams.digest(token))

    def unpack(self, content: bytes, file: str, by: str | None = None) -> tuple[StoredRun, int]:
        """Open a packed review or merge it with its copy here, and count the decisions gained."""
        with self.store() as store:
            id, gained = unpack(store, content, file, teams.checked_screener(by) if by else None)
        return self.run(id), gained

    @contextmanager
    def store(self) -> Iterator[RunStore]:
        """Outside a `with`, a session keeps nothing open."""
        if self._store:
            yield self._store
        else:
            with closing(RunStore(home())) as store:
                yield store

    @contextmanager
    def workspace_of(self, stored: Options) -> Iterator[Workspace]:
        """Where a stored run's papers came from."""
        if self.served and (refusal := self._foreign_sources(stored)):
            raise CitewalkError(refusal)
        if self.served or (self._workspace and stored.library == self.options.library):
            yield self.workspace
            return
        if (folder := Path(stored.library)).is_absolute() and not folder.exists():
            raise CitewalkError(
                f"This run's library is no longer at {folder}. "
                "Say where it is now: citewalk runs relink RUN --library DIR"
            )
        with Workspace(stored.library) as workspace:
            yield workspace

    def cannot_resume(self, stored: Options) -> str | None:
        """Why a stored run may not be taken further here, if it may not."""
        if not self.served:
            return None
        theirs, ours = (each.part(AgentModels) for each in (stored, self.options))
        if stored.models and any(
            (theirs[name] or None) != (ours[name] or None) for name in ours.keys() - {"max_tokens"}
        ):
            return "This search used another language model. Serve with that one to resume it."
        return self._foreign_sources(stored)

    def _foreign_sources(self, stored: Options) -> str | None:
        if stored.library != self.options.library:
            return "This search used another library, or none. Serve that one to take it further."
        try:
            used = _services(stored)
        except UsageError:  # a service whose key has gone since
            used = stored.sources
        if extra := set(used) - set(self.services):
            return f"This search used {', '.join(sorted(extra))}, which this server does not."
        return None

    def _narrowed(self, asked: Sequence[str] | None) -> tuple[str, ...]:
        if asked is None:
            return self.services
        if not self.services and asked:
            raise UsageError("This server was started without live services. Leave out `sources`.")
        if not set(asked) <= set(self.services) or not (asked or self.options.library):
            raise UsageError(f"Choose sources from this server's: {', '.join(self.services)}.")
        return tuple(name for name in self.services if name in asked)


def _services(options: Options) -> tuple[str, ...]:
    if options.library and not options.sources:
        return ()
    from citewalk.sources import chosen_names
    from citewalk.sources.settings import SourceSettings

    return tuple(chosen_names(options.sources, load(SourceSettings, "sources")))
