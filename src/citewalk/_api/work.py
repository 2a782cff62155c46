"""A search, resume or update that has been checked and is ready to go."""

import asyncio
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from citewalk.search.crawling.seeds import Named
from citewalk.search.engine import Engine, OnProgress
from citewalk.search.results.result import Result, result_of
from citewalk.search.run.state import Run

if TYPE_CHECKING:
    from citewalk._api.session import Session


@dataclass(frozen=True, slots=True)
class Work:
    session: "Session"
    run: Run
    like: Sequence[Named] = ()
    check: Sequence[Named] = ()
    further: "Work | None" = None
    """A search that is not stored by itself, but joins this run."""

    @property
    def id(self) -> str:
        return self.run.header.id

    async def carry_out(self, progress: OnProgress | None = None, *, stored: bool = True) -> Run:
        further = partial(self.further.carry_out, stored=False) if self.further else None
        with ExitStack() as stack:
            opening = self.session.workspace_of(self.run.options)
            workspace = await asyncio.to_thread(stack.enter_context, opening)
            store = stack.enter_context(self.session.store()) if stored else None
            await Engine(workspace, store).carry_out(
                self.run, like=self.like, check=self.check, further=further, progress=progress
            )
        return self.run

    def result(self, top: int | None = None) -> Result:
        with self.session.store() as store:
            store.refresh_marks(self.run, self.session.caller)
        return result_of(self.run, top)
