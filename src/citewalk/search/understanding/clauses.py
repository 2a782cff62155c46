"""Finds the clauses of a request that are more than its topic."""

from collections.abc import Iterator

from citewalk.core.request import ConditionKind
from citewalk.core.verbs import BASE_FORMS
from citewalk.search.understanding import vocabulary as words
from citewalk.search.understanding.exclusions import read_exclusion
from citewalk.search.understanding.filters import read_filter
from citewalk.search.understanding.lists import (
    BEFORE_A_FILTER,
    LONGEST_ITEM,
    item_end,
    listed,
    negated_filter,
    verdict_after,
)
from citewalk.search.understanding.parts import Clause, Unchecked
from citewalk.search.understanding.tokens import BREAKS, Tokens
from citewalk.search.understanding.vocabulary import PAPERS, RELATIVES, word_set
from citewalk.search.understanding.wording import condition

_OPENING = BREAKS - {")", "]"}
_GLUE = RELATIVES | word_set("and but are is was were be been have has only please also just")
_CHECKABLE = words.USING | word_set(
    "report evaluate test include release measure compare involve enrol enroll recruit"
)
_LONGEST_CLAIM = 6


def clauses(tokens: Tokens) -> Iterator[tuple[int, Clause]]:
    """Each with its first token, which may be a word that joins it on: "that are", "but"."""
    at = done = 0
    while at < len(tokens):
        start = at
        while start > max(done, at - 5) and tokens[start - 1] in _GLUE:
            start -= 1
        is_head = tokens[start - 1] in _OPENING or "but" in tokens.words[start:at]
        if clause := _read(tokens, at, is_head=is_head or start == done):
            yield start, clause
            at = done = clause.end
        else:
            at += 1


def _read(tokens: Tokens, at: int, *, is_head: bool) -> Clause | None:
    """`is_head` says that the words can't belong to what stands before them."""
    return (
        (verdict_after(tokens, at) if is_head else None)
        or read_exclusion(tokens, at, is_head=is_head)
        or read_filter(tokens, at, negated=False, is_head=is_head)
        or _wish(tokens, at, is_head=is_head)
        or _claim(tokens, at)
    )


def _wish(tokens: Tokens, at: int, *, is_head: bool) -> Clause | None:
    """As in "preferably X", "only X" or "they must X"."""
    kind: ConditionKind = "preferred"
    start, is_verb = tokens.past(words.PREFERRING, at), False
    if not (start and (is_head or tokens[at] in ("preferably", "ideally"))):
        subject = tokens.past(words.WITH_PAPERS_AS_SUBJECT, at) or at
        is_relative = tokens[at - 1] in RELATIVES and tokens[at] == "must"
        obliged = tokens.past(words.OBLIGING, subject) if is_head or is_relative else 0
        is_verb = bool(obliged) and tokens[obliged] not in ("i", "we", "one")
        start = obliged if is_verb else tokens.past(words.LIMITING, at) * is_head
        kind = "required"
        if start and tokens[start] in ("preferably", "ideally"):
            kind, start = "preferred", start + 1
    if not start or (at == 0 and (kind == "preferred" or tokens[0] in ("should", "must"))):
        return None
    start += tokens[start] == ","
    if tokens[start] in ("not", "no", "without", "nothing"):
        return negated_filter(tokens, start + 1) or listed(tokens, start + 1, "excluded")
    bare = tokens.skip(BEFORE_A_FILTER, start)
    if found := read_filter(tokens, bare, negated=False, is_head=True):
        wish = (Unchecked(tokens.spelt(at, found.end)),)  # a filter would make it a demand
        return found if kind == "required" else Clause(found.end, wish)
    clause = listed(tokens, start, kind, is_verb=is_verb)
    if clause and at == 0 and clause.end >= len(tokens) - 1 and tokens[0] == "only":
        # Nothing else is left to be the topic: "only RCTs of yoga", "only children and empathy".
        return Clause(start, ()) if tokens.past(words.WANTED_KINDS, start) else None
    if clause and kind == "required":
        is_long = clause.end > start + LONGEST_ITEM // 4
        goes_on = not is_verb and tokens[at - 1] in ("and", "but") and tokens[start] in BASE_FORMS
        if "than" in tokens.words[start : clause.end] or goes_on or (is_long and not is_verb):
            return None
    return clause


def _claim(tokens: Tokens, at: int) -> Clause | None:
    """The last words of "papers on X that report Y": short, and a matter of fact."""
    before = tokens.sentence_before(at)
    if BASE_FORMS.get(tokens[at]) not in _CHECKABLE or tokens[at - 1] not in ("that", "which"):
        return None
    if tokens[at].endswith("ing"):  # "shows that using X helps"
        return None
    has_topic = len(before) > 2 and before[-2] not in PAPERS | {""} and not tokens.is_break(at - 2)
    end = item_end(tokens, at)
    is_simple = end - at <= _LONGEST_CLAIM and "to" not in tokens.words[at:end]
    if not (has_topic and is_simple) or any(tokens.past(words.LACKING, n) for n in range(at, end)):
        return None
    found = condition(tokens, at, end, "required", is_verb=True)
    return Clause(end, (found,), "everywhere") if found and end > at + 1 else None
