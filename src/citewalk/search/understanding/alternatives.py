"""Criteria that no paper can meet together are a choice: it has one design and one language."""

from citewalk.core.request import Condition, Filter
from citewalk.search.understanding.parts import Part
from citewalk.search.understanding.tokens import Phrases, Tokens
from citewalk.search.understanding.vocabulary import PAPERS, PREPOSITIONS, RELATIVES, word_set

_DESIGNS = [
    Phrases(design)
    for design in (
        "non-randomised/non-randomized/nonrandomized/quasi-experimental/quasi-randomised",
        "cohort/cohorts/longitudinal",
        "case-control, case control",
        "cross-sectional, cross sectional",
        "case report/reports/series/study/studies",
        "qualitative",
        "mixed-methods, mixed methods",
        "observational",
        "time series, before-after/before-and-after",
        "reviews/meta-analysis/meta-analyses, systematic/scoping/literature review",
        "trial/trials/rct/rcts/randomised/randomized/experiments",
    )
]
_STUDIES = PAPERS | word_set("design designs")
_GROUPS = dict.fromkeys(("infants", "children", "adolescents", "adults"), "age")
_GROUPS |= {"men": "sex", "women": "sex"}


def with_alternatives(parts: list[Part], demanded: set[Part]) -> list[Part]:
    """Those that are `demanded`, since to lack them excludes a paper, stand alone."""
    kept: list[Part] = []
    seen: dict[str, tuple[int, set[object]]] = {}
    for part in parts:
        aspect, value = ("", None) if part in demanded else _aspect(part)
        place, values = seen.setdefault(aspect, (len(kept), set()))
        is_rival = aspect and values - {value}
        if is_rival and (joined := either(kept[place], part)):
            kept[place] = joined
        else:
            kept.append(part)
        values.add(value)
    return kept


def either(one: Part, other: Part) -> Part | None:
    """The part that one of these is enough for, if there is one."""
    if isinstance(one, Condition) and isinstance(other, Condition):
        is_wanted = one.kind == other.kind == "required"
        return Condition(f"{one.text} or {other.text}") if is_wanted else None
    if isinstance(one, Filter) and isinstance(other, Filter) and one.field == other.field:
        values = tuple(dict.fromkeys((*one.values, *other.values)))
        return None if one.negated or other.negated else Filter(one.field, values)
    return None


def _aspect(part: Part) -> tuple[str, object]:
    """What it says of a paper that has only one answer, and its answer."""
    if isinstance(part, Filter) and part.field in ("language", "type", "venue"):
        return "" if part.negated else part.field, part.values
    if not isinstance(part, Condition) or part.kind != "required" or part.is_verb_phrase:
        return "", None
    tokens = Tokens(part.text)
    if tokens[0] in _GROUPS:  # "adults with gout" and "children with gout"
        return f"{_GROUPS[tokens[0]]} {' '.join(tokens.words[1:])}", tokens[0]
    ends = (at for at, word in enumerate(tokens.words) if word in PREPOSITIONS | RELATIVES)
    end = next(ends, len(tokens))
    for design in _DESIGNS:
        stops = {tokens.past(design, at) for at in range(end)} - {0}
        if end in stops or (stops and tokens[end - 1] in _STUDIES):  # not "longitudinal data"
            return "design", design
    return "", None
