"""Which of a service's records are papers, and which of them a title names."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

from citewalk.core.identity import ids_conflict, merge, same_work
from citewalk.core.paper import Paper, Reference
from citewalk.core.text import title_key, words
from citewalk.formats.fields.citation_text import could_be_title

_NOT_PAPERS = frozenset(
    {
        "dataset",
        "expression of concern",
        "grant",
        "libguides",
        "paratext",
        "peer review",
        "published erratum",
        "retraction",
        "retraction notice",
        "retraction of publication",
        "supplementary materials",
    }
)
# Services often file these as ordinary articles.
_NOTICE_TITLE = re.compile(
    r"""(?:(?:author|publisher)[ ])?(?:correction|corrigendum|erratum|retraction(?:[ ]not\w+)?)
        (?:[ ]?:|[ ](?:to|for)[ ]?[:"“‘']|\.?$)
      | (?:corrigendum|erratum)[ ](?:to|for)[ ]
      | (?:supplementa\w+[ ])?(?:fig(?:ure|\.)|table|additional[ ]file|video)[ ]S?\d+
        (?:[:.—]|[ ](?:from|of|in)\b|$)
      | (?:author[ ]response|decision[ ]letter|editor's[ ]evaluation|elife[ ]assessment)
        (?::|[ ](?:for|to)[ ]["“])
      | reviewer[ ]\#\d | peer[ ]review[ ](?:\#\d|report[ ]for:) | review[ ](?:for|of:)[ ]["“]
      | faculty[ ]opinions[ ]recommendation[ ]of
      | supplementa\w+[ ](?:data|materials?|information)[ ](?:from|for|to)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_PART_DOI = re.compile(
    r"10\.1371/.*\.[gts]\d{3}$|/(?:fig|table|supp)-\d+$|/(?:review|decision)\d+$"
)
_RETRACTED_TITLE = re.compile(r"(?:retracted(?: article)?: ?|\[retracted\] )", re.IGNORECASE)
_DISTINCTIVE_WORDS, _DISTINCTIVE_LETTERS = 4, 24


def papers_among(records: Iterable[Paper]) -> list[Paper]:
    """Without figures, peer reviews and notices, and with a "RETRACTED:" title made a flag."""
    return [_flagged(record) for record in records if _is_paper(record)]


def is_searchable_title(title: str) -> bool:
    """Whether the title is long enough to name one work, as "Deep learning" is not."""
    return could_be_title(title) and (
        len(words(title)) >= _DISTINCTIVE_WORDS or len(title_key(title)) >= _DISTINCTIVE_LETTERS
    )


def work_titled(reference: Reference, namesakes: Sequence[Paper]) -> Paper | None:
    """The one work among the records of this exact title. A wrong match is worse than none."""
    fitting = [paper for paper in namesakes if not ids_conflict([reference.id], paper.ids)]
    if fitting and all(_is_same(fitting[0], other) for other in fitting[1:]):
        return reduce(merge, fitting)
    return None


def without_padded_day(published: str) -> str:
    """1 January stands for an unknown day of the year."""
    return published.removesuffix("-01-01")


def _is_same(one: Paper, other: Paper) -> bool:
    return not set(one.ids).isdisjoint(other.ids) or same_work(one, other)


def _is_paper(record: Paper) -> bool:
    kinds = set(record.types)
    # MEDLINE and Semantic Scholar also call an article a dataset when it describes one.
    kinds -= {"dataset"} if "journal article" in kinds else set()
    return (
        bool(record.title or record.abstract)
        and _NOT_PAPERS.isdisjoint(kinds)
        and not _NOTICE_TITLE.match(record.title)
        and not _PART_DOI.search(record.id_in("doi"))
    )


def _flagged(paper: Paper) -> Paper:
    if prefix := _RETRACTED_TITLE.match(paper.title):
        return replace(paper, title=paper.title[prefix.end() :], retracted=True)
    return paper
