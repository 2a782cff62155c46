"""What a search returns: a still picture of its run."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from citewalk.core.paper import Paper
from citewalk.core.request import BUILT_IN, CriterionVerdict, Decision, Judgement, Request
from citewalk.core.source import SourceStatus, outages
from citewalk.search.results.coverage import CheckedPaper, Coverage, checked_papers, coverage_of
from citewalk.search.results.trail import FoundBy, trail
from citewalk.search.run.state import Candidate, Run

_USER = "user"
_UNJUDGED = Judgement("unjudged", None, "Not judged: it ranked below the judging budget.", "")


@dataclass(frozen=True, slots=True, kw_only=True)
class RankedPaper:
    paper: Paper
    score: float
    """In 0..1, comparable within one result."""
    judgement: Decision
    probability: float | None
    """The Selector's, or None if it has not read the paper."""
    judged_by: str
    """One of "built-in", a model's spec and "user"; empty if unjudged."""
    reason: str
    quote: str
    criteria: tuple[CriterionVerdict, ...]
    found_by: tuple[FoundBy, ...]
    flags: tuple[str, ...]
    """Such as "retracted", "no abstract", "undated" or "known" (a seed)."""
    mark: str
    """The user's yes, no or maybe, or ""."""
    note: str

    @property
    def id(self) -> str:
        return self.paper.id

    @property
    def title(self) -> str:
        return self.paper.label

    def to_dict(self) -> dict[str, Any]:
        paper = self.paper
        return {
            "id": paper.id,
            "ids": list(paper.ids),
            "title": paper.label,
            "score": round(self.score, 6),
            "judgement": self.judgement,
            "probability": self.probability and round(self.probability, 4),
            "judged_by": self.judged_by,
            "reason": self.reason,
            "quote": self.quote,
            "criteria": [asdict(criterion) for criterion in self.criteria],
            "found_by": [step.to_dict() for step in self.found_by],
            "flags": list(self.flags),
            "mark": self.mark or None,
            "note": self.note,
            "link": paper.link,
            "authors": list(paper.authors),
            "published": paper.published or None,
            "venue": paper.venue,
            "abstract": paper.abstract,
        }


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    run: str
    query: str
    understood: Request
    state: str
    """finished, out of budget, interrupted, failed or running."""
    papers: tuple[RankedPaper, ...]
    """The selected papers, best first; or with `top`, the best of all candidates."""
    candidates: tuple[RankedPaper, ...]
    sources: tuple[SourceStatus, ...]
    crawler: str
    selector: str
    warnings: tuple[str, ...]
    coverage: Coverage
    check: tuple[CheckedPaper, ...]
    usage: dict[str, int]
    seconds: float

    @property
    def tier(self) -> str:
        return BUILT_IN if self.crawler == self.selector == BUILT_IN else "language model"

    @property
    def counts(self) -> dict[str, int]:
        return {
            "found": len(self.candidates),
            "judged": sum(paper.probability is not None for paper in self.candidates),
            "selected": sum(paper.judgement == "yes" for paper in self.candidates),
        }

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        request = self.understood
        dates = {"before": request.dates.before, "after": request.dates.after}
        lists = ("authors", "must", "must_not", "unchecked")
        return {
            "run": self.run,
            "query": self.query,
            "understood": {
                "topic": request.topic,
                "keywords": request.keywords,
                **{name: day and day.isoformat() for name, day in dates.items()},
                **{name: list(getattr(request, name)) for name in lists},
            },
            "state": self.state,
            "tier": self.tier,
            "crawler": self.crawler,
            "selector": self.selector,
            "papers": [paper.to_dict() for paper in self.papers],
            "sources": [asdict(source) for source in self.sources],
            "warnings": list(self.warnings),
            "counts": self.counts,
            "coverage": {
                "curve": list(self.coverage.curve),
                "levelled_off": self.coverage.levelled_off,
            },
            "check": [asdict(paper) for paper in self.check],
            "usage": self.usage,
            "seconds": round(self.seconds, 2),
        }


def result_of(run: Run, top: int | None = None) -> Result:
    header = run.header
    # Marks made since the last ranking count at once.
    tiers = {"yes": 0, "no": 2}
    eligible = sorted(
        run.eligible(), key=lambda c: tiers.get(c.user_verdict or "", int(c.score < 1))
    )
    candidates = tuple(ranked_paper(run, candidate) for candidate in eligible)
    selected = tuple(p for p in candidates if p.judgement == "yes" or p.mark == "maybe")
    notes = (step.note for step in run.steps if step.note and step.leg == header.leg)
    return Result(
        run=header.id,
        query=run.request.text,
        understood=run.request,
        state=header.state,
        papers=selected if top is None else candidates[:top],
        candidates=candidates,
        sources=tuple(header.sources),
        crawler=header.crawler,
        selector=header.selector,
        warnings=tuple(dict.fromkeys((*header.warnings, *outages(header.sources), *notes))),
        coverage=coverage_of(run),
        check=checked_papers(run),
        usage=dict(header.usage),
        seconds=header.seconds,
    )


def ranked_paper(run: Run, candidate: Candidate) -> RankedPaper:
    judgement, score = candidate.judgement or _UNJUDGED, candidate.score
    mark = candidate.mark
    if verdict := candidate.user_verdict:
        reason = (
            f"You marked it {verdict}. {mark.note}".strip() if mark else "You gave it as a seed."
        )
        decision: Decision = "unjudged" if verdict == "maybe" else verdict
        judgement = replace(judgement, decision=decision, reason=reason, judged_by=_USER)
        score = {"yes": 1.0, "no": 0.0}.get(verdict, score)
    return RankedPaper(
        paper=replace(candidate.paper, references=(), related_work=""),
        score=score,
        judgement=judgement.decision,
        probability=judgement.probability,
        judged_by=judgement.judged_by,
        reason=judgement.reason,
        quote=judgement.quote,
        criteria=judgement.criteria,
        found_by=trail(run, candidate),
        flags=_flags(run, candidate),
        mark=mark.verdict if mark else "",
        note=mark.note if mark else "",
    )


def _flags(run: Run, candidate: Candidate) -> tuple[str, ...]:
    paper, options = candidate.paper, run.options
    flags = {
        "retracted": paper.retracted,
        "known": candidate.is_seed,
        "new": run.is_new(candidate),
        "no abstract": not paper.abstract,
        "undated": not paper.published,
        "language unknown": options.languages and not paper.language,
        "type unknown": options.types and not paper.types,
    }
    return tuple(flag for flag, raised in flags.items() if raised)
