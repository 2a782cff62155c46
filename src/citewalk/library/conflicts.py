"""Records that share an id and still disagree: a correction, or another work altogether."""

import hashlib
from collections.abc import Callable, Iterator
from itertools import takewhile
from operator import eq

from citewalk.core.authors import same_person
from citewalk.core.comparison import OTHER_ABSTRACT, Pair
from citewalk.core.identity import ids_conflict, same_work, set_apart
from citewalk.core.ids import is_own_id, scheme_of
from citewalk.core.likeness import (
    Titles,
    compare_titles,
    is_notice,
    overlap,
    place_of,
    same_venue,
    title_words,
)
from citewalk.core.paper import Paper, local_id
from citewalk.core.text import STOP_WORDS, shorten, words
from citewalk.library.holdings import JSON

_SHOWN = 70


def only_share_a_name(stored: Paper, new: Paper, *, correcting: bool = False) -> bool:
    """Whether records with a common id are different works all the same.

    Two files may both count from 1, and a supplement's abstracts or a letter and its reply share a
    DOI. A correction changes a field or two, while another work differs in several.
    """
    if set_apart(stored, new):
        return True
    pair, shared = Pair(stored, new), set(stored.ids) & set(new.ids)
    if all(scheme_of(id) == "local" for id in shared):  # which ignores signs, volume and issue
        differs = pair.titles == Titles.SIBLINGS or False in (pair.volumes, pair.issues)
        return differs and not same_work(stored, new)
    titled = bool(stored.title and new.title)
    other_abstract = pair.abstracts is not None and pair.abstracts < OTHER_ABSTRACT
    against = (
        (_title_weight(pair) if titled else 0)
        + 3 * (titled and is_notice(stored) != is_notice(new))
        + 2 * (pair.authors == 0)
        + other_abstract * (1 if titled else 2)
        + ((pair.years or 0) > 1 and not pair.is_published_preprint)
        + (False in (pair.volumes, pair.pages))
        + ids_conflict(stored.ids, new.ids)
    )
    is_telling = pair.authors is None and pair.is_distinctive
    favour = (
        2 * pair.same_abstract
        + 2 * bool(pair.same_span and pair.authors)
        + bool(pair.titles >= Titles.EXTENDED and titled and (pair.authors or is_telling))
        + bool(correcting and (pair.authors or pair.titles >= Titles.REWORDED))
    )
    is_weak = len(shared) == 1 and all(is_own_id(id) or scheme_of(id) == "doi" for id in shared)
    return against - favour >= (2 if is_weak else 4)


def spare_ids(paper: Paper) -> tuple[str, str]:
    """For a record whose own ids all name other papers. The second is this exact record's."""
    content = JSON.encode([paper.ids, *(getattr(paper, name) for name in _COMPARED)])
    return local_id(paper), "local:" + hashlib.sha256(content.encode()).hexdigest()[:12]


def differences(stored: Paper, new: Paper, result: Paper) -> Iterator[str]:
    """The fields in which the two say different things, as opposed to spelling them differently."""
    for name, is_same in _COMPARED.items():
        old, given = getattr(stored, name), getattr(new, name)
        if old and given and old != given and not is_same(stored, new):
            was, now = _excerpts(old, given)
            outcome = "taken" if getattr(result, name) == given else "not taken"
            yield f'{name} "{now}" instead of "{was}" ({outcome})'


def _title_weight(pair: Pair) -> int:
    one, other = (paper.title for paper in pair.both)
    if pair.titles >= Titles.EXTENDED:
        return 0
    if overlap(one, other) < 0.6:
        return 2
    mine, theirs = (set(title_words(title)) - STOP_WORDS for title in (one, other))
    is_other_topic = (
        pair.titles == Titles.SIBLINGS or min(map(len, (mine - theirs, theirs - mine))) > 1
    )
    return 0 if not is_other_topic and pair.authors else 1 + (is_other_topic and not pair.authors)


def _excerpts(*values: str | tuple[str, ...]) -> list[str]:
    """Long texts are shown from where they part."""
    one, other = (text if isinstance(text, str) else "; ".join(text) for text in values)
    parting = sum(takewhile(bool, map(eq, one, other)))
    is_short = max(len(one), len(other)) <= _SHOWN
    start = 0 if is_short else one.rfind(" ", 0, max(0, parting - 15)) + 1
    return [shorten("…" * (start > 0) + text[start:], _SHOWN) for text in (one, other)]


def _same_place(one: Paper, other: Paper, *parts: str) -> bool:
    values = ((getattr(place_of(one), part), getattr(place_of(other), part)) for part in parts)
    return all(mine == theirs or None in (mine, theirs) for mine, theirs in values)


_COMPARED: dict[str, Callable[[Paper, Paper], bool]] = {
    "title": lambda a, b: compare_titles(a.title, b.title) == Titles.EQUAL,
    "abstract": lambda a, b: "".join(words(a.abstract)) == "".join(words(b.abstract)),
    "authors": lambda a, b: (
        len(a.authors) == len(b.authors) and all(map(same_person, a.authors, b.authors))
    ),
    "published": lambda a, b: all(map(eq, a.published, b.published)),
    "venue": lambda a, b: same_venue(a.venue, b.venue),
    "volume": lambda a, b: _same_place(a, b, "volume"),
    "issue": lambda a, b: _same_place(a, b, "issue"),
    "pages": lambda a, b: _same_place(a, b, "first", "last"),
}
