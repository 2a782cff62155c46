"""What a search returns: a still picture of its run."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from html import escape
from typing import Any

from citewalk.core.paper import Paper
from citewalk.core.request import BUILT_IN, CriterionVerdict, Decision, Judgement, Request
from citewalk.core.source import SourceStatus, outages
from citewalk.core.text import count, shorten
from citewalk.search.results.coverage import CheckedPaper, Coverage, checked_papers, coverage_of
from citewalk.search.results.trail import FoundBy, trail
from citewalk.search.run.decisions import Mark
from citewalk.search.run.filters import is_unknown
from citewalk.search.run.state import Run
from citewalk.search.run.values import Candidate, State

_ROWS_SHOWN = 30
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
    """One of "built-in", a model's spec, "user" and "assistant"; empty if unjudged."""
    reason: str
    quote: str
    criteria: tuple[CriterionVerdict, ...]
    found_by: tuple[FoundBy, ...]
    flags: tuple[str, ...]
    """Such as "retracted", "no abstract", "undated" or "known" (a seed)."""
    mark: str
    """The user's yes, no or maybe, or ""."""
    note: str
    stage: str
    """At which the mark was given, "abstract" or "full-text"; or ""."""
    exclusion_reason: str

    def __repr__(self) -> str:
        return (
            f"<RankedPaper {self.id} {self.judgement} {self.score:.2f} {shorten(self.title, 60)!r}>"
        )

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
            "stage": self.stage or None,
            "exclusion_reason": self.exclusion_reason,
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
    state: State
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
    news: dict[str, int] | None
    """After searching on or an update: the papers that it `found` and `selected`."""
    hits: int | None
    """How many records match a Boolean query, within the dates."""

    def __repr__(self) -> str:
        heading, rows = self._table()
        lines = (f"{n:>3}  {s}  {j:<8}  {y:<4}  {shorten(t, 70)}" for n, s, j, y, t in rows)
        return "\n".join((heading, *lines))

    def _repr_html_(self) -> str:
        heading, rows = self._table()
        cell = '<td style="text-align: left">{}</td>'.format
        body = "".join(f"<tr>{''.join(cell(escape(text)) for text in row)}</tr>" for row in rows)
        return f"<p>{escape(heading)}</p><table>{body}</table>"

    def _table(self) -> tuple[str, list[tuple[str, ...]]]:
        shown = self.papers[:_ROWS_SHOWN]
        part = f", the first {len(shown)} shown" * (len(shown) < len(self.papers))
        papers = count(len(self.papers), "paper")
        return f"Run {self.run}: {papers} for “{shorten(self.query, 60)}”{part}", [
            (str(n), f"{p.score:.2f}", p.judgement, str(p.paper.year or ""), shorten(p.title, 120))
            for n, p in enumerate(shown, 1)
        ]

    @property
    def tier(self) -> str:
        return BUILT_IN if self.crawler == self.selector == BUILT_IN else "language model"

    @property
    def counts(self) -> dict[str, int]:
        return {
            "found": len(self.candidates),
            "judged": sum(paper.probability is not None for paper in self.candidates),
            "selected": sum(paper.judgement == "yes" for paper in self.candidates),
            "maybe": sum(paper.judgement == "maybe" for paper in self.candidates),
        }

    def with_maybe(self) -> "Result":
        """This result with the `maybe` papers after those in `papers`."""
        listed = {paper.id for paper in self.papers}
        more = (p for p in self.candidates if p.judgement == "maybe" and p.id not in listed)
        return replace(self, papers=(*self.papers, *more))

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
                "conditions": [asdict(condition) for condition in request.conditions],
                "filters": [asdict(f) | {"values": [*f.values]} for f in request.filters],
                "named": "; ".join(request.names),
                "boolean": request.boolean,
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
            "news": self.news,
            "hits": self.hits,
        }


def result_of(run: Run, top: int | None = None) -> Result:
    header = run.header
    earlier = header.selected_before_leg
    before = None if earlier is None else {run.find(id) for id in earlier}
    candidates = tuple(
        ranked_paper(run, c, newly=before is not None and c not in before)
        for c in in_order(run.eligible())
    )
    flagged = Counter(flag for paper in candidates for flag in paper.flags)
    news = {"found": flagged["new"], "selected": flagged["newly selected"]}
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
        hits=header.hits,
        news=None if before is None else news,
    )


def in_order(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Marks made or taken back since the last ranking count at once."""
    tiers = {"yes": 0, "no": 2}
    return sorted(
        candidates, key=lambda c: (tiers.get(c.user_verdict or "", int(c.score < 1)), -c.score)
    )


def ranked_paper(run: Run, candidate: Candidate, *, newly: bool = False) -> RankedPaper:
    """`newly` says that it was not selected before the latest leg."""
    judgement, mark = candidate.judgement or _UNJUDGED, candidate.mark or Mark(None)
    if verdict := candidate.user_verdict:
        who, by = ("The assistant", "assistant") if mark.by_assistant else ("You", "user")
        why = f" ({mark.reason})" if mark.reason else ""
        reason = f"{who} marked it {verdict}{why}. {mark.note}".strip()
        judgement = replace(
            judgement,
            decision=verdict,
            reason=reason if mark.verdict else "You gave it as a seed.",
            judged_by=by,
        )
    return RankedPaper(
        paper=replace(candidate.paper, references=(), related_work=""),
        score=candidate.score,
        judgement=judgement.decision,
        probability=judgement.probability,
        judged_by=judgement.judged_by,
        reason=judgement.reason,
        quote=judgement.quote,
        criteria=judgement.criteria,
        found_by=trail(run, candidate),
        flags=_flags(run, candidate, newly),
        mark=mark.verdict or "",
        note=mark.note,
        stage=mark.stage if mark.verdict else "",
        exclusion_reason=mark.reason,
    )


def _flags(run: Run, candidate: Candidate, newly: bool) -> tuple[str, ...]:
    paper, options = candidate.paper, run.options
    flags = {
        "retracted": paper.retracted,
        "known": candidate.is_seed,
        "new": run.is_new(candidate),
        "newly selected": newly and candidate.is_selected and not candidate.user_verdict,
        "no abstract": not paper.abstract,
        "undated": not paper.published,
        "language unknown": options.languages and not paper.language,
        "type unknown": options.types and not paper.types,
    }
    flags |= {
        f"{f.field} unknown": True
        for f in run.request.filters
        if f.field != "dates" and is_unknown(f, paper)
    }
    return tuple(flag for flag, raised in flags.items() if raised)
