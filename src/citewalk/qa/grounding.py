"""Finds the sentences in which papers give a language model's answer."""

import re
from collections.abc import Sequence

from citewalk.core.text import content_words, title_key
from citewalk.qa.answer import Evidence, cite
from citewalk.qa.matching import normalise
from citewalk.qa.question import Question
from citewalk.qa.sentences import Text, overlapping
from citewalk.text.passages import find_words, locate_quote, stems

_NO_ANSWER = {"", "unknown", "none", "na", "not found", "not stated", "no answer", "i dont know"}
_ANSWER_SHARE = 0.66
_QUESTION_SHARE = 0.3


def declines(answer: str) -> bool:
    return normalise(answer) in _NO_ANSWER


def choice_in(answer: str, choices: Sequence[str]) -> str | None:
    """The choice that a reply is, or opens with, or else alone names."""
    longest = sorted(choices, key=len, reverse=True)
    exact = [each for each in longest if title_key(each) == title_key(answer)]
    opening = [
        each for each in longest if f"{normalise(answer)} ".startswith(f"{normalise(each)} ")
    ]
    named = [each for each in longest if find_words(each, answer)]
    return next(iter(exact or opening or (named if len(named) == 1 else ())), None)


def items_in(answer: str) -> list[str]:
    parts = answer.split(";") if ";" in answer else re.split(r", (?:and )?| and ", answer)
    items = (part.strip(" .").removeprefix("and ") for part in parts)
    return list({normalise(item): item for item in items if not declines(item)}.values())


def stating(
    question: Question, answer: str, texts: Sequence[Text], *, named: bool
) -> list[Evidence]:
    """The sentences that hold the answer, those nearest to the question first."""
    asked, wanted = stems(question.plain), stems(answer)
    on_topic = [
        text
        for text in texts
        if named or len(asked - asked.difference(*text.terms)) >= _QUESTION_SHARE * len(asked)
    ]
    scored = [
        (share + each.share, each)
        for each in overlapping(question.plain, on_topic)
        if not wanted
        or wanted & each.source.terms[each.place]
        or normalise(answer) in normalise(each.text)
        if (share := _share(answer, each.text)) >= _ANSWER_SHARE
    ]
    return [cite(s.paper, s.passage) for _, s in sorted(scored, key=lambda pair: -pair[0])]


def quoted(claim: str, texts: Sequence[Text]) -> Evidence | None:
    """The paper's own sentence for a model's quote, which may be a part of it or run on."""
    wanted = stems(claim)
    return next(
        (
            cite(text.paper, passage)
            for text in texts
            for passage, terms in zip(text.sentences, text.terms, strict=True)
            if len(terms & wanted) >= min(len(wanted), 3)
            if locate_quote(claim, [passage.text, passage.labelled])
            or find_words(passage.text, claim)
        ),
        None,
    )


def holds(answer: str, text: str) -> bool:
    return _share(answer, text) >= _ANSWER_SHARE


def _share(answer: str, text: str) -> float:
    """How much of the answer the text holds. A number or a name such as "IL-6" must be there."""
    if find_words(answer, text) or f" {normalise(answer)} " in f" {normalise(text)} ":
        return 2.0
    figures = {word for word in content_words(answer) if not word.isalpha()}
    if not figures <= set(content_words(text)):
        return 0.0
    return len(stems(answer) & stems(text)) / max(len(stems(answer)), 1)
