"""Records people's decisions on a run's papers."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, get_args

from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.paper import Paper
from citewalk.core.spec import checked
from citewalk.core.text import clean, shorten
from citewalk.formats.records import Problem
from citewalk.review.naming import candidate_beginning, candidate_named, look_up, offer_nearest
from citewalk.review.teams import checked_screener
from citewalk.search.run.decisions import NOT_RETRIEVED, STAGES, Decision, Ledger, Stage, Verdict
from citewalk.search.run.state import Run
from citewalk.search.run.store import RunStore
from citewalk.search.sequels import join
from citewalk.workspace import Workspace

if TYPE_CHECKING:
    from citewalk.formats.decisions import Decision as Row

OpenWorkspace = Callable[[], AbstractContextManager[Workspace]]
_TAKING_BACK = ("none", "clear")


@dataclass(frozen=True, slots=True)
class Marking:
    decision: Decision
    """Its `paper` is as the user named it."""
    other_names: tuple[str, ...] = ()
    where: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        return self.decision.paper, *self.other_names


@dataclass(frozen=True, slots=True, kw_only=True)
class MarkReport:
    marked: int
    problems: tuple[str, ...]
    """The decisions that were not taken, each with its place and the cause."""
    held: tuple[str, ...] = ()
    """Those that wait for `overwrite`, since they would change an earlier decision or note."""


def checked_verdict(verdict: object) -> Any:
    """As the log has it: "" takes a mark back."""
    word = "none" if verdict is None else checked("A mark", verdict, str).strip().lower()
    if word not in (*get_args(Verdict), *_TAKING_BACK):
        shown = shorten(clean(word), 40)
        raise UsageError(f'A mark is yes, no or maybe, or none to take it back; not "{shown}".')
    return "" if word in _TAKING_BACK else word


def checked_stage(stage: object) -> Stage:
    word = checked("stage", stage, str).strip().lower().replace(" ", "-").replace("_", "-")
    if word not in STAGES:
        raise UsageError(f'A stage is abstract or full-text, not "{shorten(clean(word), 40)}".')
    return cast(Stage, word)


def checked_reason(reason: object, verdict: str | None, known: Sequence[str]) -> str:
    """As the review's list spells it. A review without a list takes any."""
    if not (text := clean(checked("reason", reason, str))):
        return ""
    if verdict != "no":
        raise UsageError("A reason goes with a no. For anything else, write a note.")
    if known and text.lower() not in map(str.lower, (*known, NOT_RETRIEVED)):
        listed = "; ".join((*known, NOT_RETRIEVED))
        raise UsageError(f'"{shorten(text, 60)}" is none of this review\'s reasons: {listed}.')
    return spelt_as(text, (*known, NOT_RETRIEVED))


def spelt_as(name: str, known: Iterable[str]) -> str:
    return next((each for each in known if each.lower() == name.lower()), name)


def read_markings(path: Path, run: Run, by: str, stage: str | None) -> list[Marking | Problem]:
    """`by` made the rows that name nobody, and `stage` beats the rows'. A blank note leaves."""
    from citewalk.formats.decisions import read_decisions

    rows = list(read_decisions(path))
    read = [row for row in rows if not isinstance(row, Problem)]
    names = {row.screener.lower(): row.screener for row in read}
    # Rayyan names even somebody who works alone.
    is_own = len(names) == 1 and read[0].from_rayyan and not any(run.ledger.members)
    known = (*run.ledger.members, *names.values())

    def marking(row: "Row") -> Marking | Problem:
        try:
            is_named = row.screener and not is_own
            name = checked_screener(row.screener) if is_named else by
        except UsageError as error:
            return Problem(row.where, str(error))
        at, reason = (
            checked_stage(stage or row.stage or "abstract"),
            spelt_as(row.reason, run.reasons),
        )
        decision = Decision(
            row.paper, row.mark, row.note or None, spelt_as(name, known), at, reason
        )
        return Marking(decision, row.other_names, row.where)

    return [row if isinstance(row, Problem) else marking(row) for row in rows]


async def mark_one(store: RunStore, run: Run, decision: Decision, opener: OpenWorkspace) -> Paper:
    name = decision.paper
    if candidate := candidate_named(run, name) or candidate_beginning(run, name):
        paper = candidate.paper
    else:
        [found] = await _look_up(run, [Marking(decision)], opener)
        if isinstance(found, str):
            near = offer_nearest(name, [candidate.paper for candidate in run.candidates])
            raise CitewalkError(f"{found} {near}".strip())
        paper = found
        await asyncio.to_thread(join, store, run.header.id, [paper])
    log = store.log(run.header.id)
    await asyncio.to_thread(
        log.append, decision.screener, lambda: [replace(decision, paper=paper.id)]
    )
    return paper


async def mark_many(
    store: RunStore,
    run: Run,
    rows: Sequence[Marking | Problem],
    opener: OpenWorkspace,
    *,
    by: str,
    overwrite: bool,
) -> MarkReport:
    """A paper that the search never reached is looked up in its sources and joins the run."""
    problems = [str(row) for row in rows if isinstance(row, Problem)]
    markings = [row for row in rows if isinstance(row, Marking)]
    found = [_in_run(run, marking) for marking in markings]
    unreached = [marking for marking, paper in zip(markings, found, strict=True) if not paper]
    looked_up = iter(await _look_up(run, unreached, opener))
    groups: dict[tuple[str, ...], list[Marking]] = defaultdict(list)
    papers: dict[str, Paper] = {}
    for marking, known in zip(markings, found, strict=True):
        if isinstance(paper := known or next(looked_up), str):
            problems.append(f"{marking.where}: {paper}")
        else:
            papers[paper.id] = paper
            groups[paper.id, marking.decision.screener, marking.decision.stage].append(marking)
    names = (marking.decision.screener for marking in markings)
    ledger = run.ledger_with(names)
    taken, held, marked = [], [], set()
    for (id, *_), same in groups.items():
        where, title = ", ".join(each.where for each in same), shorten(papers[id].label, 60)
        notes = "; ".join(dict.fromkeys(filter(None, (each.decision.note for each in same))))
        decision = replace(same[0].decision, paper=id, note=notes or None)
        if len({each.decision.verdict for each in same}) > 1:
            problems.append(f"{where}: these rows contradict each other on “{title}”.")
        elif (change := _change(ledger, decision)) and not overwrite:
            held.append(f"{where}: “{title}” {change}.")
        else:
            marked.add(id)
            taken += [decision] if change or _adds(ledger, decision) else []
    if joining := [papers[each.paper] for each in taken if not run.find(each.paper)]:
        await asyncio.to_thread(join, store, run.header.id, joining)
    await asyncio.to_thread(store.log(run.header.id).append, by, lambda: taken)
    return MarkReport(marked=len(marked), problems=tuple(problems), held=tuple(held))


def _change(ledger: Ledger, new: Decision) -> str:
    """What the decision would undo of the screener's earlier work, or ""."""
    vote = ledger.vote(new.paper, new.stage, new.screener, taken_back=True)
    note = ledger.note(new.paper, new.screener)
    changes = []
    if vote and vote.verdict != new.verdict:
        changes.append(f"would go from {vote.verdict or 'a mark taken back'} to {new.verdict}")
    elif vote and vote.reason and new.reason not in ("", vote.reason):
        changes.append(f'would lose its reason "{shorten(vote.reason, 60)}"')
    if note and new.note not in (None, note):
        changes.append(f'would lose its note "{shorten(note, 60)}"')
    return " and ".join(changes)


def _adds(ledger: Ledger, new: Decision) -> bool:
    has_note = new.note in (None, ledger.note(new.paper, new.screener))
    vote = ledger.vote(new.paper, new.stage, new.screener)
    return not (has_note and vote and new.reason in ("", vote.reason))


def _in_run(run: Run, marking: Marking) -> Paper | str | None:
    try:
        named = (candidate_named(run, name) for name in marking.names)
        return next((candidate.paper for candidate in named if candidate), None)
    except CitewalkError as error:
        return str(error)


async def _look_up(
    run: Run, markings: Sequence[Marking], opener: OpenWorkspace
) -> list[Paper | str]:
    """Each paper, or why it can't join the run."""
    if not (names := [name for marking in markings for name in marking.names]):
        return []
    with opener() as workspace:
        papers, outages = await look_up(run, workspace, names)
    found = dict(zip(names, papers, strict=True))

    def outcome(marking: Marking) -> Paper | str:
        paper = next(filter(None, map(found.get, marking.names)), None)
        if paper and run.scope.admits(paper):
            return next((candidate.paper for candidate in run.matching(paper)), paper)
        cause = "is outside the run's dates" if paper else "is in neither the run nor its sources"
        return f'"{shorten(marking.names[0], 80)}" {cause}. {outages}'.strip()

    return list(map(outcome, markings))
