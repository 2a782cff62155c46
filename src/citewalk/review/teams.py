"""Where a team's screeners disagree, how well they agree, and their tokens."""

import hashlib
import secrets
from collections import Counter, defaultdict
from dataclasses import dataclass

from citewalk.core.errors import UsageError
from citewalk.core.spec import checked
from citewalk.core.text import clean
from citewalk.search.run.decisions import ASSISTANT, OWNER, STAGES, Ledger, Stage
from citewalk.search.run.state import Run

TOKEN_PREFIX = "screener_"
_LONGEST_NAME = 60
_OWNER_SHOWN = "owner"


@dataclass(frozen=True, slots=True)
class Vote:
    by: str
    verdict: str
    reason: str
    note: str


@dataclass(frozen=True, slots=True)
class Conflict:
    paper: str
    title: str
    abstract: str
    stage: Stage
    decisions: tuple[Vote, ...]


@dataclass(frozen=True, slots=True)
class Agreement:
    """Of two screeners' verdicts, before either saw the other's."""

    stage: Stage
    screeners: tuple[str, str]
    papers: int
    agreed: int
    kappa: float | None
    """Cohen's. None if both only ever gave one and the same verdict."""

    def __str__(self) -> str:
        kappa = "undefined" if self.kappa is None else f"{self.kappa:.2f}"
        return (
            f"{' and '.join(self.screeners)} agreed on {self.agreed:,} of {self.papers:,} "
            f"({self.agreed / self.papers:.0%}) at the {self.stage} stage; Cohen's kappa {kappa}."
        )


@dataclass(frozen=True, slots=True)
class Conflicts:
    conflicts: tuple[Conflict, ...]
    agreement: tuple[Agreement, ...]


def shown(screener: str) -> str:
    return screener or _OWNER_SHOWN


def checked_screener(name: object) -> str:
    text = clean(checked("by", name, str))
    if len(text) > _LONGEST_NAME or text.lower() == ASSISTANT or "/" in text:
        raise UsageError(
            f'A screener\'s name has up to {_LONGEST_NAME} characters, no "/", '
            f'and is not "{ASSISTANT}".'
        )
    return OWNER if text.lower() == _OWNER_SHOWN else text


def new_token() -> str:
    return TOKEN_PREFIX + secrets.token_urlsafe(24)


def digest(token: str) -> str:
    """All that is stored of a token."""
    return hashlib.sha256(token.encode()).hexdigest()


def disputed(ledger: Ledger) -> list[tuple[str, Stage]]:
    places = ((paper, stage) for stage in STAGES for paper in ledger.papers)
    return [at for at in places if len(ledger.votes(*at)) > 1 and not ledger.settled(*at)]


def conflicts_of(run: Run) -> Conflicts:
    ledger = run.ledger

    def conflict(id: str, stage: Stage) -> Conflict:
        votes = (
            Vote(shown(v.screener), v.verdict or "", v.reason, ledger.note(id, v.screener))
            for v in ledger.votes(id, stage)
        )
        return Conflict(id, run.paper(id).label, run.paper(id).abstract, stage, tuple(votes))

    found = (conflict(id, stage) for id, stage in disputed(ledger) if run.find(id))
    return Conflicts(tuple(found), agreement_of(ledger))


def agreement_of(ledger: Ledger) -> tuple[Agreement, ...]:
    verdicts: dict[tuple[Stage, str, str], list[tuple[object, object]]] = defaultdict(list)
    for (paper, stage), pair in ledger.blind_pairs.items():
        if len(ledger.votes(paper, stage)) < 2:  # one has been taken back
            continue
        one, other = sorted(pair, key=lambda vote: vote.screener)
        verdicts[stage, one.screener, other.screener].append((one.verdict, other.verdict))
    found = []
    for (stage, first, second), pairs in sorted(verdicts.items()):
        ones, others = (Counter(side) for side in zip(*pairs, strict=True))
        size, agreed = len(pairs), sum(one == other for one, other in pairs)
        chance = sum(ones[verdict] * others[verdict] for verdict in ones) / size**2
        kappa = (agreed / size - chance) / (1 - chance) if chance < 1 else None
        found.append(Agreement(stage, (shown(first), shown(second)), size, agreed, kappa))
    return tuple(found)
