"""Reads whether a paper is or does what one condition says, from the sentences that bear on it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from citewalk.core.document import Document, place_of
from citewalk.core.paper import Paper
from citewalk.core.request import Condition, CriterionVerdict
from citewalk.core.text import shorten
from citewalk.models.encoders import Embedder, unit
from citewalk.models.entailer import Entailer
from citewalk.search.ranking.pool_text import Array
from citewalk.search.ranking.ranker import sigmoid, weighted
from citewalk.search.ranking.signals import Signals
from citewalk.search.selecting.kinds import is_kind, is_overview, overview_quote, spelt_out
from citewalk.text.documents import sentences_of
from citewalk.text.passages import passages, stems

_SENTENCES_READ = 2
_SENTENCES_WEIGHED = 14
_LONGEST_SENTENCE = 320
_WORDS_AGAINST_MEANING = 0.3
_BY_RECORD = {True: 0.95, False: 0.05}
_GENERIC = re.compile(
    r"\b(?:papers?|stud(?:y|ies)|works?|methods?|articles?|based)\b", re.IGNORECASE
)
_USES = re.compile(r"^(?:uses|employs|utili[sz]es|applies)\b")  # too strictly read
_ALTERNATIVES = re.compile(r",|/|\b(?:or|such as|like|e\.g\.)\s")
_PLURALS = {"mice": "mouse", "childr": "child", "women": "woman", "men": "man"}
_ACRONYM = re.compile(r"\b([A-Z]{3,5})s?\b")
_NEGATION = r"\b(?:without|no|not(?! only)|non(?=-)|unlike|(?:rather|other) than|instead of)\b"
# A null finding ("did not reduce mortality", "no effect on pain") still reports its subject.
_FINDING = (
    r"(?:not|no|without) (?:an? |any )?(?:statistically|significant|associat|correlat|relat|differ"
    r"|[ae]ffect|evidence|benefit|chang|increas|decreas|reduc|improv|predict|adverse|side|serious)"
)
_DENIED = re.compile(
    rf"(?!{_FINDING}){_NEGATION}(?:-\w+(?: \w+)?|(?: [\w-]+){{1,4}})"
    r"|\b(?:[\w-]+,? ){1,5}(?:was|were|is|are) "
    rf"(?!{_FINDING})(?:excluded|(?:not|never) (?:\w+ed|given|taken|done)\b)",
    re.IGNORECASE,
)
_ON_OTHERS_WORK = re.compile("introduction|background|related|discussion|references", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Excerpt:
    """What one paper has to say on a condition."""

    text: str
    quote: str
    likeness: float
    wording: float
    denial: str
    """A sentence that has the condition's words only to deny them."""


class ConditionReader:
    """Entailment counts most. Likeness in meaning and in words steadies it."""

    def __init__(
        self, entailer: Entailer, embedder: Embedder, weights: Mapping[str, float]
    ) -> None:
        self._entailer = entailer
        self._embedder = embedder
        self._weights = weights

    def read(self, condition: Condition, papers: Sequence[Paper]) -> list[CriterionVerdict]:
        """From each paper's title and abstract."""
        if is_overview(condition.text):
            quotes = map(overview_quote, papers)
            return [_verdict(condition, _BY_RECORD[q is not None], q or "", "") for q in quotes]
        return self._verdicts(condition, [self.excerpt(condition, paper) for paper in papers])

    def reread(self, reading: CriterionVerdict, paper: Paper, body: Document) -> CriterionVerdict:
        """From the full text. Where that doesn't settle it either, the first reading stands."""
        own = {
            each.text: place_of(each.section, each.page)
            for each in sentences_of(body)
            if not _ON_OTHERS_WORK.search(each.section)
        }
        excerpt = self.excerpt(reading.condition, paper, list(own))
        [second] = self._verdicts(reading.condition, [excerpt])
        if second.verdict == "not stated" or second.quote not in own:
            return reading
        return replace(second, section=own[second.quote] or "Full text")

    def _verdicts(
        self, condition: Condition, excerpts: Sequence[Excerpt]
    ) -> list[CriterionVerdict]:
        chances = sigmoid(weighted(self.signals(condition, excerpts), self._weights))
        return [
            _verdict(condition, round(chance, 4), each.quote, each.denial)
            for chance, each in zip(chances.tolist(), excerpts, strict=True)
        ]

    def signals(self, condition: Condition, excerpts: Sequence[Excerpt]) -> Signals:
        return {
            "entailment": self._entailer.log_odds(_claim(condition), [e.text for e in excerpts]),
            "likeness": np.array([each.likeness for each in excerpts]),
            "wording": np.array([each.wording for each in excerpts]),
            "bias": np.ones(len(excerpts)),
        }

    def excerpt(self, condition: Condition, paper: Paper, body: Sequence[str] = ()) -> Excerpt:
        asked, sentences = spelt_out(condition.text), body or passages(paper.abstract)
        if len(sentences) > _SENTENCES_WEIGHED:
            best = np.argsort(-_wording(condition, sentences), kind="stable")[:_SENTENCES_WEIGHED]
            sentences = [sentences[place] for place in sorted(best)]
        quotes = [paper.title, *sentences]
        said = [spelt_out(each) for each in quotes]
        negative = bool(re.search(_NEGATION, asked))  # then a denial is what it asks for
        affirmed = said if negative else [_DENIED.sub("", each) for each in said]
        vectors = unit(self._embedder.sentences([asked, *affirmed]))
        likeness = vectors[1:] @ vectors[0]
        mentioned, wording = _wording(condition, said), _wording(condition, affirmed)
        closeness = likeness + _WORDS_AGAINST_MEANING * mentioned
        read = sorted(1 + np.argsort(-closeness[1:], kind="stable")[:_SENTENCES_READ])
        parts = [f"{said[0].rstrip('.')}.", *(said[place] for place in read)]
        if paper.types and is_kind(asked):
            parts.append(f"Published as: {'; '.join(paper.types)}.")
        denied = np.flatnonzero((mentioned > 0.99) & (wording < 0.5))
        return Excerpt(
            " ".join(_around(asked, part) for part in parts),
            quotes[max((0, *read), key=lambda place: closeness[place])],
            float(likeness.max()),
            float(wording.max()),
            quotes[denied[0]] if len(denied) else "",
        )


def _verdict(condition: Condition, chance: float, quote: str, denial: str) -> CriterionVerdict:
    stance = condition.text, condition.kind != "excluded"
    preferred = condition.kind == "preferred"
    if chance >= 0.5:
        return CriterionVerdict(*stance, "met", quote, chance, preferred)
    return CriterionVerdict(
        *stance, "not met" if denial else "not stated", denial, chance, preferred
    )


def _claim(condition: Condition) -> str:
    text = shorten(spelt_out(condition.text), _LONGEST_SENTENCE)
    if condition.is_verb_phrase:
        return f"This paper {_USES.sub('involves', text)}."
    return f"This paper {'reports' if is_kind(text) else 'involves'} {text}."


def _wording(condition: Condition, texts: Sequence[str]) -> Array:
    """The share of the condition's words in each text, for the alternative that has most."""
    asked = spelt_out(condition.text)
    if condition.is_verb_phrase:
        asked = asked.partition(" ")[2]
    for acronym in _ACRONYM.finditer(asked):
        long_form = re.compile(
            r"\b" + "[ -]".join(rf"{c}\w\w\w+" for c in acronym[1]), re.IGNORECASE
        )
        texts = [long_form.sub(acronym[1], text) for text in texts]
    alternatives = _ALTERNATIVES.split(_GENERIC.sub("", asked).strip() or asked)
    wanted = [each for each in map(_stems, alternatives) if each]
    shares = ([len(each & held) / len(each) for each in wanted] for held in map(_stems, texts))
    return np.array([max(each, default=0.0) for each in shares])


def _stems(text: str) -> set[str]:
    return {_PLURALS.get(stem, stem) for stem in stems(text)}


def _around(asked: str, sentence: str) -> str:
    """Of a long sentence, the part that leads up to the condition's words and on from them."""
    wanted = stems(asked)
    hits = (word.start() for word in re.finditer(r"\w+", sentence) if stems(word[0]) & wanted)
    start = min(next(hits, 0) - _LONGEST_SENTENCE // 2, len(sentence) - _LONGEST_SENTENCE)
    return sentence[max(start, 0) :][:_LONGEST_SENTENCE]
