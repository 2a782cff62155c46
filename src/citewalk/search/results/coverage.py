"""Whether a search is still finding papers, and how many of the user's known ones it found."""

from dataclasses import dataclass
from itertools import accumulate

from citewalk.core.paper import Paper
from citewalk.search.run.state import Run
from citewalk.search.run.values import SEEDS, Candidate
from citewalk.search.selecting.budget import RECENT, has_levelled_off, is_match


@dataclass(frozen=True, slots=True, kw_only=True)
class Coverage:
    curve: tuple[int, ...]
    """The discovery curve: the papers that match the topic after each judgement."""
    levelled_off: bool
    """True if the latest judgements found no match, or nothing is left to judge."""

    def __str__(self) -> str:
        if self.levelled_off:
            return "The yield has levelled off."
        recent = self.curve[-RECENT:]
        if not recent:
            return "Nothing has been judged."
        gained = recent[-1] - (self.curve[-RECENT - 1] if len(self.curve) > RECENT else 0)
        return f"The yield has not levelled off: {gained} of the last {len(recent)} judged match."


@dataclass(frozen=True, slots=True, kw_only=True)
class CheckedPaper:
    """A paper that the user knew and that the Crawler was not told of."""

    id: str
    title: str
    rank: int | None
    """Its place among all candidates, from 1; None if the search did not find it."""
    selected: bool


def coverage_of(run: Run) -> Coverage:
    curve = tuple(accumulate(int(is_match(candidate)) for candidate in run.judged))
    waiting = any(not (c.is_judged or c.user_verdict) for c in run.eligible())
    return Coverage(
        curve=curve, levelled_off=bool(curve) and (not waiting or has_levelled_off(run))
    )


def checked_papers(run: Run) -> tuple[CheckedPaper, ...]:
    ranks = {
        candidate: rank for rank, candidate in enumerate(filter(run.admits, run.candidates), 1)
    }

    def checked(paper: Paper) -> CheckedPaper:
        found = next((c for c in run.matching(paper) if c in ranks and _came_unaided(c)), None)
        chosen = bool(found and found.judgement and found.judgement.decision == "yes")
        return CheckedPaper(
            id=paper.id, title=paper.label, rank=ranks[found] if found else None, selected=chosen
        )

    return tuple(map(checked, run.header.check))


def _came_unaided(candidate: Candidate) -> bool:
    """A paper that joined by a mark has no finding from the leg in which it joined."""
    return any(
        finding.step.leg == candidate.leg and finding.step.action != SEEDS
        for finding in candidate.findings
    )
