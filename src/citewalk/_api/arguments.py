"""What the public functions share: forgiving arguments, and a blocking form of each."""

import asyncio
import functools
import inspect
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.spec import Location as Location
from citewalk.core.spec import checked
from citewalk.core.text import clean

_Parameters = ParamSpec("_Parameters")
_Spec = TypeVar("_Spec")
_Value = TypeVar("_Value")


def several(value: Location | Iterable[Location]) -> tuple[Any, ...]:
    """One string or path counts as a list of one, never as its letters."""
    return (value,) if isinstance(value, str) or not isinstance(value, Iterable) else tuple(value)


def check_top(top: int | None) -> int | None:
    return top if top is None else int(checked("top", top, int, least=1))


def existing_file(file: object) -> Path:
    if not (path := Path(checked("file", file, Path))).exists() or path.is_dir():
        raise CitewalkError(f"There is no file {clean(str(path))}.")
    return path


def name_of(paper: object) -> str:
    """A paper's id or title, or the id of a paper from a result."""
    return clean(checked("paper", getattr(paper, "id", paper), str))


def taking(
    spec: Callable[_Parameters, _Spec],
) -> Callable[
    [Callable[[_Spec], Coroutine[Any, Any, _Value]]],
    Callable[_Parameters, Coroutine[Any, Any, _Value]],
]:
    """Gives a function of one specification that specification's own arguments."""
    signature = inspect.signature(spec)

    def decorate(
        function: Callable[[_Spec], Coroutine[Any, Any, _Value]],
    ) -> Callable[_Parameters, Coroutine[Any, Any, _Value]]:
        @functools.wraps(function)
        async def call(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Value:
            try:
                signature.bind(*args, **kwargs)
            except TypeError as error:
                known = ", ".join(signature.parameters)
                raise UsageError(f"{str(error).capitalize()}. Known: {known}.") from None
            return await function(spec(*args, **kwargs))

        returns = inspect.signature(function).return_annotation
        vars(call)["__signature__"] = signature.replace(return_annotation=returns)
        return call

    return decorate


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
