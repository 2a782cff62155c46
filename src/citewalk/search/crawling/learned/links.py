"""The citations on offer: each section of a good paper's bibliography, and its citing papers."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import log1p
from statistics import fmean
from typing import NamedTuple

from citewalk.core.paper import Reference
from citewalk.search.crawling.learned.offers import Offer, merit, starting_from
from citewalk.search.run.actions import Citing, Expand, Search
from citewalk.search.run.effort import Effort
from citewalk.search.run.state import Run
from citewalk.search.run.values import Candidate
from citewalk.text.terms import distinct_terms, terms

LEADERS, _TERMS_COUNTED = 50, 5


class _Entry(NamedTuple):
    echo: float
    merit: float
    """Of the candidate that it names; 0 for a paper that has not been seen."""
    popularity: float
    """For an unseen paper, the merit of the other candidates that cite it."""


class Links:
    """`bibliographies` has an entry for each paper that was asked about, if only an empty one."""

    def __init__(
        self,
        run: Run,
        best: Sequence[Candidate],
        bibliographies: Mapping[Candidate, Sequence[Reference]],
    ) -> None:
        self._run, self._leaders, self._bibliographies = run, best[:LEADERS], bibliographies
        self._asked = frozenset(terms(run.request.keywords))
        self._places = {candidate: place for place, candidate in enumerate(best)}
        self._years = sorted(filter(None, (c.paper.year for c in self._leaders)))
        self._cited = {
            citing: [self._candidate(entry) or entry.id or entry.title for entry in entries]
            for citing, entries in bibliographies.items()
        }
        self._times: Counter[Candidate | str] = Counter()
        self._votes: defaultdict[Candidate | str, float] = defaultdict(float)
        for citing, works in self._cited.items():
            self._times.update(works)
            for work in works:
                self._votes[work] += merit(self._places[citing]) ** 0.5

    def overview(self) -> dict[str, float]:
        """How richly these papers are linked, which differs between sources and between fields."""
        run, leaders = self._run, self._leaders or self._run.candidates[:1]
        asked = sum(isinstance(step.action, Citing) for step in run.steps)
        brought = sum(
            isinstance(finding.step.action, Citing)
            for candidate in run.candidates
            for finding in candidate.findings
        )
        citing = sum(bool(self._bibliographies.get(c)) for c in leaders)
        return {
            "leaders_citing": citing / max(len(leaders), 1),
            "leaders_cited": sum(c in self._times for c in leaders) / max(len(leaders), 1),
            "citing_yield": log1p(brought / max(asked, 1)),
        }

    def citing(self, candidate: Candidate, effort: Effort) -> Offer:
        features = {"citing": 1, "size": log1p(len(self._bibliographies.get(candidate, ())))}
        return Offer(Citing(candidate.paper.id, effort.citing), features | self._paper(candidate))

    def sections(self, candidate: Candidate) -> Iterator[Offer]:
        """By falling promise, as judged from the request's words and the good papers in them."""
        cited: defaultdict[str, list[_Entry]] = defaultdict(list)
        own_vote = merit(self._places[candidate]) ** 0.5
        for entry, work in zip(
            self._bibliographies[candidate], self._cited[candidate], strict=True
        ):
            echo = self._echo(entry.title, *(mention.sentence for mention in entry.mentions))
            if isinstance(work, str):
                described = _Entry(echo, 0, self._votes[work] - own_vote)
            else:
                described = _Entry(echo, merit(self._places.get(work, len(self._places))), 0)
            for section in entry.sections or ("",):
                cited[section].append(described)

        def promise(section: str) -> float:
            total = sum(entry.echo + entry.merit for entry in cited[section])
            return self._echo(section) + 2 * total / (len(cited[section]) + 2)

        ahead, paper, is_whole = 0, self._paper(candidate), list(cited) == [""]
        for section in sorted(cited, key=promise, reverse=True):
            if ahead and not promise(section):  # such as a full text's section on statistics
                break
            place = {"ahead": log1p(ahead), "heading_echo": self._echo(section)}
            yield Offer(
                Expand(candidate.paper.id, () if is_whole else (section,)),
                {"section": 1, "is_whole": is_whole} | paper | place | _summary(cited[section]),
            )
            ahead += len(cited[section])

    def _paper(self, candidate: Candidate) -> dict[str, float]:
        place, year = self._places[candidate], candidate.paper.year
        return starting_from(candidate, place) | {
            "was_sought": sought_for_references(candidate),
            "times_cited": log1p(self._times[candidate]),
            "recency": bisect_left(self._years, year) / max(len(self._years), 1) if year else 0.5,
        }

    def _candidate(self, entry: Reference) -> Candidate | None:
        known = self._run.with_id(entry.id)
        return known or next(iter(self._run.titled(entry.title)), None)

    def _echo(self, *texts: str) -> float:
        shared = set[str]().union(*(self._asked & distinct_terms(text) for text in texts))
        return len(shared) / max(min(len(self._asked), _TERMS_COUNTED), 1)


def sought_for_references(candidate: Candidate) -> bool:
    return any(
        isinstance(action := finding.step.action, Search) and action.with_references
        for finding in candidate.findings
    )


def _summary(entries: list[_Entry]) -> dict[str, float]:
    unseen = [entry for entry in entries if not entry.merit]
    total = sum(entry.merit for entry in entries)
    return {
        "size": log1p(len(entries)),
        "unseen": log1p(len(unseen)),
        "mean_echo": fmean(entry.echo for entry in entries),
        "best_echo": max((entry.echo for entry in unseen), default=0),
        "merit": log1p(2 * total),
        "mean_merit": total / (len(entries) + 2),
        "popularity": log1p(sum(entry.popularity for entry in unseen)),
    }
