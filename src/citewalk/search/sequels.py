"""Readies a stored run for a further leg: a resume, an update, another search or files."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from citewalk.core.paper import Paper
from citewalk.core.request import Condition, Request
from citewalk.library.conflicts import only_share_a_name, spare_ids
from citewalk.search.run.actions import Expand, Given, Hit, Lookup, Verbatim
from citewalk.search.run.effort import NORMAL, QUICK
from citewalk.search.run.history import RecordFile, Sequel
from citewalk.search.run.state import Run
from citewalk.search.run.store import RunStore
from citewalk.search.run.values import FILES, Step, now


def prepare_resume(run: Run, max_papers: int | None, max_seconds: float | None) -> None:
    """Finish what was left undone. A finished run searches on, with a new budget."""
    header = run.header
    for step in run.steps:
        if step.state == "failed" and _can_repeat(run, step):
            step.state = "pending"
    if header.state != "interrupted" or (run.pending and header.phase == "judge"):
        header.phase = "embed"
    if header.state == "finished":
        _start_leg(run, "resume")
        if run.options.effort == QUICK:  # it has no follow-up searches, so it could not go on
            header.options = replace(run.options, effort=NORMAL)
    header.options = replace(run.options, max_seconds=max_seconds)
    if max_papers is not None:
        header.options = replace(run.options, max_papers=max_papers)
        header.judged_before_leg = len(run.judged)
    run.only_new = header.updated_in_leg == header.leg


def prepare_update(run: Run) -> None:
    """Ask the run's searches again, to show only what they had not found."""
    if run.header.state != "finished" and run.header.updated_in_leg == run.header.leg:
        prepare_resume(run, None, None)  # a new leg would take the last update's papers as seen
        return
    searches = [s for s in run.steps if not isinstance(s.action, Expand | Given | Lookup)]
    _start_leg(run, "update")
    if not all(_can_repeat(run, step) for step in searches):
        run.warn("A Boolean query to another service was not repeated. Send it again with --into.")
    run.header.updated_in_leg, run.only_new = run.header.leg, True
    run.plan(step.action for step in searches if _can_repeat(run, step))


def prepare_search(run: Run, further: Run | None, conditions: Sequence[Condition] | None) -> None:
    """The review keeps its question. New conditions replace its own, and reopen its verdicts."""
    if further:
        _start_leg(run, "search", text=further.request.text, services=further.options.sources)
        if run.request.boolean and (asked := further.request).is_topical:
            # A Boolean query can't judge what another search brings, so that becomes the question.
            run.header.options = replace(run.options, verbatim=False)
            _ask_anew(
                run, replace(run.request, topic=asked.topic, keywords=asked.keywords, boolean="")
            )
    else:
        _start_leg(run, "conditions")
    if conditions is not None and set(conditions) != set(run.request.conditions):
        _ask_anew(run, run.request.with_conditions(conditions))


def prepare_files(
    run: Run, files: Sequence[tuple[RecordFile, Sequence[Paper]]], problems: Sequence[str]
) -> None:
    _start_leg(run, "files", files=tuple(file for file, _ in files))
    run.warn(*problems)
    for file, papers in files:
        run.record_given(FILES, (Hit(_without_borrowed_ids(run, p), file.name, 0) for p in papers))


def join(store: RunStore, id: str, papers: Sequence[Paper]) -> None:
    """Take papers that the search never reached into a stored run."""
    with store.working_on(id):
        run = store.load(id)
        for paper in papers:
            run.add(paper)
        store.save(run)


def take_in_copy(store: RunStore, copy: Run) -> None:
    """Add what another copy of a stored run has searched, added or taken in meanwhile."""
    with store.working_on(copy.header.id):
        run = store.load(copy.header.id)
        known = [replace(sequel, leg=0) for sequel in run.header.sequels]
        for sequel in copy.header.sequels:
            if replace(sequel, leg=0) not in known:
                run.header.leg += 1
                run.header.sequels.append(replace(sequel, leg=run.header.leg))
                run.record_search(copy, sequel.leg)
        for candidate in copy.candidates:
            if not run.find(candidate.paper.id):
                run.add(candidate.paper)
        store.save(run)


def _start_leg(run: Run, kind: Any, **about: Any) -> None:
    header = run.header
    header.leg, header.phase = header.leg + 1, "embed"
    header.sequels.append(Sequel(header.leg, kind, now(), **about))
    header.selected_before_leg = [c.paper.id for c in run.candidates if c.is_selected]
    # "Judge none" holds for one leg, or no later one would judge anything.
    header.options = replace(run.options, max_papers=run.options.max_papers or None)
    header.judged_before_leg, header.warnings = len(run.judged), []


def _ask_anew(run: Run, request: Request) -> None:
    run.header.request, run.reopened, run.judged = request, run.reopened + run.judged, []
    for candidate in run.reopened:
        candidate.judgement = None


def _can_repeat(run: Run, step: Step) -> bool:
    """A query in one service's own syntax means nothing to the run's other sources."""
    sequel = run.sequel(step.leg)
    is_foreign = sequel and sequel.kind == "search" and sequel.services != run.options.sources
    return not (is_foreign and isinstance(step.action, Verbatim))


def _without_borrowed_ids(run: Run, paper: Paper) -> Paper:
    """Two files may both count from 1, and a supplement's abstracts share its DOI."""

    def is_free(id: str) -> bool:
        other = run.find(id)
        return not (other and only_share_a_name(other.paper, paper))

    id, *aliases = [*filter(is_free, paper.ids)] or spare_ids(paper)[1:]
    return replace(paper, id=id, aliases=tuple(aliases))
