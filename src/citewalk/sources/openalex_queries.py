"""Searches and filters in OpenAlex's syntax, within its limits."""

import re
from collections.abc import Sequence
from itertools import pairwise
from urllib.parse import quote

from citewalk.core.dates import DateRange
from citewalk.core.ids import scheme_of
from citewalk.sources.live import bare, chunks
from citewalk.sources.wording import days_of, phrase, title_words

PAGE = 100
_MAX_SEARCH_LENGTH = 1400
_MAX_ESCAPED_LENGTH = 3300
_MAX_PHRASE_LENGTH = 80
_PLAIN_OPERATORS = 5
_TERMS_ALL_REQUIRED = 4
_FEW_ENOUGH_FOR_SINGLES = 8
_FILTERS = {"openalex": "ids.openalex", "pmid": "ids.pmid", "doi": "doi", "arxiv": "doi"}
_OPERATOR = re.compile(r"\b(?:AND|OR|NOT)\b")
_QUOTE_OR_WILDCARD = re.compile(r'["“”„*?~]')
_ENDS_LIKE_AN_OPERATOR = re.compile(r'[^\s)"](?:and|not)\s*$', re.IGNORECASE)


def word_search(terms: Sequence[str]) -> dict[str, str]:
    """Citations lift a work's rank, so matching any one word would bring up unrelated classics."""
    if len(terms) <= _TERMS_ALL_REQUIRED:
        text = _all_of(terms)
    else:
        pairs = pairwise(map(phrase, terms[:12]))
        text = " OR ".join(f"({one} AND {other})" for one, other in pairs)
    return {"search.title_and_abstract": text} if text else {}


def narrower_word_search(terms: Sequence[str]) -> dict[str, str]:
    """The longest words, which tend to be the rarest, or with few words the titles alone."""
    if len(terms) > _TERMS_ALL_REQUIRED:
        return word_search(sorted(terms, key=len, reverse=True)[:_TERMS_ALL_REQUIRED])
    return {"search.title": _all_of(terms)}


def semantic_search(parts: Sequence[str]) -> dict[str, str]:
    text = ". ".join(filter(None, map(title_words, parts)))[:_MAX_SEARCH_LENGTH]
    while len(quote(text)) > _MAX_ESCAPED_LENGTH:
        text = text[: len(text) * 9 // 10]
    return {"search.semantic": text}


def title_search(titles: Sequence[str]) -> dict[str, str]:
    """By their openings, since a search may hold only three long phrases."""
    phrases = [f'"{_opening(title_words(title))}"' for title in titles]
    while len(quote(" OR ".join(phrases))) > _MAX_ESCAPED_LENGTH:
        phrases.pop()
    return {"search.title": " OR ".join(phrases)}


def kept_whole(text: str) -> str:
    """From a search with any syntax the service cuts a last "and" or "not", even in "England"."""
    has_syntax = _OPERATOR.search(text) or _QUOTE_OR_WILDCARD.search(text)
    return f"({text.strip()})" if has_syntax and _ENDS_LIKE_AN_OPERATOR.search(text) else text


def is_heavy(text: str) -> bool:
    """Whether the search falls under the stricter rate limit."""
    return len(_OPERATOR.findall(text)) > _PLAIN_OPERATORS


def any_of(ids: Sequence[str]) -> str:
    return f"{_FILTERS[scheme_of(ids[0])]}:" + "|".join(map(value_of, ids))


def value_of(id: str) -> str:
    return f"10.48550/arxiv.{bare(id)}" if scheme_of(id) == "arxiv" else bare(id)


def id_batches(ids: Sequence[str]) -> list[Sequence[str]]:
    """The lists that are worth a credit, most promising first."""
    batches: list[Sequence[str]] = []
    for name in dict.fromkeys(_FILTERS.values()):
        # Even escaped, these characters are operators inside a filter.
        fit = [id for id in ids if _FILTERS[scheme_of(id)] == name and not set(id) & set(",|+")]
        length = sum(len(quote(value_of(id), safe="")) + 3 for id in fit)
        size = min(PAGE, max(1, len(fit) * _MAX_ESCAPED_LENGTH // max(length, 1)))
        batches += (part for part in chunks(fit, size) if len(part) > _FEW_ENOUGH_FOR_SINGLES)
    return sorted(batches, key=lambda batch: ids.index(batch[0]))


def dated(dates: DateRange) -> list[str]:
    first, last = days_of(dates)
    bounds = (
        (dates.after, f"from_publication_date:{first}"),
        (dates.before, f"to_publication_date:{last}"),
    )
    return [text for bound, text in bounds if bound]


def in_years(dates: DateRange) -> list[str]:
    """Search by meaning takes only years."""
    first, last = days_of(dates)
    if dates.after and dates.before:
        return [f"publication_year:{first.year}-{last.year}"]
    bound = f">{first.year - 1}" if dates.after else f"<{last.year + 1}"
    return [f"publication_year:{bound}"] if dates else []


def _all_of(terms: Sequence[str]) -> str:
    return kept_whole(" ".join(map(phrase, terms)))


def _opening(words: str) -> str:
    if len(words) <= _MAX_PHRASE_LENGTH:
        return words
    return words[: _MAX_PHRASE_LENGTH + 1].rpartition(" ")[0] or words[:_MAX_PHRASE_LENGTH]
