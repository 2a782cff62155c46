"""Reads the eligibility criteria of a review, as they are pasted from a protocol or a paper."""

import re
from collections.abc import Iterator

from citewalk.core.request import Condition, ConditionKind, Filter
from citewalk.core.text import clean
from citewalk.core.verbs import BASE_FORMS
from citewalk.search.understanding.alternatives import either, with_alternatives
from citewalk.search.understanding.clauses import clauses
from citewalk.search.understanding.filters import LANGUAGES, read_filter
from citewalk.search.understanding.parts import Part
from citewalk.search.understanding.tokens import BREAKS, Phrases, Tokens
from citewalk.search.understanding.vocabulary import KINDS, PAPERS, PREPOSITIONS, word_set
from citewalk.search.understanding.wording import criterion, items, past_negation
from citewalk.text.sentences import sentences

_HEADINGS: dict[ConditionKind, Phrases] = {
    "required": Phrases(
        "inclusion/eligibility/selection criteria, criteria for inclusion/eligibility, "
        "inclusion/include/included/eligibility :, to be eligible/included"
    ),
    "excluded": Phrases(
        "exclusion criteria, criteria for exclusion, exclusion/exclusions/exclude/excluded :"
    ),
}
_ACTIVE: dict[ConditionKind, Phrases] = {
    "required": Phrases("we will/only? include/included, eligible studies were/are"),
    "excluded": Phrases("we will/also? exclude/excluded, we did/will not include"),
}
_PASSIVE: dict[ConditionKind, Phrases] = {
    "required": Phrases("was/were/are/be considered? included/eligible"),
    "excluded": Phrases("was/were/are/be also? excluded/ineligible, was/were/are not eligible"),
}
# An abstract often leaves out the comparator and the outcomes, so they can't be demanded of one.
_LABELS: dict[ConditionKind, Phrases] = {
    "required": Phrases(
        "types/type? of? population/participants/patients/intervention/interventions/exposure :, "
        "study? design/designs/type/types/setting/language/condition :, types of studies :, p/i/s :"
    ),
    "preferred": Phrases(
        "types? of? comparator/comparators/comparison/control/outcome/outcomes measures? :, c/o :"
    ),
}
_ANY_OF = Phrases("any/one/either of the/these, one or more of, either :")
_IF = Phrases("if/when/that/which/with/where they/it/the?, for inclusion")
_MARKER = r"\(?(?:\d{1,2}|[a-h]|[ivx]{1,4})\)|\d{1,2}\.(?=\s)|[-*•·–](?=\s)"
_BULLET = re.compile(rf"\s*(?:{_MARKER})\s*")
# A line that goes on in lower case was only wrapped.
_WRAPPED = re.compile(r"(?<=[\w,]) *\r?\n(?=[a-z]+\b(?![).:]))(?<=[^\n]{61}\n)")
_INLINE = re.compile(
    r"(?<=[:;,]) (?:and |or )?(?=(?:\d{1,2}\.|\(?\w{1,3}\)|[-*•]) )| (?:and |or )?(?=\(\d\) |• )"
    r"| (?=(?:(?:In|Ex)clusion [Cc]riteria|(?:Study [Dd]esign|Population|Intervention|Comparator"
    r"|Outcomes?|Exclude|Exclusion):))"
)
# These tell how a reviewer got the paper, not what it says.
_ON_ACCESS = word_set("full-text html peer-reviewed nonpeer unpublished duplicate duplicates")
_ASIDE = Phrases("because, for example/instance, as these/they")
_ORIGINAL = Phrases("original/primary research/articles/studies")
_LEADING_ON = Phrases("providing/reporting/including/following")
_NOUNS = word_set("study work test target focus support")
_PLAIN = (
    PAPERS
    | PREPOSITIONS
    | word_set(
        "the be was were is are all only and that written published not other than languages"
    )
)
_LONGEST_CONDITION = 14


def read_criteria(text: str) -> tuple[str, str, list[Part]] | None:
    """What stands before the criteria, the text of those that include, and what they all say."""
    statements = [(Tokens(line), is_item) for line, is_item in _statements(text)]
    marked = [at for at, (tokens, _) in enumerate(statements) if _is_marked(tokens)]
    is_lone_label = len(marked) == 1 and not _find(statements[marked[0]][0], _HEADINGS)
    if not marked or (is_lone_label and len(statements) < 2):
        return None
    parts: list[Part] = []
    including: list[str] = []
    kind: ConditionKind | None = None
    choices: int | None = None  # where the items of "any of the following:" begin
    goes_on = False
    demanded: set[Part] = set()
    for tokens, is_item in statements[marked[0] :]:
        kind, found = _read(tokens, kind, is_item=is_item)
        last = tokens[len(tokens) - 1]
        if any(tokens.past(_ANY_OF, at) for at in range(len(tokens))) and last == ":":
            choices, found = len(parts), []
        elif _is_marked(tokens) or last == ":":
            choices = None
        is_choice = goes_on or tokens[0] == "or" or (choices is not None and len(parts) > choices)
        if is_choice and parts and found and (joined := either(parts[-1], found[0])):
            parts[-1:] = [joined, *found[1:]]
        else:
            parts += found
        goes_on = last == "or"
        wanted = [p.text for p in found if isinstance(p, Condition) and p.kind != "excluded"]
        if kind == "excluded" and is_item:
            demanded.update(found)
            including += wanted
        elif wanted:
            including.append(tokens.text)
    lead = " ".join(tokens.text for tokens, _ in statements[: marked[0]])
    lead = min(lead, clean(text.strip().splitlines()[0]), key=len)  # a title, without the preamble
    return (lead, " ".join(including), with_alternatives(parts, demanded)) if parts else None


def _statements(text: str) -> Iterator[tuple[str, bool]]:
    """Each with whether it stands as an item of a list."""
    for line in _WRAPPED.sub(" ", text).splitlines():
        for piece in _INLINE.split(clean(line)):
            bullet = _BULLET.match(piece)
            for place, sentence in enumerate(sentences(piece[bullet.end() if bullet else 0 :])):
                is_short_line = len(piece.split()) <= _LONGEST_CONDITION
                yield sentence, place == 0 and bool(bullet or is_short_line)


def _find(
    tokens: Tokens, table: dict[ConditionKind, Phrases]
) -> tuple[ConditionKind, int, int] | None:
    for at in range(min(len(tokens), 80)):
        for kind, phrases in table.items():
            if end := tokens.past(phrases, at):
                return kind, at, end
    return None


def _is_marked(tokens: Tokens) -> bool:
    """The words alone are not enough: "reporting of eligibility criteria in trials" is a topic."""
    if found := _find(tokens, _HEADINGS):
        return ":" in tokens.words[found[1] :] or (found[1] < 2 and len(tokens) <= found[2] + 1)
    passive = _find(tokens, _PASSIVE)
    is_told = passive and (tokens[passive[1]] == "were" or tokens[passive[2]] == "if")
    is_labelled = any(tokens.past(labels, 0) for labels in _LABELS.values())
    return bool(
        is_labelled or _find(tokens, _ACTIVE) or (is_told and tokens[len(tokens) - 1] != "?")
    )


def _read(
    tokens: Tokens, kind: ConditionKind | None, *, is_item: bool
) -> tuple[ConditionKind | None, list[Part]]:
    """The kind of the items that follow, and what this statement says."""
    size = len(tokens)
    for own, labels in _LABELS.items():
        if start := tokens.past(labels, 0):
            return kind, _items(tokens, start, size, "excluded" if kind == "excluded" else own)
    colon = tokens.words.index(":") + 1 if ":" in tokens.words else 0
    if found := _find(tokens, _ACTIVE):
        own, _, start = found
        return own if start >= size else kind, _items(tokens, start, size, own)
    if found := _find(tokens, _HEADINGS):
        own, _, end = found
        start = colon or (end + 1 if tokens[end] in ("were", "are", "included") else size)
        is_told = tokens[start] in ("developed", "applied", "defined")
        return own, [] if is_told else _items(tokens, start, size, own, is_list=True)
    if found := _find(tokens, _PASSIVE):
        own, start, end = found
        if colon > end or (tokens[end] == "if" and end + 1 == size):
            filters = [part for at in range(start) for part in _filter(tokens, at, at, own)]
            return own, [*filters, *_items(tokens, colon or size, size, own, is_list=True)]
        if tokens[start - 1] in PAPERS and tokens.past(_IF, end):
            return kind, _items(tokens, end, size, own)
        return kind, _items(tokens, 0, start, own)
    if kind and is_item and tokens[0] != "we":
        return kind, _items(tokens, 0, size, kind)
    return kind, [
        part for _, clause in clauses(tokens) if _is_firm(tokens) for part in clause.parts
    ]


def _is_firm(tokens: Tokens) -> bool:
    """Other prose only explains the criteria."""
    return tokens[0] in ("no", "only", "exclude") or "must" in tokens.words


def _items(
    tokens: Tokens, start: int, end: int, kind: ConditionKind, *, is_list: bool = False
) -> list[Part]:
    end = next((at for at in range(start, end) if tokens.past(_ASIDE, at)), end)
    if kind == "excluded":
        spans = _excluded_items(tokens, start, end)
    else:  # a list with "or" offers a choice, so it is one item
        said = tokens.words[start:end]
        mark = ";" if ";" in said[:-1] else "," if is_list and "or" not in said else ""
        cuts = [n for n in range(start, end) if tokens[n] == mark and not _is_bracketed(tokens, n)]
        firsts = [start, *(cut + 1 + (tokens[cut + 1] == "and") for cut in cuts)]
        spans = list(zip(firsts, [*cuts, end], strict=True))
    return [part for first, last in spans for part in _item(tokens, first, last, kind)]


def _excluded_items(tokens: Tokens, start: int, end: int) -> list[tuple[int, int]]:
    """A negation covers the choice after it: "not in humans or primates" is one item."""
    spans: list[tuple[int, int]] = []
    for first, last in items(tokens, start, end):
        is_choice = tokens[first - 1] in ("or", "nor") or (start == 0 and "or" in tokens.words)
        is_own = past_negation(tokens, first) or tokens.past(KINDS, first) or not is_choice
        is_covered = spans and past_negation(tokens, spans[-1][0]) and not is_own
        spans.append((spans.pop()[0] if is_covered else first, last))
    return spans


def _item(tokens: Tokens, first: int, last: int, kind: ConditionKind) -> list[Part]:
    parts: list[Part] = []
    first += tokens[first] == "or"
    for at in range(first, last):
        if parts := [*_filter(tokens, at, first, kind)]:
            if kind == "excluded" or _PLAIN.issuperset(tokens.words[first:at]):
                return parts
            last = at
            break
    said = tokens.words[first:last]
    is_wanted = kind == ("excluded" if past_negation(tokens, first) else "required")
    if is_wanted and any(tokens.past(_ORIGINAL, at) for at in range(first, last)):
        return [*parts, Condition("reviews", "excluded")]
    if (
        not _ON_ACCESS.isdisjoint(said)
        or any(phrase in " ".join(said) for phrase in ("full text", "peer reviewed"))
        or tokens.past(_LEADING_ON, last - 1)
    ):
        return parts
    brief = Tokens(_briefly(tokens, first, last, kind))
    is_verb = BASE_FORMS.get(brief[0]) == brief[0] and brief[0] not in _NOUNS
    return [*parts, *filter(None, [criterion(brief, kind, is_verb=is_verb)])]


def _filter(tokens: Tokens, at: int, first: int, kind: ConditionKind) -> tuple[Part, ...]:
    is_head = _PLAIN.issuperset(tokens.words[first:at])
    negated = (kind == "excluded") != (not {"not", "other"}.isdisjoint(tokens.words[first:at]))
    is_language = is_head or "text" in tokens.words[first:at] or tokens[at - 2] in PAPERS
    if is_language and (code := LANGUAGES.get(tokens[at])) and tokens[at + 1] in BREAKS | {"only"}:
        return (Filter("language", (code,), negated),)
    found = read_filter(tokens, at, negated=negated and is_head, is_head=is_head)
    return found.parts if found and (is_head or kind != "excluded") else ()


def _is_bracketed(tokens: Tokens, at: int) -> bool:
    before = tokens.words[max(at - 40, 0) : at]
    return before.count("(") > before.count(")")


def _briefly(tokens: Tokens, start: int, end: int, kind: ConditionKind) -> str:
    """Without its asides. Only what is wanted may be cut short: a shorter exclusion hits more."""
    text = re.sub(r" ?\([^()]*\)", "", tokens.spelt(start, end))
    if "following" in text and ": " in text:
        text = text.partition(": ")[2].replace(", and ", ", or ")
    if kind != "excluded" and len(text.split()) > _LONGEST_CONDITION:
        return re.split(r"(?<=.{30}),? (?:which|that|who|and (?=\w+ed ))", text)[0]
    return text
