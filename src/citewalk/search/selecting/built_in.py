"""The built-in Selector for one paper alone: how well it matches, and what its conditions say."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from citewalk.core.paper import Paper
from citewalk.core.request import BUILT_IN, CriterionVerdict, Decision, Judgement, Request
from citewalk.models.encoders import CrossEncoder, Embedder, Vectors, unit
from citewalk.search.ranking.ranker import sigmoid, weighted
from citewalk.search.ranking.signals import Signals
from citewalk.search.ranking.weights import Weights
from citewalk.search.selecting.conditions import ConditionReader
from citewalk.search.selecting.deciding import decide, is_broken, unread
from citewalk.search.selecting.gist import gist
from citewalk.search.selecting.kinds import is_overview
from citewalk.search.selecting.reasons import reason_for
from citewalk.search.understanding.named_paper import is_named, pasted_id


class BuiltInSelector:
    """Training and evaluation call `judge`. A search weighs papers together: see `Shortlist`."""

    name = BUILT_IN

    def __init__(
        self,
        cross_encoder: CrossEncoder,
        embedder: Embedder,
        vectors_of: Callable[[Sequence[Paper]], Vectors],
        reader: ConditionReader,
        weights: Weights,
    ) -> None:
        self._cross_encoder = cross_encoder
        self._embedder = embedder
        self._vectors_of = vectors_of
        self.reader = reader
        self.weights = weights
        self._gist = lru_cache(maxsize=256)(self._make_gist)  # a search may skim a paper ahead

    async def judge(self, request: Request, papers: Sequence[Paper]) -> list[Judgement]:
        return await asyncio.to_thread(self._judge, request, papers)

    def signals(self, request: Request, papers: Sequence[Paper]) -> Signals:
        asked = self._embedder.request(request.topic)
        gists = [self._gist(request.topic, request.keywords, paper) for paper in papers]
        return {
            "cross_encoder": self._cross_encoder.scores(request.topic, gists),
            "cosine": unit(self._vectors_of(papers)) @ asked,
            "bias": np.ones(len(papers)),
        }

    def skim(self, request: Request, papers: Sequence[Paper]) -> list[Judgement]:
        """Each paper on the topic, and on the conditions that cost nothing to read."""
        matches = np.ones(len(papers))
        if papers and request.is_topical and not pasted_id(request.text):
            matches = sigmoid(weighted(self.signals(request, papers), self.weights.selector))
        free = [self.reader.read(c, papers) for c in request.conditions if is_overview(c.text)]
        return [
            _alone(request, paper, 1.0 if is_named(request, paper) else match, readings)
            for paper, match, *readings in zip(papers, matches.tolist(), *free, strict=True)
        ]

    def read(
        self, request: Request, papers: Sequence[Paper], known: Sequence[Sequence[CriterionVerdict]]
    ) -> list[list[CriterionVerdict]]:
        """Each paper's readings, completed. Its reading ends where it breaks a condition."""
        readings = [list(each) for each in known]
        for condition in sorted(request.conditions, key=lambda each: each.kind != "excluded"):
            waiting = [
                place
                for place, each in enumerate(readings)
                if condition in unread(request, each) and not any(map(is_broken, each))
            ]
            made = self.reader.read(condition, [papers[p] for p in waiting]) if waiting else []
            for place, reading in zip(waiting, made, strict=True):
                readings[place].append(reading)
        return readings

    def _make_gist(self, topic: str, keywords: str, paper: Paper) -> str:
        asked, word_by_word = self._embedder.request(topic), self._embedder.word_by_word
        return gist(keywords, paper, lambda sentence: float(word_by_word(sentence) @ asked))

    def _judge(self, request: Request, papers: Sequence[Paper]) -> list[Judgement]:
        made = self.skim(request, papers)
        places = [place for place, each in enumerate(made) if each.decision == "maybe"]
        read = self.read(request, [papers[p] for p in places], [made[p].criteria for p in places])
        for place, readings in zip(places, read, strict=True):
            made[place] = _alone(request, papers[place], made[place].match or 0, readings)
        return made


def judgement_of(
    request: Request, paper: Paper, earlier: Judgement, on_topic: Decision, chance: float
) -> Judgement:
    """`earlier` brings the match and the readings."""
    readings = tuple(each for each in earlier.criteria if each.condition in request.conditions)
    waiting = [each for each in unread(request, readings) if each.kind != "preferred"]
    decision, probability = decide(on_topic, chance, readings, len(waiting))
    reason, quote = reason_for(request, paper, on_topic, readings, tuple(waiting))
    return replace(
        earlier,
        decision=decision,
        probability=round(probability, 4),
        reason=reason,
        quote=quote,
        criteria=readings,
    )


def _alone(
    request: Request, paper: Paper, match: float, readings: Sequence[CriterionVerdict]
) -> Judgement:
    bare = Judgement("unjudged", None, "", BUILT_IN, "", tuple(readings), match)
    return judgement_of(request, paper, bare, "yes" if match >= 0.5 else "no", match)
