"""Finds the sentences of some papers that bear on a question."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from citewalk.core.document import ABSTRACT, Document, Passage
from citewalk.core.paper import Paper
from citewalk.models.encoders import CrossEncoder
from citewalk.text.documents import document_of, sentences_of
from citewalk.text.passages import stems

_SCORED, _SCORED_IN_ONE_PAPER = 24, 16
_NEIGHBOURS = 2
_LONGEST_READING = 700
_NAME = re.compile(r"\w*(?:[A-Z]|[a-z]\d)\w*")
_SETTING = re.compile(r"method|design|particip|set-?up|setting", re.I)
_OTHERS_WORK = re.compile(r"introduction|background|related|prior work|discussion", re.I)


@dataclass(frozen=True, slots=True)
class Text:
    """A paper with all that there is to read of it."""

    paper: Paper
    sentences: Sequence[Passage]
    terms: Sequence[set[str]]

    @classmethod
    def of(cls, paper: Paper, body: Document | None = None) -> "Text":
        found = sentences_of(document_of(paper, body))
        return cls(paper, found, [stems(each.labelled or each.text) for each in found])

    @property
    def has_body(self) -> bool:
        return any(each.is_body for each in self.sentences[-1:])


@dataclass(frozen=True, slots=True)
class Sentence:
    source: Text
    rank: int
    """Its paper's, in the search."""
    place: int
    share: float
    """How much of the question it holds. Words that few sentences hold count for more."""
    near_share: float
    """The same, with its neighbours and its paper's title."""
    paper_share: float
    """The same, for its whole paper."""
    names_missing: float
    """The share of the question's names, such as NR2F1, that its paper never mentions."""
    relevance: float = 0.0
    """The cross-encoder's logit."""

    @property
    def paper(self) -> Paper:
        return self.source.paper

    @property
    def passage(self) -> Passage:
        return self.source.sentences[self.place]

    @property
    def text(self) -> str:
        return self.passage.text

    @property
    def reading(self) -> str:
        return (self.passage.labelled or self.text)[:_LONGEST_READING]

    @property
    def tells_of_others(self) -> bool:
        """Whether it stands where papers mostly report other papers' work."""
        section = self.passage.section.partition(" > ")[0]
        return bool(_OTHERS_WORK.search(section)) and "result" not in section.lower()

    @property
    def nearness(self) -> float:
        return self.relevance + 3 * self.near_share

    def with_neighbours(self) -> list["Sentence"]:
        """It and those around it in its section, each as relevant as it is."""
        every = self.source.sentences
        places = range(max(self.place - _NEIGHBOURS, 0), self.place + _NEIGHBOURS + 1)
        return [
            replace(self, place=place)
            for place, each in zip(places, every[places.start :], strict=False)
            if each.section == self.passage.section and (place == self.place or not each.labelled)
        ]

    def in_abstract(self) -> list["Sentence"]:
        places = enumerate(self.source.sentences)
        return [replace(self, place=place) for place, each in places if each.section == ABSTRACT]


def nearest_sentences(
    question: str,
    texts: Sequence[Text],
    cross_encoder: CrossEncoder,
    *,
    focus: str = "",
    bonus: Callable[[Sentence], float] = lambda _: 0.0,
) -> list[Sentence]:
    """Best first. Shared words, with `bonus`, choose the few that the cross-encoder reads.

    `focus` holds the words to look for, if they are not the question's.
    """
    promising = sorted(
        overlapping(question, texts, focus),
        key=lambda each: (
            each.rank / 100
            - each.share
            - 0.3 * (each.near_share - each.names_missing)
            - bonus(each)
        ),
    )
    most = _SCORED if len(texts) > 1 else _SCORED_IN_ONE_PAPER
    scored = with_relevance(question, promising[:most], cross_encoder)
    return sorted(scored, key=lambda each: -each.nearness - 10 * bonus(each))


def with_relevance(
    question: str, sentences: Sequence[Sentence], cross_encoder: CrossEncoder
) -> list[Sentence]:
    if not sentences:
        return []
    scores = cross_encoder.scores(question, [each.reading for each in sentences])
    return [replace(s, relevance=float(score)) for s, score in zip(sentences, scores, strict=True)]


def overlapping(question: str, texts: Sequence[Text], focus: str = "") -> list[Sentence]:
    """Every statement once, with the words that it shares with the question."""
    wanted = stems(focus or question)
    names = stems(" ".join(_NAME.findall(question[1:])))
    held = [[terms & wanted for terms in text.terms] for text in texts]
    holders = Counter(term for rows in held for terms in rows for term in terms)
    size = sum(map(len, held))
    weight = {term: math.log(1 + (size + 1) / (1 + holders[term])) for term in wanted}
    total = math.fsum(weight.values()) or 1.0

    def share(*parts: set[str]) -> float:
        return math.fsum(weight[term] for term in set().union(*parts)) / total

    found: dict[str, Sentence] = {}
    for rank, (text, rows) in enumerate(zip(texts, held, strict=True)):
        missing = len(names.difference(*text.terms)) / max(len(names), 1)
        whole = share(*rows)
        for place, passage in enumerate(text.sentences):
            if passage.text not in found and not passage.text.endswith("?"):
                near = share(rows[0], *rows[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS + 1])
                found[passage.text] = Sentence(
                    text, rank, place, share(rows[place]), near, whole, missing
                )
    return list(found.values())


def own_work(sentence: Sentence) -> float:
    """A bonus for a question put to one paper, which means that paper's own study."""
    is_front, is_setting = not sentence.passage.is_body, _SETTING.search(sentence.passage.section)
    return 0.1 * is_front + 0.05 * bool(is_setting) - 0.25 * sentence.tells_of_others
