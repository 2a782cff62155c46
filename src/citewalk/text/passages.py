"""Fits a paper's text into a prompt, and finds a model's quotes in it again."""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Sequence

from citewalk.core.text import content_words, fold
from citewalk.text.sentences import sentences

_LONGEST_PASSAGE = 700
_STEM_LETTERS = 6
_SHORTEST_QUOTE = 8
_WORD = re.compile(r"[^\W_]+")
_ELLIPSIS = re.compile(r"\[?(?:\.{3}|…)\]?")


def passages(text: str) -> list[str]:
    """The sentences of `text`, with overlong ones in parts. Each is an exact substring."""
    return [
        part
        for line in text.splitlines()
        for sentence in sentences(line)
        for part in (
            [sentence]
            if len(sentence) <= _LONGEST_PASSAGE
            else textwrap.wrap(
                sentence, _LONGEST_PASSAGE, expand_tabs=False, replace_whitespace=False
            )
        )
    ]


def stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:_STEM_LETTERS] for word in content_words(text)}


def coverage(focus: str, texts: Sequence[str]) -> list[float]:
    """The share of `focus` that each text holds. Words that few of them hold count for more."""
    wanted = stems(focus)
    held = [stems(text) & wanted for text in texts]
    holders = Counter(stem for each in held for stem in each)
    weight = {stem: math.log(1 + len(texts) / (1 + holders[stem])) for stem in wanted}
    total = math.fsum(weight.values()) or 1.0
    return [math.fsum(weight[stem] for stem in each) / total for each in held]


def excerpt(text: str, focus: str, length: int) -> str:
    """All of `text` if it fits in `length` characters, else its passages nearest to `focus`."""
    if len(text) <= length:
        return text
    parts = passages(text)
    scores = coverage(focus, parts)
    kept: list[int] = []
    for place in sorted(range(len(parts)), key=lambda place: -scores[place]):
        if not kept:
            parts[place] = parts[place][: length - 3]
        if len(parts[place]) + 3 <= length:
            kept.append(place)
            length -= len(parts[place]) + 3
    return " ".join(
        ("" if not place or place - 1 in kept else "… ") + parts[place] for place in sorted(kept)
    )


def find_words(phrase: str, text: str) -> str:
    """The substring of `text` that has the words of `phrase`, whatever its case and punctuation."""
    wanted = " ".join(map(fold, _WORD.findall(phrase)))
    found = list(_WORD.finditer(text))
    line = " " + " ".join(fold(word[0]).replace(" ", "") for word in found) + " "
    if not wanted or (offset := line.find(f" {wanted} ")) < 0:
        return ""
    first = line.count(" ", 0, offset)
    return text[found[first].start() : found[first + wanted.count(" ")].end()]


def locate_quote(quote: str, texts: Sequence[str]) -> str:
    """The paper's own words for a model's quote, or "" if the paper doesn't have them.

    Of a quote with gaps, every piece must occur, and the longest is given.
    """
    pieces = [piece for piece in _ELLIPSIS.split(quote) if _WORD.search(piece)]
    found = [
        next(filter(None, (find_words(piece, text) for text in texts)), "") for piece in pieces
    ]
    longest = max(found, key=len, default="")
    telling = len(longest) >= _SHORTEST_QUOTE or not longest.islower()  # "BERT" is, "the" is not
    return longest if all(found) and telling and content_words(longest) else ""
