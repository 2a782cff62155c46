"""Compares answers as PaperSearchQA and SQuAD do. Exact match is also the reward in training."""

import re
import string
from collections import Counter
from collections.abc import Iterable, Sequence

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


def list_f1(given: Sequence[str], items: Sequence[Sequence[str]]) -> float:
    """Each item is found at most once, by any of its synonyms."""
    found = sum(any(exact_match(answer, item) for answer in given) for item in items)
    right = sum(any(exact_match(answer, item) for item in items) for answer in given)
    return 2 * min(found, right) / (len(given) + len(items))


def macro_f1(pairs: Sequence[tuple[str | None, str]]) -> float:
    """Over the true labels, for pairs of the answer given and the true one. None is wrong."""
    given, true = ([normalise(each or "") for each in side] for side in zip(*pairs, strict=True))
    right = Counter(mine for mine, theirs in zip(given, true, strict=True) if mine == theirs)
    labels = set(true)
    return sum(2 * right[n] / (given.count(n) + true.count(n)) for n in labels) / len(labels)
