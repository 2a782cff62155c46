"""Reads a Boolean query. What would be searched as mere words, and so find nothing, is refused."""

import re
from dataclasses import replace
from functools import lru_cache

from citewalk.core.errors import UsageError
from citewalk.core.text import shorten
from citewalk.text.boolean import ANY_TEXT, AUTHORS, AllOf, AnyOf, Boolean, Near, Not, Phrase
from citewalk.text.boolean_tokens import NEAR, NOTHING, TERMS, Token, tokens_of, words_of

MAX_WORDS = 2_000
MAX_NESTING = 30
MAX_GAP = 50

_BARE_GAP = 15  # of NEAR, as on Web of Science
_LONGEST_PHRASE = 12
_SKIPPED = frozenset({"of", "in", "the", "for", "with", "to", "on", "at", "by", "from", "an"})
# Sought in the words that no quotation marks or tag make a phrase of.
_NO_TERMS = {
    r"\b(?i:since|after|before|from|between|until|published(?: in)?) (?:19|20)\d\d\b"
    r"|\b(?i:last|past) \w+ years\b": "is a date. Give it with --after or --before",
    r"(?<!\S)#\d+|\b(?i:and|or)/\d\S*": "refers to a line. Paste all the numbered lines",
    r"\S*[=<>]\S*": "is a comparison. Filter with --after, --before, --type or --language",
    r"\S+[,;](?= |$)": "has a comma. Quote the phrase, or join the terms with AND or OR",
    r"(?<=\S )[NW]\d{1,2}(?= \S)": "may be a distance. Write it as NEAR/3, or put it in quotes",
    r"(?:^|(?<=[|\n] ))(?:TI|AB|AU|MH|MM|SU|TX)(?= [^\n])": "may be a field. Use [ti], or quote it",
    r"\b[A-Z][a-z]+/[a-z]{2}\b": "has a subheading. End the heading at its slash",
}


class Malformed(UsageError):
    """So far from a Boolean query that the text may not be meant as one."""


@lru_cache(maxsize=16)  # a run asks for each paper
def parse_boolean(text: str) -> Boolean:
    """NEAR binds most tightly, then AND and NOT, then OR. Words side by side are joined by AND."""
    tokens = tokens_of(text)
    if sum(len(words_of(token.text)) for token in tokens if token.kind in TERMS) > MAX_WORDS:
        raise UsageError(f"The Boolean query has over {MAX_WORDS:,} words. Split it in two.")
    parser = _Parser(tokens)
    query = parser.any_of(0)
    if parser.next.kind:
        raise unreadable(f'"{parser.next.text}" has nothing that opens it')
    _require_terms(tokens)
    return query


def fault_in(text: str) -> str:
    """Why a text that looks like a Boolean query is `Malformed`; "" if it is not."""
    try:
        parse_boolean(text)
    except UsageError as error:
        return str(error) if isinstance(error, Malformed) else ""
    return ""


def unreadable(cause: str, kind: type[UsageError] = UsageError) -> UsageError:
    return kind(f"The Boolean query can't be read: {cause}.")


def _require_terms(tokens: list[Token]) -> None:
    loose, is_tagged = [], False
    has_names = any(token.fields == AUTHORS for token in tokens)  # as in AU=(Smith, J)
    for token, following in reversed([*zip(tokens, [*tokens[1:], NOTHING], strict=True)]):
        is_tagged = token.kind == "suffix" or (is_tagged and token.kind == "word")
        if token.kind == "suffix" and re.fullmatch(r"[0-9]{1,3}\.?", following.text):
            raise unreadable("its numbered lines run together. Put each on a line of its own")
        if token.kind == "word" and not is_tagged:
            loose.append(token.text.rstrip(",") if has_names else token.text)
        else:
            loose.append("|" if token.kind in ("quoted", "(", ")", "word") else "\n")
    for expression, cause in _NO_TERMS.items():
        if found := re.search(expression, " ".join(reversed(loose))):
            raise unreadable(f'"{shorten(found[0], 40)}" {cause}')


class _Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self._left = tokens[::-1]
        self._is_ovid = any(token.is_from_ovid for token in tokens)
        self._in_names = False

    @property
    def next(self) -> Token:
        return self._ahead(0)

    def _ahead(self, steps: int) -> Token:
        return self._left[-steps - 1] if steps < len(self._left) else NOTHING

    def _take(self, kind: str) -> str:
        return self._left.pop().text if self.next.kind == kind else ""

    def any_of(self, depth: int) -> Boolean:
        parts = [self._all_of(depth)]
        while self._take("OR"):
            parts.append(self._all_of(depth))
        return AnyOf(tuple(parts)) if len(parts) > 1 else parts[0]

    def _all_of(self, depth: int) -> Boolean:
        parts = [self._signed(depth)]
        while (joined := self._take("AND")) or self.next.kind not in ("OR", ")", ""):
            if not joined and self.next.text in _SKIPPED and self._ahead(1).kind in (*TERMS, "("):
                self._take("word")  # as PubMed does in "quality of life"
            else:
                parts.append(self._signed(depth))
        return AllOf(tuple(parts)) if len(parts) > 1 else parts[0]

    def _signed(self, depth: int) -> Boolean:
        is_negated = False
        while self._take("NOT"):
            is_negated = not is_negated
        part = self._operand(depth)
        while near := NEAR.fullmatch(self._take("NEAR")):
            part = _near(part, self._operand(depth), *_distance(near))
        return Not(part) if is_negated else part

    def _operand(self, depth: int) -> Boolean:
        tags = [_fields(self._left.pop())] if self.next.kind == "prefix" else []
        outside = self._in_names
        self._in_names |= AUTHORS in (*tags, self._after_bracket().fields)
        if self._take("("):
            if depth >= MAX_NESTING:
                raise unreadable(f"its brackets are nested over {MAX_NESTING} deep")
            part = self.any_of(depth + 1)
            if not self._take(")"):
                raise unreadable("a bracket is not closed")
        else:
            part = self._phrase()
        self._in_names = outside
        if self.next.kind == "suffix":
            tags.insert(0, _fields(self._left.pop()))
        for fields in tags:
            part = _within(part, fields)
        return part

    def _after_bracket(self) -> Token:
        """What follows the bracket that opens here."""
        depth = 0
        for steps, token in enumerate(reversed(self._left), 1):
            depth += (token.kind == "(") - (token.kind == ")")
            if depth <= 0:
                return self._ahead(steps) if steps > 1 else NOTHING
        return NOTHING

    def _phrase(self) -> Phrase:
        """Words in a row are a phrase on Ovid, in a name, and before a tag as on PubMed."""
        size = 0
        while self._ahead(size).kind == "word" and size < _LONGEST_PHRASE:
            size += 1
        tag = self._ahead(size + (self._ahead(size).kind == "quoted"))
        if tag.is_heading and self.next.text.lower() in ("exp", "*") and tag is not self._ahead(1):
            self._take("word")
            return self._phrase()
        is_phrase = self._is_ovid or self._in_names or self._ahead(size).kind == "suffix"
        text = self._take("quoted") or " ".join(
            self._take("word") for _ in range(size if is_phrase else 1)
        )
        if not text:
            found = self.next.text
            if found in ('"', "“", "”"):
                raise unreadable("a quotation mark is not closed", Malformed)
            raise unreadable(
                f'a term is missing before "{found}"' if found else "it ends without a term",
                Malformed,
            )
        # A star before a heading marks a major topic.
        words = words_of(text.lstrip("*") if tag.is_heading else text, is_ovid=self._is_ovid)
        if not words or any(
            word.count("*") > 2 or word.count("$") > 9 or not word.strip("*?$") for word in words
        ):
            raise unreadable(
                f"{shorten(text, 40)} needs letters or digits, and at most two * in a word",
                Malformed,
            )
        return Phrase(words)


def _distance(near: re.Match[str]) -> tuple[int, bool]:
    """The most words between two terms, and whether their order counts."""
    if not near["size"]:
        return (0, True) if near["next"] else (_BARE_GAP, False)
    name = (near["name"] or "").upper()
    counts_the_term = bool(near["ovid"]) or name == "NEXT"
    return max(int(near["size"]) - counts_the_term, 0), name in ("NEXT", "PRE")


def _near(left: Boolean, right: Boolean, gap: int, is_ordered: bool) -> Near | Phrase:
    sides = [side.parts if isinstance(side, AnyOf) else (side,) for side in (left, right)]
    one, other = (tuple(part for part in side if isinstance(part, Phrase)) for side in sides)
    if gap > MAX_GAP or len(one) + len(other) < sum(map(len, sides)):
        raise unreadable(f"NEAR joins terms, or lists of them with OR, up to {MAX_GAP} words apart")
    fields = {phrase.fields for phrase in (*one, *other)} - {ANY_TEXT} or {ANY_TEXT}
    if len(fields) > 1:
        raise unreadable("the two sides of a NEAR are in different fields")
    [shared] = fields
    one, other = (tuple(replace(p, fields=shared) for p in side) for side in (one, other))
    if is_ordered and not gap and len(one) == len(other) == 1:
        return Phrase((*one[0].words, *other[0].words), shared)
    return Near(one, other, gap, is_ordered)


def _within(part: Boolean, fields: tuple[str, ...]) -> Boolean:
    """A term's own tag beats its bracket's."""
    if isinstance(part, Phrase):
        return replace(part, fields=fields) if part.fields == ANY_TEXT else part
    if isinstance(part, Not):
        return Not(_within(part.part, fields))
    if isinstance(part, Near):
        left, right = (_within(AnyOf(side), fields) for side in (part.left, part.right))
        return _near(left, right, part.gap, part.is_ordered)
    return type(part)(tuple(_within(each, fields) for each in part.parts))


def _fields(tag: Token) -> tuple[str, ...]:
    if tag.fields:
        return tag.fields
    raise UsageError(
        f"citewalk has no field {shorten(tag.text, 30)}. It has [ti], [ab], [tiab], [kw] and [au]. "
        "Filter with --after, --before, --type or --language, or send the query to one --source "
        "with --verbatim."
    )
