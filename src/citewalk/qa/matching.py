"""Compares answers as PaperSearchQA and SQuAD do. Exact match is also the reward in training."""

import re
import string
from collections import Counter
from collections.abc import Iterable

_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(?:a|an|the)\b")


def normalise(answer: str) -> str:
    """So "IL-6" equals "IL6" but not "IL 6", and "vitamin A" equals "vitamin"."""
    return " ".join(_ARTICLES.sub(" ", answer.lower().translate(_PUNCTUATION)).split())


def exact_match(answer: str | None, accepted: Iterable[str]) -> float:
    """1 if the answer is one of the accepted synonyms. An empty one never is."""
    given = normalise(answer or "")
    return float(bool(given) and given in map(normalise, accepted))


def token_f1(answer: str | None, accepted: Iterable[str]) -> float:
    given = Counter(normalise(answer or "").split())
    synonyms = (Counter(normalise(synonym).split()) for synonym in accepted)
    return max(
        (2 * (given & each).total() / (given.total() + each.total()) for each in synonyms if each),
        default=0.0,
    )
