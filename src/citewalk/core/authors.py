"""Whether two spellings are one person's name, and two lists the same people."""

import re
from collections.abc import Sequence
from functools import lru_cache

from rapidfuzz.distance import OSA

from citewalk.core.text import words

_GENERATION = re.compile(r",? (?:Jr|Sr|II|III)\b\.?")
_GROUP = re.compile(r"\b(?:group|consortium|collaborat|committee|investigators|team|anon)", re.I)
_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa", "æ": "ae"})
_COMPARED = 8
_LONGEST = 200


def same_person(one: str, other: str) -> bool:
    """Whether two spellings, such as "Hoiby N" and "Niels Høiby", may be one person's."""
    return bool(surname(one)) and surname(one) == surname(other) and _initials_fit(one, other)


def fits_name(wanted: str, author: str) -> bool:
    """Whether `wanted` ("Bengio", "Y. Bengio", "Yoshua Bengio") may mean this author."""
    if set(words(wanted)) <= set(words(author)):
        return True
    firsts = ["".join(_given_names(name)[:1]) for name in (wanted, author)]
    return same_person(wanted, author) and 0 < min(map(len, firsts)) <= 2


def shared_authors(ones: Sequence[str], others: Sequence[str]) -> int | None:
    """How many of the leading authors agree; None if the lists can't be compared.

    It is 0 unless the first authors agree, or else most of the rest, since exports garble names.
    """
    mine, theirs = (
        [name[:_LONGEST] for name in names[:_COMPARED] if not _GROUP.search(name)]
        for names in (ones, others)
    )
    if not (mine and theirs):
        return 1 if ones and others and words(ones[0]) == words(others[0]) else None
    if _is_latin(mine[0]) != _is_latin(theirs[0]):
        return None
    mine, theirs = sorted((mine, theirs), key=len)
    shared = sum(any(_written_alike(name, other) for other in theirs) for name in mine)
    most = shared >= 2 and 2 * shared >= len(mine)
    return shared if most or _written_alike(mine[0], theirs[0]) else 0


def _written_alike(one: str, other: str) -> bool:
    """Also with the parts swapped, a letter lost, or only part of a double surname."""
    mine, theirs = surname(one), surname(other)
    if mine == theirs or surname(one.translate(_SPELT_OUT)) == surname(other.translate(_SPELT_OUT)):
        return bool(mine) and _initials_fit(one, other)
    if _is_swapped(one, other) or _is_swapped(other, one):
        return True
    families = ["".join(words(name.partition(",")[0])) for name in (one, other)]
    slips = max(1, one.count("?"), other.count("?"))  # an export's stand-in for an accent
    is_slip = max(map(len, families)) >= 5 and OSA.distance(*families) <= slips
    is_part = any(a in words(b.partition(",")[0]) for a, b in ((mine, other), (theirs, one)))
    return "," in one and "," in other and (is_slip or is_part) and _initials_fit(one, other)


def _is_swapped(one: str, other: str) -> bool:
    """ "Ching-yi, Wu" is "Wu, C. Y."."""
    family, initials = surname(other), {word[0] for word in _given_names(other)}
    rest = [word for word in words(one) if word != family]
    return len(family) > 1 and family in words(one) and bool(rest) and rest[0][0] in initials


def _initials_fit(one: str, other: str) -> bool:
    mine, theirs = ({word[0] for word in _given_names(name)} for name in (one, other))
    return not (mine and theirs) or not mine.isdisjoint(theirs)


def _is_latin(name: str) -> bool:
    return any(letter.isascii() and letter.isalpha() for letter in name)


@lru_cache(maxsize=4_096)
def surname(name: str) -> str:
    name = _GENERATION.sub("", name)
    if "," in name:
        return "".join(words(name.partition(",")[0])[-1:])
    parts = name.replace(".", " ").replace("-", " ").split()
    while len(parts) > 1 and parts[-1].isupper() and len(parts[-1]) <= 3:
        parts.pop()  # MEDLINE puts the initials last
    return "".join(words(" ".join(parts))[-1:])


def _given_names(name: str) -> list[str]:
    return [word for word in words(name) if word != surname(name)]
