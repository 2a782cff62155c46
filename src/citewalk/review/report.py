"""The record of a search that a methods section needs, as Markdown."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from citewalk.search.results.coverage import coverage_of
from citewalk.search.results.exporting import check_summary, escape_markdown, understood_as
from citewalk.search.results.result import result_of
from citewalk.search.run.actions import Citing, Expand, Search, Verbatim, kind_of
from citewalk.search.run.state import Candidate, Run
from citewalk.workspace import DEMO

_ROUTES = {
    "search": "Records from searches",
    "verbatim": "Records from searches",
    "lookup": "Records from searches",
    "expand": "Records from reference lists",
    "citing": "Records from citing papers",
    "given": "Records that the user supplied",
}
_REMOVED = ("Removed by filters", "Not screened")
_SCREENED = (
    "Excluded by the Selector",
    "Excluded by the user",
    "Left undecided by the user",
    "Included by the Selector",
    "Included by the user",
)


def write_report(run: Run) -> str:
    header = run.header
    facts = [
        f"Request: {run.request.text or 'papers like the seeds'}",
        f"Understood as {understood_as(run.request)}",
        f"Publication dates: {run.request.dates}",
        f"Started {header.created}; last step {max((s.at for s in run.steps), default='none')}",
        f"State: {header.state}, after {header.leg} resumes or updates",
        str(coverage_of(run)),
        *([check_summary(result_of(run))] if header.check else []),
        *(f"Warning: {warning}" for warning in header.warnings),
    ]
    sources = [(source.name, source.status, source.detail) for source in header.sources]
    sections = {
        "Sources": _table(("Source", "Status", "Detail"), sources),
        "Searches": _table(("Time (UTC)", "Query", "Records", "Note"), _searches(run)),
        "Citation searching": _citation_searching(run),
        "Records at each PRISMA stage": _table(("Stage", "Records"), prisma_counts(run).items()),
        "The user's decisions": _table(("Paper", "Title", "Mark", "Selector", "Note"), _marks(run)),
        "Models and settings": _table(("Name", "Value"), _settings(run)),
    }
    lines = [f"# Search record {header.id}", "", *(f"- {escape_markdown(f)}" for f in facts)]
    for heading, body in sections.items():
        lines += ["", f"## {heading}", "", body]
    return "\n".join(lines) + "\n"


def prisma_counts(run: Run) -> dict[str, int]:
    """Identified, less duplicates, less those removed and not screened, is screened."""
    routes = Counter(dict.fromkeys(_ROUTES.values(), 0))
    for candidate in run.candidates:
        routes.update(
            [_ROUTES[kind_of(f.step.action)] for f in candidate.findings] or [_ROUTES["given"]]
        )
    fates = Counter(_fate(run, candidate) for candidate in run.candidates)
    return {
        **routes,
        "Identified": routes.total(),
        "Duplicates removed": routes.total() - len(run.candidates),
        **{fate: fates[fate] for fate in _REMOVED},
        "Screened": sum(fates[fate] for fate in _SCREENED),
        **{fate: fates[fate] for fate in _SCREENED},
        "Included": fates["Included by the Selector"] + fates["Included by the user"],
    }


def _fate(run: Run, candidate: Candidate) -> str:
    if not run.admits(candidate):
        return "Removed by filters"
    if candidate.user_verdict == "maybe":
        return "Left undecided by the user"
    if not (candidate.user_verdict or candidate.is_judged):
        return "Not screened"
    decider = "user" if candidate.user_verdict else "Selector"
    return f"{'Included' if candidate.is_selected else 'Excluded'} by the {decider}"


def _searches(run: Run) -> Iterable[Sequence[object]]:
    found: dict[int, Counter[str]] = {step.number: Counter() for step in run.steps}
    for candidate in run.candidates:
        for finding in candidate.findings:
            found[finding.step.number][finding.source] += 1
    for step in run.steps:
        if not isinstance(action := step.action, Search | Verbatim):
            continue
        notes = [
            step.note,
            "" if step.state == "done" else step.state,
            f"up to {action.limit} hits",
        ]
        if isinstance(action, Search):
            notes += [f"author {name}" for name in action.authors]
            notes += ["papers with a bibliography only"] * action.with_references
            notes += [f"made from {len(action.like)} earlier hits"] * bool(action.like)
        records = ", ".join(f"{source} {n}" for source, n in sorted(found[step.number].items()))
        yield step.at[:19], action.query, records or 0, "; ".join(filter(None, notes))


def _citation_searching(run: Run) -> str:
    done = [step.action for step in run.steps if step.state == "done"]
    backward, forward = (
        len({action.paper for action in done if isinstance(action, kind)})
        for kind in (Expand, Citing)
    )
    return (
        f"References were followed from {backward} papers and citing papers from {forward}, "
        f"at most {run.options.depth} links away from a search hit."
    )


def _marks(run: Run) -> Iterable[Sequence[object]]:
    for candidate in run.candidates:
        if mark := candidate.mark:
            selector = candidate.judgement.decision if candidate.judgement else "unjudged"
            yield candidate.paper.id, candidate.paper.label, mark.verdict or "", selector, mark.note


def _settings(run: Run) -> Iterable[Sequence[object]]:
    header, library = run.header, run.options.library
    yield from (
        ("citewalk", version("citewalk")),
        ("Crawler", header.crawler),
        ("Selector", header.selector),
    )
    options = asdict(run.options) | {"library": "demo" if library == DEMO else Path(library).name}
    for name, value in (header.models | options | header.usage).items():
        if value not in ("", (), None) and value is not False:
            yield name.replace("_", " "), ", ".join(value) if isinstance(value, tuple) else value


def _table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[escape_markdown(str(cell)) for cell in row] for row in rows]
    lines = (heading, ["---"] * len(heading), *cells)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if cells else "None."
