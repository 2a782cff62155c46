"""Carries out any Crawler's actions against the sources, and keeps count of their outages."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from citewalk.core.errors import SourceError
from citewalk.core.paper import SECTION_SEPARATOR, Paper, Reference
from citewalk.core.source import Query, Scope, Source, SourceStatus
from citewalk.search.actions import Action, Citing, Expand, Hit, Lookup, Outcome, Search

_Question = TypeVar("_Question")
_Answer = TypeVar("_Answer")


class Executor:
    def __init__(
        self, sources: Sequence[Source], scope: Scope, paper_of: Callable[[str], Paper]
    ) -> None:
        self.sources = sources
        self._scope = scope
        # A paper that is too old for the result may still lead to newer ones.
        self._bridges = replace(scope, dates=replace(scope.dates, after=None))
        self._paper_of = paper_of
        self._bibliographies: dict[str, tuple[Reference, ...]] = {}
        self._answers: Counter[str] = Counter()
        self._outages: dict[str, str] = {}

    async def execute(self, actions: Sequence[Action]) -> list[Outcome]:
        """One outcome per action. Actions of a kind travel together, most promising first."""
        batches = await asyncio.gather(
            *(self._search(action) for action in actions if isinstance(action, Search)),
            self._lookup([action for action in actions if isinstance(action, Lookup)]),
            self._expand([action for action in actions if isinstance(action, Expand)]),
            self._citing([action for action in actions if isinstance(action, Citing)]),
        )
        outcomes = {action: outcome for batch in batches for action, outcome in batch.items()}
        return [outcomes[action] for action in actions]

    async def bibliographies(self, papers: Sequence[Paper]) -> list[tuple[Reference, ...]]:
        """What each paper cites, for a Crawler to choose sections from; empty if unknown."""
        unread = [paper for paper in papers if paper.id not in self._bibliographies]
        found, _ = await self._in_turn(unread, lambda source, rest: source.bibliographies(rest))
        for paper, answer in zip(unread, found, strict=True):
            self._bibliographies[paper.id] = answer[1] if answer else paper.references
        return [self._bibliographies[paper.id] for paper in papers]

    async def resolve(self, references: Sequence[Reference]) -> list[Paper | None]:
        """The papers that these ids or titles name, whatever their dates."""
        found, _ = await self._in_turn(references, lambda source, rest: source.resolve(rest))
        return [answer[1] if answer else None for answer in found]

    def statuses(self) -> list[SourceStatus]:
        def status(name: str) -> SourceStatus:
            if name not in self._outages:
                return SourceStatus(name, "ok")
            return SourceStatus(
                name, "partial" if self._answers[name] else "failed", self._outages[name]
            )

        return [status(source.name) for source in self.sources]

    async def _search(self, action: Search) -> dict[Action, Outcome]:
        like = tuple(map(self._paper_of, action.like))
        query = Query(action.query, action.authors, like, action.with_references)
        replies = await asyncio.gather(
            *(
                self._ask(source, source.search(query, self._scope, action.limit))
                for source in self.sources
            )
        )
        hits = (
            Hit(paper, source.name, rank)
            for source, (papers, _) in zip(self.sources, replies, strict=True)
            for rank, paper in enumerate(filter(self._scope.admits, papers or ()), 1)
        )
        return {action: Outcome(tuple(hits), any(failed for _, failed in replies))}

    async def _lookup(self, actions: list[Lookup]) -> dict[Action, Outcome]:
        references = [Reference(action.id, action.title) for action in actions]
        found, failed = await self._in_turn(references, lambda source, rest: source.resolve(rest))
        return {
            action: Outcome((Hit(answer[1], answer[0], 1),))
            if answer and self._scope.admits(answer[1])
            else Outcome(failed=failed)
            for action, answer in zip(actions, found, strict=True)
        }

    async def _expand(self, actions: list[Expand]) -> dict[Action, Outcome]:
        bibliographies = await self.bibliographies([self._paper_of(a.paper) for a in actions])
        chosen = {
            action: [entry for entry in bibliography if _cited_in(entry, action.sections)]
            for action, bibliography in zip(actions, bibliographies, strict=True)
        }
        wanted = list(dict.fromkeys(_bare(e) for entries in chosen.values() for e in entries))
        found, failed = await self._in_turn(wanted, lambda source, rest: source.resolve(rest))
        resolved = dict(zip(wanted, found, strict=True))

        def outcome(entries: list[Reference]) -> Outcome:
            answers = [resolved[_bare(entry)] for entry in entries]
            hits = (
                Hit(answer[1], answer[0], rank, entry.sections)
                for rank, (entry, answer) in enumerate(zip(entries, answers, strict=True), 1)
                if answer and self._bridges.admits(answer[1])
            )
            return Outcome(tuple(hits), failed and None in answers)

        return {action: outcome(entries) for action, entries in chosen.items()}

    async def _citing(self, actions: list[Citing]) -> dict[Action, Outcome]:
        papers = [self._paper_of(action.paper) for action in actions]
        limit = max((action.limit for action in actions), default=0)
        found, failed = await self._in_turn(
            papers, lambda source, rest: source.citing(rest, self._scope, limit)
        )

        def outcome(action: Citing, source: str, citing: list[Paper]) -> Outcome:
            admitted = filter(self._scope.admits, citing[: action.limit])
            return Outcome(
                tuple(Hit(paper, source, rank) for rank, paper in enumerate(admitted, 1))
            )

        return {
            action: outcome(action, *answer) if answer else Outcome(failed=failed)
            for action, answer in zip(actions, found, strict=True)
        }

    async def _in_turn(
        self,
        questions: Sequence[_Question],
        ask: Callable[[Source, list[_Question]], Awaitable[list[_Answer | None]]],
    ) -> tuple[list[tuple[str, _Answer] | None], bool]:
        """Ask each source what the earlier ones left open: (source, answer)s, and if any failed."""
        answers: list[tuple[str, _Answer] | None] = [None] * len(questions)
        any_failed = False
        for source in self.sources:
            if not (open_places := [place for place, known in enumerate(answers) if known is None]):
                break
            reply, failed = await self._ask(
                source, ask(source, [questions[p] for p in open_places])
            )
            any_failed |= failed
            for place, answer in zip(open_places, reply or (), strict=False):
                answers[place] = None if answer is None else (source.name, answer)
        return answers, any_failed

    async def _ask(self, source: Source, call: Awaitable[_Answer]) -> tuple[_Answer | None, bool]:
        try:
            answer = await call
        except SourceError as error:
            self._outages[source.name] = str(error)
            return None, True
        self._answers[source.name] += answer is not None
        return answer, False


def _cited_in(entry: Reference, sections: tuple[str, ...]) -> bool:
    return not sections or any(
        place == section or place.startswith(section + SECTION_SEPARATOR)
        for place in entry.sections or ("",)
        for section in sections
    )


def _bare(entry: Reference) -> Reference:
    return Reference(entry.id, entry.title)
