"""Checks a request's conditions as well as words alone can."""

import re

from citewalk.core.paper import Paper
from citewalk.core.request import CriterionVerdict, Request
from citewalk.core.text import sentences
from citewalk.library.terms import terms
from citewalk.search.understanding import PUBLICATION_KIND

_KIND = re.compile(rf"(?:an? )?({PUBLICATION_KIND})(?: papers?| articles?)?", re.IGNORECASE)
_OVERVIEW = re.compile(r"(?:literature )?(?:survey|review|overview)s?", re.IGNORECASE)
_OVERVIEW_TITLE = re.compile(
    r"(?:^|\b(?:an?|the) |: )(?:[\w-]+ ){0,3}?(?<!peer )(?<!code )(?:survey|review|overview)"
    r"(?:$|[:.,]| (?:of|on|and|for|from|with|in)\b)|\bmeta-analysis\b",
    re.IGNORECASE,
)
_OVERVIEW_CLAIM = re.compile(
    r"\b(?:this|our) (?:[\w-]+ ){0,2}(?:survey|review)\b"
    r"|\b(?:we|this (?:paper|article|work)) (?:\w+ly )?(?:surveys?|reviews?)\b"
    r"|\b(?:comprehensive|systematic|thorough|literature) (?:survey|review|overview)\b",
    re.IGNORECASE,
)
_DENIAL = re.compile(r"\b(?:without|no|not|unlike|instead of|rather than)\b[^,;.]*", re.IGNORECASE)
_GENERIC = frozenset(terms("paper study use using based involve include work method about report"))


def check_criteria(request: Request, paper: Paper) -> tuple[CriterionVerdict, ...]:
    """Words can show that a paper meets a criterion, never that it does not."""
    criteria = [(text, True) for text in request.must] + [
        (text, False) for text in request.must_not
    ]
    found = ((text, wanted, _evidence(text, paper)) for text, wanted in criteria)
    return tuple(
        CriterionVerdict(text, wanted, "not stated" if quote is None else "met", quote or "")
        for text, wanted, quote in found
    )


def is_publication_kind(criterion: str) -> bool:
    return bool(_KIND.fullmatch(criterion))


def _evidence(criterion: str, paper: Paper) -> str | None:
    """A quote that shows the criterion; "" if the record's type does; None if nothing does."""
    if kind := _KIND.fullmatch(criterion):
        return _evidence_of_kind(kind[1], paper)
    wanted = set(terms(criterion)) - _GENERIC or set(terms(criterion))
    passages = [paper.title, *sentences(paper.abstract)]
    denying = bool(_DENIAL.search(criterion))
    stated = [wanted & set(terms(text if denying else _DENIAL.sub("", text))) for text in passages]
    needed = len(wanted) if len(wanted) <= 3 else len(wanted) * 3 // 4
    if not wanted or len(set().union(*stated)) < needed:
        return None
    return max(zip(passages, stated, strict=True), key=lambda pair: len(pair[1]))[0]


def _evidence_of_kind(kind: str, paper: Paper) -> str | None:
    if _OVERVIEW.fullmatch(kind):
        if _OVERVIEW_TITLE.search(paper.title):
            return paper.title
        claim = next(filter(_OVERVIEW_CLAIM.search, sentences(paper.abstract)), None)
        return claim or ("" if any("review" in name.split() for name in paper.types) else None)
    wanted = set(terms(kind))
    if wanted <= set(terms(paper.title)):
        return paper.title
    return "" if any(wanted <= set(terms(name)) for name in paper.types) else None
