"""The parts of a review's pool, by what people have decided."""

from dataclasses import replace

from citewalk.core.errors import UsageError
from citewalk.core.spec import PARTS
from citewalk.core.text import clean, shorten
from citewalk.search.results.result import RankedPaper, Result


def part_of(result: Result, part: str, top: int | None = None) -> Result:
    if part not in PARTS:
        known = ", ".join(PARTS)
        raise UsageError(f'Unknown part "{shorten(clean(str(part)), 40)}". Known: {known}.')
    in_two_stages = any(paper.stage == "full-text" for paper in result.candidates)
    chosen = (p for p in result.candidates if part in ("all", _part(p, in_two_stages)))
    return replace(result, papers=tuple(chosen)[:top])


def _part(paper: RankedPaper, in_two_stages: bool) -> str:
    """What the Selector or an assistant thinks of a paper does not count here."""
    if paper.judged_by == "user" and paper.mark == "no":
        return "excluded"
    if paper.judged_by != "user" or (in_two_stages and paper.stage != "full-text"):
        return "unscreened"
    return "unsure" if paper.mark == "maybe" else "included"
