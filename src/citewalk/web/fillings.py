"""Evidence tables that are being filled in the background. Their cells are stored as they come."""

import asyncio
import logging

from citewalk._api import StoredTable
from citewalk.core.errors import BUG, CitewalkError
from citewalk.web.limits import Slots

_log = logging.getLogger(__name__)


class Fillings:
    def __init__(self, slots: Slots) -> None:
        self._slots = slots
        self._tasks: dict[str, asyncio.Task[tuple[str, ...]]] = {}
        """Each run's latest, which may have ended."""

    async def start(self, table: StoredTable) -> None:
        """One that is under way starts afresh, so that it takes in the new columns."""
        id = table.run.id
        while (earlier := self._tasks.get(id)) and not earlier.done():
            await self.stop(id)
        self._slots.take()
        self._tasks[id] = asyncio.create_task(_warnings_of_filling(table))
        self._tasks[id].add_done_callback(self._ended)

    async def stop(self, id: str) -> None:
        if task := self._tasks.get(id):
            task.cancel()
            await asyncio.wait([task])

    async def close(self) -> None:
        await asyncio.gather(*map(self.stop, list(self._tasks)))

    def state(self, id: str) -> tuple[bool, str | None, list[str]]:
        """Whether it is under way, what stopped it, and its warnings."""
        task = self._tasks.get(id)
        if not task or not task.done() or task.cancelled():
            return bool(task and not task.done()), None, []
        if error := task.exception():
            return False, str(error) if isinstance(error, CitewalkError) else BUG, []
        return False, None, list(task.result())

    def _ended(self, task: asyncio.Task[tuple[str, ...]]) -> None:
        self._slots.release()
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error, CitewalkError):
            _log.error("An evidence table failed", exc_info=error)


async def _warnings_of_filling(table: StoredTable) -> tuple[str, ...]:
    return (await table.fill_async()).warnings
