"""Requests that describe one paper without naming it: "Which paper showed that …?"."""

from functools import lru_cache

from citewalk.search.understanding.phrases import either, pattern

_SEEKING = either(
    "is_there was_there find recommend suggest name identify locate know(?:_of)? aware_of "
    "looking_for need remember recall (?:point|direct|refer)_me_to(?:wards?)? (?:show|give|tell)_me"
)
_ONE = r"(?:[\w-]+ ){0,2}?(?:paper|study|article|publication|report)\b"
_ASKING_FOR_ONE = pattern(
    rf"^(?:\S+ ){{0,4}}?(?:{_SEEKING} (?:me )?(?:an?|the|any|one)|which|what)(?: is the| was the)? "
    rf"{_ONE}(?! (?:designs?|types?|populations?)\b)"
    rf"|^(?:an?|the) {_ONE} (?:that|which|where|in which|\w+ing)\b"
)
_SEVERAL = pattern(r"\b(?:papers|studies|articles|publications|works)\b")


@lru_cache(maxsize=64)
def wants_one_paper(text: str) -> bool:
    return bool(_ASKING_FOR_ONE.search(text)) and not _SEVERAL.search(text)
