"""Runs that go on in the background, whoever is watching. The store holds all their state."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from citewalk._api import Session, Work
from citewalk.core.errors import CitewalkError
from citewalk.web.limits import Slots

_POLL_SECONDS = 1  # another process's run sends no signal

_log = logging.getLogger(__name__)


class Jobs:
    def __init__(self, session: Session, slots: Slots) -> None:
        self._session = session
        self._slots = slots
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._next_step: dict[str, asyncio.Event] = {}
        self._closing = False

    def going(self) -> frozenset[str]:
        """The runs at work here, with those that are still starting or winding down."""
        return frozenset(self._tasks)

    async def start(self, id: str, plan: Callable[[], Work]) -> None:
        """Returns once the first step is stored, and raises if the run fails before that."""
        if id in self._tasks:
            raise CitewalkError(f"Run {id} is still going. Wait for it, or stop it.")
        self._slots.take()
        began = self._next_step[id] = asyncio.Event()
        task = self._tasks[id] = asyncio.create_task(self._carry_out(plan))
        task.add_done_callback(lambda _: self._forget(id))
        await began.wait()
        if task.done() and not task.cancelled():
            task.result()

    async def stop(self, id: str) -> None:
        if task := self._tasks.get(id):
            if not task.cancelling():  # a second cancellation would cut its last save short
                task.cancel()
            await asyncio.wait([task])

    async def close(self) -> None:
        self._closing = True
        await asyncio.gather(*map(self.stop, list(self._tasks)))

    async def steps(self, id: str, since: int) -> AsyncIterator[list[tuple[int, str]]]:
        """The run's numbered messages after `since`, until it ends. An idle second gives none."""
        while True:
            signal, ours = self._next_step.get(id) or asyncio.Event(), id in self._tasks
            run = await asyncio.to_thread(self._session.run, id)
            going = ours or run.state == "running"
            steps = await asyncio.to_thread(run.events, since)
            since = steps[-1][0] if steps else since
            yield steps
            if not going or (self._closing and not ours):
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(signal.wait(), _POLL_SECONDS)

    async def _carry_out(self, plan: Callable[[], Work]) -> None:
        loop, work, began = asyncio.get_running_loop(), await asyncio.to_thread(plan), False

        def progress(_: str) -> None:
            nonlocal began
            began = True
            loop.call_soon_threadsafe(self._signal, work.id)

        try:
            await work.carry_out(progress)
        except Exception as error:  # once it has begun, the run holds the cause
            if not began:
                raise
            if not isinstance(error, CitewalkError):
                _log.exception("Run %s failed", work.id)

    def _signal(self, id: str) -> None:
        if id in self._next_step:
            self._next_step[id].set()
            self._next_step[id] = asyncio.Event()

    def _forget(self, id: str) -> None:
        del self._tasks[id]
        self._next_step.pop(id).set()
        self._slots.release()
