"""Writes the built-in Crawler's searches."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from citewalk.core.paper import Paper
from citewalk.core.request import Request
from citewalk.core.text import STOP_WORDS, content_words, words
from citewalk.text.sentences import sentences
from citewalk.text.terms import terms

_TOKEN = re.compile(r"[^\W_][\w+#'’-]*|[,;:.?!()]")
_SHORT_REQUEST = 3
_DEFINED_ACRONYM = re.compile(r" \(([A-Z][A-Za-z]{0,5}[A-Z])s?\)")
_LONGEST_LONG_FORM = 120


def parts_of(request: Request, most: int) -> list[str]:
    """The searches that go with the main one: up to `most` for conditions, and for sub-queries.

    The keywords lack what the topic negates, but "without fine-tuning" may be a paper's own words.
    """
    conditions = [f"{request.keywords} {wish}" for wish in request.prefer]
    if len(request.must) > 1:
        conditions += [f"{request.topic} {each}" for each in request.must]
    negates = not set(terms(request.topic)) <= set(terms(request.keywords))
    return [*[request.topic] * negates, *conditions[:most], *sub_queries(request.keywords, most)]


def sub_queries(keywords: str, most: int) -> list[str]:
    """Distinct, shorter searches that each keep a part of a long request."""
    if len(content_words(keywords)) <= _SHORT_REQUEST:
        return []
    parts = [part for text in sentences(keywords) for part in re.split(r"[;:]", text)]
    parts = [part.strip(" .?") for part in parts if len(content_words(part)) > 1]
    if len(parts) > most:  # every sentence of a long request gets searched
        size = -(-len(parts) // most)
        return [" ".join(parts[start : start + size]) for start in range(0, len(parts), size)]
    phrases = _phrases(keywords)
    weightiest = sorted(phrases, key=lambda phrase: -len(phrase))[:4]
    pairs = [" ".join(sorted(pair, key=phrases.index)) for pair in combinations(weightiest, 2)]
    alone = [phrase for phrase in weightiest if len(content_words(phrase)) > 1]
    distinct: dict[frozenset[str], str] = {frozenset(terms(keywords)): keywords}
    for query in (*parts, *pairs, *alone):
        distinct.setdefault(frozenset(terms(query)), query)
    return list(distinct.values())[1 : most + 1]


def telling_words(
    papers: Sequence[Paper], background: Sequence[Paper], avoid: str, most: int
) -> list[str]:
    """The words that these papers share and the background lacks, other than those in `avoid`."""
    spelling: dict[str, str] = {}
    shared: Counter[str] = Counter()
    for paper in papers:
        shared.update(set(terms(paper.text)))
        shared.update(set(terms(paper.title)))
    for word in dict.fromkeys(word for paper in papers for word in content_words(paper.text)):
        if len(word) > 2 and not word.isdigit() and (stem := terms(word)):
            spelling.setdefault(stem[0], word)
    common = Counter(term for paper in background for term in set(terms(paper.text)))
    avoided = set(terms(avoid))
    lift = {
        term: shared[term] / len(papers) - 2 * common[term] / max(len(background), 1)
        for term in spelling
        if term not in avoided and shared[term] > 1
    }
    return [spelling[term] for term in sorted(lift, key=lambda term: -lift[term])[:most]]


def with_acronyms_swapped(keywords: str, papers: Sequence[Paper]) -> str:
    """The search with its acronyms spelt out and its long forms shortened, as the papers do."""
    defined = Counter(
        (bracket[1], long_form)
        for paper in papers
        for bracket in _DEFINED_ACRONYM.finditer(paper.text)
        if (long_form := _long_form(bracket))
    )
    swaps: dict[str, str] = {}
    for (acronym, long_form), _ in defined.most_common():
        spelt = r"[ -]".join(re.escape(word.removesuffix("s")) + "s?" for word in long_form.split())
        swaps.setdefault(rf"\b{re.escape(acronym)}s?\b", long_form)
        swaps.setdefault(rf"(?i:\b{spelt}\b)", acronym)
    if not swaps:
        return keywords
    replacements = list(swaps.values())
    pattern = "|".join(f"({swap})" for swap in swaps)
    return re.sub(pattern, lambda match: replacements[(match.lastindex or 1) - 1], keywords)


def _long_form(bracket: re.Match[str]) -> str:
    """The last words before the bracket, if their initials spell the acronym."""
    letters, taken = bracket[1].lower(), []
    before = bracket.string[max(bracket.start() - _LONGEST_LONG_FORM, 0) : bracket.start()]
    for word in reversed(words(before)):
        if letters.endswith(word[0]):
            letters = letters[:-1]
        elif word not in STOP_WORDS:
            return ""
        taken.append(word)
        if not letters:
            return " ".join(reversed(taken))
    return ""


def _phrases(text: str) -> list[str]:
    """The runs of content words."""
    marked = (
        token if token[0].isalnum() and token.lower() not in STOP_WORDS else "|"
        for token in _TOKEN.findall(text)
    )
    return list(dict.fromkeys(filter(None, map(str.strip, " ".join(marked).split("|")))))
