"""Checks a request's conditions as well as words alone can."""

import re

from citewalk.core.paper import Paper
from citewalk.core.request import CriterionVerdict, Request
from citewalk.search.understanding.phrases import PUBLICATION_KIND
from citewalk.text.sentences import sentences
from citewalk.text.terms import terms

_KIND = re.compile(
    rf"(?:be |is |are )?(?:an? )?({PUBLICATION_KIND})(?: papers?| articles?)?", re.IGNORECASE
)
_OVERVIEW = re.compile(r"(?:literature )?(?:survey|review|overview)s?", re.IGNORECASE)
_OVERVIEW_TITLE = re.compile(
    r"(?:^|\b(?:an?|the) |: )(?:[\w-]+ ){0,3}?(?<!peer )(?<!code )(?:survey|review|overview)"
    r"(?:$|[:.,]| (?:of|on|and|for|from|with|in)\b)|\bmeta-analysis\b",
    re.IGNORECASE,
)
_OVERVIEW_CLAIM = re.compile(
    r"\b(?:this|our) (?:(?:comprehensive|systematic|literature|narrative|scoping) )*"
    r"(?:survey|review)\b"
    r"|\b(?:we|this (?:paper|article|work)) "
    r"(?:surveys?|(?:systematically|comprehensively) reviews?)\b"
    r"|\ba (?:comprehensive|systematic|thorough) (?:literature )?(?:survey|review|overview)\b",
    re.IGNORECASE,
)
# Spellings and plurals that stemming does not unite.
_SPELLINGS = [
    (re.compile(variant, re.IGNORECASE), usual)
    for variant, usual in (
        (r"(?<=\w{3})is(?=(?:e[ds]?|ing|ation)\b)", "iz"),
        (r"yses\b", "ysis"),
        (r"\bmice\b", "mouse"),
        (r"\bchildren\b", "child"),
        (r"\b(wo)?men\b", r"\1man"),
    )
]
_OWN_WORK = re.compile(r"\b(?:we|this|our|was (?:conducted|performed))\b", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:without|no|not|unlike|instead of|rather than)\b[^,;.]*", re.IGNORECASE)
_GENERIC = frozenset(terms("paper study use using based involve include work method about report"))


def check_criteria(request: Request, paper: Paper) -> tuple[CriterionVerdict, ...]:
    """Words can show that a paper meets a criterion, never that it does not."""
    criteria = [(text, True) for text in request.must] + [
        (text, False) for text in request.must_not
    ]
    found = ((text, wanted, _evidence(text, paper, wanted=wanted)) for text, wanted in criteria)
    return tuple(
        CriterionVerdict(text, wanted, "not stated" if quote is None else "met", quote or "")
        for text, wanted, quote in found
    )


def is_publication_kind(criterion: str) -> bool:
    return bool(_KIND.fullmatch(criterion))


def _evidence(criterion: str, paper: Paper, *, wanted: bool) -> str | None:
    """A quote that shows the criterion; "" if the record's type does; None if nothing does.

    A wrong exclusion loses a paper, so it needs its words side by side in one sentence.
    """
    if kind := _KIND.fullmatch(criterion):
        return _evidence_of_kind(kind[1], paper)
    asked = set(_terms(criterion)) - _GENERIC or set(_terms(criterion))
    if not asked:
        return None
    denying = bool(_DENIAL.search(criterion))
    passages = {
        text: _terms(text if denying else _DENIAL.sub("", text))
        for text in (paper.title, *sentences(paper.abstract))
    }
    if not wanted:
        return next((text for text, found in passages.items() if _side_by_side(asked, found)), None)
    needed = len(asked) if len(asked) <= 3 else len(asked) * 3 // 4
    if len(asked & set().union(*passages.values())) < needed:
        return None
    return max(passages, key=lambda text: len(asked.intersection(passages[text])))


def _evidence_of_kind(kind: str, paper: Paper) -> str | None:
    asked = set(_terms(kind))
    if _OVERVIEW.fullmatch(kind):
        asked, titled = {"review"}, bool(_OVERVIEW_TITLE.search(paper.title))
        claims = filter(_OVERVIEW_CLAIM.search, sentences(paper.abstract))
    else:
        titled = _side_by_side(asked, _terms(paper.title))
        own = (text for text in sentences(paper.abstract) if _OWN_WORK.search(text))
        claims = filter(lambda text: len(asked) > 1 and _side_by_side(asked, _terms(text)), own)
    if claim := paper.title if titled else next(claims, None):
        return claim
    return "" if any(asked <= set(_terms(name)) for name in paper.types) else None


def _side_by_side(asked: set[str], found: list[str]) -> bool:
    """Whether the terms stand together, give or take one, and not as in "non-small cell"."""
    return any(
        term in asked
        and asked.issubset(found[start : start + len(asked) + 1])
        and "non" not in found[max(start - 1, 0) : start]
        for start, term in enumerate(found)
    )


def _terms(text: str) -> list[str]:
    for variant, usual in _SPELLINGS:
        text = variant.sub(usual, text)
    return terms(text)
