"""Reads Boolean queries as PubMed, Ovid, Scopus and Web of Science spell them."""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from citewalk.core.errors import UsageError
from citewalk.core.text import STOP_WORDS, clean, shorten
from citewalk.text.boolean import ANY_TEXT, AllOf, AnyOf, Boolean, Near, Not, Phrase
from citewalk.text.terms import NAMES

MAX_WORDS = 2_000
MAX_NESTING = 30
MAX_GAP = 50

_FIELDS = {
    name: fields
    for names, fields in (
        ("ti|title", ("title",)),
        ("ab|abs|abstract", ("abstract",)),
        ("tiab|title/abstract|title-abs|title_abs|ti,ab|ab,ti", ("title", "abstract")),
        ("tw|text word|all|all fields|mp|ts|title-abs-key|ti,ab,kw|ti,ab,kf|ab,ti,kw", ANY_TEXT),
        ("kw|key|keywords|ot|mh|mesh|mesh terms", ("keywords",)),
        ("au|author", ("authors",)),
    )
    for name in names.split("|")
}
_NAME = "|".join(sorted((name for name in _FIELDS if " " not in name), key=len, reverse=True))
_SUFFIX = rf"(?i:\.(?:{_NAME})\.?|:(?:{_NAME}))(?![^\s)])"
_TOKEN = re.compile(
    rf"""(?P<quoted>["“”][^"“”]*["“”])
    | (?P<suffix>\[[^\[\]]*\]|(?<=\S){_SUFFIX})
    | (?P<prefix>(?i:{_NAME})[ ]?[:=]|(?:{_NAME.upper()})[ ]?(?=\())
    | (?P<bracket>[()])
    | (?P<word>(?:(?!{_SUFFIX})[^\s()\[\]"“”])+)
    | (?P<stray>\S)""",
    re.VERBOSE,
)
_NEAR = re.compile(r"(?i:NEAR|W)/(?P<gap>[0-9]{1,4})|(?i:adj)(?P<within>[0-9]{1,4})")
_OPERATORS = ("AND", "OR", "NOT")
_TRUNCATED = re.compile(r"[^\W_][\w-]{2,}\*")
_ASKING = frozenset({"papers", "what", "which", "how", "why", "find", "show", "please", "i"})
_LONGEST_RUN = 5


class Malformed(UsageError):
    """So far from a Boolean query that the text may not be meant as one."""


class _Token(NamedTuple):
    kind: str
    text: str


def is_boolean(text: str) -> bool:
    """Whether this is written in operators and terms, rather than in sentences."""
    tokens = _tokens(text)
    runs = [
        [token.text.lower() for token in run]
        for kind, run in groupby(tokens, lambda token: token.kind)
        if kind == "word"
    ]
    for run in runs:
        is_prose = sum(word in STOP_WORDS for word in run) > 1 or run[0] in _ASKING
        if is_prose or len(run) > _LONGEST_RUN or any(word[-1] in ",;" for word in run):
            return False
    kinds = [token.kind for token in tokens]
    has_syntax = any(map(_is_syntax, tokens))
    if has_syntax or not {"AND", "OR", "NOT", "NEAR"} & set(kinds):
        return has_syntax or kinds[:2] in (["prefix", "quoted"], ["prefix", "("])
    if "(" in kinds or "quoted" in kinds or "prefix" in kinds:
        return any(token.text.isupper() for token in tokens if token.kind in _OPERATORS)
    is_whole = kinds[0] == kinds[-1] == "word" and any(t.text in _OPERATORS for t in tokens)
    # Capitals may be emphasis or a heading: "vaccine trials NOT children", "SLEEP AND OLD AGE".
    is_doubtful = text.isupper() or not {"AND", "OR"} & set(kinds)
    return is_whole and (not is_doubtful or all(len(run) == 1 for run in runs))


@lru_cache(maxsize=16)  # a run asks for each paper
def parse_boolean(text: str) -> Boolean:
    """NEAR binds most tightly, then AND and NOT, then OR. Words side by side are joined by AND."""
    tokens = _tokens(text)
    if (
        sum(len(_words(token.text)) for token in tokens if token.kind in ("word", "quoted"))
        > MAX_WORDS
    ):
        raise UsageError(f"The Boolean query has over {MAX_WORDS:,} words. Split it in two.")
    parser = _Parser(tokens)
    query = parser.any_of(0)
    if parser.next.kind:
        raise _unreadable(f'"{parser.next.text}" has nothing that opens it')
    return query


def fault_in(text: str) -> str:
    """Why a text that looks like a Boolean query is `Malformed`; "" if it is not."""
    try:
        parse_boolean(text)
    except UsageError as error:
        return str(error) if isinstance(error, Malformed) else ""
    return ""


def _is_syntax(token: _Token) -> bool:
    if token.kind == "suffix":
        return _field_name(token.text) in _FIELDS
    return token.kind == "word" and bool(_TRUNCATED.fullmatch(token.text))


def _tokens(text: str) -> list[_Token]:
    """Operators in lower case count only where there is none in capitals, as on Ovid."""
    found = [_Token(match.lastgroup or "", match[0]) for match in _TOKEN.finditer(clean(text))]
    has_capitals = any(token.text in _OPERATORS for token in found)

    def kind(token: _Token) -> str:
        spelt = token.text if has_capitals else token.text.upper()
        if token.kind == "bracket" or spelt in _OPERATORS:
            return spelt
        return "NEAR" if _NEAR.fullmatch(token.text) else token.kind

    return [_Token(kind(token), token.text) for token in found]


class _Parser:
    def __init__(self, tokens: list[_Token]) -> None:
        self._left = tokens[::-1]

    @property
    def next(self) -> _Token:
        return self._left[-1] if self._left else _Token("", "")

    def _take(self, kind: str) -> str:
        return self._left.pop().text if self.next.kind == kind else ""

    def any_of(self, depth: int) -> Boolean:
        parts = [self._all_of(depth)]
        while self._take("OR"):
            parts.append(self._all_of(depth))
        return AnyOf(tuple(parts)) if len(parts) > 1 else parts[0]

    def _all_of(self, depth: int) -> Boolean:
        parts = [self._signed(depth)]
        while self._take("AND") or self.next.kind not in ("OR", ")", ""):
            parts.append(self._signed(depth))
        return AllOf(tuple(parts)) if len(parts) > 1 else parts[0]

    def _signed(self, depth: int) -> Boolean:
        is_negated = False
        while self._take("NOT"):
            is_negated = not is_negated
        part = self._operand(depth)
        if near := _NEAR.fullmatch(self._take("NEAR")):
            gap = int(near["gap"]) if near["gap"] else max(int(near["within"]) - 1, 0)
            part = _near(part, self._operand(depth), gap)
        return Not(part) if is_negated else part

    def _operand(self, depth: int) -> Boolean:
        prefix = self._take("prefix")
        if self._take("("):
            if depth >= MAX_NESTING:
                raise _unreadable(f"its brackets are nested over {MAX_NESTING} deep")
            part = self.any_of(depth + 1)
            if not self._take(")"):
                raise _unreadable("a bracket is not closed")
        else:
            part = self._phrase()
        for tag in filter(None, (self._take("suffix"), prefix)):
            part = _within(part, _fields(tag))
        return part

    def _phrase(self) -> Phrase:
        """As on PubMed, words in a row with a tag after them are a phrase."""
        size = 1
        while self.next.kind == "word" and size < min(len(self._left), 12):
            if self._left[-size - 1].kind != "word":
                break
            size += 1
        is_tagged = size < len(self._left) and self._left[-size - 1].kind == "suffix"
        text = self._take("quoted") or " ".join(
            self._take("word") for _ in range(size if is_tagged else 1)
        )
        if not text:
            found = self.next.text
            if found in ('"', "“", "”"):
                raise _unreadable("a quotation mark is not closed", Malformed)
            raise _unreadable(
                f'a term is missing before "{found}"' if found else "it ends without a term",
                Malformed,
            )
        words = _words(text)
        if not words or any(word.count("*") > 2 or not word.strip("*?") for word in words):
            raise _unreadable(
                f"{shorten(text, 40)} needs letters or digits, and at most two * in a word",
                Malformed,
            )
        return Phrase(words)


def _words(text: str) -> tuple[str, ...]:
    """Spelt as the index spells them. Ovid truncates with "$"."""
    chunks = re.findall(r"(?:[^\W_]|\*|\?(?=\w))+", re.sub(r"(?<=\w)\$(?!\w)", "*", text))
    return tuple(
        re.sub(r"[^*?]+", lambda letters: "".join(NAMES.analyze(letters[0])), chunk)
        for chunk in chunks
    )


def _near(left: Boolean, right: Boolean, gap: int) -> Near:
    sides = [side.parts if isinstance(side, AnyOf) else (side,) for side in (left, right)]
    one, other = (tuple(part for part in side if isinstance(part, Phrase)) for side in sides)
    if gap > MAX_GAP or len(one) + len(other) < sum(map(len, sides)):
        raise _unreadable(
            f"NEAR joins terms, or lists of them with OR, up to {MAX_GAP} words apart"
        )
    fields = {phrase.fields for phrase in (*one, *other)} - {ANY_TEXT} or {ANY_TEXT}
    if len(fields) > 1:
        raise _unreadable("the two sides of a NEAR are in different fields")
    [shared] = fields
    one, other = (tuple(replace(p, fields=shared) for p in side) for side in (one, other))
    return Near(one, other, gap)


def _within(part: Boolean, fields: tuple[str, ...]) -> Boolean:
    """A term's own tag beats its bracket's."""
    if isinstance(part, Phrase):
        return replace(part, fields=fields) if part.fields == ANY_TEXT else part
    if isinstance(part, Not):
        return Not(_within(part.part, fields))
    if isinstance(part, Near):
        return _near(
            _within(AnyOf(part.left), fields), _within(AnyOf(part.right), fields), part.gap
        )
    return type(part)(tuple(_within(each, fields) for each in part.parts))


def _field_name(tag: str) -> str:
    return tag.strip("[].:= ").lower()


def _fields(tag: str) -> tuple[str, ...]:
    if fields := _FIELDS.get(_field_name(tag)):
        return fields
    raise UsageError(
        f"citewalk has no field {shorten(tag, 30)}. It has [ti], [ab], [tiab], [kw] and [au]. "
        "Filter with --after, --type or --language, or send the query to one --source with "
        "--verbatim."
    )


def _unreadable(cause: str, kind: type[UsageError] = UsageError) -> UsageError:
    return kind(f"The Boolean query can't be read: {cause}.")
