"""The id and the title in a bibliography entry that is only free text."""

import re
from collections.abc import Iterable

from citewalk.core.ids import GLOBAL_SCHEMES, parse_id, scheme_of
from citewalk.core.paper import Reference

_MAX_LENGTH = 3000
_IDS = re.compile(
    r"""(?:arxiv(?:\.org/(?:abs|pdf))?|\babs)(?:\ preprint|\ e-prints?)?[\s:/.,]*
        (?P<arxiv>\d{4}\.\d{4,5}|[a-z-]{2,16}(?:\.[a-z]{2})?/\d{7})(?!\d)
      | \b(?P<old>(?:astro-ph|cond-mat|gr-qc|hep-\w+|math-ph|nucl-\w+|quant-ph)/\d{7})(?!\d)
      | \b(?P<doi>10\.\d{4,9}/[^\s"]+)
      | \b(?P<pmid>PMID:?\ ?\d{1,9})""",
    re.IGNORECASE | re.VERBOSE,
)

_CAPITAL = "[A-ZÀ-ÖØ-ÞČŁŠŽ]"
_PARTICLE = r"(?:(?:[vV][ao]n|[dD][aeiou]|de[lnr]|dos|[lL][ae]|te[nr]|[aA]l|[eE]l) ){0,3}"
_WORD = rf"{_CAPITAL}[\w'’-]+"
_SURNAME = rf"{_PARTICLE}{_WORD}(?: {_PARTICLE}{_WORD}){{0,2}}"
_INITIALS = rf"{_CAPITAL}\.(?:[ -]?{_CAPITAL}\.|-[a-z]\.){{0,4}}"
_AND = r"(?:,? (?:and|&) |[,;] )"
_OTHERS = r"(?:,? (?:\.\.\.|…) [^(]{1,40})?(?:[,;]? (?:et al\.?|and (?:\d+ )?others))?"
_YEAR = r"\(?(?:1[89]|20)\d\d[a-z]?\)?"
_AUTHOR_LISTS = [
    re.compile(rf"{name}(?:{_AND}{name})*{_OTHERS}{end}")
    for name, end in (
        (rf"{_SURNAME}, ?{_INITIALS}(?:,? Jr\.)?", r"(?=[ ,:;.])"),
        (rf"{_SURNAME} {_CAPITAL}(?:-?{_CAPITAL}){{0,3}}(?: (?:Jr|2nd|3rd))?", r"(?=[.,:]| \(?\d)"),
        (rf"{_INITIALS} ?{_SURNAME}", r"(?=[.,:]| \(?\d)"),
        (rf"{_WORD}(?: {_INITIALS})? {_SURNAME}", r"(?=\.| \(?\d)"),
    )
]
# IOP's style has no stops: "Wu Y K and Li X 2021 A title in lower case J. Phys. 3 1-9".
_UNPUNCTUATED = re.compile(
    rf"(?:{_SURNAME}(?: {_CAPITAL}(?:-{_CAPITAL})?){{1,4}}(?:,| and| et al\.?)? )++\d{{4}}[a-z]? "
    r"(?P<rest>.*)"
)
_JOURNAL_AND_VOLUME = re.compile(
    r"(?:^| )[A-Z][\w&:]*\.?(?: (?:[A-Z][\w&:]*\.?|of|and|&)){0,8} [A-Z]?\d+(?: |$)| \(?arXiv"
)
_AFTER_AUTHORS = re.compile(rf"[.,:;]?(?: {_YEAR}[.,:]?(?= ))? ")
_QUOTED = re.compile(r"[“\"‘]([^“”\"]{15,400}?)[,.]?[”\"’](?=[ ,.]|$)")
_SENTENCE_END = re.compile(
    r"(?<!\bvs)(?<!\b[A-Z])(?<!II)(?<!\be\.g)(?<!\bi\.e)\.(?: (?!I+\. )|$)"  # "II." numbers a part
)
_QUESTION_END = re.compile(r"(?<=\?) (?=In |arXiv|(?:[A-Z][\w&]*[ ,.]*){1,8}(?:\d|$))")
_VENUE_AFTER_COMMA = re.compile(
    r"(?:^|, )(?:in:? [A-Z\d]|vol\. |arXiv|(?:[A-Z][\w&]*\.? ?|(?:of|in|and|the) ){1,8},? [A-Z]?\d+"
    r"(?:[,:(]| \())| \([^()]*\d{4}\)"
)
_NOT_A_TITLE = re.compile(
    r"https?:|\[Internet|\bet al\b|\( ?\d{4} ?\)|"
    r"\d;\d|\d[:,] ?\d+[-–]\d|, [A-Z]\.[ ,]|^[A-Z]\. ?[A-Z]\.|\d, \d+\b"
)


def reference_from_text(text: str, links: Iterable[str] = (), title: str = "") -> Reference:
    """An entry with neither an id nor a recognisable title keeps its whole text as the title."""
    text = " ".join(text[:_MAX_LENGTH].split())
    found = best_id([*links, *ids_in(text)])
    return Reference(found, title or guess_title(text) or ("" if found else text))


def ids_in(text: str) -> list[str]:
    """The ids that `text` announces as such, as they are spelled there."""
    found = [match[match.lastgroup or 0] for match in _IDS.finditer(text)]
    return [_without_closing_brackets(id.rstrip(".,;")) for id in found]


def best_id(spellings: Iterable[str]) -> str:
    ids = filter(None, map(parse_id, spellings))
    return min(ids, key=lambda id: GLOBAL_SCHEMES.index(scheme_of(id)), default="")


def guess_title(text: str) -> str:
    """What stands between the authors and the venue; "" where the style prints no title."""
    if (plain := _UNPUNCTUATED.match(text)) and not _QUOTED.match(plain["rest"]):
        stops = (end.search(plain["rest"]) for end in (_JOURNAL_AND_VOLUME, _SENTENCE_END))
        title = plain["rest"][: min((stop.start() for stop in stops if stop), default=None)]
        return title if len(title.split()) > 1 and could_be_title(title) else ""
    authors = max((m.end() for style in _AUTHOR_LISTS if (m := style.match(text))), default=0)
    gap = _AFTER_AUTHORS.match(text, authors) if authors else None
    rest = text[gap.end() :] if gap else text
    if quoted := (_QUOTED.match if gap else _QUOTED.search)(rest):
        return quoted[1]
    if not gap:
        return ""
    ends = [_SENTENCE_END, _QUESTION_END]
    if gap[0].endswith(", "):
        ends.append(_VENUE_AFTER_COMMA)
    title = rest[: min((m.start() for end in ends if (m := end.search(rest))), default=None)]
    title = trim_title(title)
    return title if len(title.split()) > 1 and could_be_title(title) else ""


def trim_title(text: str) -> str:
    """Without the quotes, and the year that styles add to a work with no venue."""
    return re.sub(rf"(?:, (?:[A-Z][a-z]+\.? )?{_YEAR})$", "", text.strip(' .,“”"'))


def could_be_title(text: str) -> bool:
    """False for a whole entry, a list of names or a journal's volume and pages."""
    return text[:1] not in ",(" and len(text) <= 400 and not _NOT_A_TITLE.search(text)


def _without_closing_brackets(id: str) -> str:
    while id[-1] in ")]" and id.count(id[-1]) > id.count({")": "(", "]": "["}[id[-1]]):
        id = id[:-1].rstrip(".,;")
    return id
