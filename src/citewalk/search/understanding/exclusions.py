"""The clauses that rule something out."""

from citewalk.core.request import Condition
from citewalk.core.verbs import BASE_FORMS
from citewalk.search.understanding import vocabulary as words
from citewalk.search.understanding.framing import without_framing
from citewalk.search.understanding.lists import ENDING_A_PHRASE, item_end, listed, negated_filter
from citewalk.search.understanding.parts import Clause, Unchecked
from citewalk.search.understanding.tokens import Phrases, Tokens
from citewalk.search.understanding.vocabulary import PAPERS, PREPOSITIONS, RELATIVES, word_set
from citewalk.search.understanding.wording import conditions_in

_OTHER_THAN = Phrases("other than, besides")
_WHERE = Phrases("where, in which")
_DONE = "used/involved/included/required/needed/given/applied/studied"
_USED = Phrases(f"is/are/was/were {_DONE}")
_NOT_USED = Phrases(f"is/are/was/were not/never {_DONE}")
_OUTSIDE = Phrases("outside of? the?, outside the field/domain/area of")
_BEFORE_A_DENIED_VERB = word_set(
    "is are was were be do does did has have had can could may might must should will would or 's"
)
_CLASSES = word_set("drugs medications medicines treatment therapy options strategies materials")
_RESUMING = word_set("for in on about that which among against as used")
_LONGEST_FRAME = 12
_COMPARING = word_set("versus vs vs. compared")


def read_exclusion(tokens: Tokens, at: int, *, is_head: bool) -> Clause | None:
    if end := tokens.past(words.NOT_EXCLUDING, at):
        return Clause(end, (), "everywhere")
    if _is_in_a_name(tokens, at):
        return None
    return (
        _exclusion(tokens, at, is_head=is_head)
        or _negated_verb(tokens, at, is_head=is_head)
        or _negated_passive(tokens, at)
        or _other_than(tokens, at, is_head=is_head)
        or _lack(tokens, at)
    )


def _is_in_a_name(tokens: Tokens, at: int) -> bool:
    """As in "Learning without Forgetting" or "NO synthase"."""
    if tokens[at] not in ("without", "not", "no", "except"):
        return False
    if tokens.spelt(at) == "NO":
        return not tokens.text.isupper()
    before, own, after = (tokens.spelt(place) for place in (at - 1, at, at + 1))
    is_in_title = before.istitle() or (own.istitle() and not tokens.is_break(at - 1))
    return after.istitle() and is_in_title and tokens[at] != "except"


def _exclusion(tokens: Tokens, at: int, *, is_head: bool) -> Clause | None:
    if tokens[at] == "-" and tokens.spelt(at, at + 2)[1:2].isalpha():  # "jaguar -car"
        is_apart = tokens.spelt(at - 1, at + 1).endswith(" -") and tokens.is_break(at + 2)
        return listed(tokens, at + 1, "excluded", end=at + 2) if is_apart else None
    if tokens[at] in ("non-survey", "non-review"):
        return Clause(at + 1, (Condition(tokens[at].removeprefix("non-"), "excluded"),))
    anywhere, at_head = tokens.past(words.EXCLUDING, at), tokens.past(words.REFUSING, at)
    start = max(anywhere, at_head)
    if tokens[at] == "not" and tokens[at - 1] in _BEFORE_A_DENIED_VERB and not is_head:
        return None
    if not start or (tokens.past(words.NOT_EXCLUDING, start - 1) and start > at + 1):
        return None
    is_plain = tokens[at] in ("no", "not", "exclude")
    if (anywhere or is_head or is_plain) and (found := negated_filter(tokens, start)):
        return found
    is_of_kind = bool(tokens.past(words.KINDS, start + (tokens[start] in ("a", "any"))))
    is_operator = tokens.spelt(at) == "NOT" and at > 0
    is_evident = is_plain and (is_of_kind or tokens[start] in PAPERS or is_operator)
    is_evident |= tokens[at - 1] in PAPERS and (is_of_kind or tokens[at] == "not")
    if tokens[at] == "not":
        is_evident |= tokens[start] in PREPOSITIONS - {"to"}
        is_evident |= tokens[start] in BASE_FORMS and (
            tokens[start].endswith("ing") or tokens[at - 1] in words.METHODS
        )
        is_evident |= tokens[at - 1] == "and" and tokens[item_end(tokens, start)] in ("", ".")
    if not (anywhere or is_head or is_evident) or (tokens[at] == "without" and not is_of_kind):
        return None
    # In "X versus placebo, no treatment or usual care" the "no" names something to compare with.
    is_comparator = not _COMPARING.isdisjoint(tokens.sentence_before(at))
    if tokens[at] == "no" and is_comparator and not is_evident:
        return None
    end = tokens.past(words.KINDS, start) if at == 0 else 0  # "anything but surveys on X"
    end = end if tokens[end] in ("on", "about") else 0
    clause = listed(tokens, start, "excluded", end=end, opens=not tokens.sentence_before(at))
    if clause and anywhere and not end and _lacks_topic(tokens, at, clause.end):
        if at == 0 and tokens[0].endswith("ing") and tokens[0] not in PAPERS and not is_of_kind:
            return None  # "excluding outliers in regression"
        clause = listed(tokens, start, "excluded", end=_thing_end(tokens, start, clause.end))
    # "No Language Left Behind" and "avoid overfitting in trees" are the whole request.
    is_all = at == 0 and clause and tokens[clause.end] in ("", ":") and not (anywhere or is_evident)
    return None if is_all else clause


def _negated_verb(tokens: Tokens, at: int, *, is_head: bool) -> Clause | None:
    """As in "that do not use X". "Why momentum does not help" is a topic."""
    subject = tokens.past(words.WITH_PAPERS_AS_SUBJECT, at) if is_head else 0
    verb = subject or at
    denied, not_being = tokens.past(words.DENYING, verb), tokens.past(words.NOT_BEING, verb)
    is_none = BASE_FORMS.get(tokens[verb]) and tokens[verb + 1] in ("no", "neither")
    before = tokens.sentence_before(at)
    is_relative = tokens[at - 1] in RELATIVES or (
        tokens[at - 1] in ("and", "but") and not RELATIVES.isdisjoint(before)
    )
    if not (denied or not_being or is_none) or not (subject or is_relative or is_head):
        return None
    start = denied or not_being or verb + 2
    if tokens.past(words.NOT_EXCLUDING, start - 1) or (at == 0 and not subject):
        return None
    if found := negated_filter(tokens, start):
        return found
    is_verb = bool(denied) and tokens[start - 1] in ("not", "never", "neither")
    of_papers = subject or is_head or tokens[at - 2] in PAPERS | words.METHODS
    is_checkable = tokens[start] in BASE_FORMS
    if not_being:
        is_checkable = tokens[start] in PREPOSITIONS | {"a", "an", "based", "related"}
        is_checkable |= tokens[start] in BASE_FORMS or tokens.is_capitalised(start)
        is_checkable |= tokens[item_end(tokens, start) - 1].endswith("s")
    elif not is_verb:  # "that avoid forgetting" says what a method achieves
        is_checkable |= bool(is_none) or tokens[verb].startswith("exclude")
        is_checkable |= tokens.is_capitalised(start)
        of_papers = subject or is_head or tokens[at - 2] in PAPERS
    if of_papers or is_checkable:
        return listed(tokens, start, "excluded", is_verb=is_verb)
    end = item_end(tokens, start)
    return Clause(end, (Unchecked(tokens.spelt(at - 1, end)),) * is_verb, "everywhere")


def _negated_passive(tokens: Tokens, at: int) -> Clause | None:
    """As in "where stem cells were not used" or "in which no mice are involved"."""
    if not (start := tokens.past(_WHERE, at)):
        return None
    verdicts = _USED if tokens[start] == "no" else _NOT_USED
    for end in range(start + 1, start + 8):
        if (stop := tokens.past(verdicts, end)) and tokens.is_break(stop):
            return Clause(stop, tuple(conditions_in(tokens, start, end, "excluded")))
    return None


def _other_than(tokens: Tokens, at: int, *, is_head: bool) -> Clause | None:
    """A paper on "languages other than English" may well mention English too."""
    if tokens[at] == "outside":
        return _outside(tokens, at)
    if not (start := tokens.past(_OTHER_THAN, at)):
        return None
    if found := negated_filter(tokens, start):
        return found
    clause = listed(tokens, start, "excluded", opens=not tokens.sentence_before(at))
    noun = tokens[at - 1]
    is_of_class = not (is_head or noun in PAPERS or tokens.past(words.KINDS, start))
    if clause and (is_of_class or _lacks_topic(tokens, at, clause.end)):
        clause = listed(tokens, start, "excluded", end=_thing_end(tokens, start, clause.end))
    if clause and is_of_class:
        wanted = f"{tokens.spelt(at - 1)} other than {tokens.spelt(start, clause.end)}"
        return Clause(clause.end, (Condition(wanted, "required"),))
    return clause


def _lacks_topic(tokens: Tokens, at: int, end: int) -> bool:
    """Whether the rest of the request names at most a class of things: "treatments", "papers"."""
    if at > _LONGEST_FRAME or any(not tokens.is_break(n) for n in range(end, end + 3)):
        return False
    before = without_framing(tokens.spelt(0, at)).lower().split()
    is_class = tokens[at - 1] in words.METHODS | _CLASSES and PREPOSITIONS.isdisjoint(before)
    return is_class or PAPERS.issuperset(before)


def _thing_end(tokens: Tokens, start: int, end: int) -> int:
    """Where the topic goes on, as it does at "for" in "anything but zelomab for migraine"."""
    if tokens[kind := tokens.past(words.KINDS, start)] in ("on", "about") and kind:
        return kind
    for at in range(start + 1, end - 1):
        if tokens[at - 1] in PAPERS | {"based"}:  # "studies in mice" is one thing
            break
        if tokens[at] in _RESUMING or (tokens[at] == "to" and tokens[at + 1] in BASE_FORMS):
            return at
    return end


def _outside(tokens: Tokens, at: int) -> Clause | None:
    """Of a place or a field. "Cardiac arrest outside the hospital" is a topic."""
    start = tokens.past(_OUTSIDE, at)
    end = item_end(tokens, start, ENDING_A_PHRASE - {"and"})
    is_field = tokens[start - 1] == "of" and tokens.is_break(end)
    is_field &= end < start + 3 and not tokens.is_capitalised(start)
    if is_field or (tokens.is_capitalised(start) and tokens.is_capitalised(end - 1)):
        return listed(tokens, start, "excluded", end=end)
    return None


def _lack(tokens: Tokens, at: int) -> Clause | None:
    """Papers that do without a thing tend to say so, so these words stay in the topic."""
    if not (start := tokens.past(words.LACKING, at)):
        return None
    if found := negated_filter(tokens, start):
        return found
    end = item_end(tokens, start, ENDING_A_PHRASE)
    if tokens[at] == "with" and not tokens.is_break(end):  # "with no loss in accuracy"
        return None
    found_here = conditions_in(tokens, start, end, "excluded")
    if tokens[at - 1] in words.PEOPLE and tokens[at].startswith("with"):
        lead = f"{tokens[at - 1]} with"
        found_here = [Condition(f"{lead} {each.text}", each.kind) for each in found_here]
    elif tokens.past(words.KINDS, start) and tokens[at] == "without":
        found_here = [Condition(f"uses {each.text}", each.kind) for each in found_here]
    return Clause(end, tuple(found_here), "in the topic") if found_here and at else None
