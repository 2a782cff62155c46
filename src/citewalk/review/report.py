"""The record of a search that a methods section needs, as Markdown."""

import base64
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from citewalk.review.diagram import columns_of, draw, inclusion, rows_of
from citewalk.review.flow import Flow, flow_of
from citewalk.review.methods import methods_paragraph
from citewalk.review.screening_sheet import stopping_statements
from citewalk.search.results.coverage import checked_papers, coverage_of
from citewalk.search.results.exporting import escape_markdown, understood_as
from citewalk.search.run.actions import Citing, Expand, Given, Lookup, Search
from citewalk.search.run.history import RecordFile
from citewalk.search.run.state import Run
from citewalk.search.run.turns import Line
from citewalk.workspace import DEMO

Rows = Iterable[Sequence[object]]
_LEGS = {
    "resume": "Searched on",
    "update": "Update",
    "search": "Further search",
    "files": "Files added",
    "conditions": "Conditions changed",
}


def write_report(run: Run, lines: dict[str, Line], *, diagram: bool = True) -> str:
    """It has the items of PRISMA-S (Rethlefsen and others, Systematic Reviews 2021;10:39)."""
    header, flow = run.header, flow_of(run)
    facts = [
        f"Request: {run.request.text or 'papers like the seeds'}",
        f"Understood as {understood_as(run.request)}",
        f"Publication dates: {run.request.dates}",
        f"State: {header.state}. {coverage_of(run)}",
        *(f"Warning: {warning}" for warning in header.warnings),
    ]
    statuses = (*(each for sequel in header.sequels for each in sequel.sources), *header.sources)
    files = (*(header.census.files if header.census else ()), *_added_files(run))
    seeds = ((c.paper.id, c.paper.label) for c in run.candidates if c.is_seed)
    checked = (
        (paper.id, paper.title, paper.rank or "not found", "yes" if paper.selected else "no")
        for paper in checked_papers(run)
    )
    figure = "![PRISMA 2020 flow diagram][flow]\n\n" * diagram
    methods = methods_paragraph(run, flow), *stopping_statements(run, lines)
    sections = {
        "Methods": escape_markdown(" ".join(methods)),
        "Request": "\n".join(f"- {escape_markdown(fact)}" for fact in facts),
        "Flow of records": figure + _table(("Route", "Stage", "Records"), _flow(flow)),
        "Sources": _table(
            ("Source", "Status", "Detail"),
            dict.fromkeys((each.name, each.status, each.detail) for each in statuses),
        ),
        "Files": _table(
            ("File", "Imported (UTC)", "Bytes", "Records"),
            ((file.name, file.at[:19], file.bytes or "", file.records) for file in files),
        ),
        "Searches and updates": _table(("No.", "Time (UTC)", "What", "New papers"), _legs(run)),
        "Queries": _table(("No.", "Time (UTC)", "Query", "Records taken", "Note"), _queries(run)),
        "Citation searching": _citation_searching(run),
        "Seeds": _table(("Paper", "Title"), seeds),
        "Known papers held back as a check": _table(
            ("Paper", "Title", "Rank", "Selected"), checked
        ),
        "Decisions": _table(
            ("Paper", "Title", "Stage", "Mark", "Reason", "Selector", "Note"), _marks(run)
        ),
        "Models and settings": _table(("Name", "Value"), _settings(run)),
    }
    parts = [f"# Search record {escape_markdown(run.name or header.id)}"]
    parts += [f"## {heading}\n\n{body}" for heading, body in sections.items() if body]
    if diagram:  # inside the file, so that the record stays one file
        parts.append(
            f"[flow]: data:image/svg+xml;base64,{base64.b64encode(draw(flow).encode()).decode()}"
        )
    return "\n\n".join(parts) + "\n"


def _added_files(run: Run) -> list[RecordFile]:
    return [file for sequel in run.header.sequels for file in sequel.files]


def _flow(flow: Flow) -> Rows:
    for route, column in columns_of(flow).items():
        for stage, leaving in rows_of(flow, column):
            for box in (stage, *leaving):
                yield route, box.label, box.number
                yield from ((route, f"{box.label}: {part}", n) for part, n in box.parts.items())
        yield route, inclusion(flow), flow.included(column)


def _legs(run: Run) -> Rows:
    new = Counter(candidate.leg for candidate in run.candidates if candidate.findings)
    yield 1, run.header.created[:19], f"Search: {run.request.text}", new[0]
    for leg in range(1, run.header.leg + 1):
        if sequel := run.sequel(leg):
            about = sequel.text or ", ".join(file.name for file in sequel.files)
            yield leg + 1, sequel.at[:19], f"{_LEGS[sequel.kind]}{about and ': '}{about}", new[leg]
        else:
            yield leg + 1, "", "Searched on, or updated", new[leg]


def _queries(run: Run) -> Rows:
    found: dict[int, Counter[str]] = {step.number: Counter() for step in run.steps}
    for candidate in run.candidates:
        for finding in candidate.findings:
            found[finding.step.number][finding.source] += 1
    for step in run.steps:
        if isinstance(action := step.action, Expand | Citing | Given | Lookup):
            continue
        notes = [step.note, "" if step.state == "done" else step.state]
        if isinstance(action, Search):
            notes += [
                f"ranked by relevance, so it has no total; the best {action.limit} were asked for"
            ]
            notes += [f"author {name}" for name in action.authors]
            notes += ["papers with a bibliography only"] * action.with_references
            notes += [f"made from {len(action.like)} earlier hits"] * bool(action.like)
        records = ", ".join(f"{source} {n}" for source, n in sorted(found[step.number].items()))
        yield step.leg + 1, step.at[:19], action.query, records or 0, "; ".join(filter(None, notes))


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


def _marks(run: Run) -> Rows:
    for candidate in run.candidates:
        if mark := candidate.mark:
            selector = candidate.judgement.decision if candidate.judgement else "unjudged"
            verdict = f"{mark.verdict or ''}{' (assistant)' * mark.by_assistant}"
            paper = candidate.paper
            yield paper.id, paper.label, mark.stage, verdict, mark.reason, selector, mark.note


def _settings(run: Run) -> Rows:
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


def _table(heading: Sequence[str], rows: Rows) -> str:
    cells = [[escape_markdown(str(cell)) for cell in row] for row in rows]
    lines = (heading, ["---"] * len(heading), *cells)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if cells else ""
