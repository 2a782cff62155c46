"""The built-in Selector: two small encoders give the probability, the paper's words the reason."""

import asyncio
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

import numpy as np

from citewalk.core.paper import Paper
from citewalk.core.request import BUILT_IN, CriterionVerdict, Judgement, Request
from citewalk.models.encoders import CrossEncoder, Embedder, Vectors, unit
from citewalk.search.ranking.ranker import sigmoid, weighted
from citewalk.search.ranking.signals import Signals
from citewalk.search.ranking.weights import Weights
from citewalk.search.selecting.criteria import check_criteria
from citewalk.search.understanding.named_paper import is_named, pasted_id
from citewalk.text.sentences import sentences
from citewalk.text.terms import terms

_OWN_CLAIM = re.compile(r"\b(?:we|our|this (?:paper|work|study)|results)\b", re.IGNORECASE)
_PHRASE_BREAK = re.compile(r'[,;:?!()"“”]|\.(?:\s|$)')
_PARTS_SHOWN = 3
_LONGEST_PART = 5
_UNSTATED_CAP = 0.45
_EXCLUDED_CAP = 0.02


class BuiltInSelector:
    name = BUILT_IN

    def __init__(
        self,
        cross_encoder: CrossEncoder,
        embedder: Embedder,
        vectors_of: Callable[[Sequence[Paper]], Vectors],
        weights: Weights,
    ) -> None:
        self._cross_encoder = cross_encoder
        self._embedder = embedder
        self._vectors_of = vectors_of
        self._weights = weights

    async def judge(self, request: Request, papers: Sequence[Paper]) -> list[Judgement]:
        return await asyncio.to_thread(self._judge, request, papers)

    def signals(self, request: Request, papers: Sequence[Paper]) -> Signals:
        return {
            "cross_encoder": self._cross_encoder.scores(request.topic, [p.text for p in papers]),
            "cosine": unit(self._vectors_of(papers)) @ self._embedder.request(request.topic),
            "bias": np.ones(len(papers)),
        }

    def _judge(self, request: Request, papers: Sequence[Paper]) -> list[Judgement]:
        if papers and request.is_topical and not pasted_id(request.text):
            chances = sigmoid(weighted(self.signals(request, papers), self._weights.selector))
        else:  # the request is an id or an author's name, which the crawl has already matched
            chances = np.ones(len(papers))
        return [
            _judgement(request, paper, chance)
            for paper, chance in zip(papers, chances.tolist(), strict=True)
        ]


def _judgement(request: Request, paper: Paper, chance: float) -> Judgement:
    quote = _closest_sentence(request, paper)
    if is_named(request, paper):
        return Judgement(
            "yes", 1.0, f"The paper that the request names. “{quote}”", BUILT_IN, quote
        )
    criteria = check_criteria(request, paper)
    lead = summary(request, paper, chance)
    if broken := next(filter(_is_broken, criteria), None):
        if broken.wanted:
            chance, lead = min(chance, _UNSTATED_CAP), f"Does not state: {broken.criterion}."
        else:
            chance, lead = min(chance, _EXCLUDED_CAP), f"Excluded: {broken.criterion}."
            quote = broken.quote or quote
    if not paper.abstract:
        lead += " Judged by its title alone:"
    decision = chance >= 0.5
    return Judgement(
        "yes" if decision else "no", chance, f"{lead} “{quote}”", BUILT_IN, quote, criteria
    )


def _is_broken(criterion: CriterionVerdict) -> bool:
    return (criterion.verdict == "met") != criterion.wanted


def summary(request: Request, paper: Paper, chance: float) -> str:
    """Which of the request's phrases the paper has, or for a weak match lacks."""
    if not request.topic:
        return f"By {' and '.join(request.authors)}."
    text = f" {' '.join(terms(paper.text))} "
    found: list[str] = []
    absent: list[str] = []
    for phrase in _PHRASE_BREAK.split(request.keywords):
        for is_content, group in groupby(phrase.split(), lambda word: bool(terms(word))):
            for part, occurs in _parts(list(group), text) if is_content else ():
                (found if occurs else absent).append(part)
    if chance >= 0.5:
        strength = "Close match" if chance >= 0.85 else "Likely match"
        return f"{strength} on {_listed(found)}." if found else f"{strength} in other words."
    return f"Weak match, with no mention of {_listed(absent)}." if absent else "Weak match."


def _parts(phrase: list[str], text: str) -> Iterator[tuple[str, bool]]:
    """The phrase's longest runs of words that occur in the stemmed text, and its other words."""

    def occurs(start: int, end: int) -> bool:
        return f" {' '.join(terms(' '.join(phrase[start:end])))} " in text

    start = 0
    while start < len(phrase):
        end = start + 1
        while end < min(len(phrase), start + _LONGEST_PART) and occurs(start, end + 1):
            end += 1
        yield " ".join(phrase[start:end]), occurs(start, end)
        start = end


def _listed(parts: list[str]) -> str:
    distinct = list(dict.fromkeys(parts))
    longest = sorted(distinct, key=len, reverse=True)[:_PARTS_SHOWN]
    return ", ".join(part for part in distinct if part in longest)


def _closest_sentence(request: Request, paper: Paper) -> str:
    """The sentence with most of the request in it, by preference one on the paper's own work."""
    asked = set(terms(request.keywords))

    def closeness(sentence: str) -> float:
        shared = sum(min(len(term), 8) for term in asked.intersection(terms(sentence)))
        return (shared + 1) * (1.5 if _OWN_CLAIM.search(sentence) else 1)

    return max(sentences(paper.abstract), key=closeness, default=paper.title)
