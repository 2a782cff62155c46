"""Says where a run lost a paper."""

from dataclasses import dataclass
from typing import Literal

from citewalk.core.paper import Paper
from citewalk.core.source import Query, Scope
from citewalk.core.text import count
from citewalk.review.naming import look_up, offer_nearest
from citewalk.search.results.exporting import short_trail
from citewalk.search.results.result import in_order, ranked_paper
from citewalk.search.run.state import Run
from citewalk.search.run.values import Candidate
from citewalk.workspace import Workspace

_NEAREST = 20

Stage = Literal[
    "in no source",
    "source down",
    "outside the dates",
    "filtered out",
    "never reached",
    "unjudged",
    "rejected",
    "maybe",
    "selected",
]
_STAGES: dict[str, Stage] = {
    "yes": "selected",
    "maybe": "maybe",
    "no": "rejected",
    "unjudged": "unjudged",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Explanation:
    """How far a paper got in a run."""

    stage: Stage
    detail: str
    id: str = ""
    title: str = ""
    advice: str = ""
    """A command that would take it further, or the nearest titles."""

    def __str__(self) -> str:
        paper = f"{self.title} ({self.id})\n" if self.id else ""
        return f"{paper}{self.stage.capitalize()}. {self.detail} {self.advice}".strip()


def explain_candidate(run: Run, candidate: Candidate) -> Explanation:
    paper = candidate.paper
    if not candidate.user_verdict and (filtered := _explain_filter(run, paper)):
        return filtered
    ranked = ranked_paper(run, candidate)
    pool = in_order(filter(run.admits, run.candidates))
    place = f"It ranks {pool.index(candidate) + 1:,} of {len(pool):,}."
    detail = f"{place} {ranked.reason} Trail: {short_trail(ranked) or 'added by you'}."
    advice = "" if ranked.judged_by else f"To judge more: citewalk runs resume {run.header.id}"
    stage = _STAGES[ranked.judgement]
    return Explanation(stage=stage, detail=detail, advice=advice, id=paper.id, title=paper.label)


async def explain_absence(run: Run, workspace: Workspace, name: str) -> Explanation:
    [paper], outages = await look_up(run, workspace, [name])
    if paper is None:
        if outages:
            return Explanation(
                stage="source down", detail=f"It could not be looked up ({outages})."
            )
        sources = ", ".join(source.name for source in run.header.sources)
        detail = f"No single paper in {sources} has this id or exact title."
        library = workspace.library
        held = await library.search(Query(name), Scope(), _NEAREST) if library else None
        near = offer_nearest(name, [*(c.paper for c in run.candidates), *(held or ())])
        return Explanation(stage="in no source", detail=detail, advice=near)
    if found := run.matching(paper):
        return explain_candidate(run, found[0])
    actions = count(len(run.steps), "search or citation step", "searches and citation steps")
    never = Explanation(
        stage="never reached",
        detail=f"A source holds it, but none of the run's {actions} led to it.",
        advice=f"To search on from it, mark it yes and run: citewalk runs resume {run.header.id}",
        id=paper.id,
        title=paper.label,
    )
    return _explain_filter(run, paper) or never


def _explain_filter(run: Run, paper: Paper) -> Explanation | None:
    if not (filter := run.filtered_by(paper)):
        return None
    if filter == "dates":
        detail = f"It is dated {paper.published}, and the search was for {run.request.dates}."
        return Explanation(stage="outside the dates", detail=detail, id=paper.id, title=paper.label)
    detail = f"It fails the filter on {filter}."
    return Explanation(stage="filtered out", detail=detail, id=paper.id, title=paper.label)
