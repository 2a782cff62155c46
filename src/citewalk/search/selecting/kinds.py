"""Conditions on the kind of a publication, which its record tells and its body does not."""

import re

from citewalk.core.paper import Paper
from citewalk.search.understanding.phrases import PUBLICATION_KIND
from citewalk.text.sentences import sentences

_NAMING = r"(?:be |is |are )?(?:an? )?{}(?: papers?| articles?)?"
_KIND = re.compile(
    _NAMING.format(rf"(?:{PUBLICATION_KIND}|(?:[\w-]+ ){{0,3}}trials?)"), re.IGNORECASE
)
_OVERVIEW = re.compile(
    _NAMING.format("(?:literature )?(?:survey|review|overview)s?"), re.IGNORECASE
)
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
    r"|\bthis (?:paper|article) (?:\w+ ){0,2}reviews\b"
    r"|\ba (?:comprehensive|systematic|thorough) (?:literature )?(?:survey|review|overview)\b",
    re.IGNORECASE,
)
_RCT = re.compile(r"\bRCT(?=s?\b)", re.IGNORECASE)


def is_kind(condition: str) -> bool:
    return bool(_KIND.fullmatch(condition))


def is_overview(condition: str) -> bool:
    return bool(_OVERVIEW.fullmatch(condition))


def overview_quote(paper: Paper) -> str | None:
    """Where a survey or review says that it is one; "" if only its record does; else None.

    They announce themselves in a few set ways, so no model is needed for this commonest condition.
    """
    if _OVERVIEW_TITLE.search(paper.title):
        return paper.title
    by_record = any("review" in name.lower().split() for name in paper.types)
    return next(
        filter(_OVERVIEW_CLAIM.search, sentences(paper.abstract)), "" if by_record else None
    )


def spelt_out(text: str) -> str:
    """The small models don't know this abbreviation, and papers seldom define it."""
    return _RCT.sub("randomised controlled trial", text)
