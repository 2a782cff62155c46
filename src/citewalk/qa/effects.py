"""Which way an outcome went: finds the sentences that report it, and their cues."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

from citewalk.core.document import ABSTRACT
from citewalk.core.text import content_words, words
from citewalk.models.encoders import CrossEncoder
from citewalk.qa import fitted
from citewalk.qa.question import Question
from citewalk.qa.sentences import Sentence, Text, overlapping, with_relevance
from citewalk.text.passages import stems

HIGHER, LOWER, SAME = "higher", "lower", "no difference"

_SHORTLIST, _SCORED = 60, 8
_UP = r"\b(?:higher|increas|greater|more\b|longer|larger|rais|rose|elevat|enhanc|gain|up\b)\w*"
_DOWN = r"\b(?:lower|decreas|reduc|less\b|fewer|short|smaller|fell|declin|attenuat|down\b)\w*"
_BETTER = r"\b(?:improv|better|superior|benefi)\w*"
_SAME = (
    r"\b(?:no|not|neither|nor|without|none)\b(?: [\w-]+){0,4}? "
    r"(?:differ|signific|chang|effect|affect)\w*"
    r"|\b(?:non-?|in)signific\w*|\b(?:similar|comparable|same|equal|equivalent|unchanged|n\.?s)\b"
)
_CUES = {
    "up": re.compile(_UP, re.I),
    "down": re.compile(_DOWN, re.I),
    "better": re.compile(_BETTER, re.I),
    "same": re.compile(_SAME, re.I),
    "significant": re.compile(
        r"(?<!no )(?<!not )(?<!statistically )\b(?:statistically )?signific", re.I
    ),
}
_P_VALUE = re.compile(
    r"\bp(?:[ -]?values?)?:? ?([<=>≤≥]) ?(0?[.·]\d+|1\b)"
    r"|\bp[ -]?(?:values?:? )?([<>≤]?) ?(0?[.·]\d+)",
    re.I,
)
_AGAINST = r"\b(?:than|versus|vs|(?:compared|comparison|relative) (?:with|to))\b"
_ANY_CUE = re.compile(
    rf"{_UP}|{_DOWN}|\b(?:differ|signific|compar|versus|vs\b|relative|effect\b|chang)\w*", re.I
)
_CLAIM = re.compile(
    r"\b(increase|decrease|reduce|raise)d?\b|\b(?:higher|lower|greater|longer|shorter)"
    r"(?= (?:with|in|than|after|among|for|on|under|compared)\b|\?)",
    re.I,
)
_NO_CLAIM = re.compile(
    r"\b(?:not|no)\b|than \d|\b(?:an?|the|with|of) (?:increase|decrease|reduce)", re.I
)
_BETWEEN_PHRASES = re.compile(
    r"[,;:?]| (?:with|than|on|for|in|to|of|between|and|was|were|did|does) ", re.I
)
_FRAMING = stems(
    """affect arm become characterize drug group happen impact influence intervention level method
    outcome participant patient people receive regarding report respect result significantly
    study treatment trial"""
)


def directions_of(choices: Sequence[str]) -> tuple[str, ...]:
    """What each choice means, if they are the directions of an effect; else nothing."""
    cues = {SAME: _CUES["same"], HIGHER: _CUES["up"], LOWER: _CUES["down"]}
    meant = [next((name for name, cue in cues.items() if cue.search(c)), "") for c in choices]
    if not all(meant) or len({*meant}) < len(meant) or not {HIGHER, LOWER} <= {*meant}:
        return ()
    # "Higher education" and "lower secondary" are not, nor are "more than 9" and "less than 9".
    up, down = (cues[name].sub("", choices[meant.index(name)]) for name in (HIGHER, LOWER))
    return tuple(meant) if words(up) == words(down) and not re.search(r"\d", up) else ()


def claim_in(question: Question, *, named: bool) -> tuple[str, Question] | None:
    """For a yes/no question that claims a direction: that direction, and the open question."""
    found = list(_CLAIM.finditer(question.plain))
    is_comparison = named or re.search(_AGAINST, question.plain, re.I)
    if len(found) != 1 or not is_comparison or _NO_CLAIM.search(question.plain):
        return None
    both = "increase or decrease" if found[0][1] else "higher or lower"
    plain = question.plain[: found[0].start()] + both + question.plain[found[0].end() :]
    direction = HIGHER if _CUES["up"].search(found[0][0]) else LOWER
    return direction, Question(question.text, plain, "choice", (HIGHER, LOWER, SAME))


def is_mentioned(question: Question, text: Text) -> bool:
    """Whether the paper has a word of each thing that the question names: outcome and groups.

    Of a long question's many phrases, a few may be worded otherwise.
    """
    phrases = _BETWEEN_PHRASES.split(_ANY_CUE.sub(",", subject_of(question)))
    named = [terms for each in phrases if (terms := stems(each) - _FRAMING)]
    absent = sum(terms == terms.difference(*text.terms) for terms in named)
    return absent <= len(named) // 5


def is_turned_round(question: Question, sentence: Sentence) -> bool:
    return _order(question, sentence.reading) == -1


def subject_of(question: Question) -> str:
    """The question without the directions that it offers."""
    offered = "|".join(map(re.escape, question.choices))
    text = re.sub(rf"\b(?:{offered})\b", " ", question.plain, flags=re.I)
    return " ".join(
        re.sub(
            r"\b(?:higher|lower|no different|the same|different)\b", " ", text, flags=re.I
        ).split()
    )


def findings(
    question: Question, texts: Sequence[Text], cross_encoder: CrossEncoder
) -> list[tuple[Sentence, dict[str, float]]]:
    """The sentences likeliest to report the outcome, best first, with what speaks for each."""
    best = sorted(shortlist(question, texts), key=lambda pair: -fitted.score("lead", pair[1]))
    scored = with_relevance(
        subject_of(question), [each for each, _ in best[:_SCORED]], cross_encoder
    )
    described = zip(scored, (features for _, features in best), strict=False)
    return sorted(described, key=lambda pair: -fitted.score("finding", standing(*pair)))


def standing(sentence: Sentence, features: fitted.Features) -> dict[str, float]:
    return {"lead": fitted.score("lead", features), "relevance": sentence.relevance / 5}


def how_reported(found: Sequence[tuple[Sentence, fitted.Features]]) -> dict[str, float]:
    """Whether the paper reports the outcome at all."""
    best = found[0][1]
    return {
        "outcome": max(features["outcome"] for _, features in found),
        "first_outcome": best["outcome"],
        "pairs": best["pairs"],
        "near_share": best["near_share"],
    }


def shortlist(question: Question, texts: Sequence[Text]) -> list[tuple[Sentence, dict[str, float]]]:
    """By words alone. The groups' names fill a paper, so the outcome's words are told apart."""
    subject = subject_of(question)
    focus = _ANY_CUE.sub(" ", subject)
    every = sorted(overlapping(subject, texts, focus), key=lambda each: -each.share)[:_SHORTLIST]
    wanted, pairs = stems(focus), _pairs(focus)
    rarity = {id(text): _outcome_terms(question, wanted, text) for text in texts}

    def features(sentence: Sentence) -> dict[str, float]:
        text, section = sentence.reading, sentence.passage.section.lower()
        held, outcome = sentence.source.terms[sentence.place], rarity[id(sentence.source)]
        top = section.partition(" > ")[0]
        return {
            "share": sentence.share,
            "near_share": sentence.near_share,
            "outcome": math.fsum(outcome[t] for t in held & wanted)
            / (math.fsum(outcome.values()) or 1),
            "pairs": math.log1p(len(pairs & _pairs(text))),
            "density": len(held & wanted) / (len(held) + 3),
            "length": math.log(len(held) + 1),
            "p_value": bool(_P_VALUE.search(text)),
            "contrast": bool(re.search(_AGAINST + r"|\bbetween\b", text, re.I)),
            "groups": bool(re.search(r"\b(?:groups?|arms?)\b", text, re.I)),
            "figures": min(len(re.findall(r"\d+[.·]\d|\d%", text)), 3) / 3,
            "in_abstract": sentence.passage.section == ABSTRACT,
            "in_results": "result" in top or "finding" in top,
            "in_methods": "method" in top,
            "of_others": sentence.tells_of_others,
            "is_row": bool(sentence.passage.labelled),
            "at_baseline": bool(re.search("baseline|characteristic", f"{section} {text}", re.I)),
            "rank": -sentence.rank / 10,
            **{name: bool(cue.search(text)) for name, cue in _CUES.items()},
        }

    return [(each, features(each)) for each in every]


def cues_in(question: Question, sentence: Sentence) -> dict[str, dict[str, float]]:
    """The words and p-values that speak for each direction, weighed by nearness to the outcome."""
    text = sentence.reading
    outcome = _outcome_terms(
        question, stems(_ANY_CUE.sub(" ", subject_of(question))), sentence.source
    )
    placed = [
        (sum(outcome.get(s, 0) for s in stems(w[0])), w.start()) for w in re.finditer(r"\w+", text)
    ]
    most = max((weight for weight, _ in placed), default=0)
    anchors = [place for weight, place in placed if weight >= 0.7 * most]

    def nearness(places: Sequence[int]) -> float:
        gaps = (abs(place - anchor) for place in places for anchor in anchors)
        return max((math.exp(-gap / 150) for gap in gaps), default=0.0)

    near = {name: nearness([m.start() for m in cue.finditer(text)]) for name, cue in _CUES.items()}
    tests = [(m.start(), _is_small(m[1] or m[3], m[2] or m[4])) for m in _P_VALUE.finditer(text)]
    rise, order = near["up"] - near["down"], _order(question, text)
    turn = -1 if order == -1 else 1
    rising = {"rise": rise * turn, "rise_in_order": rise * order, "better": near["better"] * turn}
    return {
        HIGHER: rising,
        LOWER: {name: -value for name, value in rising.items()},
        SAME: {
            "same": 1.0,
            "says_same": near["same"],
            "says_significant": near["significant"],
            "says_direction": max(near["up"], near["down"], near["better"]),
            "small_p": nearness([place for place, small in tests if small]),
            "large_p": nearness([place for place, small in tests if not small]),
        },
    }


def _outcome_terms(question: Question, wanted: set[str], text: Text) -> dict[str, float]:
    """A word is likelier the outcome's if it is rare, and not the title's or the comparator's."""
    groups = stems(text.paper.title) | _comparator(question)
    counts = {term: sum(term in each for each in text.terms) for term in wanted}
    return {
        term: (0.3 if term in groups else 1) * math.log(1 + len(text.terms) / (3 + holders))
        for term, holders in counts.items()
    }


def _comparator(question: Question) -> set[str]:
    found = re.search(
        rf"{_AGAINST}(.*?)(?:[,?:;](?: |$)| (?:is|are|was|were|does|did|do|how|what|on)\b)",
        question.plain,
        re.I,
    )
    return stems(found[1]) - stems(question.plain.replace(found[1], " ", 1)) if found else set()


def _order(question: Question, text: str) -> float:
    """1 if the sentence compares with the question's comparator, -1 if it turns them round."""
    # Papers call any comparator the control, unless the question makes that its subject.
    comparator = _comparator(question) | (stems("placebo control") - stems(question.plain))
    before, *rest = re.split(_AGAINST, text, maxsplit=1, flags=re.I)
    after = " ".join(words("".join(rest))[:8])
    if re.match(rf"\W*(?:\w+ )?{_AGAINST}", text, re.I):  # "Compared with placebo, …"
        after, _, before = "".join(rest).partition(",")
    first, second = (len(stems(part) & comparator) for part in (before, after))
    return (second > first) - (first > second) * (1.0 if rest else 0.5)


def _pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(word[:5] for word in content_words(text)))


def _is_small(sign: str, figure: str) -> bool:
    value = float(figure.replace("·", "."))
    return sign not in (">", "≥") and (value < 0.05 or (value == 0.05 and sign in ("<", "≤")))
