"""Splitting English text into sentences."""

import re

_ABBREVIATION = r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bal\.)(?<!\bvs\.)(?<!\bFig\.)(?<!\b[A-Z]\.)"
_SENTENCE_BREAK = re.compile(
    rf"(?<=[.?!]){_ABBREVIATION}\s+(?=[A-Z0-9\"“(\[])|(?<=[a-z)]{{2}}\.)(?=[A-Z][a-z ])"
)


def sentences(text: str) -> list[str]:
    """The sentences of `text`, each an exact substring of it."""
    return [sentence for sentence in _SENTENCE_BREAK.split(text) if sentence]
