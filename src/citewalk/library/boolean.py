"""Runs a Boolean query exactly, whatever the back end.

The index holds stems and no stop words, so it can only narrow the library down to the papers that
may match. Each of those is then read.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from citewalk.core.paper import Paper
from citewalk.core.source import Scope
from citewalk.core.text import STOP_WORDS
from citewalk.text.boolean import (
    AUTHORS,
    WILDCARDS,
    AllOf,
    AnyOf,
    Boolean,
    Near,
    Not,
    Phrase,
    matches,
)
from citewalk.text.terms import terms

if TYPE_CHECKING:
    from citewalk.library.library import Library

# A stem is the start of its word and one of these: "studies" gives "studi", and "dying" "die".
_STEM_ENDINGS = ("", "e", "i", "y", "ie", "le")
_BATCH = 1_000


class Holds(NamedTuple):
    """The field has one of these terms, or one that starts with the prefix if there is one."""

    field: str
    terms: tuple[str, ...]
    prefix: str = ""


class Group(NamedTuple):
    needs_all: bool
    parts: tuple["Needed", ...]


Needed = Holds | Group


def matching(library: "Library", query: Boolean, scope: Scope) -> Iterator[tuple[int, Paper]]:
    """Each hit, with its key."""
    needed = _needed(query)
    keys = sorted(library.store.every_key() if needed is None else library.holding(needed))
    for start in range(0, len(keys), _BATCH):
        papers = library.store.papers(keys[start : start + _BATCH])
        yield from ((k, p) for k, p in papers.items() if scope.admits(p) and matches(query, p))


def _needed(query: Boolean) -> Needed | None:
    """What the index holds of every paper that matches; None if it can't tell."""
    if isinstance(query, Not):
        return None
    if isinstance(query, Near):
        return _needed(AllOf((AnyOf(query.left), AnyOf(query.right))))
    parts: list[Holds | Group | None]
    if isinstance(query, Phrase):
        parts = [_word(word, query.fields) for word in query.words]
    else:
        parts = [_needed(part) for part in query.parts]
    # Of a name, only the surname is sure to be spelt as in the record, and it may be any word.
    is_choice = isinstance(query, AnyOf) or (isinstance(query, Phrase) and query.fields == AUTHORS)
    known = tuple(part for part in parts if part is not None)
    if not known or (is_choice and len(known) < len(parts)):
        return None
    return Group(not is_choice, known) if len(known) > 1 else known[0]


def _word(word: str, fields: tuple[str, ...]) -> Holds | None:
    prefix = WILDCARDS.split(word)[0]
    if fields == AUTHORS:
        return Holds("authors", (word,), "" if prefix == word else prefix) if prefix else None
    field = "title" if fields == ("title",) else "text"
    if not prefix or any(map(re.compile(Phrase((word,)).expression).fullmatch, STOP_WORDS)):
        return None
    if prefix == word:
        return Holds(field, tuple(terms(word)))
    cut = (prefix[:size] + end for size in range(1, len(prefix)) for end in _STEM_ENDINGS)
    return Holds(field, tuple(cut), prefix)
