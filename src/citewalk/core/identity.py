"""When two records are one work, and what that work's record then is."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from citewalk.core.authors import fits_name
from citewalk.core.comparison import Pair
from citewalk.core.comparison import ids_conflict as ids_conflict
from citewalk.core.dates import first_day
from citewalk.core.likeness import (
    Titles,
    compare_titles,
    overlap,
)
from citewalk.core.paper import Paper, Reference
from citewalk.core.text import title_key


class Verdict(NamedTuple):
    same: bool
    doubt: str = ""
    """Why two records that are not taken for one work may be one all the same."""


def same_work(one: Paper, other: Paper) -> bool:
    """Whether records that share no id are one work. A title alone never says so."""
    return compare(one, other).same


def compare(one: Paper, other: Paper) -> Verdict:
    """A missed duplicate does less harm than a hybrid, so one objection keeps both."""
    if not (one.title and other.title) or set_apart(one, other):
        return Verdict(False)
    if compare_titles(one.title, other.title) == Titles.UNRELATED and not (
        one.pages and other.pages
    ):
        return Verdict(False)  # most pairs end here, before their authors and abstracts are read
    pair = Pair(one, other)
    if not (resemblance := pair.resemblance()):
        return Verdict(False)
    objection = pair.contradiction() or pair.lack_of_proof()
    return Verdict(False, f"{resemblance}, but {objection}.") if objection else Verdict(True)


def set_apart(one: Paper, other: Paper) -> bool:
    """Whether the user has said that these are two works."""
    return any(id in b.ids for a, b in ((one, other), (other, one)) for id in a.distinct_from)


def without_shared_dois(paper: Paper, others: Iterable[Paper]) -> Paper:
    """A letter and its reply, or a supplement's abstracts, share a DOI but not a PMID."""
    for other in others if paper.id_in("pmid") else ():
        if other.id_in("pmid") and paper.id not in other.ids:
            pair = Pair(paper, other)
            is_double = pair.titles >= Titles.MISSPELT and pair.authors != 0
            if f"pmid:{paper.id_in('pmid')}" not in other.ids and not is_double:
                own = tuple(id for id in paper.aliases if id not in other.ids)
                paper = replace(paper, aliases=own)
    return paper


def unrelated_titles(one: Paper, other: Paper) -> bool:
    """Whether the titles differ by more than a correction would."""
    return bool(one.title and other.title) and overlap(one.title, other.title) < 0.6


def names_author(wanted: str, paper: Paper) -> bool:
    return any(fits_name(wanted, author) for author in paper.authors)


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
        text_id=max(kept.text_id, other.text_id),
        distinct_from=_united(kept.distinct_from, other.distinct_from),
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


def _merged_date(one: str, other: str) -> str:
    """The more precise of two dates that agree; otherwise the work's first appearance."""
    if one.startswith(other) or other.startswith(one):
        return max(one, other, key=len)
    return min(one, other, key=first_day)


def _united(first: Iterable[str], second: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*first, *second)))
