"""The rules that the policy first imitates, and that it must beat."""

from math import log1p

import numpy as np

from citewalk.search.crawling.learned.offers import column
from citewalk.search.ranking.sparse import Array

_LEADERS, _REFERENCES, _LEAST_YIELD = 50, 40, 3


def by_rule(rows: Array) -> Array:
    """Whether each offer is taken.

    Search again in the best papers' words and acronyms. Fetch the papers that cite the best 50,
    and about 40 references from each one's most promising sections. Stop after a round that
    brought fewer than three papers into the best 50.
    """

    def has(name: str) -> Array:
        return np.asarray(column(rows, name) > 0)

    def under(name: str, number: int) -> Array:
        return np.asarray(column(rows, name) < log1p(number - 0.5))

    is_leader = under("place", _LEADERS)
    sections = has("section") & under("ahead", _REFERENCES) & (is_leader | has("was_sought"))
    wanted = has("feedback") | has("acronyms") | sections | (has("citing") & is_leader)
    return np.asarray(wanted & ~(has("round") & under("fresh_leaders", _LEAST_YIELD)))
