"""A request as a row of words, and the tables of phrases that are looked for in it."""

import re
from collections.abc import Callable
from itertools import product

_TOKEN = re.compile(
    r"""
      "[^"]{1,400}" | “[^”]{1,400}”                             # what is quoted is one word
    | (?:https?://|(?:doi|arxiv|pmid)(?::[ ]?|[ ](?=\d))|10\.\d{4,9}/)\S*\w    # and so is an id
    | \d{4}(?=-(?:\d{4}|present|now)\b) | (?:pre|post)-(?=\d{4}\b)
    | (?:e\.g|i\.e|al|vs|st|spp?)\.
    | (?-i:(?:[A-Z]\.){2,4}(?=[ ][a-z])|[A-Z]\.[ ]?(?!not|exclu|only|please|skip|but)[a-z]{3,})
    | [^\W_]+?(?=n['’]t\b) | n['’]t\b | ['’](?:s|m|d|re|ve)\b | can(?=not\b)
    | [^\W_]+(?:(?:[-‐./&]|['’](?!(?:s|m|d|re|ve)\b))[^\W_]+)*
    | \S
    """,
    re.VERBOSE | re.IGNORECASE,
)
_IN_FULL = {"n't": "not", "'m": "am", "'d": "would", "'re": "are", "'ve": "have", "dont": "not"}
_IN_FULL |= {"ca": "can", "wo": "will", "–": "-", "—": "-", "&": "and", "w/o": "without"}
BREAKS = frozenset(["", *".,;:!?()[]-•"])


class Phrases:
    """A table such as "leave/filter out, except for?": "/" gives a choice, "?" an optional word."""

    def __init__(self, table: str) -> None:
        self._by_first: dict[str, list[tuple[str, ...]]] = {}
        for entry in table.split(","):
            slots = [slot.replace("?", "/").split("/") for slot in entry.split()]
            for words in (tuple(filter(None, words)) for words in product(*slots)):
                self._by_first.setdefault(words[0], []).append(words)
        for phrases in self._by_first.values():
            phrases.sort(key=len, reverse=True)

    def starting(self, word: str) -> list[tuple[str, ...]]:
        """Longest first."""
        return self._by_first.get(word, [])


def _nothing_known(text: str) -> bool:
    return False


class Tokens:
    """`tokens[n]` is a word in lower case, or "" beyond either end.

    A library can tell which words are a name or a title.
    """

    def __init__(
        self,
        text: str,
        is_author: Callable[[str], bool] | None = None,
        is_title: Callable[[str], bool] | None = None,
    ) -> None:
        self.text = text
        self.is_author, self.is_title = is_author or _nothing_known, is_title or _nothing_known
        self.spans = [match.span() for match in _TOKEN.finditer(text)]
        lowered = (text[start:end].lower().replace("’", "'") for start, end in self.spans)
        self.words = tuple(_IN_FULL.get(word, word) for word in lowered)

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""

    def spelt(self, start: int, end: int | None = None) -> str:
        """As the user wrote them."""
        end = min(start + 1 if end is None else end, len(self))
        return self.text[self.spans[start][0] : self.spans[end - 1][1]] if 0 <= start < end else ""

    def past(self, phrases: Phrases, at: int) -> int:
        """Where the longest phrase that starts here ends; 0 if none starts here."""
        for phrase in phrases.starting(self[at]):
            if self.words[at : at + len(phrase)] == phrase:
                return at + len(phrase)
        return 0

    def skip(self, phrases: Phrases, at: int, most: int = 8) -> int:
        for _ in range(most):
            at = self.past(phrases, at) or at
        return at

    def is_capitalised(self, at: int) -> bool:
        return self.spelt(at)[:1].isupper()

    def is_quoted(self, at: int) -> bool:
        return len(self[at]) > 2 and self[at][0] in '"“'

    def is_break(self, at: int) -> bool:
        return self[at] in BREAKS

    def closing(self, at: int, within: int = 40) -> int:
        """Just past the bracket that closes the one here; 0 if there is none."""
        inside = self.words[at : at + within]
        return at + inside.index(")") + 1 if self[at] == "(" and ")" in inside else 0

    def sentence_before(self, at: int, within: int = 30) -> tuple[str, ...]:
        before = self.words[max(at - within, 0) : at]
        stops = [place + 1 for place, word in enumerate(before) if word in ".?!;"]
        return before[max(stops, default=0) :]
