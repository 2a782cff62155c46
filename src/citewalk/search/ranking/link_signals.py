"""Votes along the citation links that the crawl has followed."""

from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

import numpy as np

from citewalk.search.ranking.pool_text import Array
from citewalk.search.ranking.signals import Pool, RequestTerms, Signals
from citewalk.search.run.actions import Citing, Expand
from citewalk.search.run.values import Candidate, Finding

_Spot = TypeVar("_Spot", bound=Hashable)
_MOST_CITED, _MATCHING, _FULL_AGREEMENT = 30, 150, 21


class _Groups(Generic[_Spot]):
    """The papers that are cited at one spot of a paper, such as a section or a sentence."""

    def __init__(self, citations: Iterable[tuple[int, _Spot, int]]) -> None:
        numbers: dict[tuple[int, _Spot], int] = {}
        entries = [
            (numbers.setdefault((citing, spot), len(numbers)), citing, cited)
            for citing, spot, cited in citations
        ]
        self.spots = [spot for _, spot in numbers]
        self.group, self.citing, self.cited = np.array(entries, np.intp).reshape(-1, 3).T

    def company(self, merit: Array) -> Array:
        """For each citation, the mean merit of the other papers in its group, shrunk if few."""
        totals = np.bincount(self.group, merit[self.cited])
        others = totals[self.group] - merit[self.cited]
        return np.asarray(others / (np.bincount(self.group)[self.group] + 2))


def link_signals(pool: Pool, asked: RequestTerms, places: Array) -> tuple[Signals, float]:
    """The signals, and the links' agreement with `places`, which counts from 0, best first."""
    links = crawled_links(pool.candidates)
    citing, cited = np.array(list(links), np.intp).reshape(-1, 2).T
    sections = _Groups(
        (source, section, target)
        for (source, target), finding in links.items()
        for section in (finding and finding.sections) or ("",)
    )
    sentences = _Groups(
        (source, (mention.sentence, mention.opening, *finding.sections[:1]), target)
        for (source, target), finding in links.items()
        if finding
        for mention in finding.mentions
    )
    close, far = 1 / (1 + places / 10), 1 / (1 + places / 100)

    def votes(receivers: Array, weights: Array) -> Array:
        return np.bincount(receivers, weights, len(places))

    def echoes(groups: _Groups[_Spot], shares: list[float]) -> Array:
        return votes(
            groups.cited, np.array(shares)[groups.group] ** 2 * np.sqrt(far[groups.citing])
        )

    raw = {
        "cited_by_best": votes(cited, close[citing]),
        "cites_best": votes(citing, close[cited]),
        "cited_under_heading": echoes(sections, [asked.share_in(s) for s in sections.spots]),
        "cited_in_passage": echoes(sentences, [asked.share_in(*s) for s in sentences.spots]),
        "co_cited": votes(sections.cited, sections.company(close)),
        "co_cited_in_sentence": votes(sentences.cited, sentences.company(close)),
    }
    ends, other_ends = np.concatenate([citing, cited]), np.concatenate([cited, citing])
    company = votes(ends, 1 / (1 + places[other_ends] / 50)) / (votes(ends, np.ones(len(ends))) + 1)
    damped = {name: np.log1p(2 * np.maximum(values, 0)) for name, values in raw.items()}
    return damped | {"company": company}, _agreement(votes(cited, np.ones(len(cited))), places)


def _agreement(cited: Array, places: Array) -> float:
    """From 0 to 1: how far the most cited candidates are also those that match the request.

    Where the links are dense and stay on the topic, they say more than the words do. Where few
    papers have references, the most cited are those that everybody cites.
    """
    most = np.argsort(-cited, kind="stable")[:_MOST_CITED]
    matching = (cited[most] > 0) & (places[most] < _MATCHING)
    return min(float(matching.sum()) / _FULL_AGREEMENT, 1.0)


def crawled_links(candidates: list[Candidate]) -> dict[tuple[int, int], Finding | None]:
    """(citing, cited) as places in the pool, with where it is cited if that is known."""
    place_of = {id: place for place, c in enumerate(candidates) for id in c.paper.ids}
    links: dict[tuple[int, int], Finding | None] = {}
    for place, candidate in enumerate(candidates):
        for finding in candidate.findings:
            action = finding.step.action
            if isinstance(action, Expand):
                links[place_of[action.paper], place] = finding
            elif isinstance(action, Citing):
                links.setdefault((place, place_of[action.paper]), None)
    return {pair: finding for pair, finding in links.items() if pair[0] != pair[1]}
