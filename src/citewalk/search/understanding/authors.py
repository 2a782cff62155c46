"""The authors that a request asks for."""

import re
from collections.abc import Callable

from citewalk.core.text import STOP_WORDS, words
from citewalk.search.understanding.framing import without_framing
from citewalk.search.understanding.phrases import ABOUT, PAPERS, tidy

# Three capitals in a row make an acronym ("NASA", "RNA-seq"), not a name.
_PART = r"(?![A-Z]{3})[^\W\d_a-z][\w'’-]*\.?"
_NAME = rf"{_PART}(?: (?:(?:van|von|de|der|den|da|di|le|la) )*{_PART}){{0,3}}"
_BY_AUTHORS = re.compile(
    rf"(?:(?i:\b{PAPERS} (?:written |authored |published )?by|\bauthored by|\bauthor:)|^[Bb]y) ?"
    rf"(?P<names>{_NAME}(?:(?:,? and |, ){_NAME}){{0,9}})(?: et al\b\.?)?"
    # "Smith et al. found that" goes on to ask for other people's papers.
    rf"|\b(?P<lead>{_PART}) et al\b\.?+(?! (?:\w+ed|found|shown?|claim|argue|report|have|has)\b)"
)
_LONGEST_NAME_LOOKUP = 16


def take_authors(text: str) -> tuple[str, tuple[str, ...]]:
    match = _BY_AUTHORS.search(text)
    # So does "work that builds on Smith et al."
    if match is None or (match["lead"] and without_framing(text[: match.start()])):
        return text, ()
    names = re.split(r",? and |, ", (match["names"] or match["lead"]).rstrip("."))
    rest = re.sub(rf"^(?:{PAPERS} )?(?:{ABOUT} )?", "", text[match.end() :].lstrip(" ,:"))
    return tidy(f"{text[: match.start()]} papers on {rest}".removesuffix(" on ")), tuple(names)


def take_bare_author(topic: str, is_author: Callable[[str], bool]) -> tuple[str, tuple[str, ...]]:
    """A name that opens or closes a short request, as in "Yoshua Bengio attention"."""
    parts = topic.split()
    if len(parts) > _LONGEST_NAME_LOOKUP:
        return topic, ()
    for size in (3, 2, 1):
        for name, rest in ((parts[:size], parts[size:]), (parts[-size:], parts[:-size])):
            spelt = re.sub(r"['’]s$", "", " ".join(name)).strip(",")
            full = [word for word in words(spelt) if len(word) > 1]
            plausible = len(name) == size and STOP_WORDS.isdisjoint(full) and len(full) > bool(rest)
            if plausible and is_author(spelt):
                return without_framing(re.sub(r" (by|from)$", "", " ".join(rest))), (spelt,)
    return topic, ()
