"""Turns a paper's standing on the topic and the readings of its conditions into a decision."""

import math
from collections.abc import Sequence

from citewalk.core.request import Condition, CriterionVerdict, Decision, Request

# An exclusion this likely to be met keeps a paper from a yes, though it doesn't reject it.
_DOUBT = 0.15


def decide(
    on_topic: Decision, chance: float, readings: Sequence[CriterionVerdict], unread: int = 0
) -> tuple[Decision, float]:
    """The decision and its probability, for the built-in tier and a language model alike.

    `unread` counts the conditions that bind and that nobody has read.
    """
    binding = [each for each in readings if not each.preferred]
    chance *= math.prod(map(_satisfied, binding)) / 2**unread
    if on_topic == "no" or any(map(is_broken, binding)):
        return "no", chance
    return "maybe" if unread or any(map(is_open, binding)) else on_topic, chance


def is_broken(reading: CriterionVerdict) -> bool:
    return not reading.preferred and reading.verdict == ("not met" if reading.wanted else "met")


def is_open(reading: CriterionVerdict) -> bool:
    """Whether the text that was read leaves the condition unsettled."""
    doubted = (reading.probability or 0) >= _DOUBT
    return reading.verdict == "not stated" and (reading.wanted or doubted)


def unread(request: Request, readings: Sequence[CriterionVerdict]) -> list[Condition]:
    read = {each.condition for each in readings}
    return [condition for condition in request.conditions if condition not in read]


def _satisfied(reading: CriterionVerdict) -> float:
    """A language model gives no probability for a condition, since its own covers them all."""
    if reading.probability is None:
        return 1.0
    return reading.probability if reading.wanted else 1 - reading.probability
