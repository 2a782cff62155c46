"""Counts what went wrong with a model's replies, so that none of it passes in silence."""

from collections import Counter
from dataclasses import asdict
from typing import Literal

from citewalk.core.language_model import BudgetError, ModelError
from citewalk.models.language.metering import Usage

Event = Literal[
    "unparsed_replies",
    "unknown_sections",
    "unverified_quotes",
    "unfounded_answers",
    "unscored_verdicts",
    "failed_calls",
    "calls_over_budget",
    "full_texts_read",
]
OVER_BUDGET = "Calls to the model that were not made"
_WARNINGS: dict[Event, str] = {
    "unparsed_replies": "Replies of the model that could not be parsed: {}.",
    "unknown_sections": "Sections that the model named but the paper lacks, so skipped: {}.",
    "unverified_quotes": 'Criteria without a quote from the paper, so shown as "not stated": {}.',
    "unfounded_answers": 'Answers that the paper does not bear out, so shown as "not stated": {}.',
    "unscored_verdicts": "Verdicts that came without token scores, so with a coarse score: {}.",
    "failed_calls": "Calls to the model that failed: {}.",
    "calls_over_budget": OVER_BUDGET + ": {}.",
}


class Tally:
    def __init__(self) -> None:
        self.counts: Counter[Event] = Counter()
        self._causes: dict[Event, str] = {}

    def note(self, event: Event, times: int = 1) -> None:
        self.counts[event] += times

    def note_failure(self, error: ModelError) -> None:
        event: Event = "calls_over_budget" if isinstance(error, BudgetError) else "failed_calls"
        self.note(event)
        self._causes.setdefault(event, str(error))

    def warnings(self) -> list[str]:
        return [
            f"{warning.format(self.counts[event])} {self._causes.get(event, '')}".strip()
            for event, warning in _WARNINGS.items()
            if self.counts[event]
        ]

    def totals(self, usage: Usage) -> dict[str, int]:
        noted = {str(event): times for event, times in self.counts.items() if times}
        return {**asdict(usage), "unparsed_replies": 0, **noted}
