"""A result as the text of a file."""

import json
import re
from typing import Literal, get_args

from citewalk.core.errors import UsageError
from citewalk.core.request import Request
from citewalk.core.text import count
from citewalk.search.results.result import RankedPaper, Result

ExportFormat = Literal["json", "markdown", "bibtex", "ris", "csl-json", "csv"]
_MARKUP = re.compile(r"[\\`*_\[\]<>|#$&~]")
_TRAIL_SHOWN = 2


def export(result: Result, format: ExportFormat) -> str:
    if format not in get_args(ExportFormat):
        raise UsageError(f'Unknown format "{format}". Known: {", ".join(get_args(ExportFormat))}.')
    if format == "json":
        return json.dumps(result.to_dict(), ensure_ascii=False, indent=2) + "\n"
    if format == "markdown":
        return _markdown(result)
    from citewalk.formats.writing import write_papers

    return write_papers(format, [(ranked.paper, _columns(ranked)) for ranked in result.papers])


def understood_as(request: Request) -> str:
    parts = {
        "topic": request.topic,
        "authors": ", ".join(request.authors),
        "dates": str(request.dates) if request.dates else "",
        "must": "; ".join(request.must),
        "excluding": "; ".join(request.must_not),
    }
    return " · ".join(f"{name}: {value}" for name, value in parts.items() if value)


def byline(ranked: RankedPaper) -> str:
    paper = ranked.paper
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
        f"{counts['selected']:,} selected, {counts['judged']:,} judged, "
        f"{count(counts['found'], 'paper')} found · {agents} · run {result.run}"
    )


def check_summary(result: Result) -> str:
    found = sum(paper.rank is not None for paper in result.check)
    selected = sum(paper.selected for paper in result.check)
    known = count(len(result.check), "known paper")
    return f"Check: found {found} of your {known} unaided, and selected {selected}."


def escape_markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _markdown(result: Result) -> str:
    summary = [
        f"Understood as {understood_as(result.understood)}",
        tally(result),
        str(result.coverage),
    ]
    summary += [check_summary(result)] if result.check else []
    lines = [f"# {escape_markdown(result.query or 'Papers like yours')}", ""]
    lines += [f"- {escape_markdown(line)}" for line in (*summary, *result.warnings)]
    for number, ranked in enumerate(result.papers, 1):
        verdict = " · ".join((f"score {ranked.score:.2f}", ranked.judgement, *ranked.flags))
        details = (
            byline(ranked),
            f"{verdict} · {ranked.id}",
            ranked.reason,
            f"Trail: {short_trail(ranked)}",
        )
        lines += ["", f"## {number}. [{escape_markdown(ranked.title)}]({ranked.paper.link})"]
        lines += ["", *(f"- {escape_markdown(detail)}" for detail in details if detail)]
    return "\n".join(lines) + "\n"


def _columns(ranked: RankedPaper) -> dict[str, str]:
    return {
        "score": f"{ranked.score:.3f}",
        "judgement": ranked.judgement,
        "judged_by": ranked.judged_by,
        "reason": ranked.reason,
        "found_by": short_trail(ranked),
        "flags": "; ".join(ranked.flags),
        "mark": ranked.mark,
        "note": ranked.note,
    }
