"""Words the built-in Selector's reasons, with the paper's own words in them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

from citewalk.core.paper import Paper
from citewalk.core.request import Condition, CriterionVerdict, Decision, Request
from citewalk.search.selecting.deciding import is_broken, is_open
from citewalk.search.selecting.gist import OWN_CLAIM, heft
from citewalk.search.understanding.named_paper import is_named
from citewalk.text.sentences import sentences
from citewalk.text.terms import terms

_PHRASE_BREAK = re.compile(r'[,;:?!()"“”]|\.(?:\s|$)')
_PARTS_SHOWN = 3
_LONGEST_PART = 5
_STRENGTHS = {"yes": "Close match", "maybe": "Possible match"}


@lru_cache(maxsize=8192)  # every ranking decides all the judged papers again
def reason_for(
    request: Request,
    paper: Paper,
    on_topic: Decision,
    readings: tuple[CriterionVerdict, ...],
    unread: tuple[Condition, ...],
) -> tuple[str, str]:
    """The reason, and the quote in it."""
    quote = _closest_sentence(request, paper)
    parts = [topic_summary(request, paper, on_topic)]
    if broken := next(filter(is_broken, readings), None):
        parts = [f"{'Does not meet' if broken.wanted else 'Excluded'}: {broken.criterion}."]
        quote = broken.quote or quote
    elif on_topic != "no":
        doubted = [each for each in readings if is_open(each) and not each.preferred]
        notes = {
            "Meets": [each.criterion for each in readings if each.verdict == "met"],
            "Does not state": [each.criterion for each in doubted if each.wanted],
            "May be excluded": [each.criterion for each in doubted if not each.wanted],
            "Not read for": [each.text for each in unread],
        }
        parts += [f"{lead}: {'; '.join(texts)}." for lead, texts in notes.items() if texts]
    if any(each.section for each in readings):
        parts.append("Judged with its full text.")
    elif not paper.abstract:
        parts.append("Judged by its title alone:")
    return f"{' '.join(parts)} “{quote}”", quote


def topic_summary(request: Request, paper: Paper, on_topic: Decision) -> str:
    """Which of the request's phrases the paper has, or for a weak match lacks."""
    if is_named(request, paper):
        return "The paper that the request names."
    if request.boolean:
        return "A hit of the query."
    if not request.topic:
        return (
            f"By {' and '.join(request.authors)}." if request.authors else "It passes the filters."
        )
    text = f" {' '.join(terms(paper.text))} "
    found: list[str] = []
    absent: list[str] = []
    for phrase in _PHRASE_BREAK.split(request.keywords):
        for is_content, group in groupby(phrase.split(), lambda word: bool(terms(word))):
            for part, occurs in _parts(list(group), text) if is_content else ():
                (found if occurs else absent).append(part)
    if strength := _STRENGTHS.get(on_topic):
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


@lru_cache(maxsize=2048)
def _closest_sentence(request: Request, paper: Paper) -> str:
    """The sentence with most of the request in it, by preference one on the paper's own work."""
    asked = set(terms(request.keywords))

    def closeness(sentence: str) -> float:
        shared = heft(asked.intersection(terms(sentence)))
        return (shared + 1) * (1.5 if OWN_CLAIM.search(sentence) else 1)

    return max(sentences(paper.abstract), key=closeness, default=paper.title)
