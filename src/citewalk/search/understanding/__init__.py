"""Reads a request as people write it: its topic, its filters and its conditions."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from citewalk.core.dates import DateRange
from citewalk.core.errors import UsageError
from citewalk.core.request import MAX_CONDITIONS, Condition, Filter, Request
from citewalk.core.text import STOP_WORDS, clean, words
from citewalk.search.understanding import vocabulary
from citewalk.search.understanding.authors import take_bare_author
from citewalk.search.understanding.clauses import clauses
from citewalk.search.understanding.eligibility import read_criteria
from citewalk.search.understanding.filters import read_filter
from citewalk.search.understanding.framing import without_framing
from citewalk.search.understanding.naming import asked_names
from citewalk.search.understanding.parts import Author, Part, Period, Unchecked
from citewalk.search.understanding.periods import date_range
from citewalk.search.understanding.phrases import PAPERS, pattern, tidy
from citewalk.search.understanding.tokens import Tokens
from citewalk.search.understanding.wording import criterion, past_negation

MAX_REQUEST_CHARACTERS = 20_000

_OPENING_A_FILTER = vocabulary.word_set(
    "by written published cite cites citing cited from since before after"
)
_AFTER_PAPERS = vocabulary.word_set("on about regarding that for in")
# In "scaling laws paper from 2020" the paper is no part of the topic.
_KIND_OF_PAPER = pattern(
    r"^(?:i need |i want |find )?((?:(?!(?:of|in|for|from|on) )\S+ ){1,5})(?:papers?|studies)$"
)
_LINE_BREAK = re.compile(r"\b(\w+)[ \t\r]*\n\s*(?:[-*•] +|(?=[A-Z][a-z]+ [a-z]))")
_COMPARISON = pattern(
    r"\b(?:(?:more|less) \w+|(?!other|rather)\w+er|worse|less|more)\b(?: [\w-]+){0,4}? than"
    r"(?: [\w-]+){1,8}|\b(?:most|highly|best)[- ](?:cited|influential|known)\b"
    rf"|\b(?:first|earliest) {PAPERS}\b"
)


def understand(
    text: str,
    dates: DateRange,
    must: Sequence[str] = (),
    must_not: Sequence[str] = (),
    is_author: Callable[[str], bool] | None = None,
    *,
    is_title: Callable[[str], bool] | None = None,
    prefer: Sequence[str] = (),
    filters: Sequence[Filter] = (),
    conditions: Sequence[Condition] | None = None,
) -> Request:
    """`conditions` stand in for those that the text states. A library knows names and titles."""
    flags = [*Request("", must=(*must,), must_not=(*must_not,), prefer=(*prefer,)).conditions]
    require_short(text, *(each.text for each in (*flags, *(conditions or ()))))
    given = [_positive(each, is_author) for each in flags]
    prose, including, parts = read_criteria(text) or (text, "", [])
    topic, keywords, named, said = _read(Tokens(_on_one_line(prose), is_author, is_title))
    parts = [*said, *_wanted_kind(topic), *parts]
    keywords = f"{keywords}. {including}".lstrip(". ") if including else keywords
    if conditions is not None:
        edited = (_positive(each, is_author) for each in conditions)
        parts = [*(part for part in parts if not isinstance(part, Condition)), *edited]
    if not (topic or any(not isinstance(part, Period) for part in parts)):
        topic, keywords, parts = clean(text), clean(text), []
    parts = [each for part in (*parts, *given) for each in _as_filters(part, is_author)]
    authors = tuple(dict.fromkeys(part.name for part in parts if isinstance(part, Author)))
    if is_author and not (authors or named):
        topic, authors = take_bare_author(topic, is_author)
        keywords = topic if authors else keywords
    filters = [*(part for part in parts if isinstance(part, Filter)), *filters]
    periods = [part for part in parts if isinstance(part, Period)]
    chosen = [part for part in parts if isinstance(part, Condition) and part.text]
    if len(chosen) > MAX_CONDITIONS:
        raise UsageError(f"The request has over {MAX_CONDITIONS} conditions. Keep the main ones.")
    required = [each.text for each in chosen if each.kind == "required"]
    unchecked = [part.text for part in parts if isinstance(part, Unchecked)]
    return Request(
        text=clean(text),
        topic=topic or "; ".join(required),
        keywords=_with_new_words(keywords, required),
        dates=date_range(periods, dates),
        authors=authors,
        unchecked=(*unchecked, *_COMPARISON.findall(topic)),
        filters=tuple(dict.fromkeys(filters)),
        named=named[0] if named else "",
        also_named=named[1:],
        is_edited=conditions is not None,
    ).with_conditions(chosen)


def require_short(*texts: str) -> None:
    if sum(map(len, texts)) > MAX_REQUEST_CHARACTERS:
        raise UsageError(f"The request is over {MAX_REQUEST_CHARACTERS:,} characters. Shorten it.")


def _positive(given: Condition, is_author: Callable[[str], bool] | None) -> Condition:
    """To require "no mice" is to exclude mice."""
    tokens = Tokens(clean(given.text))
    if not (start := past_negation(tokens, 0)) or not (found := criterion(tokens, given.kind)):
        return given
    whole = Condition(tokens.spelt(start, len(tokens)), found.kind)  # "from" in "not from 2020"
    return found if isinstance(_as_filters(whole, is_author)[0], Condition) else whole


def _as_filters(part: Part, is_author: Callable[[str], bool] | None) -> tuple[Part, ...]:
    """A condition such as "by Shunyu Yao" or "cites BERT" is for the record to settle."""
    if not isinstance(part, Condition):
        return (part,)
    tokens = Tokens(clean(part.text), is_author)
    if part.kind != "preferred" and tokens[0] in _OPENING_A_FILTER:
        negated = part.kind == "excluded"
        found = read_filter(
            Tokens(f"papers {tokens.text}", is_author), 1, negated=negated, is_head=True
        )
        if found and found.end > len(tokens):
            return found.parts
    return (replace(part, text=tokens.text),)


def _on_one_line(text: str) -> str:
    """A line break before a capital or a bullet ends a sentence."""
    return clean(_LINE_BREAK.sub(lambda at: f"{at[1]}{'.' * (at[1] not in STOP_WORDS)} ", text))


def _read(tokens: Tokens) -> tuple[str, str, tuple[str, ...], list[Part]]:
    """The topic, the words to search for, the papers that are named, and all else that is said."""
    found = list(clauses(tokens))

    def without(*places: str) -> str:
        kept, position = [], 0
        for start, clause in found:
            if clause.stays in places:
                # "That does not use X and runs on Y" leaves "that runs on Y".
                goes_on = tokens[start] in vocabulary.RELATIVES and tokens[clause.end] == "and"
                kept.append(tokens.text[position : tokens.spans[start][goes_on]])
                position = tokens.spans[min(clause.end + goes_on, len(tokens)) - 1][1]
                if start == 0 and tokens[clause.end] in _AFTER_PAPERS:
                    kept.append("papers")  # what the clause stood for, for the framing to drop
        return tidy("".join([*kept, tokens.text[position:]]))

    def bare(text: str) -> str:
        rest = without_framing(text)
        is_of_papers = any(
            tokens[start - 1] in ("paper", "papers", "studies") for start, _ in found
        )
        return _KIND_OF_PAPER.sub(r"\1", rest).strip() if is_of_papers else rest

    parts = [part for _, clause in found for part in clause.parts]
    if names := asked_names(rest := without("nowhere")):
        topic = ", ".join(names)
        return topic, topic, names, [part for part in parts if not isinstance(part, Condition)]
    topic = bare(rest)
    return topic, bare(without("nowhere", "in the topic")) or topic, (), parts


def _wanted_kind(topic: str) -> list[Condition]:
    """A request for "randomised trials of statins" asks for that kind of paper."""
    tokens = Tokens(topic[:200])
    start = int(tokens[0] in ("a", "an", "recent"))
    end = tokens.past(vocabulary.WANTED_KINDS, start)
    if not end or tokens[end] not in vocabulary.PREPOSITIONS | {"comparing", "that"}:
        return []
    is_doubtful = tokens.past(vocabulary.DOUBTFUL_KINDS, start)
    return [Condition(tokens.spelt(start, end), "preferred" if is_doubtful else "required")]


def _with_new_words(keywords: str, required: Iterable[str]) -> str:
    for text in required:
        thing = text.partition(" ")[2] if Condition(text).is_verb_phrase else text
        thing = thing.partition(" other than ")[0].removeprefix("on ")
        if not set(words(thing)) - {"or"} <= set(words(keywords)):
            keywords = f"{keywords} {thing}".strip()
    return keywords
