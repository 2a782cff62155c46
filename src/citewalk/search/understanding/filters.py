"""The clauses that a paper's record or links settle: its venue, type, language and citations."""

from citewalk.core.request import Filter, FilterField
from citewalk.core.venues import is_known_venue
from citewalk.core.verbs import BASE_FORMS
from citewalk.search.understanding.authors import read_byline
from citewalk.search.understanding.named_paper import pasted_id
from citewalk.search.understanding.parts import Clause, Part
from citewalk.search.understanding.periods import read_period, year_at, years
from citewalk.search.understanding.tokens import BREAKS, Phrases, Tokens
from citewalk.search.understanding.vocabulary import (
    AFTER_A_FILTER,
    EXCLUDING,
    PAPERS,
    PREPOSITIONS,
    RELATIVES,
    word_set,
)

_APPEARED = Phrases(
    "published/presented/accepted/appeared/appearing in/at/to the?, venue/journal :, "
    "in/from the journal/conference"
)
_AT = Phrases("in/at/from the?")
_IN_A_VENUE = word_set("journal proceedings transactions annals conference symposium")
_FAMOUS = word_set("nature science cell plos")
# The ligament, the statistic and the hormone, unless a year or "published in" says otherwise.
_AMBIGUOUS = word_set("acl chi prl colt uai arxiv")
_PLACES = word_set(
    """china india japan korea brazil russia germany france spain italy canada australia us usa uk
    united europe asia africa america latin iran turkey mexico"""
)
_TYPES = {
    "preprint": Phrases("arxiv? preprint/preprints/pre-prints"),
    "journal article": Phrases("peer-reviewed? journal articles/papers/publications"),
    "conference paper": Phrases("conference papers/proceedings/publications"),
    "conference abstract": Phrases("conference/congress/meeting abstracts"),
    "book chapter": Phrases("book chapters"),
    "thesis": Phrases("phd/doctoral? theses/dissertations"),
}
LANGUAGES = {"english": "en", "german": "de", "french": "fr", "spanish": "es", "italian": "it"}
LANGUAGES |= {"portuguese": "pt", "dutch": "nl", "chinese": "zh", "japanese": "ja"}
LANGUAGES |= {"russian": "ru", "korean": "ko"}
_ASKING_FOR = word_set("only me find list any recent")
_WRITTEN_IN = Phrases("written/published/reported/available in the?")
_CITES = Phrases("cite/cites/citing/cited/reference/references/referencing")
_CITED_BY = Phrases("cited/referenced by/in, in the references/bibliography of")
_CITATIONS: dict[FilterField, Phrases] = {
    "cited_by": Phrases("the? references/bibliography of/in"),
    "cites": Phrases("citations of/to"),
}
_BEFORE_CITING = RELATIVES | word_set("are were have also and")
_A_PAPER = Phrases("the? paper/article titled/called?, the original?")
_LONGEST_TITLE = 40


def read_filter(tokens: Tokens, at: int, *, negated: bool, is_head: bool) -> Clause | None:
    if tokens.is_break(at):
        return None
    for read in (read_period, _language, _venue, _type, _citation, read_byline):
        if clause := read(tokens, at, negated=negated, is_head=is_head):
            return clause
    return None


def _venue(tokens: Tokens, at: int, *, negated: bool, is_head: bool) -> Clause | None:
    said = tokens.past(_APPEARED, at)
    if said and tokens[said - 1] == "journal" and tokens[said] == "of":
        said -= 1
    start = said or tokens.past(_AT, at) or at
    names: list[str] = []
    dated: list[int] = []
    end = start
    while len(names) < 10 and (stop := _venue_end(tokens, start, sure=bool(said))):
        names.append(tokens.spelt(start, stop).strip('"“”'))
        if year := year_at(tokens, stop):
            dated.append(year)
            stop += 1
        end = stop
        start = stop + (tokens[stop] == ",")
        start += tokens[start] in ("or", "and", "nor")
        if start == stop:
            break
        start = tokens.past(_AT, start) or start
    if not names:
        return None
    is_led = tokens[at] in PREPOSITIONS
    sure = said or dated or (is_led and tokens[at - 1] in PAPERS)
    if not sure and (names[0].lower() in _AMBIGUOUS or not is_known_venue(names[0])):
        sure = tokens[end] in ("papers", "articles") and (is_head or negated)
        if not (sure and names[0].lower() not in _AMBIGUOUS) and not (is_led and " " in names[0]):
            return None
    elif not (sure or is_led or negated or tokens[end] in PAPERS):
        return None
    if not (tokens.is_break(end) or tokens[end] in AFTER_A_FILTER or said or dated):
        return None
    parts: list[Part] = [Filter("venue", tuple(names), negated)]
    if dated and not negated:
        parts.append(years(min(dated), max(dated)))
    return Clause(end, tuple(parts))


def _venue_end(tokens: Tokens, at: int, *, sure: bool) -> int:
    if sure and tokens.is_quoted(at):
        return at + 1
    end = at
    while end < at + 12 and tokens.is_capitalised(end) and tokens[end] != "papers":
        end += 1
        joined = end + (tokens[end] in ("of", "on", "for", "and"))
        joined += tokens[joined] == "the"
        is_long_name = not _IN_A_VENUE.isdisjoint(tokens.words[at:end])
        if is_long_name and tokens.is_capitalised(joined):
            end = joined
    if is_known_venue(tokens[at]) and not (sure and end > at + 1):
        return at + 1
    is_evident = tokens[at] in _FAMOUS or (
        end > at + 1 and not _IN_A_VENUE.isdisjoint(tokens.words[at:end])
    )
    return end if end > at and (is_evident or (sure and tokens[at] not in _PLACES)) else 0


def _type(tokens: Tokens, at: int, *, negated: bool, is_head: bool) -> Clause | None:
    names: list[str] = []
    end = start = at
    while found := [(n, stop) for n, kind in _TYPES.items() if (stop := tokens.past(kind, start))]:
        [(name, end)] = found
        names.append(name)
        start = end + (tokens[end] in ("or", "and", "nor", ","))
    is_wanted = tokens.is_break(end) or tokens[end] in ("only", "on", "about", "that", "since")
    is_asked = is_head or tokens[at - 1] in _ASKING_FOR | {"for"}
    if not (names and (negated or (is_asked and is_wanted))):
        return None
    return Clause(end + (tokens[end] == "only"), (Filter("type", tuple(names), negated),))


def _language(tokens: Tokens, at: int, *, negated: bool, is_head: bool) -> Clause | None:
    """Of the paper itself: "sentiment analysis in English" is a topic."""
    is_of_papers = tokens[at - 1] in PAPERS or is_head
    start = tokens.past(_WRITTEN_IN, at) if is_of_papers or negated else 0
    is_aside = is_head and at > 0 and tokens[at + 1] == "english" and tokens.is_break(at + 2)
    start = start or at + (tokens[at] == "in" and (tokens[at - 1] in PAPERS or is_aside))
    word = tokens[start].removesuffix("-language")
    code = LANGUAGES.get(word.removeprefix("non-"))
    end = start + 1 + (tokens[start + 1] == "language")
    is_marked = word != tokens[start] or end > start + 1 or word.startswith("non-")
    follows_well = tokens[end] in PAPERS or (is_head and tokens[end] in BREAKS | {"only", "or"})
    if not code:
        return None
    codes = [code]
    while tokens[end] in ("or", "and", ",") and tokens[end + 1] in LANGUAGES:
        codes.append(LANGUAGES[tokens[end + 1]])
        end += 2
    # "English literature" and "Chinese studies" are subjects.
    is_asked = is_head or negated or tokens[at - 1] in _ASKING_FOR
    is_of_text = is_asked and tokens[end] in ("papers", "articles", "publications")
    is_of_text |= is_head and (
        tokens[end] == "only" or (tokens[at - 1] == "only" and not tokens[end])
    )
    is_of_text |= code == "en" and tokens[at - 1] == "only" and tokens[end] in PAPERS
    if not (start > at or is_of_text or (is_marked and follows_well)):
        return None
    end += tokens[end] == "only"
    if not (tokens.is_break(end) or tokens[end] in AFTER_A_FILTER):
        return None
    return Clause(end, (Filter("language", tuple(codes), negated != word.startswith("non-")),))


def _citation(tokens: Tokens, at: int, *, negated: bool, is_head: bool) -> Clause | None:
    subject = at - 1
    while subject > at - 4 and tokens[subject] in _BEFORE_CITING:
        subject -= 1
    is_of_papers = negated or (is_head and at > 0) or tokens[subject] in PAPERS
    is_of_papers |= at == 1 and tokens[0] in ("what", "who")
    field: FilterField = "cited_by"
    if not (start := tokens.past(_CITED_BY, at)):
        field, start = "cites", tokens.past(_CITES, at)
        for kind, phrases in _CITATIONS.items() if is_head else ():
            if stop := tokens.past(phrases, at):
                field, start, is_of_papers = kind, stop, tokens.is_quoted(stop) or is_of_papers
                is_of_papers |= bool(pasted_id(tokens.spelt(stop)))
    if tokens[at] in ("reference", "references") and field == "cites" and subject in (at - 1, -1):
        return None
    if not start or not (is_of_papers or subject < at - 1 or tokens[at] in ("citing", "cited")):
        return None
    found = _paper(tokens, start + (tokens[start] == ":"), sure=is_of_papers)
    return Clause(found[0], (Filter(field, (found[1],), negated),)) if found else None


def _paper(tokens: Tokens, at: int, *, sure: bool) -> tuple[int, str] | None:
    """An id, a title or a name such as "the BERT paper", and where it ends."""
    start = tokens.past(_A_PAPER, at) or at
    if tokens.is_quoted(start):
        return start + 1, tokens.spelt(start).strip('"“”')
    if id := pasted_id(tokens.spelt(start).replace(" ", ":", ":" not in tokens[start])):
        return start + 1, id
    if tokens.is_break(start):
        return None
    for end in range(start + 1, start + 5):
        if tokens[end] == "paper" and start > at:
            return end + 1, tokens.spelt(start, end)
    for end in range(min(at + _LONGEST_TITLE, len(tokens)), at + 1, -1):
        if not tokens.is_break(end - 1) and tokens.is_title(tokens.spelt(at, end)):
            return end, tokens.spelt(at, end)
    end = at + 1
    while end < at + _LONGEST_TITLE and not _ends_a_title(tokens, end):
        end += 1
    capitals = [place for place in range(at, end) if tokens.is_capitalised(place)]
    is_name = any(map(str.isupper, tokens.spelt(at)[1:])) and tokens[at + 1] in PREPOSITIONS
    capitalised = at + 1 if is_name else max(capitals, default=at) + 1
    if (len(capitals) > 1 or is_name) and tokens[capitalised] in ("on", "about", "in", "for"):
        end = capitalised
    # "Models that cite their sources" is a topic.
    if not tokens.is_capitalised(at) and not (sure and end > at + 3):
        return None
    return end, tokens.spelt(at, end)


def _ends_a_title(tokens: Tokens, at: int) -> bool:
    word = tokens[at]
    if word in ("and", "that", "which"):
        return not tokens.is_capitalised(at + 1) and (
            tokens[at + 1] in BASE_FORMS or tokens[at + 1] in ("are", "were", "do", "not")
        )
    is_dated = read_period(tokens, at, negated=False, is_head=False)
    return bool(
        (tokens.is_break(at) and word != ":")
        or word == "but"
        or tokens.past(EXCLUDING, at)
        or is_dated
    )
