"""A result as the text of a file."""

import json
import re
from collections.abc import Iterable
from typing import Any, Literal, cast, get_args

from citewalk.core.errors import UsageError
from citewalk.core.paper import Paper, paper_to_dict
from citewalk.core.request import Request
from citewalk.core.text import clean, count, shorten
from citewalk.search.results.result import RankedPaper, Result

ExportFormat = Literal["json", "markdown", "bibtex", "ris", "csl-json", "csv"]
_MARKUP = re.compile(r"[\\`*_\[\]<>|#$&~]")
_TRAIL_SHOWN = 2


def export(result: Result | Iterable[RankedPaper | Paper], format: str) -> str:
    """A result's papers, or any list of papers, as the text of a file."""
    if format not in get_args(ExportFormat):
        known = ", ".join(get_args(ExportFormat))
        raise UsageError(f'Unknown format "{shorten(clean(str(format)), 40)}". Known: {known}.')
    whole = result if isinstance(result, Result) else None
    papers = result.papers if isinstance(result, Result) else _listed(result)
    if format == "json":
        listed = (p.to_dict() if isinstance(p, RankedPaper) else paper_to_dict(p) for p in papers)
        value = whole.to_dict() if whole else {"papers": list(listed)}
        return json.dumps(value, ensure_ascii=False, indent=2) + "\n"
    if format == "markdown":
        entries = (_markdown_entry(number, paper) for number, paper in enumerate(papers, 1))
        return "\n\n".join((_markdown_heading(whole) if whole else "# Papers", *entries)) + "\n"
    from citewalk.formats.writing import write_papers

    rows = [(p.paper, _columns(p)) if isinstance(p, RankedPaper) else (p, {}) for p in papers]
    return write_papers(cast(Any, format), rows)


def _listed(given: object) -> tuple[RankedPaper | Paper, ...]:
    papers = tuple(given) if isinstance(given, Iterable) else (given,)
    if not all(isinstance(paper, RankedPaper | Paper) for paper in papers):
        raise UsageError("Export takes a Result, or a list of RankedPaper or Paper.")
    return papers


def understood_as(request: Request) -> str:
    parts = {
        "Boolean query": request.boolean,
        "the paper": "; ".join(request.names),
        "topic": "" if request.boolean or request.named else request.topic,
        "authors": ", ".join(request.authors),
        "dates": str(request.dates) if request.dates else "",
        "filters": "; ".join(map(str, request.filters)),
        "must": "; ".join(request.must),
        "excluding": "; ".join(request.must_not),
        "preferring": "; ".join(request.prefer),
    }
    return " · ".join(f"{name}: {value}" for name, value in parts.items() if value)


def byline(paper: Paper) -> str:
    authors = ", ".join(paper.authors) if len(paper.authors) <= 2 else f"{paper.authors[0]} et al."
    return " · ".join(filter(None, (authors, str(paper.year or ""), paper.venue)))


def short_trail(ranked: RankedPaper) -> str:
    """The first step of each kind, so that a citation shows beside the searches."""
    firsts = {step.action: step for step in reversed(ranked.found_by)}
    shown = [step for step in ranked.found_by if firsts[step.action] is step][:_TRAIL_SHOWN]
    rest = len(ranked.found_by) - len(shown)
    return "; ".join(map(str, shown)) + (f"; {rest} more" if rest else "")


def tally(result: Result) -> str:
    counts = result.counts
    agents = f"{result.tier} tier"
    if result.tier != "built-in":
        agents += f" (Crawler {result.crawler}, Selector {result.selector})"
    return (
        f"{counts['selected']:,} selected, {counts['maybe']:,} maybe, {counts['judged']:,} judged, "
        f"{count(counts['found'], 'paper')} found · {agents} · run {result.run}"
    )


def check_summary(result: Result) -> str:
    found = sum(paper.rank is not None for paper in result.check)
    selected = sum(paper.selected for paper in result.check)
    known = count(len(result.check), "known paper")
    return f"Check: found {found} of your {known} unaided, and selected {selected}."


def escape_markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _markdown_heading(result: Result) -> str:
    summary = [
        f"Understood as {understood_as(result.understood)}",
        tally(result),
        str(result.coverage),
    ]
    summary += [check_summary(result)] if result.check else []
    lines = [f"# {escape_markdown(result.query or 'Papers like yours')}", ""]
    lines += [f"- {escape_markdown(line)}" for line in (*summary, *result.warnings)]
    return "\n".join(lines)


def _markdown_entry(number: int, listed: RankedPaper | Paper) -> str:
    paper, details = listed, [listed.id]
    if isinstance(paper, RankedPaper):
        verdict = (f"score {paper.score:.2f}", paper.judgement, *paper.flags, paper.id)
        details = [" · ".join(verdict), paper.reason, f"Trail: {short_trail(paper)}"]
        paper = paper.paper
    lines = (f"- {escape_markdown(detail)}" for detail in (byline(paper), *details) if detail)
    return "\n".join((f"## {number}. [{escape_markdown(paper.label)}]({paper.link})", "", *lines))


def _columns(ranked: RankedPaper) -> dict[str, str]:
    return {
        "score": f"{ranked.score:.3f}",
        "judgement": ranked.judgement,
        "judged_by": ranked.judged_by,
        "reason": ranked.reason,
        "found_by": short_trail(ranked),
        "flags": "; ".join(ranked.flags),
        "mark": ""
        if ranked.judged_by == "assistant"
        else ranked.mark,  # read back, it is a person's
        "note": ranked.note,
        "stage": ranked.stage,
        "exclusion_reason": ranked.exclusion_reason,
    }
