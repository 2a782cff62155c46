"""Chooses the questions from which GRPO can learn: those that the policy sometimes gets right."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random


@dataclass(slots=True)
class Curriculum:
    """Goes round the questions, and takes one that promises no signal only by chance."""

    order: Sequence[int]
    is_reachable: Callable[[int], bool]
    """Decides for a question that was never played."""
    revisit: float
    place: int = 0
    mixed: dict[int, bool] = field(default_factory=dict)
    """Whether a question's rewards differed when it was last played."""

    def draw(self, count: int, random: Random) -> list[int]:
        drawn: dict[int, None] = {}
        while len(drawn) < count:
            number = self.order[self.place % len(self.order)]
            self.place += 1
            if random.random() < self.revisit or self._is_promising(number):
                drawn[number] = None
        return [*drawn]

    def _is_promising(self, number: int) -> bool:
        if number not in self.mixed:
            self.mixed[number] = self.is_reachable(number)
        return self.mixed[number]
