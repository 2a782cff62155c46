"""When two records are one work, and what that work's record then is."""

import re
from collections.abc import Iterable
from dataclasses import replace

from citewalk.core.dates import first_day
from citewalk.core.ids import is_own_id, scheme_of
from citewalk.core.paper import Paper, Reference
from citewalk.core.text import content_words, title_key, words

# DOI prefixes of bioRxiv and medRxiv, Research Square, SSRN, Preprints.org, ChemRxiv, the OSF
# servers, TechRxiv and Authorea. A preprint's DOI differs from its journal version's.
_PREPRINT_DOIS = tuple(
    f"doi:10.{prefix}/"
    for prefix in (1101, 64898, 21203, 2139, 20944, 26434, 31219, 31234, 31235, 36227, 22541)
)
_GENERATION = re.compile(r",? (?:Jr|Sr|II|III)\b\.?")
_DISTINCTIVE_TITLE_WORDS = 4
_YEARS_FROM_PREPRINT_TO_JOURNAL = 3


def same_work(one: Paper, other: Paper) -> bool:
    """Whether records that share no id are one work. A title alone never says so."""
    if title_key(one.title) != title_key(other.title) or not one.title:
        return False
    if ids_conflict(one.ids, other.ids) or _told_apart_by_user(one, other):
        return False
    allowed = _YEARS_FROM_PREPRINT_TO_JOURNAL if is_preprint(one) != is_preprint(other) else 1
    if one.year and other.year and abs(one.year - other.year) > allowed:
        return False
    both_described = bool(one.abstract and other.abstract)
    if both_described and _overlap(one.abstract, other.abstract) > 0.9:
        return True
    if both_described and _overlap(one.abstract, other.abstract) < 0.35:
        return False
    if not (one.authors and other.authors and same_person(one.authors[0], other.authors[0])):
        return False
    places = [(paper.volume, "".join(words(paper.pages)[:1])) for paper in (one, other)]
    if len(words(one.title)) >= _DISTINCTIVE_TITLE_WORDS:
        return not any(all(parts) and parts[0] != parts[1] for parts in zip(*places, strict=True))
    return (
        bool(one.year) and one.year == other.year and places[0] == places[1] and not both_described
    )


def ids_conflict(ones: Iterable[str], others: Iterable[str]) -> bool:
    """Whether the two sides have different values in one scheme that names a work once."""
    mine, theirs = _by_scheme(ones), _by_scheme(others)
    return any(not mine[scheme] & theirs[scheme] for scheme in mine.keys() & theirs.keys())


def unrelated_titles(one: Paper, other: Paper) -> bool:
    """Whether the titles differ by more than a correction would."""
    return bool(one.title and other.title) and _overlap(one.title, other.title) < 0.6


def only_share_a_name(stored: Paper, new: Paper) -> bool:
    """Whether records with a common id are clearly different works all the same.

    Two files may both count from 1, and a book's chapters or a letter and its reply share a DOI.
    """
    shared = set(stored.ids) & set(new.ids)
    if not all(is_own_id(id) or scheme_of(id) == "doi" for id in shared) or len(shared) > 1:
        return False
    if stored.title or new.title:
        return unrelated_titles(stored, new)
    return bool(stored.abstract and new.abstract) and _overlap(stored.abstract, new.abstract) < 0.35


def is_preprint(paper: Paper) -> bool:
    dois = [id for id in paper.ids if scheme_of(id) == "doi"]
    if dois:
        return all(doi.startswith(_PREPRINT_DOIS) for doi in dois)
    return bool(paper.id_in("arxiv")) or "preprint" in paper.types


def same_person(one: str, other: str) -> bool:
    """Whether two spellings, such as "Hoiby N" and "Niels Høiby", may be one person's."""
    if not _surname(one) or _surname(one) != _surname(other):
        return False
    mine, theirs = ({word[0] for word in _given_names(name)} for name in (one, other))
    return not (mine and theirs) or not mine.isdisjoint(theirs)


def names_author(wanted: str, paper: Paper) -> bool:
    """Whether `wanted` ("Bengio", "Y. Bengio", "Yoshua Bengio") fits one of the authors."""

    def fits(author: str) -> bool:
        if set(words(wanted)) <= set(words(author)):
            return True
        firsts = ["".join(_given_names(name)[:1]) for name in (wanted, author)]
        return same_person(wanted, author) and 0 < min(map(len, firsts)) <= 2

    return any(map(fits, paper.authors))


def merge(kept: Paper, other: Paper) -> Paper:
    """Fill `kept` from `other`. Its id stays, and nothing is blanked."""
    return replace(
        kept,
        title=kept.title or other.title,
        abstract=max(kept.abstract, other.abstract, key=len),
        authors=max(kept.authors, other.authors, key=len),
        published=_merged_date(kept.published, other.published),
        aliases=_united(kept.ids, other.ids)[1:],
        venue=kept.venue or other.venue,
        volume=kept.volume or other.volume,
        issue=kept.issue or other.issue,
        pages=kept.pages or other.pages,
        keywords=_united(kept.keywords, other.keywords),
        language=kept.language or other.language,
        types=_united(kept.types, other.types),
        url=kept.url or other.url,
        retracted=kept.retracted or other.retracted,
        references=merge_references(kept.references, other.references),
        related_work=max(kept.related_work, other.related_work, key=len),
    )


def merge_references(*bibliographies: Iterable[Reference]) -> tuple[Reference, ...]:
    """One entry per cited work, with all the sections that cite it."""
    merged: list[Reference] = []
    places: dict[str, int] = {}
    for reference in (entry for bibliography in bibliographies for entry in bibliography):
        key = title_key(reference.title)
        place = places.get(reference.id, places.get(key))
        if place is not None and reference.id not in places and reference.id and merged[place].id:
            place = None  # the same title under another id is another work
        if place is None:
            place = len(merged)
            merged.append(reference)
        else:
            known = merged[place]
            merged[place] = Reference(
                known.id or reference.id,
                known.title or reference.title,
                known.marker or reference.marker,
                _united(known.sections, reference.sections),
            )
        for name in filter(None, (reference.id, key)):
            places.setdefault(name, place)
    return tuple(merged)


def _told_apart_by_user(one: Paper, other: Paper) -> bool:
    named = all(scheme_of(paper.id) != "local" for paper in (one, other))
    return named and (is_own_id(one.id) or is_own_id(other.id))


def _by_scheme(ids: Iterable[str]) -> dict[str, set[str]]:
    grouped: dict[str, set[str]] = {}
    for id in ids:
        # The aggregators often hold a work twice, so their ids prove no difference.
        if scheme_of(id) not in ("local", "openalex", "s2"):
            scheme = "preprint" if id.startswith(_PREPRINT_DOIS) else scheme_of(id)
            grouped.setdefault(scheme, set()).add(id)
    return grouped


def _surname(name: str) -> str:
    name = _GENERATION.sub("", name)
    if "," in name:
        return "".join(words(name.partition(",")[0])[-1:])
    parts = name.replace(".", " ").replace("-", " ").split()
    while len(parts) > 1 and parts[-1].isupper() and len(parts[-1]) <= 3:
        parts.pop()  # MEDLINE puts the initials last
    return "".join(words(" ".join(parts))[-1:])


def _given_names(name: str) -> list[str]:
    return [word for word in words(name) if word != _surname(name)]


def _overlap(one: str, other: str) -> float:
    mine, theirs = set(content_words(one)), set(content_words(other))
    return (
        len(mine & theirs) / min(len(mine), len(theirs)) if mine and theirs else float(one == other)
    )


def _merged_date(one: str, other: str) -> str:
    """The more precise of two dates that agree; otherwise the work's first appearance."""
    if one.startswith(other) or other.startswith(one):
        return max(one, other, key=len)
    return min(one, other, key=first_day)


def _united(first: Iterable[str], second: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*first, *second)))
