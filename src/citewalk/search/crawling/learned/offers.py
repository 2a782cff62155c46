"""An action that the Crawler may take, described by numbers that any source can give."""

from collections.abc import Awaitable, Callable, Sequence
from math import log, log1p
from typing import NamedTuple

import numpy as np

from citewalk.search.ranking.sparse import Array
from citewalk.search.run.actions import Citing, Expand, Search
from citewalk.search.run.state import Run
from citewalk.search.run.values import Candidate

KINDS = ("feedback", "acronyms", "neighbours", "part", "deeper", "section", "citing")
FEATURES = (
    *KINDS,
    # The bargain
    "worth",
    "price",
    # The search so far
    "round",
    "request_length",
    "fresh_leaders",
    "leaders_citing",
    "leaders_cited",
    "citing_yield",
    # The paper that the action starts from
    "place",
    "score",
    "was_sought",
    "times_cited",
    "recency",
    # The section
    "size",
    "unseen",
    "ahead",
    "heading_echo",
    "mean_echo",
    "best_echo",
    "merit",
    "mean_merit",
    "popularity",
    "is_whole",
)
SEARCH_PRICE, LINK_PRICE = 4.0, 1.0
"""Links are followed in batches, while each search is a request of its own."""
LIVE_SEARCH_FACTOR = 4.0
_COLUMNS = {name: column for column, name in enumerate(FEATURES)}
_USUAL_WORTH = 2500
_ALWAYS_FOLLOWED = 10


class Offer(NamedTuple):
    action: Search | Expand | Citing
    """An Expand is for one section, or for a bibliography that has none."""
    features: dict[str, float]
    """Those that do not apply are left out."""


Chooser = Callable[[Run, Sequence[Offer], Array], Awaitable[Array]]
"""Given the offers and their `table`, how much it wants each. It takes those above 0."""


def table(offers: Sequence[Offer], shared: dict[str, float]) -> Array:
    """Offers x `FEATURES`, without the bargain."""
    rows = np.zeros((len(offers), len(FEATURES)), np.float32)
    rows[:, [_COLUMNS[name] for name in shared]] = list(shared.values())
    for row, offer in zip(rows, offers, strict=True):
        for name, value in offer.features.items():
            row[_COLUMNS[name]] = value
    return rows


def column(rows: Array, name: str) -> Array:
    return rows[:, _COLUMNS[name]]


def is_link(rows: Array) -> Array:
    return np.asarray(column(rows, "section") + column(rows, "citing") > 0)


def is_certain(rows: Array) -> Array:
    """The best few papers' citing papers and likeliest sections are not left to the policy.

    Users expect them, and they show the policy what this source's links yield.
    """
    is_among_best = column(rows, "place") < log1p(_ALWAYS_FOLLOWED - 0.5)
    return np.asarray(is_link(rows) & is_among_best & (column(rows, "ahead") == 0))


def bargain(rows: Array, worth: float | Array, search_factor: float | Array) -> Array:
    """Note what finding every wanted paper is worth, and return what each action costs."""
    prices = np.where(is_link(rows), LINK_PRICE, SEARCH_PRICE * search_factor)
    column(rows, "worth")[:] = np.log(worth / _USUAL_WORTH)
    column(rows, "price")[:] = np.log(prices)
    return prices


def merit(place: int) -> float:
    return 1 / (1 + place / 10)


def starting_from(candidate: Candidate, place: int) -> dict[str, float]:
    return {"place": log1p(place), "score": log(max(candidate.score, 1e-3))}
