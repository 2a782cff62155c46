"""A small extractive reader, which marks the words of a passage that answer a question."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from citewalk.models.encoders import Encoder

_QUESTION_TOKENS = 192
_ANSWER_TOKENS = 24
_SPANS = 6


class Span(NamedTuple):
    start: int
    end: int
    """Offsets of characters in the passage."""
    logit: float
    """How sure the reader is, comparable between passages."""
    probability: float
    """Its share among the spans of its own passage."""


class Reader(Encoder):
    head = "span"

    def spans(self, question: str, passages: Sequence[str]) -> list[list[Span]]:
        """The likeliest answers in each passage, best first. A passage is a sentence or a few."""
        asked = self.tokens(question)[-_QUESTION_TOKENS:]
        found = self.each(
            lambda text: json.dumps(self._read(asked, text)).encode(), passages, question
        )
        return [[Span(*span) for span in json.loads(each)] for each in found]

    def _read(self, question: list[int], passage: str) -> list[Span]:
        encoding = self.model.tokenizer.encode(passage, add_special_tokens=False)
        tokens = encoding.ids[: self.model.config["max_position_embeddings"] - 3 - len(question)]
        if not tokens:
            return []
        starts, ends = self.run(question, tokens).reshape(-1, 2)[len(question) + 2 : -1].T
        # An answer begins and ends with a whole word.
        word = np.array(encoding.word_ids[: len(tokens)])
        opens, closes = np.diff(word, prepend=-1) != 0, np.diff(word, append=-1) != 0
        allowed = np.tril(np.triu(np.outer(opens, closes)), _ANSWER_TOKENS - 1)
        firsts, lasts = np.nonzero(allowed)
        logits = starts[firsts] + ends[lasts]
        total = np.logaddexp.reduce(logits)
        offsets = encoding.offsets
        return [
            Span(
                offsets[firsts[best]][0],
                offsets[lasts[best]][1],
                float(logits[best]),
                float(np.exp(logits[best] - total)),
            )
            for best in np.argsort(-logits, kind="stable")[:_SPANS]
        ]
