"""Carries out any Crawler's actions against the sources."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from citewalk.core.paper import SECTION_SEPARATOR, Paper, Reference
from citewalk.core.source import Query, Scope, Source, SourceStatus
from citewalk.library.library import Library
from citewalk.search.crawling.asking import Asker, is_live
from citewalk.search.crawling.boolean import run_in_library
from citewalk.search.crawling.resolving import Found, Resolver
from citewalk.search.run.actions import (
    Action,
    Citing,
    Expand,
    Hit,
    Lookup,
    Outcome,
    Search,
    Verbatim,
)


class Executor:
    def __init__(
        self, sources: Sequence[Source], scope: Scope, paper_of: Callable[[str], Paper]
    ) -> None:
        """`paper_of` gives the papers found so far by any of their ids, or raises `KeyError`."""
        self.sources = sources
        self.scope = scope
        self._live = [source for source in sources if is_live(source)]
        self._paper_of = paper_of
        self._asker = Asker(sources)
        self._bibliographies: dict[str, tuple[str, tuple[Reference, ...]]] = {}
        self._resolver = Resolver(sources, self._asker)

    @property
    def is_live(self) -> bool:
        return bool(self._live)

    def finish_by(self, deadline: float | None) -> None:
        """Cut slow services short, so that a round still ends before this event-loop time."""
        self._asker.deadline = deadline

    async def execute(self, actions: Sequence[Action]) -> list[Outcome]:
        """One outcome per action. Actions of a kind travel together, most promising first."""
        batches = await asyncio.gather(
            *(self._search(action) for action in actions if isinstance(action, Search)),
            *(self._verbatim(action) for action in actions if isinstance(action, Verbatim)),
            self._lookup([action for action in actions if isinstance(action, Lookup)]),
            self._expand([action for action in actions if isinstance(action, Expand)]),
            self._citing([action for action in actions if isinstance(action, Citing)]),
        )
        self._asker.require_an_answer()
        outcomes = {action: outcome for batch in batches for action, outcome in batch.items()}
        return await self._resolver.with_abstracts([outcomes[action] for action in actions])

    async def bibliographies(self, papers: Sequence[Paper]) -> list[tuple[Reference, ...]]:
        """What each paper cites, for a Crawler to choose sections from; empty if unknown."""
        return (await self._read(papers))[0]

    async def resolve(self, references: Sequence[Reference]) -> list[Paper | None]:
        """The papers that these ids or titles name, whatever their dates."""
        found, _ = await self._resolver.resolve(references)
        self._asker.require_an_answer()
        return [answer[1] if answer else None for answer in found]

    async def mentioning(self, name: str, limit: int) -> list[Paper]:
        """The live services' hits for a name, whatever their dates."""
        query = Query(name)
        replies = await asyncio.gather(
            *(self._asker.ask(s, lambda one: one.search(query, Scope(), limit)) for s in self._live)
        )
        self._asker.require_an_answer()
        return [paper for papers, _ in replies for paper in papers or ()]

    def statuses(self) -> list[SourceStatus]:
        return self._asker.statuses()

    @property
    def _bridges(self) -> Scope:
        """A paper that is too old for the result may still lead to newer ones."""
        return replace(self.scope, dates=replace(self.scope.dates, after=None))

    async def _search(self, action: Search) -> dict[Action, Outcome]:
        like = tuple(map(self._paper_of, action.like))
        query = Query(action.query, action.authors, like, action.with_references)
        replies = await asyncio.gather(
            *(
                self._asker.ask(source, lambda asked: asked.search(query, self.scope, action.limit))
                for source in self.sources
            )
        )
        hits = (
            Hit(paper, source.name, rank)
            for source, (papers, _) in zip(self.sources, replies, strict=True)
            for rank, paper in enumerate(filter(self.scope.admits, papers or ()), 1)
        )
        return {action: Outcome(tuple(hits), any(failed for _, failed in replies))}

    async def _verbatim(self, action: Verbatim) -> dict[Action, Outcome]:
        if library := next((each for each in self.sources if isinstance(each, Library)), None):
            return {action: await asyncio.to_thread(run_in_library, action, library, self.scope)}
        [source] = self._live
        found, failed = await self._asker.ask(
            source,
            lambda asked: asked.verbatim(action.query, self.scope, action.limit),
            patient=True,
        )
        if found is None:
            return {action: Outcome(failed=True)}
        papers = filter(self.scope.admits, found.papers)
        hits = tuple(Hit(paper, source.name, rank) for rank, paper in enumerate(papers, 1))
        return {action: Outcome(hits, failed, found.report(source.name, action.limit), found.total)}

    async def _lookup(self, actions: list[Lookup]) -> dict[Action, Outcome]:
        found, failed = await self._resolver.resolve([Reference(a.id, a.title) for a in actions])
        return {
            action: Outcome((Hit(answer[1], answer[0], 1),))
            if answer and self.scope.admits(answer[1])
            else Outcome(failed=failed)
            for action, answer in zip(actions, found, strict=True)
        }

    async def _expand(self, actions: list[Expand]) -> dict[Action, Outcome]:
        papers = [self._paper_of(action.paper) for action in actions]
        bibliographies, unread = await self._read(papers)
        chosen = [
            [entry for entry in bibliography if _cited_in(entry, action.sections)]
            for action, bibliography in zip(actions, bibliographies, strict=True)
        ]
        citers: dict[Reference, list[Paper]] = {}
        at_hand: dict[Reference, Found] = {}
        for paper, entries in zip(papers, chosen, strict=True):
            for entry in map(_bare, entries):
                if (
                    self._live
                    and paper.id in self._bibliographies
                    and (known := self._known(entry.id))
                ):
                    at_hand[entry] = self._bibliographies[paper.id][0], known
                else:
                    citers.setdefault(entry, []).append(paper)
        # The services look up only so many, so what several papers cite goes first.
        wanted = sorted(citers, key=lambda entry: -len(citers[entry]))
        found, failed = await self._resolver.resolve(wanted, citers)
        resolved = dict(zip(wanted, found, strict=True)) | at_hand
        bridges = self._bridges

        def outcome(entries: list[Reference]) -> Outcome:
            answers = [resolved[_bare(entry)] for entry in entries]
            hits = (
                Hit(answer[1], answer[0], rank, entry.sections, entry.mentions)
                for rank, (entry, answer) in enumerate(zip(entries, answers, strict=True), 1)
                if answer and bridges.admits(answer[1])
            )
            return Outcome(tuple(hits), failed and None in answers if entries else unread)

        return dict(zip(actions, map(outcome, chosen), strict=True))

    async def _citing(self, actions: list[Citing]) -> dict[Action, Outcome]:
        papers = [self._paper_of(action.paper) for action in actions]
        limit = max((action.limit for action in actions), default=0)
        found, failed = await self._asker.in_turn(
            self.sources, papers, lambda source, rest: source.citing(rest, self.scope, limit)
        )

        def outcome(action: Citing, source: str, citing: list[Paper]) -> Outcome:
            admitted = filter(self.scope.admits, citing[: action.limit])
            return Outcome(
                tuple(Hit(paper, source, rank) for rank, paper in enumerate(admitted, 1))
            )

        return {
            action: outcome(action, *answer) if answer else Outcome(failed=failed)
            for action, answer in zip(actions, found, strict=True)
        }

    async def _read(self, papers: Sequence[Paper]) -> tuple[list[tuple[Reference, ...]], bool]:
        """An unknown bibliography is asked for again, since a service may have had no time."""
        unread = [paper for paper in papers if paper.id not in self._bibliographies]
        found, failed = await self._asker.in_turn(
            self.sources, unread, lambda source, rest: source.bibliographies(rest)
        )
        self._bibliographies |= {p.id: read for p, read in zip(unread, found, strict=True) if read}
        return [self._bibliographies.get(p.id, ("", p.references))[1] for p in papers], failed

    def _known(self, id: str) -> Paper | None:
        with suppress(KeyError):
            return self._paper_of(id)
        return None


def _cited_in(entry: Reference, sections: tuple[str, ...]) -> bool:
    return not sections or any(
        place == section or place.startswith(section + SECTION_SEPARATOR)
        for place in entry.sections or ("",)
        for section in sections
    )


def _bare(entry: Reference) -> Reference:
    return Reference(entry.id, entry.title)
