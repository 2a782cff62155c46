"""The counts of a PRISMA 2020 flow diagram. Every paper of a run stands in one place."""

from collections import Counter
from dataclasses import dataclass, field

from citewalk.search.run.actions import Citing, Expand
from citewalk.search.run.decisions import ASSISTANT, NOT_RETRIEVED
from citewalk.search.run.state import Run
from citewalk.search.run.values import FILES, SEEDS, WHOLE_LIBRARY, Candidate

NO_REASON = "No reason given"
GONE = "entries since removed from the library"
_FILTERS = "Outside the filters"


@dataclass(slots=True)
class Column:
    """One way of finding papers, from its records down to those that people included."""

    identified: Counter[str] = field(default_factory=Counter)
    duplicates: int = 0
    removed: Counter[str] = field(default_factory=Counter)
    """By a filter or by the Selector, with no person's decision."""
    awaiting: Counter[str] = field(default_factory=Counter)
    excluded: Counter[str] = field(default_factory=Counter)
    """On title and abstract, by reason."""
    unread: Counter[str] = field(default_factory=Counter)
    """Passed on title and abstract, by verdict, with no decision yet on the full text."""
    not_retrieved: int = 0
    excluded_in_full: Counter[str] = field(default_factory=Counter)
    unsure_in_full: int = 0
    included: int = 0

    @property
    def assessed(self) -> int:
        return self.excluded_in_full.total() + self.unsure_in_full + self.included

    @property
    def sought(self) -> int:
        return self.unread.total() + self.not_retrieved + self.assessed

    @property
    def screened(self) -> int:
        return self.excluded.total() + self.sought


@dataclass(frozen=True, slots=True)
class Flow:
    databases: Column
    other: Column
    """Papers that only citations or the user brought."""

    @property
    def has_full_text_stage(self) -> bool:
        return any(each.assessed or each.not_retrieved for each in (self.databases, self.other))

    def included(self, column: Column) -> int:
        return column.included if self.has_full_text_stage else column.unread["yes"]


def flow_of(run: Run) -> Flow:
    """A record is a line of a file, or a paper that a database gave, however often it was asked."""
    flow, census = Flow(Column(), Column()), run.header.census
    databases, distinct = flow.databases, 0
    added = [file for sequel in run.header.sequels for file in sequel.files]
    for file in (*(census.files if census else ()), *added):
        databases.identified[file.name] += file.records
    if census:
        databases.identified[GONE] = census.gone
        databases.removed[_FILTERS] = distinct = census.outside
    for candidate in run.candidates:
        direct = [
            finding
            for finding in candidate.findings
            if not isinstance(action := finding.step.action, Expand | Citing) and action != SEEDS
        ]
        sources = {finding.source for finding in direct if finding.step.action != FILES}
        if census and candidate.came_by(WHOLE_LIBRARY):  # the census has its records
            sources.discard("library")
        if direct:
            databases.identified.update(sources)
            distinct += 1
        elif candidate.is_seed or not candidate.findings:
            flow.other.identified["Known to the reviewers"] += 1
        elif census and not run.admits(candidate):
            continue  # it only led to others, and the census has it among those outside
        else:
            flow.other.identified["Citation searching"] += 1
        _place(run, candidate, databases if direct else flow.other)
    databases.duplicates = databases.identified.total() - distinct
    return flow


def _place(run: Run, candidate: Candidate, column: Column) -> None:
    """A team's decision counts once it is settled, so the counts give none away."""
    id, ledger = candidate.paper.id, run.ledger
    if full := ledger.settled(id, "full-text"):
        if full.verdict == "yes":
            column.included += 1
        elif full.verdict == "maybe":
            column.unsure_in_full += 1
        elif full.reason == NOT_RETRIEVED:
            column.not_retrieved += 1
        else:
            column.excluded_in_full[full.reason or NO_REASON] += 1
    elif first := ledger.settled(id, "abstract"):
        if first.verdict == "no":
            column.excluded[first.reason or NO_REASON] += 1
        else:
            column.unread[str(first.verdict)] += 1
    elif ledger.votes(id, "abstract") or ledger.votes(id, "full-text"):
        column.awaiting["Awaiting a further screener"] += 1
    elif candidate.is_seed:
        column.unread["yes"] += 1
    elif run.filtered_by(candidate.paper):
        column.removed[_FILTERS] += 1
    else:
        vote, judgement = ledger.vote(id, "abstract", ASSISTANT), candidate.judgement
        verdict = vote.verdict if vote else judgement.decision if judgement else "unjudged"
        tool = "an assistant" if vote else "the Selector"
        if verdict == "no":
            column.removed[f"Rejected by {tool}"] += 1
        else:
            column.awaiting[
                f"Kept by {tool}" if verdict != "unjudged" else "Not judged by the Selector"
            ] += 1
