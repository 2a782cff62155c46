"""Yes or no, and choices: each sentence is read on its own, and then they vote."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from citewalk.core.text import fold
from citewalk.models.checker import Checker
from citewalk.qa import effects, fitted
from citewalk.qa.question import Question
from citewalk.qa.sentences import Sentence
from citewalk.text.passages import stems

_READ, _READ_IN_ONE_PAPER, _FINDINGS = 5, 3, 3
_DENIED_WORDS = 6
_SUREST = 2.0
_PLAINLY_RELEVANT = 7.0
_DECIDED = 0.8
_DENIAL = re.compile(
    r"\b(?:not|no|never|neither|nor|none|cannot|fail\w*|lack\w*|ineffective|unlikely|absen\w+)\b"
    r"|n['’]t\b",
    re.I,
)
_AIM = re.compile(
    r"\bwhether\b|\b(?:aim|objective|purpose|hypothes)\w*|\bto (?:assess|determine|evaluate|examine"
    r"|investigate|test|compare)\b",
    re.I,
)


@dataclass(frozen=True, slots=True, eq=False)
class Ballot:
    """One sentence's view of the choices."""

    sentence: Sentence
    weight: float
    features: Sequence[dict[str, float]]
    """For each choice."""


@dataclass(frozen=True, slots=True)
class Vote:
    model: str
    ballots: Sequence[Ballot]

    def scores(self, ballot: Ballot) -> list[float]:
        return [fitted.score(self.model, each) for each in ballot.features]

    def sides(self, choice: int) -> tuple[list[Sentence], list[Sentence]]:
        """The sentences for a choice, and those plainly for another. The weightiest come first."""
        views = [(ballot, fitted.shares(self.scores(ballot))) for ballot in self.ballots]
        least = max(ballot.weight for ballot in self.ballots) / 5
        backing = [(b, view) for b, view in views if view[choice] == max(view)]
        backing.sort(key=lambda pair: -pair[0].weight * pair[1][choice])
        plain = [b for b, view in views if max(view) >= _DECIDED and b.weight >= least]
        agreeing = [ballot for ballot, _ in backing]
        return (
            [ballot.sentence for ballot in agreeing if ballot in plain or ballot is agreeing[0]],
            [ballot.sentence for ballot in plain if ballot not in agreeing],
        )

    def chances(self) -> list[float]:
        weighted = [[b.weight * score for score in self.scores(b)] for b in self.ballots]
        return fitted.shares([math.fsum(column) for column in zip(*weighted, strict=True)])


def is_polar(question: Question) -> bool:
    return {*map(fold, question.choices)} == {"yes", "no"}


def on_yes_or_no(question: Question, nearest: Sequence[Sentence], checker: Checker) -> Vote:
    read, weights = voters(nearest)
    prompts = [f"{_with_title(question, each)}\n\n{question.plain} Yes or no?" for each in read]
    asks_denial, asked = bool(_DENIAL.search(question.plain)), stems(question.plain)
    ballots = []
    for each, weight, (yes, no) in zip(
        read, weights, checker.likelihoods(prompts, ("yes", "no")), strict=True
    ):
        # Bounded, so that one emphatic paper can't outvote two others.
        odds = min(max(float(yes - no), -_SUREST), _SUREST)
        denies = _denies(each.text, asked) and not asks_denial
        for_yes = {"yes": 1.0, "checker": odds, "denial": denies * min(1 + odds / _SUREST, 1)}
        features = [for_yes if fold(choice) == "yes" else {} for choice in question.choices]
        ballots.append(Ballot(each, weight, features))
    return Vote("yes_or_no", ballots)


def on_choices(question: Question, nearest: Sequence[Sentence], checker: Checker) -> Vote:
    read, weights = voters(nearest)
    prompts = [_offering(_with_title(question, s), question, question.choices) for s in read]
    ballots = []
    for each, weight, row in zip(
        read, weights, checker.chances(prompts, question.choices), strict=True
    ):
        features = [
            {"checker": math.log(chance + 1e-4), "named": named_in(each, choice, question)}
            for choice, chance in zip(question.choices, row, strict=True)
        ]
        ballots.append(Ballot(each, weight, features))
    return Vote("choice", ballots)


def on_direction(
    question: Question, findings: Sequence[tuple[Sentence, dict[str, float]]], checker: Checker
) -> Vote:
    """ "No difference" takes part even where it is not offered, so that it can cost the others."""
    read = findings[:_FINDINGS]
    meant = [*dict.fromkeys((*effects.directions_of(question.choices), effects.SAME))]
    weights = fitted.shares([fitted.score("finding", effects.standing(*each)) for each in read])
    offered = (effects.HIGHER, effects.LOWER, effects.SAME)
    rows = checker.chances([_offering(s.reading, question, offered) for s, _ in read], offered)
    ballots = []
    for (each, _), weight, row in zip(read, weights, rows, strict=True):
        cues = effects.cues_in(question, each)
        if (
            effects.is_turned_round(question, each)
            and (row[0] - row[1]) * cues[offered[0]]["rise"] < 0
        ):
            row = row[
                [1, 0, 2]
            ]  # the checker repeats the sentence's word, whichever group it is of
        for name, chance in zip(offered, row, strict=True):
            feature = "checker_same" if name == effects.SAME else "checker"
            cues[name][feature] = math.log(chance + 1e-4)
        ballots.append(Ballot(each, weight, [cues[name] for name in meant]))
    return Vote("direction", ballots)


def named_in(sentence: Sentence, choice: str, question: Question) -> float:
    """The share of the choice's own words, those that no other choice has, in the sentence."""
    others = (stems(each) for each in question.choices if each != choice)
    own = stems(choice).difference(*others) or stems(choice)
    return len(own & stems(sentence.reading)) / max(len(own), 1)


def voters(nearest: Sequence[Sentence]) -> tuple[list[Sentence], list[float]]:
    """A sentence that only says what was set out to do has less of a say."""

    def say(sentence: Sentence) -> float:
        return sentence.nearness - 3 * bool(_AIM.search(sentence.text))

    most = _READ if len({each.paper.id for each in nearest}) > 1 else _READ_IN_ONE_PAPER
    read = sorted(nearest[: 2 * _READ], key=lambda each: -say(each))[:most]
    says = [say(s) + 3 * s.share - max(s.relevance - _PLAINLY_RELEVANT, 0) for s in read]
    return read, fitted.shares([0.4 * each for each in says])


def _denies(text: str, asked: set[str]) -> bool:
    """Whether a word of the question follows closely on a denial."""
    denied = (
        " ".join(text[each.end() :].split()[:_DENIED_WORDS]) for each in _DENIAL.finditer(text)
    )
    return any(stems(words) & asked for words in denied)


def _with_title(question: Question, sentence: Sentence) -> str:
    """The title tells what "it" is, where it has words of the question that the sentence lacks."""
    title = sentence.paper.title[:300]
    adds = (stems(title) & stems(question.plain)) - stems(sentence.reading)
    return (
        f"{title.rstrip('.')}. {sentence.reading}"
        if adds and "?" not in title
        else sentence.reading
    )


def _offering(text: str, question: Question, choices: Sequence[str]) -> str:
    return f"{text}\n\n{question.plain}\nOPTIONS:" + "".join(f"\n- {each}" for each in choices)
