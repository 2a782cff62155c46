"""The part of a paper that the cross-encoder reads: its title, and the sentences that matter.

That tells wanted papers from others as well as the whole abstract does, in a third of the time.
"""

import re
from collections.abc import Callable, Iterable

from citewalk.core.paper import Paper
from citewalk.text.sentences import sentences
from citewalk.text.terms import distinct_terms, terms

OWN_CLAIM = re.compile(r"\b(?:we|our|this (?:paper|work|study)|results)\b", re.IGNORECASE)
_WORDS, _SLACK = 50, 5
_LONGEST_ABSTRACT = 50_000
_SAID_AGAIN, _OWN_WORK = 0.3, 0.05


def gist(keywords: str, paper: Paper, likeness: Callable[[str], float]) -> str:
    """`likeness` is a sentence's cosine with the request. Each pick adds most that is new."""
    room = max(_WORDS - len(paper.title.split()), _WORDS // 2)
    if len(paper.abstract.split(maxsplit=room + _SLACK)) <= room + _SLACK:
        return paper.text
    asked, parts = distinct_terms(keywords), sentences(paper.abstract[:_LONGEST_ABSTRACT])
    shared = [asked.intersection(terms(part)) for part in parts]
    appeal = [likeness(part) + _OWN_WORK * bool(OWN_CLAIM.search(part)) for part in parts]
    said, whole = set(terms(paper.title)), max(heft(asked), 1)

    def worth(place: int) -> float:
        news, again = shared[place] - said, shared[place] & said
        return appeal[place] + (heft(news) + _SAID_AGAIN * heft(again)) / whole

    chosen: dict[int, str] = {}
    while room > _SLACK and len(chosen) < len(parts):
        place = max((place for place in range(len(parts)) if place not in chosen), key=worth)
        words = parts[place].split()
        chosen[place] = " ".join(words[: room + _SLACK])
        room -= len(words)
        said |= shared[place]
    return Paper("", paper.title, " ".join(chosen[place] for place in sorted(chosen))).text


def heft(stems: Iterable[str]) -> int:
    """Longer words tend to be rarer."""
    return sum(min(len(stem), 8) for stem in stems)
