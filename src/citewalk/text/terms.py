"""The stemmed terms by which the keyword index and the ranking see a text."""

import math
from collections import Counter
from functools import lru_cache

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from citewalk.core.paper import Paper
from citewalk.core.source import Query
from citewalk.core.text import STOP_WORDS

NAME_MARGIN = 10
"""How many times more often a name stands in author lists than in text."""
_TITLE_WEIGHT = 0.3
_LETTERS = (Filter.remove_long(60), Filter.lowercase(), Filter.ascii_fold())


def _analyzer(*filters: Filter) -> TextAnalyzerBuilder:
    builder = TextAnalyzerBuilder(Tokenizer.simple())
    for step in (*_LETTERS, *filters):
        builder = builder.filter(step)
    return builder


PROSE = _analyzer(Filter.custom_stopword(sorted(STOP_WORDS)), Filter.stemmer("english")).build()
NAMES = _analyzer().build()


def terms(text: str) -> list[str]:
    return PROSE.analyze(text)


@lru_cache(maxsize=16_384)  # each round of a search reads the same headings and sentences
def distinct_terms(text: str) -> frozenset[str]:
    return frozenset(terms(text))


def weighted_terms(query: Query) -> list[tuple[str, str, float]]:
    """A keyword search as (field, term, weight)s, the same for every kind of index."""
    fields = {"text": 1.0, "title": _TITLE_WEIGHT}
    if query.with_references:
        fields["related_work"] = 1.0
    return [
        (field, term, weight * math.sqrt(times))
        for term, times in Counter(terms(query.text)).items()
        for field, weight in fields.items()
    ]


def word_places(text: str) -> list[list[tuple[str, str]]]:
    """For each word that counts, the (field, term)s of which a paper that has it has one."""
    return [
        [("text", stem), ("title", stem), ("authors", word)]
        for word in dict.fromkeys(NAMES.analyze(text)[:100])
        for stem in terms(word)
    ]


def author_line(paper: Paper) -> str:
    """The marks keep one author's surname apart from the next one's first name."""
    return " 0 0 0 ".join(paper.authors)


def inverse_frequency(holders: int, papers: int) -> float:
    holders = min(holders, papers)  # an index counts deleted papers for a while
    return math.log(1 + (papers - holders + 0.5) / (holders + 0.5))
