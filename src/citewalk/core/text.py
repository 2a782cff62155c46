"""Cleaning and comparing the English text of papers and requests."""

import re
import unicodedata
from functools import lru_cache

STOP_WORDS = frozenset(
    """a about above after again against all also am among an and any are as at be because been
    before being between both but by can could did do does doing during each either for from
    further had has have having he her here him his how however i if in into is it its itself just
    may me might more most much must my no nor not of on once one only onto or other our out own s
    same she should so some such t than that the their them then there these they this those
    through thus to too until up upon us very via was we were what when where whether which while
    who whom whose why will with within without would you your""".split()  # noqa: SIM905
)

# Control characters can drive a terminal, direction overrides can disguise text, and lone
# surrogates can't be stored.
_UNSAFE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff\ud800-\udfff]"
)
_STROKES = str.maketrans("øłđ", "old")  # these letters have no decomposed form
_WORD = re.compile(r"[^\W_]+")


def clean(text: str) -> str:
    """One line of text that is safe to store and to print."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    return text if text.isprintable() else " ".join(_UNSAFE.sub("", text).split())


def fold(text: str) -> str:
    """Lower case without accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text)
    return (
        "".join(letter for letter in letters if not unicodedata.combining(letter))
        .casefold()
        .translate(_STROKES)
    )


def words(text: str) -> list[str]:
    return _WORD.findall(fold(text))


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in STOP_WORDS]


@lru_cache(maxsize=16_384)  # an import and a ranking each ask for a title several times
def title_key(title: str) -> str:
    """What two spellings of one title share. Digits stay, so "GPT-3" and "GPT-4" differ."""
    return "".join(words(title))


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
