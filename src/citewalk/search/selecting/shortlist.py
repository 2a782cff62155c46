"""The built-in Selector in a search, where a paper's decision depends on its rivals too."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from citewalk.core.paper import Paper
from citewalk.core.request import BUILT_IN, CriterionVerdict, Decision, Judgement, Request
from citewalk.core.source import Source, full_texts
from citewalk.search.run.state import Run
from citewalk.search.run.values import Candidate
from citewalk.search.selecting.budget import readings_left
from citewalk.search.selecting.built_in import BuiltInSelector, judgement_of
from citewalk.search.selecting.deciding import is_broken, is_open, unread
from citewalk.search.selecting.kinds import is_kind
from citewalk.search.selecting.standing import Field, standings

Standings = dict[Candidate, tuple[Decision, float]]
_BATCH = 8


class Shortlist:
    """`judge` only skims. Conditions are read later, for the papers that could be selected."""

    name = BUILT_IN

    def __init__(self, selector: BuiltInSelector, sources: Sequence[Source]) -> None:
        self._selector = selector
        self._sources = sources
        self._standings: Standings = {}

    async def judge(self, request: Request, papers: Sequence[Paper]) -> list[Judgement]:
        return await asyncio.to_thread(self._selector.skim, request, papers)

    def decisions(self, run: Run, agreement: float) -> dict[Candidate, Judgement]:
        """Called after each ranking."""
        self._standings = self._stand(run, agreement)
        return {
            c: judgement_of(run.request, c.paper, c.judgement, *standing)
            for c, standing in self._standings.items()
            if c.judgement
        }

    def unread(self, run: Run, standing: Decision) -> list[Candidate]:
        """The papers with this standing on the topic that wait for a reading, best first."""
        if not run.request.conditions:
            return []
        return [
            c
            for c, (on_topic, _) in self._standings.items()
            if on_topic == standing
            and c.judgement
            and not any(map(is_broken, c.judgement.criteria))
            if unread(run.request, c.judgement.criteria)
        ]

    def to_read(self, run: Run, *, urgent: bool) -> list[Candidate]:
        """The next batch. With `urgent`, there is one only while a yes hangs on it."""
        first = self.unread(run, "yes")
        if urgent and not first:
            return []
        return [*first, *self.unread(run, "maybe")][: min(_BATCH, readings_left(run))]

    async def read(self, run: Run, batch: Sequence[Candidate]) -> dict[Candidate, Judgement]:
        skimmed = {c: c.judgement for c in batch if c.judgement}
        papers, known = [c.paper for c in skimmed], [each.criteria for each in skimmed.values()]
        made = await asyncio.to_thread(self._selector.read, run.request, papers, known)
        readings = dict(zip(skimmed, made, strict=True))
        # A body is slow to fetch and to read, so only for a paper that it could make a yes.
        hanging = [c for c in self.unread(run, "yes") if _body_may_settle(readings.get(c, ()))]
        bodies = await full_texts(self._sources, [c.paper for c in hanging])
        for c, body in zip(hanging, bodies, strict=True):
            for place, each in enumerate(readings[c] if body else ()):
                if body and _body_may_settle([each]):
                    reread = self._selector.reader.reread
                    readings[c][place] = await asyncio.to_thread(reread, each, c.paper, body)
        return {c: replace(skimmed[c], criteria=tuple(each)) for c, each in readings.items()}

    def _stand(self, run: Run, agreement: float) -> Standings:
        """On the topic alone. Marked papers and an earlier release's verdicts stay as they are."""
        rivals = rivals_in(run)
        field = field_of(run.request, rivals, agreement)
        decisions, chances = standings(field, self._selector.weights.standing)
        kept = {run.find(id) for id in run.header.selected_before_leg or ()}
        made: Standings = {}
        for c, decision, chance in zip(rivals, decisions, chances.tolist(), strict=True):
            if not c.judgement or c.judgement.match is None or (run.only_new and not run.is_new(c)):
                continue
            if c.judgement.match == 1:  # the request names it, or lists papers with no topic
                made[c] = "yes", 1.0
            else:  # searching on takes back no yes, unless a new question had it judged anew
                stays = c in kept and c.judgement.decision == "yes"
                made[c] = "yes" if stays else decision, chance
        return made


def rivals_in(run: Run) -> list[Candidate]:
    return [c for c in run.candidates if not c.user_verdict and run.admits(c)]


def field_of(request: Request, rivals: Sequence[Candidate], agreement: float) -> Field:
    judgements = [c.judgement for c in rivals]
    return Field(
        request,
        np.array([c.score for c in rivals]),
        np.array([each and each.on_topic for each in judgements], float),
        np.array([not (each and _is_barred(each.criteria)) for each in judgements], bool),
        agreement,
    )


def _is_barred(readings: Sequence[CriterionVerdict]) -> bool:
    return any(is_broken(each) or (is_open(each) and not each.preferred) for each in readings)


def _body_may_settle(readings: Sequence[CriterionVerdict]) -> bool:
    unsettled = any(is_open(each) and not is_kind(each.criterion) for each in readings)
    return unsettled and not any(map(is_broken, readings))
