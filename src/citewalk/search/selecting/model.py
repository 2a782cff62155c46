"""A language model as the Selector: the decision first, then its reason and each criterion."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple, get_args

from citewalk.core.language_model import Completion, LanguageModel, Message, ModelError, Prompt
from citewalk.core.paper import Paper
from citewalk.core.request import CriterionVerdict, Judgement, Request
from citewalk.core.text import clean, shorten
from citewalk.models.language.forms import Choice, Form, Part, Words, formed
from citewalk.models.language.tally import Tally
from citewalk.models.language.templates import LONGEST_TITLE, Templates, fill, in_full
from citewalk.search.selecting.deciding import decide, is_broken, is_open
from citewalk.search.selecting.kinds import is_kind
from citewalk.search.selecting.verdicts import (
    LABELS,
    Finding,
    Verdict,
    probability_of_true,
    read_verdict,
)
from citewalk.text.passages import excerpt, locate_quote

FullText = Callable[[Paper], Awaitable[str | None]]

_ABSTRACT_CHARACTERS = 5000
_BODY_CHARACTERS = 3000
_REASON_TOKENS = 80
_CRITERION_TOKENS = 70
_REASON_CHARACTERS, _QUOTE_CHARACTERS = 300, 240
_UNSCORED = {True: 0.9, False: 0.1}


class Criterion(NamedTuple):
    text: str
    wanted: bool


def criteria_of(request: Request) -> list[Criterion]:
    """With nothing required of a paper, the topic is the one criterion, so there is a quote."""
    wanted = (*request.must, *request.unchecked) or (request.topic or request.text,)
    return [
        *(Criterion(text, True) for text in wanted),
        *(Criterion(text, False) for text in request.must_not),
    ]


def select_prompt(
    request: Request, paper: Paper, templates: Templates, *, rationale: bool = True, body: str = ""
) -> Prompt:
    """`body` holds passages of the full text."""
    criteria = criteria_of(request) if templates.lists_criteria else []
    topic = request.topic or request.text
    listed = "\n".join(
        f"{number}. {'Required' if wanted else 'Rules a paper out'}: "
        + ("the request as a whole" if text == topic else text)
        for number, (text, wanted) in enumerate(criteria, 1)
    )
    abstract = excerpt(paper.abstract, topic, _ABSTRACT_CHARACTERS)
    record = shorten("; ".join(filter(None, (*paper.types, paper.venue))), LONGEST_TITLE)
    text = fill(
        templates.select,
        request=topic if criteria else in_full(request),
        criteria=listed,
        record=record and f"Published as: {record}\n",
        title=shorten(paper.title, LONGEST_TITLE),
        abstract=f"{abstract}\nFrom the full text: {body}" if body else abstract,
    )
    tokens = _REASON_TOKENS + _CRITERION_TOKENS * len(criteria) if rationale else 1
    prompt = Prompt((Message("user", text),), tokens, raw=templates.raw_select, labels=LABELS)
    return formed(prompt, _verdict_form(len(criteria)) if rationale else None)


def _verdict_form(criteria: int) -> Form:
    def is_readable(reply: Completion) -> bool:
        verdict = read_verdict(reply.text)
        return verdict.accepted is not None and bool(verdict.findings or not criteria)

    parts: list[Part] = [Choice("fits", LABELS), Words("reason", _REASON_CHARACTERS, "\nReason: ")]
    for number in range(1, criteria + 1):
        parts += [
            Choice(f"criterion_{number}", get_args(Finding), f"\n{number}. "),
            Words(f"quote_{number}", _QUOTE_CHARACTERS, ': "', '"', without='\n"', optional=True),
        ]
    return Form(tuple(parts), is_readable)


class ModelSelector:
    """`as_published` scores as PaSa does: one token, and P(True) over the whole vocabulary."""

    def __init__(
        self,
        model: LanguageModel,
        templates: Templates,
        tally: Tally,
        *,
        full_text: FullText | None = None,
        as_published: bool = False,
    ) -> None:
        self.name = model.name
        self._model = model
        self._templates = templates
        self._tally = tally
        self._full_text = full_text
        self._as_published = as_published

    async def judge(self, request: Request, papers: Sequence[Paper]) -> list[Judgement]:
        return await asyncio.gather(*(self._judge(request, paper) for paper in papers))

    async def _judge(self, request: Request, paper: Paper) -> Judgement:
        judgement, open_criteria = await self._read(request, paper)
        if open_criteria and self._full_text and (text := await self._full_text(paper)):
            body = await asyncio.to_thread(_passages_on, open_criteria, text)
            second, _ = await self._read(request, paper, body)
            if second.decision != "unjudged":
                self._tally.note("full_texts_read")
                return second
        return judgement

    async def _read(
        self, request: Request, paper: Paper, body: str = ""
    ) -> tuple[Judgement, list[str]]:
        """The judgement, and the criteria on which the full text could still change it."""
        rationale = not self._as_published
        prompt = select_prompt(request, paper, self._templates, rationale=rationale, body=body)
        try:
            reply = await self._model.complete(prompt)
        except ModelError as error:
            self._tally.note_failure(error)
            return Judgement("unjudged", None, str(error), self.name), []
        verdict = read_verdict(reply.text)
        if (chance := self._chance(reply, verdict)) is None:
            self._tally.note("unparsed_replies")
            return Judgement("unjudged", None, "The model's reply held no verdict.", self.name), []
        asked = criteria_of(request) if rationale and self._templates.lists_criteria else []
        self._tally.note("unparsed_replies", bool(asked) and not verdict.findings)
        texts = [paper.title, paper.abstract, *body.split("…")]
        criteria = [
            self._check(each, verdict, number, texts) for number, each in enumerate(asked, 1)
        ]
        judgement = self._judgement(request, chance, verdict, criteria, paper, read_body=bool(body))
        in_play = judgement.decision != "no" or any(c.wanted and c.quote for c in criteria)
        if not in_play or any(map(is_broken, criteria)):
            return judgement, []
        return judgement, [
            each.text
            for number, each in enumerate(asked, 1)
            if number in verdict.findings and verdict.findings[number][0] == "not stated"
            if not is_kind(each.text)  # a body adds nothing on that
        ]

    def _chance(self, reply: Completion, verdict: Verdict) -> float | None:
        chance = probability_of_true(reply.opening, renormalise=not self._as_published)
        if chance is not None and self._as_published:
            return chance
        if verdict.accepted is None:
            return None
        if chance is None:
            self._tally.note("unscored_verdicts")
            return _UNSCORED[verdict.accepted]
        # The reason argues for the word that was written, so a near tie goes that way.
        return max(chance, 0.51) if verdict.accepted else min(chance, 0.49)

    def _check(
        self, criterion: Criterion, verdict: Verdict, number: int, texts: list[str]
    ) -> CriterionVerdict:
        finding, claimed = verdict.findings.get(number, ("not stated", ""))
        quote = "" if finding == "not stated" else locate_quote(claimed, texts)
        # Having nothing to quote is usual for "not met": the paper just isn't that.
        unfounded = finding == "met" or (finding == "not met" and bool(claimed))
        self._tally.note("unverified_quotes", unfounded and not quote)
        return CriterionVerdict(*criterion, finding if quote else "not stated", quote)

    def _judgement(
        self,
        request: Request,
        chance: float,
        verdict: Verdict,
        criteria: list[CriterionVerdict],
        paper: Paper,
        *,
        read_body: bool,
    ) -> Judgement:
        reason = verdict.reason or f"The model puts the chance that it fits at {chance:.0%}."
        telling = next((each for each in criteria if each.wanted and each.quote), None)
        if broken := next(filter(is_broken, criteria), None):
            telling = broken
            if chance > 0.5:  # the paper's own words outrank a verdict that contradicts them
                chance = 1 - chance
                reason = f"{'Does not meet' if broken.wanted else 'Excluded'}: {broken.criterion}."
        conditions = [each for each in criteria if each.condition in request.conditions]
        if chance > 0.5 and (unshown := [c.criterion for c in conditions if is_open(c)]):
            reason += f" Does not state: {'; '.join(unshown)}."
        quote = telling.quote if telling else ""
        if read_body:
            reason += " Judged with its full text."
        elif not paper.abstract:
            reason += " Judged by its title alone."
        reason += f" “{quote}”" if quote else ""
        decision, chance = decide("yes" if chance > 0.5 else "no", chance, conditions)
        return Judgement(decision, chance, reason, self.name, quote, tuple(criteria))


def _passages_on(criteria: Sequence[str], text: str) -> str:
    share = max(_BODY_CHARACTERS // len(criteria), 300)
    return clean(" … ".join(dict.fromkeys(excerpt(text, each, share) for each in criteria)))
