"""Splits a list into its items, and words each as a short, positive claim."""

import re

from citewalk.core.request import Condition, ConditionKind
from citewalk.core.text import content_words
from citewalk.core.verbs import BASE_FORMS, third_person
from citewalk.search.understanding.tokens import Phrases, Tokens
from citewalk.search.understanding.vocabulary import (
    DENYING,
    KINDS,
    NOT_BEING,
    PAIRS,
    PAPERS,
    PREPOSITIONS,
    RELATIVES,
    USING,
    word_set,
)

_FILLER = Phrases(
    "any/all/a/an/the/some/either/neither/also/only/just/be/is/are/was/were/been/being/:, "
    "it/they 's/is/are?, that/which/where/if/when, anything/everything/something/stuff/ones/those, "
    "about/on/in/of/for/from/regarding/concerning/with/involving, related/relating to, "
    "to do with, any? kind/sort/form of, the? need for/to, the? use of"
)
_SUBJECTS = word_set("that which it they anything those ones not must should to and")
_LINKS = PREPOSITIONS | RELATIVES | word_set("without lacking not if when based is was were are")
_ABSENT = Phrases("without, lacking, with no, not")
_NEGATING = Phrases(
    "no, not, neither, without, lacking, with no, lack/absence of, "
    "do/does/did/must/should/is/are/was/were not, has/have/had no, has/have not been"
)
_TRAILING = word_set(
    "ones stuff please only either thanks etc though too and or but that which are is"
)
_JOINERS = word_set("and or nor and/or")
# After one of these, "and" joins the parts of one item.
_BINDING = RELATIVES | word_set("between both if unless when than such except")
_MEANINGLESS = word_set("paper papers study studies work works article articles anything please")
_OPPOSITE: dict[ConditionKind, ConditionKind] = {"required": "excluded", "excluded": "required"}


def conditions_in(
    tokens: Tokens, start: int, end: int, kind: ConditionKind, *, is_verb: bool = False
) -> list[Condition]:
    """`is_verb` says that the first word is a verb, as after "do not"."""
    spans = items(tokens, start, end) if kind == "excluded" else [(start, end)]
    found = [
        condition(tokens, first, last, kind, is_verb=is_verb and first == start)
        for first, last in spans
    ]
    return [each for each in found if each]


def items(tokens: Tokens, start: int, end: int) -> list[tuple[int, int]]:
    """Of a list. "Breast or lung cancer" is one, since it shares its noun."""
    spans: list[tuple[int, int]] = []
    first, at, is_bound = start, start, False
    while at < end:
        word = tokens[at]
        is_bound |= word in _BINDING and at > first
        is_pair = tokens.past(PAIRS, at - 1) or tokens.past(PAIRS, at + 1 if word == "," else -1)
        is_bound &= not (word in _JOINERS and tokens[at + 1] in PAPERS)
        is_comma = word == "," and tokens[at + 1] not in ("unless", "except", "such", "including")
        if word == ";" or is_comma or (word in _JOINERS and not (is_bound or is_pair)):
            spans.append((first, at))
            first, is_bound = at + 1, False
        at = tokens.closing(at) or at + 1
    joined: list[tuple[int, int]] = []
    spans.append((first, end))
    for first, last in reversed(spans):
        if first >= last:
            continue
        if joined and _shares_noun(tokens, first, last, *joined[-1]):
            last = joined.pop()[1]
        joined.append((first, last))
    return joined[::-1]


def _shares_noun(tokens: Tokens, first: int, last: int, following: int, end: int) -> bool:
    if end - following == 1 and tokens[last] != "," and last - tokens.skip(_FILLER, first) > 1:
        is_plural = tokens[last - 1].endswith("s") or tokens[following].endswith("s")
        return not (is_plural or tokens.is_capitalised(following))  # "extra time or data"
    is_lone = tokens.skip(_FILLER, first) == last - 1 and not tokens.is_capitalised(last - 1)
    is_whole = tokens[last - 1].endswith(("s", "mice", "men", "children", "people"))
    has_own_start = tokens.skip(_FILLER, following) > following or tokens.past(KINDS, following)
    return is_lone and not is_whole and end - following > 1 and not has_own_start


def condition(
    tokens: Tokens, start: int, end: int, kind: ConditionKind, *, is_verb: bool = False
) -> Condition | None:
    while end > start and (tokens[end - 1] in _TRAILING or tokens[end - 1] in ".,;:"):
        end -= 1
    at = start
    while at < end - 1:
        if (past := tokens.past(DENYING, at) or tokens.past(NOT_BEING, at)) and at > start:
            kind, is_verb = _OPPOSITE.get(kind, kind), bool(tokens.past(DENYING, at))
        elif tokens.spelt(at) == "NO" and not tokens.text.isupper():
            break
        elif tokens[at] == "no" or (tokens[at] == "not" and at == start):
            kind, past = "excluded", at + 1  # a list may repeat it: "no mice, no rats"
        elif past := tokens.past(_ABSENT, at):
            kind = _OPPOSITE.get(kind, kind)  # to exclude studies without X is to require X
        elif past := tokens.past(_FILLER, at) or _past_papers(tokens, at):
            is_verb = False
        else:
            break
        at = past
    text = _claim(tokens, at, end, is_verb=is_verb) if at < end else ""
    is_one = any(tokens.past(PAIRS, place) for place in range(at, end))
    if kind == "excluded" and not is_one and _BINDING.isdisjoint(tokens.words[start:end]):
        text = text.replace(" and ", " or ")
    says_something = set(content_words(text)) - _MEANINGLESS or "US" in text.split()
    return Condition(text, kind) if says_something else None


def past_negation(tokens: Tokens, at: int) -> int:
    """Where the negation that opens a criterion ends; 0 if none does, as in "NO synthase"."""
    if tokens.spelt(at) == "NO" and not tokens.text.isupper():
        return 0
    return tokens.past(_NEGATING, at + (tokens[at] in _MEANINGLESS))


def criterion(tokens: Tokens, kind: ConditionKind, *, is_verb: bool = False) -> Condition | None:
    """One that stands alone, so its negation is its own: to exclude "not X" is to require X."""
    if not (start := past_negation(tokens, 0)):
        last = len(tokens) - 1 - (tokens[len(tokens) - 1] == ".")
        is_denied = tokens[last - 1] == "not" and tokens[last].endswith("ed") and 1 < last < 7
        if is_denied and kind != "preferred" and (verb := BASE_FORMS.get(tokens[last])):
            thing = condition(tokens, 0, last - 1 - (tokens[last - 2] in ("was", "were")), kind)
            # "Mortality not reported"
            return thing and Condition(f"{third_person(verb)} {thing.text}", _OPPOSITE[kind])
        return condition(tokens, 0, len(tokens), kind, is_verb=is_verb)
    if kind == "preferred":
        return Condition(tokens.text, kind)
    is_verb = tokens[start - 2] in ("do", "does", "did", "must", "should")
    found = condition(tokens, start, len(tokens), _OPPOSITE[kind], is_verb=is_verb)
    return found and Condition(found.text.replace(" nor ", " or "), found.kind)


def _past_papers(tokens: Tokens, at: int) -> int:
    """The first word of "studies in mice" says nothing, unlike that of "study protocols"."""
    following = tokens[at + 1]
    is_linked = following in _LINKS or (following in BASE_FORMS and tokens[at].endswith("s"))
    is_linked |= following in BASE_FORMS and following.endswith(("ing", "ed"))
    return at + 1 if tokens[at] in _MEANINGLESS | {"research", "publications"} and is_linked else 0


def _claim(tokens: Tokens, at: int, end: int, *, is_verb: bool) -> str:
    word, verb = tokens[at], BASE_FORMS.get(tokens[at], "")
    has_subject = tokens[at - 1] in _SUBJECTS or tokens[at - 1] in PAPERS
    rest = tokens.spelt(at + 1, end)
    is_passive = word.endswith("ed") or word in ("done", "built")
    if rest and is_passive and tokens[at + 1] in PREPOSITIONS:
        return f"is {word} {rest}"
    if rest and verb in USING and (is_verb or has_subject or word.endswith("ing")):
        return f"uses {tokens.spelt(at + 1 + (tokens[at + 1] in ('on', 'upon')), end) or rest}"
    if (is_verb and word.isalpha()) or (rest and verb and has_subject and word != "training"):
        return f"{third_person(verb or word)} {rest}".strip()
    return re.sub(r'["“”]', "", tokens.spelt(at, end))
