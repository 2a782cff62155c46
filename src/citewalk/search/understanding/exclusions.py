"""What a request rules out, and the conditions that words alone can't check."""

import re

from citewalk.core.text import content_words
from citewalk.search.understanding.phrases import (
    ABOUT,
    PAPERS,
    PUBLICATION_KIND,
    either,
    pattern,
    tidy,
)

_CLAUSE_START = r"(?:(?<=[.,;:!?(])|(?<= [-–—])|\bbut\b) ?(?:but |and )?"
_EXCLUDING = either(
    "(?:please_)?(?:exclude:?|leave_out|filter_out) exclusions?(?:_criteria)?: "
    "nothing_(?:on|about) not(?!_(?:only|just|limited|restricted|necessarily)) "
    "(?:please_)?(?-i:[Nn]o)(?!_(?:matter|older|later|earlier|more|less)) "
    "please_(?:skip|ignore|omit) (?:i_am_|i['’]m_)?not_interested_in "
    "(?:i_|please_)?(?:do_not|don['’]t)_(?:want|need|include|show|give|list|return)(?:_me)?"
)
_DROPPING = rf"(?:skip|ignore|omit)(?= (?:any |all )?(?:{PAPERS}|{PUBLICATION_KIND})\b)"
_ITEM = r"(?:(?! but )[^.,;:!?()]|\.(?=\w))++"
# A further item is short; a longer phrase, or one with "only", goes on with the request.
_FURTHER_ITEM = (
    r", (?!(?:only|but|by|with|using|in|for|from|please)\b)(?:[\w-]+ ){0,4}[\w-]+(?=[.,;!?)]|$)"
)
_LISTED = rf"(?P<what>{_ITEM}(?:{_FURTHER_ITEM})*)"
_KINDS = rf"(?P<what>{PUBLICATION_KIND}(?: {PAPERS})?(?: (?:or|and) {PUBLICATION_KIND})*)\b"
_EXCLUSIONS = [
    pattern(rf"{_CLAUSE_START}(?:{_EXCLUDING}|{_DROPPING}) {_LISTED}"),
    pattern(rf"^(?=i[ '’]|please |exclu){_EXCLUDING} {_LISTED}"),
    pattern(rf"\b(?:excluding|except(?: for)?|other than|not (?:about|including)) {_LISTED}"),
    pattern(rf"(?<=[a-z] )(?-i:(?:AND )?NOT) (?!only ){_LISTED}"),
    pattern(rf"\b(?:and |(?:that|which) are )?(?:no|not|non|exclude)[- ](?:any |an? )?{_KINDS}"),
    pattern(rf"(?:, |(?<=papers ))without {_KINDS}"),
    pattern(
        rf"{_CLAUSE_START}(?P<what>[^.,;:!?()]{{1,80}}) (?:should be|must be|are|is) "
        r"(?:excluded|not (?:needed|wanted))"
    ),
]
_AROUND_ITEM = pattern(rf"^(?:(?:any|all|an?|the|no|not|those|{PAPERS}|{ABOUT})(?: |$))+| please$")
# In "X versus placebo, no treatment or usual care" the "no" names something to compare with.
_COMPARATORS = pattern(r"\b(?:versus|vs\.?|compared (?:to|with)) [^.;!?]*,$")

_NEGATION = pattern(
    r"\b(?:without|rather than|instead of|(?:that |which )?(?:do|does|did)(?: not|n['’]t)) "
    r"(?:(?! (?:and|but|that|which|when|while|for|in|to|by) )[^.,;:!?()])+"
)
_COMPARISON = pattern(
    r"\b(?:(?:more|less) \w+|(?!other|rather)\w+er|worse|less|more)\b(?: [\w-]+){0,4}? than"
    r"(?: [\w-]+){1,8}|\b(?:most|highly|best)[- ](?:cited|influential|known)\b"
    rf"|\b(?:first|earliest) {PAPERS}\b"
)


def take_exclusions(text: str) -> tuple[str, list[str]]:
    excluded: list[str] = []

    def take(match: re.Match[str]) -> str:
        lead = match.string[max(match.start() - 80, 0) : match.start()]
        is_comparator = match[0].startswith(" no ") and _COMPARATORS.search(lead)
        if is_comparator and not re.match(PUBLICATION_KIND, match["what"]):
            return match[0]
        items = re.split(r",? (?:or|nor|and) |, ", match["what"])
        excluded.extend(_AROUND_ITEM.sub("", item.strip()) for item in items)
        return ""

    for exclusion in _EXCLUSIONS:
        text = exclusion.sub(take, text)
    return tidy(text), [item for item in excluded if content_words(item)]


def unchecked_conditions(topic: str) -> tuple[str, ...]:
    return tuple(match[0] for kind in (_NEGATION, _COMPARISON) for match in kind.finditer(topic))


def without_negations(topic: str) -> str:
    """A name such as "Learning without Forgetting" stays whole."""
    rest = tidy(_NEGATION.sub(lambda match: match[0] * match[0].split()[-1].istitle(), topic))
    return rest or tidy(topic)
