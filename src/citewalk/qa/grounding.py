"""Finds the sentences in which retrieved papers give a language model's answer."""

from collections.abc import Sequence

from citewalk.core.paper import Paper
from citewalk.core.text import content_words
from citewalk.qa.answer import MOST_EVIDENCE, Evidence, cite
from citewalk.qa.matching import normalise
from citewalk.text.passages import coverage, find_words, passages, stems

_NO_ANSWER = {"", "unknown", "none", "na", "not found", "not stated", "no answer", "i dont know"}
_ANSWER_SHARE = 0.66
_QUESTION_SHARE = 0.3


def declines(answer: str) -> bool:
    return normalise(answer) in _NO_ANSWER


def find_evidence(question: str, answer: str, papers: Sequence[Paper]) -> list[Evidence]:
    """Each paper's sentence that holds the answer and is nearest to the question, best first."""
    quotes = [(paper, text) for paper in papers for text in quotable(paper)]
    nearness = coverage(question, [text for _, text in quotes])
    # "Yes" and "no" are in no paper, so the sentences on the question have to stand for them.
    polar = normalise(answer) in ("yes", "no")
    on_topic = {
        paper.id
        for paper in papers
        if len(stems(paper.text) & stems(question)) >= _QUESTION_SHARE * len(stems(question))
    }
    scored = [
        (share + near, paper, text)
        for (paper, text), near in zip(quotes, nearness, strict=True)
        if paper.id in on_topic
        and (share := 2 * near if polar else _share(answer, text)) >= _ANSWER_SHARE
    ]
    best: dict[str, Evidence] = {}
    for _, paper, text in sorted(scored, key=lambda each: -each[0]):
        best.setdefault(paper.id, cite(paper, text))
    return list(best.values())[:MOST_EVIDENCE]


def quotable(paper: Paper) -> list[str]:
    return [*passages(paper.title), *passages(paper.abstract)]


def _share(answer: str, text: str) -> float:
    """How much of the answer the text holds. A number or a name such as "IL-6" must be there."""
    if find_words(answer, text) or f" {normalise(answer)} " in f" {normalise(text)} ":
        return 2.0
    figures = {word for word in content_words(answer) if not word.isalpha()}
    if not figures <= set(content_words(text)):
        return 0.0
    return len(stems(answer) & stems(text)) / max(len(stems(answer)), 1)
