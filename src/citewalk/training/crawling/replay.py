"""Plays all the recorded crawls at once under any policy, and scores each action.

A later round's offers are those that the recorded crawl met, less those whose paper this policy
has not found. Their features stay as they were recorded.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from citewalk.search.crawling.learned.offers import bargain, is_certain, is_link
from citewalk.search.ranking.sparse import Array
from citewalk.training.crawling.recording import NO_PAPER, Recording

Decide = Callable[[Array], Array]
"""Whether each of these rows' offers is taken."""

_PRICE_OF_A_HIT = 0.04
_VOTE = 0.15
"""A link to a wanted paper is worth something even if it is known, since the ranking counts it."""
_DISCOUNT = 0.9


@dataclass(frozen=True, slots=True)
class Play:
    rows: Array
    """The offers that the policy decided on."""
    taken: Array
    returns: Array
    """In the units of the prices. Passing an offer by returns 0."""
    figures: dict[str, Array]
    """For each crawl."""


class Replay:
    def __init__(self, recordings: Sequence[Recording]) -> None:
        self.size = len(recordings)

        def joined(name: str, sizes: Sequence[int] = ()) -> Array:
            parts = [getattr(each, name) for each in recordings]
            if sizes:
                starts = np.cumsum([0, *sizes])
                parts = [
                    np.where(p == NO_PAPER, p, p + n) for p, n in zip(parts, starts, strict=False)
                ]
            return np.concatenate(parts)

        offers = [len(each.rows) for each in recordings]
        papers = [len(each.shares) for each in recordings]
        self._rows, self._rounds = joined("rows"), joined("rounds")
        self._origins, self._subjects = joined("origins", papers), joined("subjects", offers)
        self._hit_offers, self._hit_papers = (
            joined("hit_offers", offers),
            joined("hit_papers", papers),
        )
        self._at_start, self._shares = joined("at_start"), joined("shares")
        self._offer_crawls = np.repeat(np.arange(self.size), offers)
        self._paper_crawls = np.repeat(np.arange(self.size), papers)
        self._hits = np.bincount(self._hit_offers, minlength=len(self._rows))
        self._is_link, self._is_certain = is_link(self._rows), is_certain(self._rows)

    def play(self, decide: Decide, worth: float | Array, search_factor: float | Array = 1) -> Play:
        """`worth` and `search_factor` hold for all crawls, or are given for each."""
        crawls = self._offer_crawls
        worth = np.broadcast_to(worth, self.size)
        factors = np.broadcast_to(search_factor, self.size)[crawls]
        costs = bargain(self._rows, worth[crawls], factors) + _PRICE_OF_A_HIT * self._hits
        met, taken = self._rounds_under(decide)
        offers, papers = (
            each[taken[self._hit_offers]] for each in (self._hit_offers, self._hit_papers)
        )
        by_link = self._is_link[offers]
        times = self._at_start + np.bincount(papers, minlength=len(self._shares))
        votes = np.bincount(papers, by_link, len(self._shares))

        # An action earns what the crawl would have lacked without it...
        gained = (times[papers] == 1) + _VOTE * by_link * np.log1p(1 / np.maximum(votes[papers], 1))
        returns = np.bincount(offers, gained * self._shares[papers], len(taken)) * worth[crawls]
        returns = returns - costs * taken
        # ...and a share in the returns of the sessions on the papers that it brought.
        for round in range(self._rounds.max(), 0, -1):
            later = taken & (self._rounds == round) & (self._origins != NO_PAPER)
            opened = np.bincount(self._origins[later], returns[later], len(self._shares))
            passed = opened[papers] * ~self._at_start[papers] / times[papers]
            earlier = self._rounds[offers] == round - 1
            returns += _DISCOUNT * np.bincount(offers, passed * earlier, len(taken))

        def total(owners: Array, values: Array) -> Array:
            return np.bincount(owners, values, self.size)

        found = total(self._paper_crawls, self._shares * (times > 0))
        voted = total(self._paper_crawls, self._shares * _VOTE * np.log1p(votes))
        figures = {
            "reward": found + voted - total(crawls, costs * taken) / worth,
            "found": found,
            "actions": total(crawls, taken),
            "searches": total(crawls, taken & ~self._is_link),
            "papers": total(self._paper_crawls, times > 0),
        }
        return Play(self._rows[met], taken[met], returns[met].astype(np.float32), figures)

    def _rounds_under(self, decide: Decide) -> tuple[Array, Array]:
        """Which offers are decided on, and which taken. A round with none taken is the last."""
        met, taken, spent = np.zeros((3, len(self._rows)), bool)
        found, going = self._at_start.copy(), np.ones(self.size, bool)
        for round in range(self._rounds.max() + 1):
            is_open = (self._rounds == round) & going[self._offer_crawls] & ~spent[self._subjects]
            is_open &= (self._origins == NO_PAPER) | found[self._origins]
            is_free = is_open & ~self._is_certain
            met |= is_free
            taken |= is_open
            taken[is_free] = decide(self._rows[is_free])
            spent[self._subjects[taken]] = True
            found[self._hit_papers[taken[self._hit_offers]]] = True
            going = np.bincount(self._offer_crawls[taken & is_open], minlength=self.size) > 0
        return met, taken
