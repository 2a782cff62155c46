"""When two records are one work, and what that work's record then is."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from citewalk.core.authors import fits_name, shared_authors
from citewalk.core.dates import first_day
from citewalk.core.ids import is_own_id, scheme_of
from citewalk.core.likeness import (
    Place,
    Titles,
    compare_titles,
    is_notice,
    overlap,
    place_of,
    same_venue,
    telling_words,
)
from citewalk.core.paper import Paper, Reference
from citewalk.core.text import title_key

# DOI prefixes of bioRxiv and medRxiv, Research Square, SSRN, Preprints.org, ChemRxiv, the OSF
# servers, TechRxiv and Authorea. A preprint's DOI differs from its journal version's.
_PREPRINT_DOIS = tuple(
    f"doi:10.{prefix}/"
    for prefix in (1101, 64898, 21203, 2139, 20944, 26434, 31219, 31234, 31235, 36227, 22541)
)
_PREPRINT_VENUE = re.compile(r"rxiv|preprint|^corr$|^ssrn|research square", re.IGNORECASE)
_SUPPLEMENT = re.compile(r"suppl|abstract|^[sap] ?\d|\d[sa]\b", re.IGNORECASE)
_YEARS_FROM_PREPRINT_TO_JOURNAL = 3
# A column's title, such as "Notes from the editor's desk", has fewer words that say something.
_TELLING, _UNMISTAKABLE = 4, 6
_PAGES_OF_AN_ISSUE = 50
SAME_ABSTRACT, OTHER_ABSTRACT = 0.9, 0.35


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


class Pair:
    """Two records, each field compared by its own measure. None means that one lacks it."""

    def __init__(self, one: Paper, other: Paper) -> None:
        self.both = one, other
        self.titles = compare_titles(one.title, other.title)
        self.authors = shared_authors(one.authors, other.authors)
        self.years = abs(one.year - other.year) if one.year and other.year else None
        described = one.abstract and other.abstract
        self.abstracts = overlap(one.abstract, other.abstract) if described else None
        self.same_abstract = (self.abstracts or 0) > SAME_ABSTRACT and one.abstract.count(" ") > 4
        self.is_published_preprint = is_preprint(one) != is_preprint(other)
        self.places = mine, theirs = _printed_at(one), _printed_at(other)
        self.volumes, self.issues, self.pages, ends = map(_agree, mine, theirs)
        named = all(p.venue and not _PREPRINT_VENUE.search(p.venue) for p in self.both)
        self.venues = same_venue(one.venue, other.venue) if named else None
        self.telling = min(telling_words(one.title), telling_words(other.title))
        other_signs = max(0, (self.authors or 0) - 1) + self.is_published_preprint
        self.is_distinctive = self.telling + 2 * other_signs >= _TELLING
        """Whether title and authors together are unlikely to recur, as a column's do."""
        same_year = self.volumes is None and self.venues and not self.years
        self.same_page = bool(self.pages and (self.volumes or same_year))
        if mine.first == 1 and self.titles < Titles.MISSPELT:
            self.same_page = False  # in an online journal, every article starts there
        self.same_span = bool(self.same_page and ends and _is_long(mine))
        """Several short items may stand on one page, but only one fills the same few pages."""

    def resemblance(self) -> str:
        """What speaks for one work; "" if too little does."""
        if self.titles < Titles.EXTENDED:
            if self.same_page and self.authors:
                return "The same authors and page"
            is_sign = self.authors and len({title_key(paper.title) for paper in self.both}) == 1
            return "The same authors" if is_sign else ""
        title = "The same title" if self.titles == Titles.EQUAL else "Nearly the same title"
        if self.same_abstract:
            return f"{title} and abstract"
        if self.same_page and (self.authors or self.telling >= _TELLING or self.venues):
            return f"{title} and page"
        recurs = self.years or False in (self.volumes, self.issues, self.pages)
        if self.authors == 0 or (self.years or 0) > _YEARS_FROM_PREPRINT_TO_JOURNAL:
            return ""
        if not self.is_distinctive and (recurs or not self.authors):
            return ""
        return f"{title} and authors" if self.authors else title

    def contradiction(self) -> str:
        one, other = self.both
        allowed = _YEARS_FROM_PREPRINT_TO_JOURNAL if self.is_published_preprint else 1
        other_abstract = self.abstracts is not None and self.abstracts < OTHER_ABSTRACT
        objections = {
            "one is a correction or a reply": is_notice(one) != is_notice(other),
            "other ids": ids_conflict(one.ids, other.ids) or _named_apart(one, other),
            "other authors": self.authors == 0,
            "other years": (self.years or 0) > allowed,
            "other volumes": self.volumes is False,
            "other pages": self.pages is False and not self._is_article_number(),
            "other issues": self.issues is False and not self._outweighs_issues(),
            "other abstracts": other_abstract and not self.same_span,
            "other titles": self.titles == Titles.SIBLINGS,
        }
        return next((objection for objection, holds in objections.items() if holds), "")

    def lack_of_proof(self) -> str:
        if self.titles < Titles.MISSPELT and not (self.same_span or self.same_abstract):
            return "the titles differ"
        if self.titles == Titles.UNRELATED and ((self.authors or 0) < 2 or self.venues is False):
            return "the titles differ"
        if self.same_page:
            return "" if self.is_distinctive or self.venues is not False else "other journals"
        if self.same_abstract:
            return ""
        if not self.authors:
            return "nothing else to compare"
        if self.titles == Titles.MISSPELT and not (self.volumes or self.is_published_preprint):
            return "the titles differ"  # "microvascular" is one letter from "macrovascular"
        if self.venues is False and not (self.volumes and not self.years):
            return "other journals"
        if self._is_abstract_and_article():
            return "one may be a conference abstract"
        if self.years and not self.is_published_preprint and self._may_be_a_sequel():
            return "other years"
        same_issue = self.places[0] == self.places[1] or (self.volumes and self.issues)
        if not self.is_distinctive and not (self.years == 0 and same_issue):
            return "too little else to compare"
        return ""

    def _is_article_number(self) -> bool:
        """An online journal's "e43268" is "1-12" in another database."""
        counted, numbered = sorted(self.places, key=lambda place: place.first or 0)
        is_online = counted.first == 1 and _is_long(counted) and numbered.last is None
        return bool(is_online and self.volumes and not any(map(_in_supplement, self.both)))

    def _outweighs_issues(self) -> bool:
        """Exports often get the issue wrong. But it is all that tells a column's parts apart."""
        is_team = (self.authors or 0) >= 2
        if self.same_page:
            runs_on = (self.places[0].first or 0) > _PAGES_OF_AN_ISSUE
            is_telling = self.telling >= (_TELLING if is_team else _UNMISTAKABLE)
            return runs_on or (is_telling and self.titles >= Titles.EXTENDED)
        return is_team and self.telling >= _UNMISTAKABLE and not any(map(_is_long, self.places))

    def _is_abstract_and_article(self) -> bool:
        kinds = zip(self.both, self.places, strict=True)
        brief, full = sorted(kinds, key=lambda each: not _in_supplement(each[0]))
        is_article = _is_long(full[1]) or ("journal article" in full[0].types and not self.volumes)
        return _in_supplement(brief[0]) and not _in_supplement(full[0]) and is_article

    def _may_be_a_sequel(self) -> bool:
        """Or else one record was made before the paper came out in print."""
        if self.abstracts is not None:
            return self.abstracts < 0.7
        is_yearly = self.venues and not any(place.volume for place in self.places)
        return bool(is_yearly) or (self.authors == 1 and self.telling < _UNMISTAKABLE)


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


def ids_conflict(ones: Iterable[str], others: Iterable[str]) -> bool:
    """Whether the two sides have different values in one scheme that names a work once."""
    mine, theirs = _by_scheme(ones), _by_scheme(others)
    return any(not mine[scheme] & theirs[scheme] for scheme in mine.keys() & theirs.keys())


def unrelated_titles(one: Paper, other: Paper) -> bool:
    """Whether the titles differ by more than a correction would."""
    return bool(one.title and other.title) and overlap(one.title, other.title) < 0.6


def is_preprint(paper: Paper) -> bool:
    dois = [id for id in paper.ids if scheme_of(id) == "doi"]
    if dois:
        return all(doi.startswith(_PREPRINT_DOIS) for doi in dois)
    named = paper.id_in("arxiv") or _PREPRINT_VENUE.search(paper.venue)
    return bool(named) or "preprint" in paper.types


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


def _named_apart(one: Paper, other: Paper) -> bool:
    """The user's own id says that no paper of another name is this one."""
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


def _printed_at(paper: Paper) -> Place:
    """A preprint server's "volume" is the preprint's number."""
    return Place(None, None, None, None) if _PREPRINT_VENUE.search(paper.venue) else place_of(paper)


def _agree(one: int | None, other: int | None) -> bool | None:
    return None if one is None or other is None else one == other


def _is_long(place: Place) -> bool:
    return bool(place.first and place.last and place.last - place.first >= 2)


def _in_supplement(paper: Paper) -> bool:
    marked = "conference abstract" in paper.types or "[abstract" in paper.title.lower()
    return marked or any(map(_SUPPLEMENT.search, (paper.issue, paper.pages)))


def _merged_date(one: str, other: str) -> str:
    """The more precise of two dates that agree; otherwise the work's first appearance."""
    if one.startswith(other) or other.startswith(one):
        return max(one, other, key=len)
    return min(one, other, key=first_day)


def _united(first: Iterable[str], second: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*first, *second)))
