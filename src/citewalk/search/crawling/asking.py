"""Puts questions to the sources within their time, and keeps count of their outages."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, TypeGuard, TypeVar

from citewalk.core.errors import SourceError
from citewalk.core.source import Source, SourceStatus, outages
from citewalk.core.text import count

if TYPE_CHECKING:  # a search in a library should not wait for the HTTP client to load
    from citewalk.sources.live import LiveSource

_Asked = TypeVar("_Asked", bound=Source)
_Question = TypeVar("_Question")
_Answer = TypeVar("_Answer")
_SHARE_OF_TIME_LEFT = 0.5
_REASONS_SHOWN = 2


def is_live(source: Source) -> TypeGuard["LiveSource"]:
    return hasattr(source, "allowance")


class Asker:
    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources
        self._outages: dict[str, list[SourceError]] = {}
        self._answered: set[str] = set()
        self.deadline: float | None = None
        """By the event loop's clock. No one call may use up the time that is left until then."""

    async def ask(
        self, source: _Asked, call: Callable[[_Asked], Awaitable[_Answer]], *, patient: bool = False
    ) -> tuple[_Answer | None, bool]:
        """The answer, and whether the source failed in whole or in part.

        A `patient` call is one that the user asked for as such, and only their deadline ends it.
        """
        problems = source.problems if is_live(source) else []
        known = len(problems)
        try:
            time = source.allowance(self._seconds(), patient) if is_live(source) else nullcontext()
            async with time:
                answer = await call(source)
        except SourceError as error:
            self._outages.setdefault(source.name, []).append(error)
            return None, True
        if answer is not None:
            self._answered.add(source.name)
        return answer, len(problems) > known

    async def in_turn(
        self,
        sources: Sequence[_Asked],
        questions: Sequence[_Question],
        ask: Callable[[_Asked, list[_Question]], Awaitable[list[_Answer | None]]],
    ) -> tuple[list[tuple[str, _Answer] | None], bool]:
        """Ask each source what the earlier ones left open: (source, answer)s, and if any failed."""
        answers: list[tuple[str, _Answer] | None] = [None] * len(questions)
        any_failed = False
        for source in sources:
            if not (places := [place for place, known in enumerate(answers) if known is None]):
                break
            rest = [questions[place] for place in places]
            reply, failed = await self.ask(source, lambda asked: ask(asked, rest))  # noqa: B023
            any_failed |= failed
            for place, answer in zip(places, reply or (), strict=False):
                answers[place] = None if answer is None else (source.name, answer)
        return answers, any_failed

    def statuses(self) -> list[SourceStatus]:
        def status(source: Source) -> SourceStatus:
            if not (reasons := [*dict.fromkeys(map(str, self._errors(source)))]):
                unsent = source.unsent_searches if is_live(source) else 0
                note = (
                    f"Not sent, to stay within its limits: {count(unsent, 'search', 'searches')}."
                )
                return SourceStatus(source.name, "ok", note if unsent else "")
            detail = " ".join(reasons[:_REASONS_SHOWN])
            return SourceStatus(
                source.name, "partial" if self._has_answered(source) else "failed", detail
            )

        return [status(source) for source in self._sources]

    def require_an_answer(self) -> None:
        """Raises if sources have failed and none has answered: that is no empty result."""
        errors = [error for source in self._sources for error in self._errors(source)]
        if not errors or any(map(self._has_answered, self._sources)):
            return
        from citewalk.sources.failures import Unreachable

        offline = "Without the services, search your own papers with --library DIR, or try --demo."
        if all(isinstance(error, Unreachable) for error in errors):
            names = ", ".join(s.name for s in self.statuses() if s.status == "failed")
            raise SourceError(
                f"No network: can't connect to {names}. `citewalk doctor` tells more. {offline}"
            )
        causes = " ".join(outages(self.statuses()))
        raise SourceError(f"No source answered. {causes} {offline}")

    def _errors(self, source: Source) -> list[SourceError]:
        return [*self._outages.get(source.name, ()), *(source.problems if is_live(source) else ())]

    def _has_answered(self, source: Source) -> bool:
        return source.has_answered if is_live(source) else source.name in self._answered

    def _seconds(self) -> float | None:
        if self.deadline is None:
            return None
        return (self.deadline - asyncio.get_running_loop().time()) * _SHARE_OF_TIME_LEFT
