"""The hypergeometric stopping test of Callaghan and Müller-Hansen (2020).

Take the latest papers read as a sample of those that were unread when it began. If the target were
missed, how likely would a sample with so few relevant papers be? p is the least such chance over
all lengths of sample. It assumes that papers are drawn no worse than at random.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from citewalk.core.text import count
from citewalk.search.ranking.sparse import Array

RECALL, CONFIDENCE = 95, 95
"""In percent."""
CLAIM = (
    f"with {CONFIDENCE}% confidence, at least {RECALL}% of this pool's relevant papers are found"
)
_CAVEAT = "This speaks of the pool, not of the literature."
_LEVEL = (100 - CONFIDENCE) / 100
# Every sample is tried until about 750 papers are relevant. Trying fewer can only delay the stop.
_MOST_TERMS = 30_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Stopping:
    can_stop: bool
    p: float
    more_needed: int
    """How many more irrelevant papers in a row would do."""
    sampled: int
    """The decisions that count, since citewalk chose their papers."""
    summary: str


def stopping_test(relevant: Array, unread: Array, *, found: int, left: int) -> Stopping:
    """For each paper drawn, in order: whether it was relevant, and how many were unread before.

    `found` and `left` are the whole pool's relevant and unread papers, drawn or not.
    """
    missed = found * 100 // RECALL + 1 - found  # the fewest that would spoil the target
    samples = _samples(relevant, unread, left, _MOST_TERMS // missed + 1)
    p = float(_chances(samples, missed, 0).min()) if left >= missed else 0.0
    more = 0 if p < _LEVEL else _more_needed(samples, missed, left - missed + 1)
    if not left:
        summary = "Every paper of this pool is screened."
    elif more:
        summary = (
            f"Not yet: after {count(more, 'more irrelevant paper')} in a row, you could say that "
            f"{CLAIM}."
        )
    else:
        summary = f"You can stop: {CLAIM}."
    return Stopping(
        can_stop=not more,
        p=p,
        more_needed=more,
        sampled=len(relevant),
        summary=f"{summary} {_CAVEAT}",
    )


def _samples(relevant: Array, unread: Array, left: int, most: int) -> Array:
    """Rows of (population, size, relevant papers), shortest first, of those that can be least.

    A sample gains from each irrelevant paper before it, unless others left the pool in between.
    """
    populations, hits = np.append(unread, left), np.append(relevant[::-1].cumsum()[::-1], 0)
    is_start = np.append(True, relevant | (np.diff(populations) != -1))
    starts = np.flatnonzero(is_start)[::-1]
    if len(starts) > most:
        starts = starts[np.unique(np.geomspace(1, len(starts), most).round().astype(int)) - 1]
    sizes = len(relevant) - starts
    # A decision that was taken back returns its paper to the pool.
    return np.column_stack([np.maximum(populations[starts], sizes + left), sizes, hits[starts]])


def _chances(samples: Array, missed: int, more: int) -> Array:
    """That `missed` or more relevant papers stay outside each sample, made longer by `more`."""
    population, size, hits = samples.T[:, :, None]
    outside, relevant, fewer = population - size - more, hits + missed, np.arange(missed)
    logs = _log_factorials(int(max(population.max(), relevant.max())).bit_length())

    def ways(of: Array, chosen: Array) -> Array:
        within = np.clip(chosen, 0, of)
        return np.where(within == chosen, logs[of] - logs[within] - logs[of - within], -np.inf)

    shares = ways(outside, fewer) + ways(size + more, relevant - fewer) - ways(population, relevant)
    return np.asarray(np.clip(1 - np.exp(shares).sum(axis=1), 0, 1))


def _more_needed(samples: Array, missed: int, enough: int) -> int:
    too_few = 0
    while enough - too_few > 1:
        more = (too_few + enough) // 2
        if (passes := _chances(samples, missed, more) < _LEVEL).any():
            enough, samples = more, samples[passes]
        else:
            too_few = more
    return enough


@lru_cache(maxsize=4)
def _log_factorials(bits: int) -> Array:
    return np.append(0.0, np.log(np.arange(1, 2**bits)).cumsum())
