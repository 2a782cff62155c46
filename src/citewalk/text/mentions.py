"""Finds what a paper's related-work text says of each work that it cites."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from citewalk.core.paper import Mention, Reference
from citewalk.core.text import fold, shorten
from citewalk.text.sentences import sentences

_BRACKET = re.compile(r"\[([^][]{1,200})\]")
_RANGE = re.compile(r"(\d{1,4}) ?[-–—] ?(\d{1,4})")
_NAME = r"[^\W\d_][\w'’-]{1,40}"
_AUTHOR_YEAR = re.compile(
    rf"(?<![\w'’-])({_NAME})(?: et al\.?| (?:and|&) {_NAME})?,? [(\[]?"
    r"(\d{4}[a-z]?(?:[,;] ?(?:\d{4}[a-z]?|[a-z]\b)){0,8})"
)
_ASIDE = re.compile(r"\[[^][]{1,200}\]|\((?=[^()]*[^\W\d]{2})(?=[^()]*\b\d{4})[^()]*\)")
_SPOKEN_OF = re.compile(r"(?:^|[,(]|\b(?:by|in|of|as|and|to|from))\0|\b(?:19|20)\d\d[a-z]?\b", re.I)
_LONGEST_RANGE = 30
_MENTIONS = 3
_SENTENCE_CHARACTERS = 500
_OPENING_CHARACTERS = 200


def with_mentions(references: Sequence[Reference], related_work: str) -> tuple[Reference, ...]:
    """The bibliography with its citing sentences. A marker that two entries share names neither."""
    found: defaultdict[str, list[Mention]] = defaultdict(list)
    for paragraph in related_work.splitlines():
        parts = sentences(paragraph)
        for sentence in parts:
            for marker in set(_markers(sentence)):
                opening = shorten(parts[0], _OPENING_CHARACTERS)
                found[marker].append(Mention(shorten(sentence, _SENTENCE_CHARACTERS), opening))
    markers = [fold(reference.marker) for reference in references]
    uses = Counter(markers)
    return tuple(
        replace(reference, mentions=tuple(found[marker][:_MENTIONS]))
        if uses[marker] == 1 and marker in found
        else reference
        for reference, marker in zip(references, markers, strict=True)
    )


def without_citations(sentence: str) -> str:
    """With no "[3]" or "(Li, 2020)" left in it; "" if it needs one, as in "Li (2020) found"."""
    marked = re.sub(r"\s*\0(?:[\s,;–-]*\0)*", "\0", _ASIDE.sub("\0", sentence))
    if _SPOKEN_OF.search(marked):
        return ""
    return re.sub(r"\s+(?=[,.;:])", "", marked.replace("\0", ""))


def _markers(sentence: str) -> Iterator[str]:
    """ "[3, 5-7]" gives 3, 5, 6 and 7, and "Li et al. (2020a,b)" gives li 2020a and li 2020b."""
    for inside in _BRACKET.findall(sentence):
        for key in map(str.strip, re.split("[,;]", inside)):
            if (span := _RANGE.fullmatch(key)) and int(span[2]) - int(span[1]) <= _LONGEST_RANGE:
                yield from map(str, range(int(span[1]), int(span[2]) + 1))
            elif key:
                yield fold(key)
    for name, years in _AUTHOR_YEAR.findall(sentence):
        year = ""
        for part in re.split("[,;] ?", years):
            year = part if part[0].isdigit() else year[:4] + part
            yield f"{fold(name)} {year}"
