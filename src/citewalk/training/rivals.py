"""Labelled pairs as contests: a relevant paper against the irrelevant ones for its request."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from citewalk.evaluation.pairs import Pair, read_pairs
from citewalk.training.data.splits import Splits, read_splits, shuffled, text_tie
from citewalk.training.recipe import Data


class Contest(NamedTuple):
    request: str
    relevant: list[str]
    others: list[str]

    @property
    def texts(self) -> list[str]:
        return [*self.relevant, *self.others]

    def figures(self, scores: NDArray[np.floating]) -> dict[str, float]:
        """From the scores of `texts`: how often a relevant paper beats another, and is first."""
        relevant, others = scores[: len(self.relevant)], scores[len(self.relevant) :]
        ahead = np.sign(relevant[:, None] - others[None, :])
        return {"auc": float(ahead.mean() + 1) / 2, "first": float(relevant.max() > others.max())}


def contest_splits(path: Path, settings: Data) -> Splits[Contest]:
    """One contest for each request, even where it lacks one of the two sides."""
    pairs = read_splits(
        path,
        lambda file: read_pairs(file, None, 1, None),
        lambda pair: (text_tie(pair.request), pair.source),
        settings,
    )
    return {name: _contests(each) for name, each in pairs.items()}


def two_sided(contests: Sequence[Contest]) -> list[Contest]:
    return [contest for contest in contests if contest.relevant and contest.others]


def _contests(pairs: Sequence[Pair]) -> list[Contest]:
    contests: dict[str, Contest] = {}
    for pair in pairs:
        contest = contests.setdefault(pair.request, Contest(pair.request, [], []))
        (contest.relevant if pair.relevant else contest.others).append(pair.paper.text)
    settled = (
        # One source may leave unlisted what another lists under the same words.
        each._replace(others=[text for text in each.others if text not in each.relevant])
        for each in contests.values()
    )
    return shuffled(settled, lambda contest: contest.request)
