"""Answers in the papers' own words, one phrase or a list, each checked against its sentence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from citewalk.models.checker import Checker
from citewalk.models.reader import Reader
from citewalk.qa import fitted
from citewalk.qa.candidates import Candidate, candidates, describe
from citewalk.qa.question import DATE, NUMBER, Question
from citewalk.qa.sentences import Sentence

_READ = {"factoid": 6, "list": 10}
_WEIGHED = {"factoid": 6, "list": 16}
_CONTEXT_CHARACTERS = 900
_UNANSWERABLE = "unanswerable"


@dataclass(frozen=True, slots=True)
class Weighed:
    candidate: Candidate
    features: dict[str, float]


def weigh(
    question: Question,
    nearest: Sequence[Sentence],
    reader: Reader,
    checker: Checker,
    *,
    named: bool,
) -> list[Weighed]:
    """The likeliest candidates, with all that the readers say of each."""
    best = nearest[: _READ[question.kind] - 2 * named]
    if not best:
        return []
    # The answer may lie in a neighbour, and in a named paper anywhere in the abstract.
    longer = [best[0].with_neighbours(), best[0].in_abstract() if named else []]
    readings = [*([each] for each in best), *(each for each in longer if len(each) > 1)]
    found = candidates(question, readings, reader)
    described = describe(question, found, nearest)
    found = found[: _WEIGHED[question.kind]]
    if not found:
        return []
    prompt = (
        f"{_context(found)}\n\n{question.plain} "
        f'(If the question is unanswerable, say "{_UNANSWERABLE}")'
    )
    [[none, *each]] = checker.likelihoods([prompt], [_UNANSWERABLE, *(c.text for c in found)])
    shares = fitted.shares([float(value) for value in each])
    return [
        Weighed(
            candidate,
            features
            | {
                "checker": max(float(likelihood), -15) / 5,
                "checker_share": share,
                "unanswerable": max(float(none), -15) / 5,
            },
        )
        for candidate, features, likelihood, share in zip(
            found, described, each, shares, strict=False
        )
    ]


def check(question: Question, weighed: Sequence[Weighed], checker: Checker) -> Weighed:
    """The best phrase, and whether it is the kind of thing asked, about the thing asked."""
    shares = fitted.shares([fitted.score("phrase", each.features) for each in weighed])
    share, best = max(zip(shares, weighed, strict=True), key=lambda pair: pair[0])
    answer, sentence = best.candidate.text, best.candidate.marks[0].sentence
    prompts = [
        f"{sentence.reading}\n\nQuestion: {question.plain}\nAnswer: {answer}\n"
        "Does the text above show that this answer is correct? Yes or no?"
    ]
    if question.wants not in ("", NUMBER, DATE):
        prompts.append(f"{sentence.reading}\n\nIs {answer} a {question.wants}? Yes or no?")
    correct, *of_its_kind = (
        float(yes - no) for yes, no in checker.likelihoods(prompts, ("yes", "no"))
    )
    return Weighed(
        best.candidate,
        best.features
        | {
            "lead": share,
            "correct": correct,
            "of_its_kind": sum(of_its_kind),
            "wrong_kind": max(-sum(of_its_kind), 0),
            "has_kind": bool(question.wants),
            "share": sentence.share,
            "names_missing": sentence.names_missing,
            "strength": math.log(best.candidate.votes) / 5,
        },
    )


def _context(found: Sequence[Candidate]) -> str:
    """The sentences that the best candidates stand in, as many as are quick to read."""
    texts = [*dict.fromkeys(mark.sentence.reading for c in found for mark in c.marks[:1])]
    texts += [*dict.fromkeys(mark.sentence.reading for c in found for mark in c.marks[1:])]
    kept: list[str] = []
    for text in texts:
        if text not in kept and sum(map(len, kept)) + len(text) <= _CONTEXT_CHARACTERS:
            kept.append(text)
    return " ".join(kept)
