"""A small extractive reader, which marks the words of a passage that answer a question."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from citewalk.models.encoders import Encoder

_QUESTION_TOKENS = 192
_ANSWER_TOKENS = 48
_SPANS = 6
_SPECIAL_PLACES = 6


class Span(NamedTuple):
    start: int
    end: int
    """Offsets of characters in the passage."""
    margin: float
    """Its logit over that of "no answer here", comparable between passages."""
    probability: float
    """Its share among the spans of its own passage."""


class Reader(Encoder):
    head = "span"

    def spans(self, question: str, passages: Sequence[str]) -> list[list[Span]]:
        """The likeliest answers in each passage, best first. A passage is a sentence or a few."""
        asked = self.tokens(question)[-_QUESTION_TOKENS:]
        if self.model.config["model_type"] == "roberta":  # it parts a pair with two separators
            asked += self.model.frame[-1:]
        found = self.each(
            lambda text: json.dumps(self._read(asked, text)).encode(), passages, question
        )
        return [[Span(*span) for span in json.loads(each)] for each in found]

    def _read(self, question: list[int], passage: str) -> list[Span]:
        encoding = self.model.tokenizer.encode(passage, add_special_tokens=False)
        room = self.model.config["max_position_embeddings"] - _SPECIAL_PLACES - len(question)
        if not (tokens := encoding.ids[:room]):
            return []
        output = self.run(question, tokens).reshape(-1, 2)
        starts, ends = output[len(question) + 2 : -1].T
        # An answer begins and ends with a whole word, and "CD47" is one.
        offsets = encoding.offsets[: len(tokens)]
        opens = np.array([start < end and _is_edge(passage, start) for start, end in offsets])
        closes = np.array([start < end and _is_edge(passage, end) for start, end in offsets])
        firsts, lasts = np.nonzero(np.tril(np.triu(np.outer(opens, closes)), _ANSWER_TOKENS - 1))
        logits = starts[firsts] + ends[lasts]
        total = np.logaddexp.reduce(logits)
        return [
            Span(
                offsets[firsts[best]][0],
                offsets[lasts[best]][1],
                float(logits[best] - output[0].sum()),
                float(np.exp(logits[best] - total)),
            )
            for best in np.argsort(-logits, kind="stable")[:_SPANS]
        ]


def _is_edge(text: str, place: int) -> bool:
    pair = text[max(place - 1, 0) : place + 1]
    return len(pair) < 2 or not pair.isalnum()
