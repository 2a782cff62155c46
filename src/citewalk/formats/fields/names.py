"""Authors' names: telling them apart in a list, and a surname from the given names."""

import re

_ORGANISATION = re.compile(
    r"\b(?:and|of|for|group|team|consortium|collaborat\w+|committee|investigators|network|"
    r"organi[sz]ation|association|society|institutes?|university|council|agency|commission|"
    r"administration|services?|academy|college|hospital|laborator(?:y|ies)|corporation|"
    r"department|ministry|foundation|cent(?:er|re)s?|task force|project|panel|inc|ltd)\b|&",
    re.IGNORECASE,
)
_WORKPLACE = re.compile(
    r"[:@]|\b(?:universi\w+|institut\w*|labs?|research|school|faculty|sciences?|technolog\w+|"
    r"engineering|systems|google|microsoft|(?-i:AI|USA|UK|ETH))\b",
    re.IGNORECASE,
)
_SUFFIXES = frozenset({"Jr", "Jr.", "Sr", "Sr.", "II", "III", "2nd", "3rd"})
_PARTICLES = frozenset({"Van", "Von", "De", "Del", "Della", "Da", "Dos", "Di", "La", "Ten"})
_NOBODY = re.compile(r"others|et al\.?|\[?no authors? (?:name available|listed)\]?|n/?a", re.I)
_AUTHOR_NUMBER = re.compile(r" \(\d+\)$")  # Scopus appends its own


def split_names(text: str) -> list[str]:
    """The names in one cell, as databases and people separate them."""
    text = " ".join(text.split())
    if re.search("[;|\uff1b]", text):
        names = re.split("[;|\uff1b]", text)
    elif is_organisation(re.sub(" (?:and|&) |,", " ", text)):
        names = _at_commas(text) if text.count(",") > 1 else [text]
    else:
        names = [name for part in re.split(",? (?:and|&) ", text) for name in _at_commas(part)]
    return [_AUTHOR_NUMBER.sub("", name.strip()) for name in names]


def is_name(text: str) -> bool:
    return bool(text.strip(" ,.")) and not _NOBODY.fullmatch(text.strip())


def looks_like_a_person(text: str) -> bool:
    """For a title page, where names stand among affiliations and addresses."""
    words = text.split()
    if not (2 <= len(words) <= 5 and text[0].isupper() and words[-1][0].isupper()):
        return False
    return not (is_organisation(text) or _WORKPLACE.search(text))


def is_organisation(name: str) -> bool:
    return bool(_ORGANISATION.search(name)) or name.count(",") > 2


def name_parts(name: str) -> tuple[str, str]:
    """The surname and the given names. An organisation has only the first."""
    if is_organisation(name):
        return name, ""
    if "," in name:
        family, *rest = (part.strip() for part in name.split(","))
        suffixes = [part for part in rest if part in _SUFFIXES]
        given = " ".join(part for part in rest if part and part not in _SUFFIXES)
        if not given and suffixes:
            return name_parts(" ".join((family, *suffixes)))
        return (" ".join((family, *suffixes)), given) if family and given else (name, "")
    parts = name.split()
    suffixes = [parts.pop()] if len(parts) > 2 and parts[-1] in _SUFFIXES else []
    if len(parts) < 2:
        return name, ""
    if _are_initials(parts[-1]) and not _are_initials(parts[0]):  # as in MEDLINE
        first = next(place for place, part in enumerate(parts) if _are_initials(part))
        letters = re.findall(r"-?\w", "".join(parts[first:]))
        given = " ".join(f"{letter}." for letter in letters).replace(" -", "-")
        return " ".join((*parts[:first], *suffixes)), given
    start = len(parts) - 1
    while start > 1 and (parts[start - 1].islower() or parts[start - 1] in _PARTICLES):
        start -= 1
    return " ".join((*parts[start:], *suffixes)), " ".join(parts[:start])


def surname_first(family: str, given: str) -> str:
    return ", ".join(filter(None, (family.strip(), given.strip())))


def _at_commas(text: str) -> list[str]:
    """Reads "Wu Y, Li X", "Yi Wu, Xin Li", "Wu, Y., Li, X." and the lone "Wu, Yi"."""
    parts = [part.strip() for part in text.split(",") if part.strip()]
    if len(parts) == 2 and not all(map(_is_whole_name, parts)):
        return [text]
    names: list[str] = []
    for part in parts:
        belongs_to_last = part in _SUFFIXES or all(map(_are_initials, part.split()))
        if names and (belongs_to_last or (" " not in names[-1] and is_name(part))):
            names[-1] += f", {part}"
        else:
            names.append(part)
    if names and re.search(r" [A-Z]+\.$", names[-1]) and "." not in text[:-1]:
        names[-1] = names[-1][:-1]  # PubMed ends the list with a full stop
    return names


def _is_whole_name(text: str) -> bool:
    parts = text.split()
    if len(parts) < 2 or all(map(_are_initials, parts)):
        return not is_name(text)
    return not (parts[0].islower() or parts[0] in _PARTICLES)


def _are_initials(word: str) -> bool:
    letters = word.replace(".", "").replace("-", "")
    return letters.isupper() and letters.isalpha() and len(letters) <= max(3, word.count("."))
