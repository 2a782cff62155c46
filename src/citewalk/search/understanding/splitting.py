"""Has a language model split a request into filters and criteria."""

import re
from dataclasses import replace
from datetime import date

from citewalk.core.dates import DateRange
from citewalk.core.language_model import LanguageModel, Message, Prompt, without_thinking
from citewalk.core.request import Request
from citewalk.core.text import clean
from citewalk.models.language.tally import Tally
from citewalk.models.language.templates import Templates, fill
from citewalk.text.passages import find_words, stems

_REPLY_TOKENS = 256
_MOST_CRITERIA = 6
_LINE = re.compile(
    r"^[\W\d]{0,6}(must[ _]not|must|author|from|before)[* ]*:[* ]*(.+)$", re.I | re.MULTILINE
)
_EXCLUDING = (
    r"\b(?:no|not|non|without|exclu\w+|except|avoid\w*|(?:other|rather) than|instead|\w+n['’]t)\b"
)
_BYLINE = r"\b(?:by|authors?:?|(?:group|lab) of)\s+(?:\S+\s+){{0,4}}?{0}|{0}['’]s (?:papers|work)"
_DATING = {
    "from": r"\b(?:since|after|from|between|post|(?:newer|later) than)\W+{0}|{0} (?:on|or later)",
    "before": r"\b(?:before|until|till|to|and|pre|through|(?:older|earlier) than)\W+{0}",
}


async def split_request(
    request: Request, model: LanguageModel, templates: Templates, tally: Tally
) -> Request:
    """Add the model's reading to what the user gave and the built-in rules found.

    A made-up filter would hide papers unseen, so a part counts only if the request bears it out.
    """
    if request.is_edited:
        return request
    prompt = Prompt((Message("user", fill(templates.split, request=request.text)),), _REPLY_TOKENS)
    reply = await model.complete(prompt)
    text = without_thinking(reply.text)
    parts: dict[str, list[str]] = {}
    for kind, value in _LINE.findall(text.rpartition("\n")[0] if reply.cut else text):
        parts.setdefault(kind.lower().replace("_", " "), []).append(clean(value).rstrip("."))
    tally.note("unparsed_replies", not parts)
    excluded = " ".join(re.findall(rf"{_EXCLUDING}[^.;]*", request.text, re.IGNORECASE))
    # What the parser has placed stays there: "other than English" is no exclusion of English.
    placed = (*request.must, *request.prefer, *(v for f in request.filters for v in f.values))
    must = _new_criteria(parts.get("must", []), request.topic, placed)
    must_not = _new_criteria(parts.get("must not", []), excluded, (*request.must_not, *placed))
    named = [] if any(f.field == "author" for f in request.filters) else parts.get("author", [])
    covered = stems(" ".join((*must, *must_not)))
    return replace(
        request,
        must=(*request.must, *must, *(c for c in request.unchecked if not stems(c) <= covered)),
        must_not=(*request.must_not, *must_not),
        unchecked=(),
        authors=request.authors or _authors(named, request.text),
        dates=_dates(parts, request),
    )


def _new_criteria(written: list[str], stated: str, known: tuple[str, ...]) -> list[str]:
    """Those that are mostly in the request's own words, and that say something new."""
    kept: list[str] = []
    for criterion in written:
        own = stems(criterion)
        borne_out = own and len(own & stems(stated)) * 2 >= len(own)
        repeats = any(own & stems(stated) <= stems(other) for other in (*known, *kept))
        if borne_out and not repeats:
            kept.append(criterion)
    return kept[:_MOST_CRITERIA]


def _authors(written: list[str], text: str) -> tuple[str, ...]:
    spelt = filter(None, (find_words(name, text) for name in written))
    return tuple(
        dict.fromkeys(
            name
            for name in spelt
            if name.istitle() and re.search(_BYLINE.format(re.escape(name)), text)
        )
    )


def _dates(parts: dict[str, list[str]], request: Request) -> DateRange:
    def bound(kind: str) -> date | None:
        written = re.fullmatch(r"(?:19|20)\d\d", parts.get(kind, [""])[0])
        if written is None:
            return None
        # "After 2019" starts in 2020, and "until 2019" ends before 2020.
        year = int(written[0])
        dating = _DATING[kind].format(rf"(?:{year}|{year - 1})\b")
        return date(year, 1, 1) if re.search(dating, request.topic, re.IGNORECASE) else None

    before, after = request.dates.before or bound("before"), request.dates.after or bound("from")
    return request.dates if before and after and after >= before else DateRange(before, after)
