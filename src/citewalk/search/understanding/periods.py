"""Publication dates written into a request: "since 2020", "nothing before 2015"."""

import re
from datetime import UTC, date, datetime

from citewalk.core.dates import DateRange
from citewalk.search.understanding.phrases import PAPERS, pattern, tidy

_YEAR = r"(?:19|20)\d\d"
_PUBLISHED = r"(?:(?:that |which )?(?:were |are )?(?:published|written|released) )"
_NEGATED = (
    rf"(?:(?:but |please )?(?:no|not|nothing|exclud(?:e|ing)) (?:any(?:thing)? )?(?:{PAPERS} )?)"
)
# A year followed by a noun belongs to the topic, as in "after the 2008 crisis".
_YEAR_ENDS = (
    r"(?: onwards?| and later| or later)?"
    r"(?= ?[.,;:!?()]| (?:on|about|that|which|and|by|no|excluding)\b|$)"
)
_PERIOD = pattern(
    rf"\b(?:(?P<negated>{_NEGATED}(?={_PUBLISHED}?(?:since|after|before|prior) ))?"
    rf"(?P<published>{_PUBLISHED})?"
    rf"(?:(?:between|from) (?P<first>{_YEAR})(?: and | to | ?[-–] ?)(?P<last>{_YEAR})"
    rf"|(?P<word>since|after|before|until|up to|prior to) (?P<year>{_YEAR})"
    rf"|from (?P<start>{_YEAR})(?= onwards?| on$| and later| or later)"
    r"|(?:in|from|within|of) the (?:last|past) (?P<years>\d\d?|two|three|five|ten) years)"
    rf"|(?:{_PUBLISHED}in|(?<=papers )from|(?<=studies )from) (?P<only>{_YEAR})){_YEAR_ENDS}"
)
_OF_PUBLICATION = pattern(rf"(?:^|[.,;:(]|\b{PAPERS}) ?$")
_OF_THE_SUBJECT = pattern(r"(?:ed|\bborn) $")
_NUMBERS = {"two": 2, "three": 3, "five": 5, "ten": 10}
_EARLIEST_LIKELY_FILTER = 2010


def take_dates(text: str, given: DateRange) -> tuple[str, DateRange]:
    """The text without its dates, and the range. A `given` bound beats a written one."""
    years: dict[str, date] = {}

    def take(match: re.Match[str]) -> str:
        start, end = _years(match)
        if end and _is_period_under_study(match, start or end):
            return match[0]
        years.update({"after": date(start, 1, 1)} if start else {})
        years.update({"before": date(end, 1, 1)} if end else {})
        return ""

    rest = tidy(_PERIOD.sub(take, text))
    before, after = given.before or years.get("before"), given.after or years.get("after")
    if before and after and after >= before:  # "before 2015 and after 2020" compares two eras
        return text, given
    return rest, DateRange(before, after)


def _years(match: re.Match[str]) -> tuple[int | None, int | None]:
    """The first year that is wanted, and the first that no longer is."""
    if match["first"]:
        first, last = sorted((int(match["first"]), int(match["last"])))
        return first, last + 1
    if match["only"]:
        return int(match["only"]), int(match["only"]) + 1
    if span := match["years"]:
        return datetime.now(UTC).year - (_NUMBERS.get(span.lower()) or int(span)), None
    word = (match["word"] or "since").lower()
    boundary = int(match["year"] or match["start"]) + (word in ("after", "until", "up to"))
    onwards = (word in ("since", "after")) != bool(match["negated"])
    return (boundary, None) if onwards else (None, boundary)


def _is_period_under_study(match: re.Match[str], year: int) -> bool:
    """As in "unemployment between 1929 and 1939" or "children born before 2015"."""
    lead = match.string[max(match.start() - 20, 0) : match.start()]
    if match["published"] or match["negated"] or match["only"] or _OF_PUBLICATION.search(lead):
        return False
    return year < _EARLIEST_LIKELY_FILTER or bool(_OF_THE_SUBJECT.search(lead))
