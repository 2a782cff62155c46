"""A librarian's Boolean query, and which papers it matches. Nothing is stemmed or left out."""

import re
from dataclasses import dataclass
from functools import cached_property

from citewalk.core.authors import surname
from citewalk.core.paper import Paper
from citewalk.text.terms import NAMES

ANY_TEXT = ("title", "abstract", "keywords")
AUTHORS = ("authors",)
WILDCARDS = re.compile(r"[*?$]")
_INITIALS = re.compile(r"\b[A-Z]{2,3}\b")
_PARTICLES = frozenset({"van", "von", "de", "der", "den", "da", "di", "la", "del"})
_TAGS = {("title",): "ti", ("abstract",): "ab", ("title", "abstract"): "tiab"}
_TAGS |= {("keywords",): "kw", AUTHORS: "au"}
_TAGS |= {("title", "keywords"): "ti,kw", ("abstract", "keywords"): "ab,kw"}


@dataclass(frozen=True)
class Phrase:
    """One word, or several in a row. In a word, "*" is any letters, "?" one, "$" one or none."""

    words: tuple[str, ...]
    fields: tuple[str, ...] = ANY_TEXT

    @cached_property
    def expression(self) -> str:
        escaped = " ".join(map(re.escape, self.words))
        return escaped.replace(r"\*", r"\S*").replace(r"\?", r"\S").replace(r"\$", r"\S?")

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(f" {self.expression} ")

    def __str__(self) -> str:
        said = " ".join(self.words)
        is_bare = len(self.words) == 1 and said not in ("and", "or", "not")
        return (said if is_bare else f'"{said}"') + _tag(self.fields)


@dataclass(frozen=True)
class Near:
    """One of the left and one of the right, with at most `gap` words between."""

    left: tuple[Phrase, ...]
    right: tuple[Phrase, ...]
    gap: int
    is_ordered: bool = False

    @property
    def fields(self) -> tuple[str, ...]:
        return self.left[0].fields

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        one, other = ("|".join(p.expression for p in side) for side in (self.left, self.right))
        between = rf" (?:\S+ ){{0,{self.gap}}}"
        backwards = "" if self.is_ordered else f"|(?:{other}){between}(?:{one})"
        return re.compile(f" (?:(?:{one}){between}(?:{other}){backwards}) ")

    def __str__(self) -> str:
        operator = "PRE" if self.is_ordered else "NEAR"
        return f"({AnyOf(self.left)} {operator}/{self.gap} {AnyOf(self.right)})"


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Boolean", ...]

    def __str__(self) -> str:
        return f"({' AND '.join(map(str, self.parts))})".replace(" AND NOT ", " NOT ")


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Boolean", ...]

    def __str__(self) -> str:
        listed = " OR ".join(map(str, self.parts))
        return f"({listed})" if len(self.parts) > 1 else listed


@dataclass(frozen=True)
class Not:
    part: "Boolean"

    def __str__(self) -> str:
        return f"NOT {self.part}"


Boolean = Phrase | Near | AllOf | AnyOf | Not


def matches(query: Boolean, paper: Paper) -> bool:
    analysed: dict[str, str] = {}

    def text_of(field: str) -> str:
        """No phrase runs from one keyword or author on to the next."""
        if field not in analysed:
            value = getattr(paper, field)
            texts = [value] if isinstance(value, str) else value
            analysed[field] = "\n".join(f" {' '.join(NAMES.analyze(text))} " for text in texts)
        return analysed[field]

    def holds(part: Boolean) -> bool:
        if isinstance(part, AllOf):
            return all(map(holds, part.parts))
        if isinstance(part, AnyOf):
            return any(map(holds, part.parts))
        if isinstance(part, Not):
            return not holds(part.part)
        if any(part.pattern.search(text_of(field)) for field in part.fields):
            return True
        if isinstance(part, Phrase) and part.fields == AUTHORS:
            return any(_names(part, author) for author in paper.authors)
        return False

    return holds(query)


def _names(name: Phrase, author: str) -> bool:
    """The surname, before or after the given names or their initials: "Smith JA", "Ann Smith"."""
    last = "".join(NAMES.analyze(surname(author)))
    if not any(_fits(word, last) for word in name.words):
        return False
    spelt = _INITIALS.sub(lambda run: " ".join(run[0]), author) if not author.isupper() else author
    pieces = [author.partition(",")[0]] if "," in author else author.split()
    whole = (words for words in map(NAMES.analyze, pieces) if last in words)  # "O'Brien"
    family = {last, *_PARTICLES, *next(whole, ())}
    given = [word for word in NAMES.analyze(spelt) if word not in family]
    family &= set(NAMES.analyze(author))
    wanted = [word for word in name.words if not any(_fits(word, part) for part in family)]
    initials = "".join(word[0] for word in given)
    if len(wanted) == 1 and any(_fits(wanted[0], initials[:size]) for size in range(1, 5)):
        return True
    # A record that has only an initial can't rule a full name out. "JA" is no full name.
    return len(wanted) <= len(given) and all(
        _fits(word, own) or word == own[0] or (len(word) > 2 and word[0] == own)
        for word, own in zip(wanted, given, strict=False)
    )


def _fits(word: str, own: str) -> bool:
    return (
        bool(Phrase((word,)).pattern.match(f" {own} ")) if WILDCARDS.search(word) else word == own
    )


def wanted_words(query: Boolean, *, wanted: bool = True) -> list[str]:
    """The phrases that speak for a paper, by which the hits can be ranked."""
    if isinstance(query, Phrase):
        return [WILDCARDS.sub("", " ".join(query.words))] if wanted else []
    if isinstance(query, Not):
        return wanted_words(query.part, wanted=not wanted)
    parts = (*query.left, *query.right) if isinstance(query, Near) else query.parts
    return list(dict.fromkeys(text for part in parts for text in wanted_words(part, wanted=wanted)))


def plain_search(query: Boolean, choice: int) -> str:
    """Words that would match together, taking this alternative wherever there is an OR."""
    if isinstance(query, Phrase | Not):
        return " ".join(wanted_words(query)) if isinstance(query, Phrase) else ""
    if isinstance(query, AnyOf):
        return plain_search(query.parts[choice % len(query.parts)], choice)
    parts = (AnyOf(query.left), AnyOf(query.right)) if isinstance(query, Near) else query.parts
    return " ".join(filter(None, (plain_search(part, choice) for part in parts)))


def _tag(fields: tuple[str, ...]) -> str:
    return f"[{_TAGS[fields]}]" if fields in _TAGS else ""
