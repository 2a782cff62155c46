"""How far a clause reaches: the items that follow its cue, or stand before its verdict."""

from citewalk.core.request import ConditionKind
from citewalk.core.verbs import BASE_FORMS
from citewalk.search.understanding import vocabulary as words
from citewalk.search.understanding.filters import read_filter
from citewalk.search.understanding.parts import Clause, Part
from citewalk.search.understanding.tokens import Phrases, Tokens
from citewalk.search.understanding.vocabulary import PAPERS, PREPOSITIONS, RELATIVES, word_set
from citewalk.search.understanding.wording import conditions_in

BEFORE_A_FILTER = Phrases(
    "any/all/the/anything/those/ones/papers/studies/work/works/articles/research/with/:, "
    "that/which/is/are/was/were/be/been, it/they"
)
_TO_ME = Phrases("to/for me/us, here, please")
_ENDING = word_set("but because since please thanks although though so while whereas")
ENDING_A_PHRASE = _ENDING | RELATIVES | word_set("and when for in to by")
_GOING_ON = (
    PREPOSITIONS
    | RELATIVES
    | word_set(
        "only just but using please i we it they what how are is especially particularly focusing"
    )
)
LONGEST_ITEM = 40
_LONGEST_FURTHER_ITEM = 6


def listed(
    tokens: Tokens,
    start: int,
    kind: ConditionKind,
    *,
    end: int = 0,
    opens: bool = False,
    is_verb: bool = False,
) -> Clause | None:
    """The items from here on. After one that `opens` a sentence, a comma leads to the topic."""
    start += tokens[start] == ":"
    end = end or _list_end(tokens, start, opens=opens, is_wish=kind != "excluded")
    parts = conditions_in(tokens, start, end, kind, is_verb=is_verb)
    return Clause(end, tuple(parts)) if parts else None


def negated_filter(tokens: Tokens, at: int) -> Clause | None:
    parts: list[Part] = []
    end = 0
    while len(parts) < 10:
        starts = dict.fromkeys(tokens.skip(BEFORE_A_FILTER, at, most) for most in range(4))
        found = (read_filter(tokens, start, negated=True, is_head=True) for start in starts)
        if not (clause := next(filter(None, found), None)):
            break
        parts += clause.parts
        end = clause.end + (tokens[clause.end] in PAPERS)
        if tokens[end] not in ("or", "nor"):
            break
        at = end + 1
    if parts and tokens[end] in ("or", "nor", "and") and tokens.past(words.KINDS, end + 1):
        rest = listed(tokens, end + 1, "excluded")  # "no preprints or reviews"
        return rest and Clause(rest.end, (*parts, *rest.parts))
    return Clause(end, tuple(parts)) if parts else None


def verdict_after(tokens: Tokens, at: int) -> Clause | None:
    """As in "reviews are not needed", "code would be a plus" or "humans only"."""
    if tokens[at] in ("leave", "keep", "rule", "filter"):
        for end in range(at + 2, at + 8):
            if tokens[end] in ("out", "aside") and tokens.is_break(end + 1):
                return _before_verdict(tokens, at + 1, end, end + 1, "excluded")
    for end in range(at + 1, at + 12):
        if tokens.is_break(end - 1) or tokens[end - 1] in RELATIVES - {"that"}:
            return None
        only = end + 1 if tokens[end] == "only" and end < at + 5 else 0
        verdicts: tuple[tuple[ConditionKind, int], ...] = (
            ("excluded", tokens.past(words.UNWANTED, end)),
            ("preferred", tokens.past(words.WELCOME, end)),
            ("required", only),
        )
        for kind, stop in verdicts:
            stop = stop and (tokens.past(_TO_ME, stop) or stop)
            if stop and tokens.is_break(stop) and (at or tokens[stop + 1]):
                return _before_verdict(tokens, at, end, stop, kind)
    return None


def _before_verdict(
    tokens: Tokens, start: int, end: int, stop: int, kind: ConditionKind
) -> Clause | None:
    start = tokens.skip(words.POLITE, start)
    bare = tokens.skip(BEFORE_A_FILTER, start)
    found = read_filter(tokens, bare, negated=kind == "excluded", is_head=True)
    if found and found.end >= end - 1 and kind != "preferred":
        return Clause(stop, found.parts)
    parts = conditions_in(tokens, start, end, kind)
    return Clause(stop, tuple(parts)) if parts else None


def item_end(tokens: Tokens, start: int, ending: frozenset[str] = _ENDING) -> int:
    at = start
    while at < start + LONGEST_ITEM:
        closing = tokens.closing(at)
        if closing and at > start and not _opens_clause(tokens, at + 1):
            at = closing
        elif tokens.is_break(at) or (at > start and _ends_item(tokens, at, ending)):
            break
        else:
            at += 1
    return at


def _ends_item(tokens: Tokens, at: int, ending: frozenset[str]) -> bool:
    word, following = tokens[at], tokens[at + 1]
    if word == "and" and not tokens.past(words.PAIRS, at - 1):
        is_verb = following in BASE_FORMS and not tokens.past(words.KINDS, at + 1)
        is_verb &= not tokens.is_break(at + 2) and not following.endswith(("ing", "ed", "ies"))
        if is_verb or following in (
            "are",
            "is",
            "were",
            "do",
            "does",
            "not",
            "no",
            "only",
            "must",
            "should",
        ):
            return True
    return bool(
        (word in ending and not tokens.past(words.PAIRS, at - 1))
        or word in ("preferably", "ideally", "excluding", "except")
        or read_filter(tokens, at, negated=False, is_head=False)
    )


def _list_end(tokens: Tokens, start: int, *, opens: bool, is_wish: bool) -> int:
    """A further item is short. A longer phrase, or one with "only", goes on with the request."""
    end = closed = item_end(tokens, start)
    while tokens[end] == "," and end < start + 10 * LONGEST_ITEM:
        first = end + 1 + (tokens[end + 1] in ("and", "or", "nor"))
        stop = item_end(tokens, first)
        if _opens_clause(tokens, first) or not 0 < stop - first <= _LONGEST_FURTHER_ITEM:
            break
        if not {"and", "or", "nor"}.isdisjoint(tokens.words[end:stop]):
            closed = stop
        end = stop
    is_whole_sentence = tokens[end] in (".", ";", "!") and tokens[end + 1]
    return closed if is_wish or (opens and not is_whole_sentence) else end


def _opens_clause(tokens: Tokens, at: int) -> bool:
    cues = (words.EXCLUDING, words.REFUSING, words.PREFERRING, words.LIMITING, words.OBLIGING)
    return bool(
        tokens[at] in _GOING_ON
        or any(tokens.past(cue, at) for cue in cues)
        or verdict_after(tokens, at)
        or read_filter(tokens, at, negated=False, is_head=False)
        or tokens[at][:1].isdigit()
    )
