"""The evidence for and against two records being one work."""

import re
from collections.abc import Iterable

from citewalk.core.authors import shared_authors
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
from citewalk.core.paper import Paper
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
        same_range = ends and mine.first != 1 and self.titles == Titles.EQUAL
        same_year = self.volumes is None and (self.venues or same_range) and not self.years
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
        if self._is_thesis_and_article():
            return "one is a thesis"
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

    def _is_thesis_and_article(self) -> bool:
        one, other = sorted(self.both, key=lambda paper: "thesis" not in paper.types)
        return "thesis" in one.types and "thesis" not in other.types and bool(other.volume)

    def _may_be_a_sequel(self) -> bool:
        """Or else one record was made before the paper came out in print."""
        if self.abstracts is not None:
            return self.abstracts < 0.7
        is_yearly = self.venues and not any(place.volume for place in self.places)
        return bool(is_yearly) or (self.authors == 1 and self.telling < _UNMISTAKABLE)


def ids_conflict(ones: Iterable[str], others: Iterable[str]) -> bool:
    """Whether the two sides have different values in one scheme that names a work once."""
    mine, theirs = _by_scheme(ones), _by_scheme(others)
    return any(not mine[scheme] & theirs[scheme] for scheme in mine.keys() & theirs.keys())


def is_preprint(paper: Paper) -> bool:
    dois = [id for id in paper.ids if scheme_of(id) == "doi"]
    if dois:
        return all(doi.startswith(_PREPRINT_DOIS) for doi in dois)
    named = paper.id_in("arxiv") or _PREPRINT_VENUE.search(paper.venue)
    return bool(named) or "preprint" in paper.types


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
