"""People's decisions on a run's papers: a log that only grows, and the marks that follow."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

Verdict = Literal["yes", "no", "maybe"]
Stage = Literal["abstract", "full-text"]
STAGES: tuple[Stage, ...] = ("abstract", "full-text")
NOT_RETRIEVED = "not retrieved"
"""The reason that every review has, for a full text that could not be had."""
OWNER, ASSISTANT = "", "assistant"
"""The screener who gives no name, and the program that decides for them over MCP."""


@dataclass(frozen=True, slots=True)
class Decision:
    paper: str
    verdict: Verdict | Literal[""] | None = None
    """An empty one takes the screener's verdict back, and None leaves it."""
    note: str | None = None
    screener: str = OWNER
    stage: Stage = "abstract"
    reason: str = ""
    at: str = ""
    act: str = ""
    """The command, unique on any machine; as COMMAND/BY/SCREENER if somebody else entered it."""
    undoes: str = ""

    @property
    def command(self) -> str:
        return self.act.partition("/")[0]

    @property
    def entered_by(self) -> str:
        return self.act.split("/")[1] if "/" in self.act else self.screener


@dataclass(frozen=True, slots=True)
class Mark:
    """Where a paper stands with people. Its verdict outranks the Selector's."""

    verdict: Verdict | None
    note: str = ""
    stage: Stage = "abstract"
    reason: str = ""
    by_assistant: bool = False


class Ledger:
    """The log, folded. One person's latest word counts; in a team, each has a vote."""

    def __init__(
        self,
        log: Sequence[Decision] = (),
        members: Iterable[str] = (),
        paper_of: Callable[[str], str] = str,
    ) -> None:
        """`members` are screeners who need not have decided yet."""
        self.log = log
        standing = {
            (paper_of(d.paper), d.stage, d.screener): d.verdict
            for d in log
            if d.verdict is not None
        }
        names = (*members, *(name for (_, _, name), verdict in standing.items() if verdict))
        self.members = [name for name in dict.fromkeys(names) if name != ASSISTANT]
        self.is_team = len(self.members) > 1
        self.papers = dict.fromkeys(paper_of(decision.paper) for decision in log)
        self.blind_pairs: dict[tuple[str, Stage], list[Decision]] = {}
        """The first two verdicts as they stood before either screener could see the other's."""
        self._votes: dict[tuple[str, Stage], dict[str, Decision]] = defaultdict(dict)
        self._notes: dict[tuple[str, str], str] = {}
        for decision in log:
            paper = paper_of(decision.paper)
            if decision.note is not None:
                self._notes[paper, self._voter(decision.screener)] = decision.note
            if decision.verdict is not None:
                votes = self._votes[paper, decision.stage]
                earlier = votes.get(decision.screener)
                if (
                    earlier
                    and decision.verdict == "no"
                    and not (decision.reason or decision.undoes)
                ):
                    decision = replace(decision, reason=earlier.reason)
                votes[decision.screener] = decision
            if self.is_team and len(pair := self.votes(paper, decision.stage)) == 2:
                self.blind_pairs.setdefault((paper, decision.stage), pair)

    def votes(self, paper: str, stage: Stage) -> list[Decision]:
        """People's standing verdicts, in the order in which they first gave one."""
        latest = self._votes.get((paper, stage), {}).values()
        return [vote for vote in latest if vote.verdict and vote.screener != ASSISTANT]

    def vote(
        self, paper: str, stage: Stage, screener: str, *, taken_back: bool = False
    ) -> Decision | None:
        latest = self._votes.get((paper, stage), {}).get(self._voter(screener))
        return latest if latest and (latest.verdict or taken_back) else None

    def note(self, paper: str, screener: str) -> str:
        return self._notes.get((paper, self._voter(screener)), "")

    def settled(self, paper: str, stage: Stage) -> Decision | None:
        """In a team, what the first two agree on, or else what a third says."""
        votes = self.votes(paper, stage)
        if not self.is_team:
            return votes[0] if votes else None
        if len(votes) > 1 and votes[0].verdict == votes[1].verdict:
            return votes[0] if votes[0].reason else votes[1]
        return votes[-1] if len(votes) > 2 else None

    def marks(self, viewer: str | None) -> dict[str, Mark]:
        """What a screener may see: their own verdicts, and the team's once they are settled.

        With no viewer, only what everybody may see.
        """
        marks = ((paper, self._mark(paper, viewer)) for paper in self.papers)
        return {paper: mark for paper, mark in marks if mark.verdict or mark.note}

    def undoing(self, screener: str) -> list[Decision]:
        """What reverses the screener's last command that gave or took back a verdict."""
        undone = {decision.undoes for decision in self.log}
        entered = (d for d in reversed(self.log) if d.entered_by == screener and not d.undoes)
        commands = (d.command for d in entered if d.verdict is not None)
        if (command := next((each for each in commands if each not in undone), None)) is None:
            return []
        first = next(place for place, d in enumerate(self.log) if d.command == command)
        before = Ledger(self.log[:first], self.members)

        def reverse(made: Decision) -> Decision:
            earlier = before._votes[made.paper, made.stage].get(made.screener)
            is_unedited = made.note == self.note(made.paper, made.screener)
            return replace(
                made,
                verdict=None if made.verdict is None else earlier.verdict if earlier else "",
                reason=earlier.reason if earlier else "",
                note=before.note(made.paper, made.screener) if is_unedited else None,
                undoes=command,
            )

        return [reverse(decision) for decision in self.log if decision.command == command]

    def _mark(self, paper: str, viewer: str | None) -> Mark:
        own = OWNER if viewer is None and not self.is_team else viewer
        notes = (self.note(paper, name) for name in (own, ASSISTANT) if name is not None)
        note = next(filter(None, notes), "")
        for stage in reversed(STAGES):
            mine = None if own is None else self.vote(paper, stage, own)
            shown = self.settled(paper, stage) or mine or self.vote(paper, stage, ASSISTANT)
            if shown and shown.verdict:
                return Mark(shown.verdict, note, stage, shown.reason, shown.screener == ASSISTANT)
        return Mark(None, note)

    def _voter(self, screener: str) -> str:
        """Where one person has done all the deciding, everybody sees it as theirs."""
        is_shared = len(self.members) == 1 and screener != ASSISTANT
        return self.members[0] if is_shared else screener
