"""Publication dates written into a request: "since 2020", "nothing before March 2015"."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta

from citewalk.core.dates import DateRange, first_day, last_day, read_date
from citewalk.core.errors import UsageError
from citewalk.core.request import Filter
from citewalk.core.verbs import BASE_FORMS
from citewalk.search.understanding.parts import Clause, Period
from citewalk.search.understanding.tokens import Phrases, Tokens
from citewalk.search.understanding.vocabulary import AFTER_A_FILTER, PAPERS, PEOPLE, word_set

_YEAR = re.compile(r"(?:19|20)\d\d(?:-\d\d){0,2}")
_DECADE = re.compile(r"(?:19|20)\d0s")
_DAY_OR_MONTH = re.compile(
    r"\d\d?(?:st|nd|rd|th)?|,|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?"
    r"|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_PUBLISHED = Phrases("published/written/released/dated/appeared/appearing, came out")
_SINCE = Phrases("since, in/on or after, starting in/from?")
_AFTER = Phrases("after, post-, newer/later than, more recent than")
_BEFORE = Phrases("before, pre-, prior to, older/earlier than")
_UNTIL = Phrases("until/till/through, up to/until, up to and including, in/on or before")
_IN = Phrases("from/in/during/between/of the? year/years?")
_ONWARDS = Phrases(
    "onward/onwards/forward/+, and/or later/newer/after/beyond, to/-/until the? present/now/today"
)
_BACKWARDS = Phrases("and/or earlier/before/older")
_LATELY = Phrases("in/from/within/of/over/during? the? last/past")
_OLDER = Phrases("older than")
_THIS_YEAR = Phrases("from? this/last year")
_NUMBERS = "one two three four five six seven eight nine ten".split()  # noqa: SIM905
_BEFORE_A_YEAR = word_set("a an the any all me find list some")
_SIDES = word_set("before after during pre post since")
_VERSUS = word_set("versus vs vs.")
# "The last year of life" is counted back from an event, not from today.
_ANCHORING = word_set("of before prior preceding among")
_EARLIEST_LIKELY_FILTER = 2010
_DAY = timedelta(days=1)


def read_period(tokens: Tokens, at: int, *, negated: bool, is_head: bool) -> Clause | None:
    start = tokens.past(_PUBLISHED, at) or at
    sure = start > at or negated
    found = _bound(tokens, start) or _lately(tokens, start) or _span(tokens, start)
    if found is None:
        return None
    end, period = found
    follows = tokens[end]
    if _is_compared(tokens, start, end):
        return None
    # A year with a noun after it belongs to the topic, as in "after the 2008 crisis".
    is_whole = tokens.is_break(end) or follows in AFTER_A_FILTER or _is_participle(follows)
    if start == at and not is_whole:
        return None
    if not (sure or _is_of_publication(tokens, at, end, period, is_head=is_head)):
        return None
    if tokens[end] == "or" and (other := _bound(tokens, end + 1)):
        gap = Period(period.before or other[1].before, period.after or other[1].after)
        if gap.after and gap.before and gap.after < gap.before:
            end, period, negated = other[0], gap, not negated
    if not negated:
        return Clause(end, (period,))
    if period.after and period.before:
        return Clause(end, (Filter("dates", (_spelt(period.after, period.before),), True),))
    return Clause(end, (Period(period.before, period.after),))


def year_at(tokens: Tokens, at: int) -> int | None:
    return int(tokens[at]) if len(tokens[at]) == 4 and _YEAR.fullmatch(tokens[at]) else None


def years(first: int, last: int) -> Period:
    return Period(date(first, 1, 1), date(last + 1, 1, 1))


def date_range(periods: Iterable[Period], given: DateRange) -> DateRange:
    """What all the periods allow. A `given` bound beats a written one."""
    periods = list(periods)
    after = max((each.after for each in periods if each.after), default=None)
    before = min((each.before for each in periods if each.before), default=None)
    if given:
        after, before = given.after or after, given.before or before
        return given if after and before and after >= before else DateRange(before, after)
    if after and before and after >= before:
        raise UsageError(
            f"The request asks for papers from {after} on and before {before}, and no date is "
            "both. Swap the years, or put them in quotes if they are part of the topic."
        )
    return DateRange(before, after)


def _date(tokens: Tokens, at: int) -> tuple[int, str] | None:
    end = at
    while end < at + 3 and _DAY_OR_MONTH.fullmatch(tokens[end]) and tokens[at] != ",":
        end += 1
    if not _YEAR.fullmatch(tokens[end]):
        return None
    return end + 1, read_date(tokens.spelt(at, end + 1))


def _bound(tokens: Tokens, at: int) -> tuple[int, Period] | None:
    for lead in (_SINCE, _AFTER, _BEFORE, _UNTIL):
        if (start := tokens.past(lead, at)) and (found := _date(tokens, start)):
            end, day = found
            edge = last_day(day) + _DAY if lead in (_AFTER, _UNTIL) else first_day(day)
            period = Period(edge, None) if lead in (_SINCE, _AFTER) else Period(None, edge)
            onwards = tokens.past(_ONWARDS, end)
            return onwards if onwards and not _date(tokens, onwards) else end, period
    return None


def _lately(tokens: Tokens, at: int) -> tuple[int, Period] | None:
    now = datetime.now(UTC).year
    if end := tokens.past(_THIS_YEAR, at):
        year = now - (tokens[end - 2] == "last")
        return None if tokens[end] in _ANCHORING else (end, years(year, year))
    is_age = tokens[at - 1] in ("no", "not", "nothing") and PEOPLE.isdisjoint(tokens.words[:60])
    older = tokens.past(_OLDER, at) * is_age
    if not (end := older or tokens.past(_LATELY, at)):
        return None
    number, span = tokens[end], {"year": 1, "decade": 10}.get(tokens[end])
    if not span and tokens[end + 1] == "years":
        end += 1
        if number in _NUMBERS:
            span = _NUMBERS.index(number) + 1
        elif re.fullmatch(r"[0-9]{1,2}", number):
            span = int(number)
    is_published = tokens[at - 1] == "published" or tokens[end + 2] in PAPERS
    if tokens[end + 1] in _ANCHORING and not is_published:
        return None
    if not span:
        return None
    edge = date(now - span, 1, 1)
    return end + 1, Period(None, edge) if older else Period(edge, None)


def _span(tokens: Tokens, at: int) -> tuple[int, Period] | None:
    """One year, a decade, or two dates."""
    start = tokens.past(_IN, at) or at
    if _DECADE.fullmatch(tokens[start]):
        return start + 1, years(int(tokens[start][:4]), int(tokens[start][:4]) + 9)
    if not (found := _date(tokens, start)):
        return None
    end, first = found
    is_on = tokens[end] == "on" and tokens.is_break(end + 1)
    if onwards := end + 1 if is_on else tokens.past(_ONWARDS, end):
        return onwards, Period(first_day(first), None)
    if backwards := tokens.past(_BACKWARDS, end):
        return backwards, Period(None, last_day(first) + _DAY)
    last = first
    if tokens[end] in ("to", "and", "or", "-", "through", "until"):
        end, last = _date(tokens, end + 1) or found
    return end, Period(first_day(first), last_day(last) + _DAY)


def _is_of_publication(tokens: Tokens, at: int, end: int, period: Period, *, is_head: bool) -> bool:
    """Not the time under study, as in "unemployment between 1929 and 1939"."""
    before = tokens[at - 1]
    if _date(tokens, at):
        if tokens[end] in PAPERS:  # "2020 papers on X", but not "screening 2000 papers"
            return is_head or before in _BEFORE_A_YEAR
        is_range = year_at(tokens, at) and end > at + 1
        is_range = is_range and (not period.after or period.after.year >= _EARLIEST_LIKELY_FILTER)
        return bool((is_head and at and tokens.is_break(end)) or before in PAPERS or is_range)
    if is_head or before in PAPERS:
        return True
    if before == "born" or (before.endswith("ed") and period.before):
        return False
    if tokens[at] in ("in", "during", "of", "this", "last", "the"):
        return period.before is None
    edge = period.after or period.before
    return not (period.before and edge) or edge.year >= _EARLIEST_LIKELY_FILTER


def _is_compared(tokens: Tokens, start: int, end: int) -> bool:
    """Both sides of a date are the topic: "before and after 2020", "pre-2020 vs post-2020"."""
    if tokens[start - 1] in _VERSUS or (tokens[end] in _VERSUS and _bound(tokens, end + 1)):
        return True
    other = start - 2 - (tokens[start - 2] in (",", "-"))
    is_second = tokens[start - 1] in ("and", "or") and tokens[other] in _SIDES
    is_first = tokens[start] in _SIDES and tokens[end - 1] == "after"
    return is_second or (is_first and tokens[start] != "since")


def _is_participle(word: str) -> bool:
    return word.endswith("ing") and word in BASE_FORMS


def _spelt(after: date, before: date) -> str:
    last = before - _DAY
    if (after.month, after.day, before.month, before.day) != (1, 1, 1, 1):
        return f"{after} to {last}"
    return str(last.year) if after.year == last.year else f"{after.year} to {last.year}"
