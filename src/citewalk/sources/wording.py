"""The parts of a plain request that can stand in any service's query without acting as syntax."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from citewalk.core.dates import DateRange
from citewalk.core.text import STOP_WORDS, words
from citewalk.formats.fields.names import name_parts

_TERM = re.compile(r"[^\W_]+(?:[-.][^\W_]+)*")
_TITLE_WORD = re.compile(r"[^\W_]+(?:[-.'][^\W_]+)*")
_OPERATORS = frozenset({"AND", "OR", "NOT"})
_MAX_TERMS = 24
_MAX_TERM_LENGTH = 60
_MAX_TERMS_ALL_REQUIRED = 6


def terms_of(text: str) -> list[str]:
    """The words that carry meaning, in lower case. "IL-6" stays whole and "T cell" keeps its T."""
    terms = (
        match[0].lower()
        for match in _TERM.finditer(text)
        if len(match[0]) <= _MAX_TERM_LENGTH
        and (match[0].lower() not in STOP_WORDS or _is_name(match, text))
    )
    return [*dict.fromkeys(terms)][:_MAX_TERMS]


def phrase(term: str) -> str:
    return term if term.isalnum() else f'"{term}"'


def strict_then_loose(terms: Sequence[str]) -> list[str]:
    """Boolean queries to try in turn. Requiring every word of a long question finds nothing."""
    strict = [" AND ".join(terms)] if len(terms) <= _MAX_TERMS_ALL_REQUIRED else []
    return [*strict, " OR ".join(terms)] if len(terms) > 1 else strict


def all_of(clauses: Iterable[str]) -> str:
    return " AND ".join(f"({clause})" for clause in clauses if clause)


def surnames(authors: Iterable[str]) -> list[str]:
    """Services spell given names in many ways, so those are compared afterwards."""
    families = (words(name_parts(name)[0]) for name in authors)
    return [max(family, key=len) for family in families if family]


def spelt_out(author: str) -> str:
    """The words of a name that are more than initials."""
    return " ".join(word for word in words(" ".join(name_parts(author)[::-1])) if len(word) > 1)


def with_initial(author: str) -> str:
    """A name as MEDLINE files it, such as "okafor a"."""
    family, given = map(words, name_parts(author))
    return " ".join((*family, *(word[0] for word in given[:1] if family)))


def title_words(title: str) -> str:
    """A title that is safe between quotes, with the punctuation inside its words kept."""
    return " ".join(_TITLE_WORD.findall(title.replace("’", "'"))).lower()


def days_of(dates: DateRange) -> tuple[date, date]:
    """The first and the last day to ask for, both inclusive.

    Services file a paper with only a year under 1 January, and such a paper may lie after any day
    of that year. Asking from then would crowd out the wanted days, so those few are not found.
    """
    last = dates.before - timedelta(days=1) if dates.before else date(2999, 12, 31)
    return dates.after or min(date(1800, 1, 1), last), last


def _is_name(match: re.Match[str], text: str) -> bool:
    word = match[0]
    opens_sentence = word in ("A", "I") and text[max(match.start() - 2, 0) : match.start()] in (
        "",
        ". ",
        ": ",
    )
    return word.isupper() and word not in _OPERATORS and not opens_sentence and not text.isupper()
