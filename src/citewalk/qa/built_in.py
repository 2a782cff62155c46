"""Answers with no language model, or declines to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from citewalk.core.request import BUILT_IN
from citewalk.qa import effects, fitted, phrases, verdicts
from citewalk.qa.answer import ITEM_SEPARATOR, NEAREST, Answer, Evidence, Item, cite, one_each
from citewalk.qa.candidates import Candidate
from citewalk.qa.question import Question
from citewalk.qa.sentences import Sentence, Text, nearest_sentences, own_work
from citewalk.workspace import Workspace

THRESHOLDS = {
    "right": 0.33,
    "right_in_paper": 0.45,
    "listed": 0.55,
    "item": 0.25,
    "list": 0.0,
    "on_topic": 0.4,
    "stated": 0.4,
    "reported": 0.25,
}
"""The least confidence for an answer, by the model that gave it. Chosen on the fitting sets."""
_LEAST_RELEVANCE = -4.0
_LEAST_OF_QUESTION, _ABOUT_AMONG = 0.4, 5
_LEAST_SHARE_TO_CITE = 0.05


@dataclass(frozen=True, slots=True)
class Attempt:
    """The best answer, before it is known whether it is good enough."""

    answer: Answer
    nearest: tuple[Evidence, ...] = ()
    gate: str = ""
    """The fitted model that gave its confidence."""
    features: fitted.Features = field(default_factory=dict)

    def gated(self) -> Answer:
        answer = self.answer
        if answer.answer and (answer.confidence or 0) >= THRESHOLDS[self.gate]:
            return answer
        return replace(answer, answer=None, evidence=(), items=(), against=(), nearest=self.nearest)


def attempt(
    question: Question, texts: Sequence[Text], workspace: Workspace, *, named: bool
) -> Attempt:
    """`named` papers were chosen by the user, so the question need not say what they are about."""
    blank = Answer(question.text, None, (), BUILT_IN, kind=question.kind, confidence=0.0)
    if verdicts.is_polar(question) and (claim := effects.claim_in(question, named=named)):
        return _on_claim(question, claim[0], _on_effect(blank, claim[1], texts, workspace, named))
    if effects.directions_of(question.choices):
        return _on_effect(blank, question, texts, workspace, named)
    read = bearing_sentences(question, texts, workspace, named=named)
    nearest, checker = cited(read, named)[:NEAREST], workspace.checker
    if not read:
        return Attempt(blank)
    is_about = _is_about(question, read, named)
    if question.choices:
        ask = verdicts.on_yes_or_no if verdicts.is_polar(question) else verdicts.on_choices
        vote, gate = ask(question, read, checker), "stated" if named else "on_topic"
        features = how_near(question, [ballot.sentence for ballot in vote.ballots])
        answer = _verdict(blank, question, vote, is_about * fitted.chance(gate, features), named)
        return Attempt(answer, nearest, gate, features)
    if not (weighed := phrases.weigh(question, read, workspace.reader, checker, named=named)):
        return Attempt(blank, nearest)
    best, gate = phrases.check(question, weighed, checker), "right_in_paper" if named else "right"
    confidence = round(is_about * fitted.chance(gate, best.features), 3)
    if question.kind == "list":
        # Items are weighed against each other, so the best must also hold up on its own.
        answer = _list(blank, question, weighed, named)
        if not named:
            gate, confidence = "listed", round(is_about * fitted.chance("listed", best.features), 3)
        if confidence < THRESHOLDS[gate]:
            answer = replace(answer, confidence=round(confidence * (answer.confidence or 0), 3))
            return Attempt(answer, nearest, gate, best.features)
        return Attempt(answer, nearest, "list", best.features)
    answer = replace(
        blank,
        answer=best.candidate.text,
        evidence=_stating(best.candidate, named),
        confidence=confidence,
    )
    return Attempt(answer, nearest, gate, best.features)


def _on_effect(
    blank: Answer, question: Question, texts: Sequence[Text], workspace: Workspace, named: bool
) -> Attempt:
    found = effects.findings(question, texts, workspace.cross_encoder)
    found = [pair for pair in found if named or pair[0].relevance >= _LEAST_RELEVANCE]
    nearest = cited((sentence for sentence, _ in found), named)[:NEAREST]
    if not (found := [pair for pair in found if effects.is_mentioned(question, pair[0].source)]):
        return Attempt(blank, nearest)
    vote = verdicts.on_direction(question, found, workspace.checker)
    gate, features = "reported", effects.how_reported(found)
    if not named:
        gate, features = "on_topic", how_near(question, [each.sentence for each in vote.ballots])
    answer = _verdict(blank, question, vote, fitted.chance(gate, features), named)
    return Attempt(answer, nearest, gate, features)


def _on_claim(question: Question, claimed: str, effect: Attempt) -> Attempt:
    """Yes if the effect went the way that the question says."""
    if effect.answer.answer is None:
        return effect
    word = "yes" if effect.answer.answer == claimed else "no"
    [choice] = (each for each in question.choices if each.lower() == word)
    # Against a "no" speaks only the claimed direction, which the vote does not single out.
    against = effect.answer.against if word == "yes" else ()
    return replace(effect, answer=replace(effect.answer, answer=choice, against=against))


def bearing_sentences(
    question: Question, texts: Sequence[Text], workspace: Workspace, *, named: bool
) -> list[Sentence]:
    asked = question.plain
    if question.choices and not verdicts.is_polar(question):
        asked = f"{asked} {', '.join(question.choices)}"
    if named:
        return nearest_sentences(asked, texts, workspace.cross_encoder, bonus=own_work)
    found = nearest_sentences(asked, texts, workspace.cross_encoder)
    return [each for each in found if each.relevance >= _LEAST_RELEVANCE]


def sides(
    question: Question, choice: str, sentences: Sequence[Sentence], workspace: Workspace
) -> tuple[list[Sentence], list[Sentence]]:
    """The sentences that speak for someone else's choice, and those that speak against it."""
    ask = verdicts.on_yes_or_no if verdicts.is_polar(question) else verdicts.on_choices
    return ask(question, sentences, workspace.checker).sides(question.choices.index(choice))


def how_near(question: Question, voters: Sequence[Sentence]) -> dict[str, float]:
    """Whether the sentences that voted are about the question at all."""
    # The choices' words count as the question's, and a paper has only one of them.
    offered = () if verdicts.is_polar(question) else question.choices
    chosen = [verdicts.named_in(each, choice, question) for each in voters for choice in offered]
    return {
        "relevance": max(each.relevance for each in voters) / 5,
        "share": max([*chosen, *(each.share for each in voters)]),
        "near_share": max([*chosen, *(each.near_share for each in voters)]),
        "paper_share": max([*chosen, *(each.paper_share for each in voters)]),
        "names_missing": min(each.names_missing for each in voters) * (not offered),
    }


def _is_about(question: Question, read: Sequence[Sentence], named: bool) -> bool:
    """Papers that lack most of the question's words are on something else, whatever is read there.

    A named paper is what the question is about, but such a lack would pass for a "no".
    """
    held = max(each.paper_share for each in read[:_ABOUT_AMONG])
    if verdicts.is_polar(question):
        return held >= _LEAST_OF_QUESTION
    return named or held >= _LEAST_OF_QUESTION / (2 if question.choices else 1)


def _verdict(
    blank: Answer, question: Question, vote: verdicts.Vote, bears: float, named: bool
) -> Answer:
    chances = vote.chances()
    winner = chances.index(max(chances))
    backing, opposing = vote.sides(winner)
    if not backing or winner >= len(question.choices):  # no sentence's view, or not on offer
        return blank
    return replace(
        blank,
        answer=question.choices[winner],
        evidence=cited(backing, named),
        against=cited(opposing, named),
        confidence=round(bears * chances[winner], 3),
    )


def _list(
    blank: Answer, question: Question, weighed: Sequence[phrases.Weighed], named: bool
) -> Answer:
    ranked = sorted(
        ((fitted.chance("item", each.features), each.candidate) for each in weighed),
        key=lambda pair: -pair[0],
    )
    least = THRESHOLDS["item"] / (2 if question.count else 1)  # that many are known to exist
    kept: list[tuple[float, Candidate]] = []
    for chance, candidate in ranked:
        is_new = not any(candidate.overlaps(other) for _, other in kept)
        if is_new and (not kept or chance >= least) and len(kept) != question.count:
            kept.append((chance, candidate))
    items = tuple(Item(c.text, _stating(c, named), round(chance, 3)) for chance, c in kept)
    return replace(
        blank,
        answer=ITEM_SEPARATOR.join(item.answer for item in items),
        evidence=one_each((item.evidence[0] for item in items), by_paper=False),
        confidence=round(fmean(chance for chance, _ in kept), 3),
        items=items,
    )


def _stating(candidate: Candidate, named: bool) -> tuple[Evidence, ...]:
    least = _LEAST_SHARE_TO_CITE * candidate.marks[0].vote
    return cited((mark.sentence for mark in candidate.marks if mark.vote >= least), named)


def cited(sentences: Iterable[Sentence], named: bool) -> tuple[Evidence, ...]:
    return one_each((cite(each.paper, each.passage) for each in sentences), by_paper=not named)
