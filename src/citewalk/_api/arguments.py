"""What the public functions share: forgiving arguments, and a blocking form of each."""

import asyncio
import functools
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from os import PathLike
from typing import Any, ParamSpec, TypeVar

from citewalk.core.errors import UsageError
from citewalk.search.engine import Watcher

Location = str | PathLike[str]
OnProgress = Callable[[str], None]

_Parameters = ParamSpec("_Parameters")
_Value = TypeVar("_Value")


def several(value: Location | Iterable[Location]) -> tuple[Any, ...]:
    """One string or path counts as a list of one, never as its letters."""
    return (value,) if isinstance(value, str | PathLike) else tuple(value)


def check_top(top: int | None) -> None:
    if top is not None and top < 1:
        raise UsageError(f"top must be 1 or more, not {top}.")


def watcher(progress: OnProgress | None) -> Watcher | None:
    return None if progress is None else lambda _, message: progress(message)


def blocking(
    function: Callable[_Parameters, Coroutine[Any, Any, _Value]],
) -> Callable[_Parameters, _Value]:
    """The same function for callers that don't await, even inside Jupyter's event loop."""

    @functools.wraps(function)
    def call(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Value:
        work = function(*args, **kwargs)
        if not _inside_event_loop():
            return asyncio.run(work)
        with closing(asyncio.new_event_loop()) as loop, ThreadPoolExecutor(1) as thread:
            task = loop.create_task(work)
            try:
                return thread.submit(loop.run_until_complete, task).result()
            finally:
                loop.call_soon_threadsafe(task.cancel)  # after an interrupt, stop the work too

    call.__name__ = call.__qualname__ = function.__name__.removesuffix("_async")
    return call


def _inside_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
