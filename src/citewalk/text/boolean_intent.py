"""Whether a text is meant as a Boolean query, and what to tell the user where that is in doubt."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from citewalk.core.text import STOP_WORDS
from citewalk.text.boolean_syntax import fault_in
from citewalk.text.boolean_tokens import OPERATORS, Token, tokens_of

_WILD = re.compile(r"[^\W_][\w-]{2,}[*$]|[^\W\d_]{3,}#[a-z]+")
_OTHER_FIELD = re.compile(r"dp|pt|la|py|pubyear|publication type|mesh descriptor|\w+:~\d+")
_ENDING = re.compile(r":\w+|\.\w+\.|/\w+")  # not that of "index.ts"
_ASKING = frozenset({"papers", "what", "which", "how", "why", "find", "show", "please", "i"})
_BEFORE_A_NOUN = frozenset({"the", "an", "of", "adjusted", "pooled"})
_LONGEST_TERM = 5
_LONGEST_RUN = 8


def is_boolean(text: str) -> bool:
    """Whether this is written in operators and terms, rather than in sentences."""
    tokens = tokens_of(text)
    kinds = [token.kind for token in tokens]
    operators = _marked_operators(tokens)
    tags = [token for token in tokens if token.fields]
    has_wildcard = any(token.kind == "word" and _WILD.fullmatch(token.text) for token in tokens)
    if any(tag.text[0] == "[" or tag.text[-1] == "=" or "," in tag.text for tag in tags):
        return True
    if any(_OTHER_FIELD.fullmatch(token.tag) for token in tokens):
        return True  # to be refused, rather than searched as words
    runs = _runs(tokens)
    if any(run[0] in _ASKING or len(run) > _LONGEST_RUN for run in runs):
        return False
    if operators and (tags or has_wildcard):
        return True
    if any(word[-1] in ",;" for run in runs for word in run):
        return False
    if not operators:
        is_tagged = any(_ENDING.fullmatch(tag.text) for tag in tags)
        is_tagged |= kinds[:2] in (["prefix", "quoted"], ["prefix", "("]) and bool(tags)
        is_heading = bool(tags) and tokens[-1].tag == "/" and "//" not in text
        is_heading |= any(a.tag == "/" and b.kind in OPERATORS for a, b in pairwise(tokens))
        return (is_tagged or is_heading or has_wildcard) and not any(map(_is_wordy, runs))
    if {"(", "quoted", "prefix"} & set(kinds):
        return True
    is_whole = kinds[0] == "word" and kinds[-1] in ("word", "suffix")
    # Capitals may be emphasis or a heading: "vaccine trials NOT children", "SLEEP AND OLD AGE".
    is_doubtful = text.isupper() or all(token.kind == "NOT" for token in operators)
    return is_whole and (not is_doubtful or all(len(run) == 1 for run in runs))


def doubts(text: str, *, was_boolean: bool) -> Iterator[str]:
    """Warnings on how the text was read."""
    tokens = tokens_of(text)
    if was_boolean:
        if any(token.is_heading for token in tokens):
            yield (
                "Subject headings were sought in the records' keywords, with no narrower terms. "
                "A record without keywords matches none."
            )
        if any(map(_is_wordy, _runs(tokens))) and not any(token.fields for token in tokens):
            yield (
                "The request was run as a Boolean query, so a paper needs its very words. "
                "To search it as a topic, write its operators in lower case."
            )
    elif fault := is_boolean(text) and fault_in(text):
        yield f"{fault} It was searched as a topic."
    elif not text.isupper() and (found := _marked_operators(tokens)):
        yield (
            f"The request has {found[0].text} but reads as prose, so it was searched as a topic. "
            "--verbatim runs it as a Boolean query."
        )


def _marked_operators(tokens: list[Token]) -> list[Token]:
    """Those that are no plain English, and no noun as in "the OR for smoking"."""
    return [
        token
        for before, token in pairwise(tokens)
        if (token.text in OPERATORS or token.kind == "NEAR") and before.text not in _BEFORE_A_NOUN
    ]


def _runs(tokens: list[Token]) -> list[list[str]]:
    """Of words in a row."""
    return [
        [token.text.lower() for token in run]
        for is_word, run in groupby(tokens, lambda token: token.kind == "word")
        if is_word
    ]


def _is_wordy(run: list[str]) -> bool:
    return sum(word in STOP_WORDS for word in run) > 1 or len(run) > _LONGEST_TERM
