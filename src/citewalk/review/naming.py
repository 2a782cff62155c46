"""Finds the paper that a user names by its id, its title or the start of its title."""

from collections.abc import Iterable, Sequence

from citewalk.core.errors import CitewalkError
from citewalk.core.paper import Paper
from citewalk.core.source import outages
from citewalk.core.text import clean, shorten, words
from citewalk.search.crawling.executor import Executor
from citewalk.search.run.state import Run
from citewalk.search.run.values import Candidate
from citewalk.search.understanding.named_paper import as_reference
from citewalk.text.terms import terms
from citewalk.workspace import Workspace

_OFFERED = 3


def candidate_named(run: Run, name: str) -> Candidate | None:
    """The candidate with this id or title."""
    reference = as_reference(clean(name))
    if candidate := run.find(reference.id):
        return candidate
    namesakes = run.titled(reference.title)
    if len(namesakes) > 1:
        ids = ", ".join(namesake.paper.id for namesake in namesakes[:5])
        raise CitewalkError(f'Several papers are titled "{shorten(name, 60)}" ({ids}). Give an id.')
    return namesakes[0] if namesakes else None


def candidate_beginning(run: Run, name: str) -> Candidate | None:
    """The one candidate whose title begins with these words."""
    start = words(name)
    found = [c for c in run.candidates if words(c.paper.title)[: len(start)] == start]
    return found[0] if start and len(found) == 1 else None


def offer_nearest(name: str, papers: Sequence[Paper]) -> str:
    """A question that lists the titles with most of the name in them, or ""."""
    asked = set(terms(name))
    shared = {p.id: len(asked.intersection(terms(p.title))) for p in papers}
    near = {p.id: p for p in papers if 2 * shared[p.id] > len(asked)}
    best = sorted(near.values(), key=lambda paper: -shared[paper.id])[:_OFFERED]
    listed = " or ".join(f"“{shorten(paper.title, 80)}” ({paper.id})" for paper in best)
    return listed and f"Did you mean {listed}?"


async def look_up(
    run: Run, workspace: Workspace, names: Iterable[str]
) -> tuple[list[Paper | None], str]:
    """The papers that the run's sources hold under these names, and any outage."""
    async with workspace.sources(run.options.sources) as sources:
        executor = Executor(sources, run.scope, run.paper)
        papers = await executor.resolve([as_reference(clean(name)) for name in names])
        return papers, "; ".join(outages(executor.statuses()))
