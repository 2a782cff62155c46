"""Reads a request as people write it: framing, filters, exclusions and the topic itself."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime

from citewalk.core.dates import DateRange
from citewalk.core.errors import UsageError
from citewalk.core.request import Request
from citewalk.core.text import STOP_WORDS, clean, content_words, sentences, words

MAX_REQUEST_CHARACTERS = 20_000


def _either(alternatives: str) -> str:
    return f"(?:{'|'.join(alternatives.split())})".replace("_", " ")


def _pattern(expression: str) -> re.Pattern[str]:
    return re.compile(expression, re.IGNORECASE)


_PAPERS = _either(
    "papers? works? stud(?:y|ies) research(?:es)? articles? publications? literature references? "
    "resources? sources? preprints?"
)
_ASKING = _either(
    "please give show find list provide recommend suggest name mention tell point direct share "
    "cite get search look(?:ing)? want need like interested know aware help locate refer identify "
    "could can would do does are is have has what which who where any there i i'm i'd we you"
)
_FILLER = _either(
    "me us am to for in of a an the all some few several with about on been exists? existing "
    "related relevant recent latest cutting.edge examples? good academic scientific such that"
)
_AUXILIARY = _either("that which where who have has had been are is were was done conducted there")
_TREATING = _either(
    "discuss show explor examin investigat propos describ address focus introduc present provid "
    "demonstrat analy[sz] us utili[sz] employ appl deal talk look stud suggest consider support"
)
_ABOUT = _either("that on about in into regarding concerning related_to relating_to for of with")
# What stands between "papers" and the topic: "that have explored the use of".
_LEAD_IN = (
    rf"(?:{_AUXILIARY} )*(?:{_TREATING}(?:e|e?s|ed|ing|y|ie[sd])? )?(?:{_ABOUT} )?"
    r"(?:the (?:topic|use|application) of |the (?:claim|idea) that |using )?(?:the )?"
)
_FRAME = _pattern(
    rf"(?:{_ASKING},? (?:(?:{_ASKING}|{_FILLER}),? )*(?:{_PAPERS} )+{_LEAD_IN}"
    rf"|(?:{_FILLER} )*(?:{_PAPERS} )+(?=(?:{_AUXILIARY}|{_ABOUT}|{_TREATING}ing) ){_LEAD_IN}"
    r"|(?:please |(?:can|could) you )*"
    r"(?:(?:give|show|find|tell) me(?: about)?|i(?: am|'m) looking for) )"
)
_CLOSING_FRAME = _pattern(r"(?:,? please| (?:papers|articles|publications))+[.?!]?$")
_ONLY_FRAME = _pattern(rf"(?:(?:{_ASKING}|{_FILLER}|{_PAPERS}|thanks?|this|it|only)(?:\W+|$))*")

PUBLICATION_KIND = _either(
    "surveys? (?:systematic_|literature_)?reviews? overviews? meta.analys[ie]s tutorials? "
    "editorials? case_reports? preprints? position_papers? letters? commentar(?:y|ies) protocols?"
)
_CLAUSE_START = r"(?:(?<=[.,;:!?(])|(?<= [-–—])|\bbut\b) ?(?:but |and )?(?:please )?"
_TO_CLAUSE_END = r"(?:(?! but )[^.,;:!?()]|\.(?=\w))+"
_EXCLUDING = _either(
    "exclude omit skip ignore leave_out filter_out nothing_(?:on|about) not(?!_only) (?-i:[Nn]o) "
    "(?:i_)?(?:do_not|don['’]t)_(?:want|need|include|show|give|list|return)(?:_me)? "
    "(?:i_am_|i['’]m_)?not_interested_in"
)
_LISTED = rf"(?P<what>{_TO_CLAUSE_END}(?:,(?: or| and)? {PUBLICATION_KIND}\b)*)"
_EXCLUSIONS = [
    _pattern(rf"{_CLAUSE_START}{_EXCLUDING} {_LISTED}"),
    _pattern(rf"^(?=i[ '’]|please |exclude )(?:please )?{_EXCLUDING} {_LISTED}"),
    _pattern(rf"\b(?:excluding|except(?: for)?|other than|not (?:about|including)) {_LISTED}"),
    _pattern(
        rf"\b(?:and |(?:that|which) are )?(?:no|not|without|non|exclude)[- ](?:any |an? )?"
        rf"(?P<what>{PUBLICATION_KIND}(?: {_PAPERS})?(?: (?:or|and) {PUBLICATION_KIND})*)\b"
    ),
    _pattern(
        rf"{_CLAUSE_START}(?P<what>[^.,;:!?()]{{1,80}}) (?:should be|must be|are|is) "
        r"(?:excluded|not (?:needed|wanted))"
    ),
]
_NEGATION = _pattern(
    r"\b(?:without|rather than|instead of|(?:that |which )?(?:do|does|did)(?: not|n['’]t)) "
    r"(?:(?! (?:and|but|that|which|when|while|for|in|to|by) )[^.,;:!?()])+"
)
_COMPARISON = _pattern(
    r"\b(?:(?:more|less) \w+|(?!other|rather)\w+er|worse|less|more)\b(?: [\w-]+){0,4}? than"
    r"(?: [\w-]+){1,8}|\b(?:most|highly|best)[- ](?:cited|influential|known)\b"
    rf"|\b(?:first|earliest) {_PAPERS}\b"
)

_YEAR = r"(?:19|20)\d\d"
_PUBLISHED = r"(?:(?:that |which )?(?:were |are )?(?:published|written|released) )"
# A year followed by a noun belongs to the topic, as in "after the 2008 crisis".
_YEAR_ENDS = (
    r"(?: onwards?| and later| or later)?"
    r"(?= ?[.,;:!?()]| (?:on|about|that|which|and|by|no|excluding)\b|$)"
)
_DATES = _pattern(
    rf"\b(?:{_PUBLISHED}?(?:(?:between|from) (?P<first>{_YEAR})"
    rf"(?: and | to | ?[-–] ?)(?P<last>{_YEAR})"
    rf"|(?P<word>since|after|before|until|up to|prior to) (?P<year>{_YEAR})"
    rf"|from (?P<start>{_YEAR})(?= onwards?| on$| and later| or later)"
    r"|(?:in|from|within|of) the (?:last|past) (?P<years>\d\d?|two|three|five|ten) years)"
    rf"|(?:{_PUBLISHED}in|(?<=papers )from|(?<=studies )from) (?P<only>{_YEAR})){_YEAR_ENDS}"
)
_NUMBERS = {"two": 2, "three": 3, "five": 5, "ten": 10}

_NAME_PART = r"[^\W\d_a-z][\w'’-]*\.?"
_NAME = rf"{_NAME_PART}(?: (?:(?:van|von|de|der|den|da|di|le|la) )*{_NAME_PART}){{0,3}}"
_BY_AUTHORS = re.compile(
    rf"(?:(?i:\b{_PAPERS} (?:written |authored |published )?by|\bauthored by|\bauthor:)|^[Bb]y) ?"
    rf"(?P<names>{_NAME}(?: and {_NAME})*)(?: et al\b\.?)?|\b(?P<lead>{_NAME_PART}) et al\b\.?"
)
_LONGEST_NAME_LOOKUP = 16


def understand(
    text: str,
    dates: DateRange,
    must: Sequence[str] = (),
    must_not: Sequence[str] = (),
    is_author: Callable[[str], bool] | None = None,
) -> Request:
    """`is_author` lets a bare name count as one. Dates given as options beat those in the text."""
    if len(text) + sum(map(len, (*must, *must_not))) > MAX_REQUEST_CHARACTERS:
        raise UsageError(f"The request is over {MAX_REQUEST_CHARACTERS:,} characters. Shorten it.")
    text = clean(text)
    rest, written_dates = _take_dates(text)
    rest, excluded = _take_exclusions(rest)
    rest, authors = _take_authors(rest)
    topic = _without_framing(rest)
    if is_author and not authors:
        topic, authors = _take_bare_author(topic, is_author)
    if not (topic or authors or excluded):
        topic, written_dates = text, DateRange()
    must = tuple(filter(None, map(clean, must)))
    conditions = (match[0] for found in (_NEGATION, _COMPARISON) for match in found.finditer(topic))
    return Request(
        text=text,
        topic=topic or " ".join(must),
        keywords=_tidy(_NEGATION.sub("", " ".join((topic, *must)))) or topic,
        dates=DateRange(dates.before or written_dates.before, dates.after or written_dates.after),
        authors=authors,
        must=must,
        must_not=tuple(dict.fromkeys(filter(None, map(clean, (*excluded, *must_not))))),
        unchecked=tuple(conditions),
    )


def _take_dates(text: str) -> tuple[str, DateRange]:
    first = last = None
    for match in _DATES.finditer(text):
        if match["first"]:
            first, last = sorted((int(match["first"]), int(match["last"])))
        elif match["only"]:
            first = last = int(match["only"])
        elif match["years"]:
            years = _NUMBERS.get(match["years"].lower()) or int(match["years"])
            first = datetime.now(UTC).year - years
        elif match["start"] or match["word"].lower() in ("since", "after"):
            first = int(match["start"] or match["year"]) + (str(match["word"]).lower() == "after")
        else:
            last = int(match["year"]) - (match["word"].lower() in ("before", "prior to"))
    if first and last and first > last:  # "before 2000 and after 2010" compares two eras
        return text, DateRange()
    before, after = (date(year, 1, 1) if year else None for year in (last and last + 1, first))
    return _tidy(_DATES.sub("", text)), DateRange(before, after)


def _take_exclusions(text: str) -> tuple[str, list[str]]:
    excluded = []
    for pattern in _EXCLUSIONS:
        for match in pattern.finditer(text):
            for item in re.split(r",? (?:or|nor|and(?: no| not)?) |, ", match["what"]):
                item = re.sub(rf"^(?:(?:any|an?|the|{_PAPERS}|{_ABOUT}|those) )+", "", item.strip())
                excluded.append(re.sub(r",? ?\bplease$", "", item))
        text = pattern.sub("", text)
    return _tidy(text), [item for item in excluded if content_words(item)]


def _take_authors(text: str) -> tuple[str, tuple[str, ...]]:
    match = _BY_AUTHORS.search(text)
    # "Work that builds on Smith et al." asks for other people's papers.
    if match is None or (match["lead"] and _without_framing(text[: match.start()])):
        return text, ()
    names = (match["names"] or match["lead"]).rstrip(".").split(" and ")
    rest = re.sub(rf"^(?:{_PAPERS} )?(?:{_ABOUT} )?", "", text[match.end() :].lstrip(" ,:"))
    return _tidy(f"{text[: match.start()]} papers on {rest}".removesuffix(" on ")), tuple(names)


def _take_bare_author(topic: str, is_author: Callable[[str], bool]) -> tuple[str, tuple[str, ...]]:
    """A name that opens or closes a short request, as in "Yoshua Bengio attention"."""
    parts = topic.split()
    if len(parts) > _LONGEST_NAME_LOOKUP:
        return topic, ()
    for size in (3, 2, 1) if len(parts) == 1 else (3, 2):
        for name, rest in ((parts[:size], parts[size:]), (parts[-size:], parts[:-size])):
            spelt = re.sub(r"['’]s$", "", " ".join(name)).strip(",")
            plain = all(len(word) == 1 or word not in STOP_WORDS for word in words(spelt))
            if len(name) == size and plain and is_author(spelt):
                return _without_framing(re.sub(r" (by|from)$", "", " ".join(rest))), (spelt,)
    return topic, ()


def _without_framing(text: str) -> str:
    kept = []
    for sentence in sentences(text):
        if not _ONLY_FRAME.fullmatch(sentence):
            frame = _FRAME.match(sentence)
            kept.append(sentence[frame.end() :].rstrip("?.") + "." if frame else sentence)
    return _tidy(_CLOSING_FRAME.sub("", " ".join(kept)))


def _tidy(text: str) -> str:
    text = re.sub(r"\( ?\)", "", text)
    text = re.sub(r" ?(?:[,;:.] ?)*([,;:.?!])(?= |$)", r"\1", " ".join(text.split()))
    return text.strip(" ,;:.-–—")
