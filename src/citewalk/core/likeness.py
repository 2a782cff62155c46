"""How alike two records' titles, journals and pages are, as databases write them."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import OSA

from citewalk.core.paper import Paper
from citewalk.core.text import STOP_WORDS, content_words, words

# What databases append: "[Review] [42 refs]", "[French]", "LA: Chi", "<ORIGINAL> …".
_NOTE = re.compile(
    r"""(?<=[^\s"\[])[\s.]{0,9}(?:\[[^\[\]]{0,300}\][\s."]{0,9}){1,9}$
      | \[(?:published[ ])?(?:erratum|retraction|corrected|republished|reprint)[^\]].*
      | \s(?-i:LA|TO|OT):\s.* | <original>.*""",
    re.IGNORECASE | re.VERBOSE,
)
_NOTICE = re.compile(
    r"""^\W*(?:(?:author|publisher)\W?s?[ ])?(?:erratum|errata|corrigend\w+|retraction[ ]not\w+)\b
      | ^\W*(?:(?:author|publisher)\W?s?[ ])?(?:correction|retraction|addendum)(?:[ ]?:|[ ]to\b)
      | ^\W*(?:in[ ])?(?:reply|re[ ]?:|response[ ]?:|comments?(?:[ ]on\b|[ ]?:))
      | ^\W*response[ ]to[ ](?:["“‘']|(?:the[ ])?(?:letter|comment))
      | (?:[–—.:?;(\["]|[ -]-)\s?(?:(?:the[ ])?authors?\W?s?\W?[ ]|in[ ]|an?[ ]|invited[ ])?
        (?:repl(?:y|ies)|response|rejoinder|erratum|corrigendum|correction|(?<!\[)comment(?:ary)?)\W*$
      | \(vol\.?[ ]\d+,[ ]pg""",
    re.IGNORECASE | re.VERBOSE,
)
_NOTICE_TYPES = ("published erratum", "retraction of publication", "retraction notice")
_GREEK = re.compile("[\\u03b1-\\u03c9]")
_SIGNS = re.compile(r"(?<=\w)[+#]+")
_NUMERALS = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "v": "5", "vi": "6"}
_NUMBER = re.compile(r"\d{1,12}")
_LONGEST = 600  # characters of a title or a journal's name that are compared


class Titles(IntEnum):
    UNRELATED = 0
    SIBLINGS = 1
    """Alike but for a number or a sign: parts 1 and 2, C and C++."""
    REWORDED = 2
    EXTENDED = 3
    """One goes on where the other ends, or starts earlier: a subtitle, a translation."""
    MISSPELT = 4
    EQUAL = 5


class Place(NamedTuple):
    """Where a paper is printed, as numbers. What is unknown or unreadable is None."""

    volume: int | None
    issue: int | None
    first: int | None
    last: int | None


@lru_cache(maxsize=16_384)
def title_words(title: str) -> tuple[str, ...]:
    """Without a database's notes."""
    title = title[:_LONGEST]
    if "[" in title or "<" in title or ": " in title:
        title = _NOTE.sub("", title)
    if (
        not title.isascii() and len(_GREEK.findall(title)) < len(title) / 4
    ):  # "TNF-α" is "TNF-alpha"
        title = _GREEK.sub(
            lambda sign: f" {unicodedata.name(sign[0]).split()[-1].replace('MD', 'MBD')} ", title
        )
    return tuple(words(title))


def compare_titles(one: str, other: str) -> Titles:
    mine, theirs = sorted((title_words(one), title_words(other)), key=lambda w: len("".join(w)))
    short, long = "".join(mine), "".join(theirs)
    if not short:
        return Titles.EQUAL if one == other else Titles.UNRELATED
    if short == long:
        return Titles.EQUAL if _signs(one) == _signs(other) else Titles.SIBLINGS
    if _share(set(mine), set(theirs)) < 0.5 and OSA.distance(short, long, score_cutoff=2) > 2:
        return Titles.UNRELATED
    my_marks, their_marks = _marks(mine), _marks(theirs)
    if my_marks - their_marks and their_marks - my_marks:
        return Titles.SIBLINGS
    if my_marks == their_marks and long.isascii() and _is_misspelt(mine, theirs):
        return Titles.MISSPELT
    if len(mine) >= 3 and (long.startswith(short) or long.endswith(short)):
        return Titles.EXTENDED
    return Titles.REWORDED


def telling_words(title: str) -> int:
    """Chinese and Japanese have no spaces, and about two signs to a word."""
    telling = set(title_words(title)) - STOP_WORDS
    return sum(max(1, len(word) // 2) if "\u3040" <= word < "\ua000" else 1 for word in telling)


def is_notice(paper: Paper) -> bool:
    """Whether it is an erratum, a reply or the like, which repeats another paper's title."""
    typed = any(kind in paper.types for kind in _NOTICE_TYPES)
    return typed or bool(_NOTICE.search(paper.title[:_LONGEST]))


def overlap(one: str, other: str) -> float:
    """The share of the shorter text's words that the longer has."""
    return 1.0 if one == other else _share(set(words(one)), set(words(other)))


def _share(ones: set[str], others: set[str]) -> float:
    mine, theirs = ones - STOP_WORDS, others - STOP_WORDS
    return len(mine & theirs) / max(1, min(len(mine), len(theirs)))


def place_of(paper: Paper) -> Place:
    volume, issue = (_NUMBER.search(text) for text in (paper.volume, paper.issue))
    # Ovid writes "Suppl-5" for "S11-S15", which names no first page.
    start, _, end = paper.pages.replace("–", "-").partition("-")
    first, last = _NUMBER.search(start), _NUMBER.search(end)
    return Place(
        int(volume[0]) if volume else None,
        int(issue[0]) if issue else None,
        int(first[0]) if first else None,
        int(first[0][: -len(last[0])] + last[0]) if first and last else None,  # 1388-96
    )


def same_venue(one: str, other: str) -> bool:
    """Whether one name may abbreviate the other: "Dtsch Med Wochenschr", "NeurIPS"."""
    mine, theirs = (
        [word for word in content_words(name[:_LONGEST]) if word.isalpha()] for name in (one, other)
    )
    return _abbreviates("".join(mine), theirs) or _abbreviates("".join(theirs), mine)


def _abbreviates(letters: str, name: list[str]) -> bool:
    """Whether the letters fall into pieces that each shorten a later word of the name."""
    reached = {0}
    for word in name:
        for place in [p for p in reached if letters[p : p + 1] == word[0]]:
            for letter in word:
                if letters[place : place + 1] == letter:
                    reached.add(place := place + 1)
    return len(letters) in reached


def _signs(title: str) -> list[str]:
    return _SIGNS.findall(title[:_LONGEST])


def _marks(title: tuple[str, ...]) -> set[str]:
    """The numbers and lone letters, as in "part II", "GPT-4" and "hepatitis B"."""
    text = " ".join(_NUMERALS.get(word, word) for word in title)
    return {*_NUMBER.findall(text), *re.findall(r"\b[b-rt-z]\b", text)}


def _is_misspelt(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """One slip in a word is a spelling. Two make "hypotension" of "hypertension"."""
    if len(one) != len(other):
        return OSA.distance("".join(one), "".join(other)) <= 1
    slips = [(a, b) for a, b in zip(one, other, strict=True) if a != b]
    return len(slips) <= 1 + len(one) // 5 and all(
        _NUMERALS.get(a, a) == _NUMERALS.get(b, b)
        or (min(len(a), len(b)) >= 4 and a[0] == b[0] and OSA.distance(a, b) == 1)
        for a, b in slips
    )
