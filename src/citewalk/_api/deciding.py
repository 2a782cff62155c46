"""What people do with a stored run: mark papers, undo, and screen as a team."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from citewalk._api.arguments import blocking, existing_file, name_of, several
from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.paper import Paper
from citewalk.core.spec import Location, checked
from citewalk.core.text import clean
from citewalk.review import marking, teams
from citewalk.search.results.result import RankedPaper
from citewalk.search.run.decisions import Decision, Mark
from citewalk.search.run.state import Run

if TYPE_CHECKING:
    from citewalk._api.session import Session

KEEP: Any = object()
"""As a verdict: leave the mark as it is."""


@dataclass(frozen=True, slots=True)
class Undone:
    """Where a paper stands once its last decision is undone."""

    paper: str
    title: str
    mark: str | None
    note: str


@dataclass(frozen=True, slots=True)
class Screener:
    name: str
    invited: bool
    """Whether they hold a token."""


@dataclass(frozen=True, slots=True)
class Review:
    """How a run is being screened."""

    name: str
    reasons: list[str]
    screeners: list[Screener]
    you: str
    is_team: bool
    searches: list[str]
    conflicts: int


@dataclass(frozen=True, kw_only=True)
class Deciding:
    """Acts as, and sees what may be seen by, its session's caller."""

    id: str
    session: "Session" = field(repr=False, compare=False)

    def load(self) -> Run:
        with self.session.store() as store:
            return store.load(self.id, self.session.caller)

    async def mark_async(
        self,
        paper: str | Paper | RankedPaper,
        verdict: str | None = KEEP,
        note: str | None = None,
        *,
        stage: str = "abstract",
        reason: str = "",
    ) -> None:
        """Say yes, no or maybe to a paper, or None to take that back. What is left out stays."""
        if verdict is KEEP and note is None:
            raise UsageError("Give a mark (yes, no or maybe), a note or both.")
        word = None if verdict is KEEP else marking.checked_verdict(verdict)
        with self.session.store() as store:
            reasons = (await asyncio.to_thread(store.labels, self.id))[1] if reason else ()
            decision = Decision(
                name_of(paper),
                word,
                None if note is None else clean(checked("note", note, str)),
                self.session.caller,
                marking.checked_stage(stage),
                marking.checked_reason(reason, word, reasons),
            )
            if await asyncio.to_thread(store.has_paper, self.id, decision.paper):
                await asyncio.to_thread(
                    store.log(self.id).append, decision.screener, lambda: [decision]
                )
                return  # without loading the run, since screeners wait for it
            run = await asyncio.to_thread(self.load)
            opener = partial(self.session.workspace_of, run.options)
            await marking.mark_one(store, run, decision, opener)

    mark = blocking(mark_async)

    def mark_from(
        self, file: Location, *, overwrite: bool = False, stage: str | None = None
    ) -> marking.MarkReport:
        """Take decisions from a CSV, TSV or xlsx file."""
        run, by = self.load(), self.session.caller
        rows = marking.read_markings(existing_file(file), run, by, stage)
        opener = partial(self.session.workspace_of, run.options)
        with self.session.store() as store:
            return blocking(marking.mark_many)(store, run, rows, opener, by=by, overwrite=overwrite)

    def current_marks(self) -> tuple[int, dict[str, Mark]]:
        """A number that grows with each decision, and the marks by paper."""
        with self.session.store() as store:
            ledger = store.log(self.id).ledger(self.session.caller)
        return len(ledger.log), ledger.marks(self.session.caller)

    def undo(self) -> list[Undone]:
        """Reverse the last decision, or the last file of them. Again for the one before."""
        screener = self.session.caller
        with self.session.store() as store:
            log = store.log(self.id)
            if not (made := log.append(screener, lambda: log.ledger(screener).undoing(screener))):
                raise CitewalkError("There is no decision to undo.")
            marks = log.ledger(screener).marks(screener)
            now = ((each.paper, marks.get(each.paper, Mark(None))) for each in made)
            return [Undone(id, store.title(self.id, id), m.verdict, m.note) for id, m in now]

    def conflicts(self) -> teams.Conflicts:
        """The papers on which two screeners differ, and how well each pair agrees."""
        return teams.conflicts_of(self.load())

    def review(self) -> Review:
        with self.session.store() as store:
            header, log = store.header(self.id), store.log(self.id)
            ledger, invited = log.ledger(self.session.caller), log.screeners()
            return Review(
                *store.labels(self.id),
                [Screener(name, invited.get(name, False)) for name in ledger.members if name],
                teams.shown(self.session.caller),
                ledger.is_team,
                [header.request.text, *(each.text for each in header.sequels if each.text)],
                len(teams.disputed(ledger)),
            )

    def edit(self, *, name: str | None = None, reasons: Iterable[str] | None = None) -> None:
        """Name the run, or set its list of reasons for exclusion."""
        with self.session.store() as store:
            label, listed = store.labels(self.id)
            if name is not None:
                label = store.free_name(checked("name", name, str), self.id)
            if reasons is not None:
                listed = [clean(checked("reason", each, str)) for each in several(reasons)]
            store.set_labels(self.id, label, [*dict.fromkeys(filter(None, listed))])

    def invite(self, name: str) -> str:
        """A token with which this screener can use the server. It replaces their earlier one."""
        if not (screener := self.session.screener(self.id, name)):
            raise UsageError("Give the screener a name of their own.")
        with self.session.store() as store:
            store.log(self.id).enrol(screener, teams.digest(token := teams.new_token()))
        return token

    def revoke(self, name: str) -> None:
        """End a screener's token. Their decisions stay."""
        screener = self.session.screener(self.id, name)
        with self.session.store() as store:
            if not store.log(self.id).screeners().get(screener):
                raise CitewalkError(f'"{teams.shown(screener)}" holds no token for this run.')
            store.log(self.id).enrol(screener, None)
