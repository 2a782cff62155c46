"""Answers with no language model: pick sentences, mark spans in them, and pool across papers."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from citewalk.core.paper import Paper
from citewalk.core.text import words
from citewalk.models.encoders import CrossEncoder
from citewalk.models.reader import Reader, Span
from citewalk.qa.answer import MOST_EVIDENCE, Evidence, cite
from citewalk.qa.grounding import quotable
from citewalk.qa.matching import normalise
from citewalk.text.passages import coverage, stems

PAPERS = 20
_SCORED = 28
_READ = 8
_CONTEXT = 3
_LEAST_RELEVANCE = -2.0
_LEAST_SHARE_TO_CITE = 0.01
_ASKS_NUMBER = re.compile(r"\bhow (?:many|much)\b|\bwhat (?:percent|proportion|year)", re.I)
_NUMBER = re.compile(
    r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|half)\b", re.I
)
_NAME = re.compile(r"\w*(?:[A-Z]|[a-z]\d)\w*")


@dataclass(slots=True)
class _Sentence:
    text: str
    papers: list[Paper]
    rank: int
    paper_coverage: float
    relevance: float = 0.0


def extract(
    question: str, papers: Sequence[Paper], cross_encoder: CrossEncoder, reader: Reader
) -> tuple[str | None, list[Evidence]]:
    """The answer that the papers most agree on, or None if no sentence bears on the question."""
    candidates = _nearest_sentences(question, papers)
    if not candidates:
        return None, []
    scores = cross_encoder.scores(question, [sentence.text for sentence in candidates])
    for sentence, score in zip(candidates, scores.tolist(), strict=True):
        sentence.relevance = score
    best = sorted(candidates, key=lambda sentence: -sentence.relevance)[:_READ]
    best = [sentence for sentence in best if sentence.relevance >= _LEAST_RELEVANCE]
    if not best:
        return None, []
    # The best one is also read in its context, since the answer may lie in a neighbour.
    readings = [[sentence] for sentence in best]
    readings += [whole] if len(whole := _in_context(best[0])) > 1 else []
    texts = [" ".join(sentence.text for sentence in reading) for reading in readings]
    votes: defaultdict[str, list[tuple[float, str, _Sentence]]] = defaultdict(list)
    for reading, spans in zip(readings, reader.spans(question, texts), strict=True):
        for sentence, span in _placed(spans, reading):
            if words(key := normalise(text := sentence.text[span.start : span.end])):
                votes[key].append((_weight(question, sentence, span), text, sentence))
    if not votes:
        return None, []
    read = {normalise(sentence.text) for reading in readings for sentence in reading}

    def support(answer: str) -> float:
        """A sentence that holds the answer backs it, even where the reader marked other words."""
        stating = max(sum(answer in sentence for sentence in read), 1)
        return math.sqrt(stating) * sum(weight for weight, _, _ in votes[answer])

    winning = sorted(votes[max(votes, key=support)], key=lambda vote: -vote[0])
    evidence: dict[str, Evidence] = {}
    for weight, _, sentence in winning:
        for paper in sentence.papers if weight >= _LEAST_SHARE_TO_CITE * winning[0][0] else ():
            evidence.setdefault(paper.id, cite(paper, sentence.text))
    return winning[0][1].strip(" ,;:."), list(evidence.values())[:MOST_EVIDENCE]


def _nearest_sentences(question: str, papers: Sequence[Paper]) -> list[_Sentence]:
    """By shared words, which costs nothing, so that the encoders read only a few."""
    # The reader always finds something, so a paper must at least mention what the question names.
    names = stems(" ".join(_NAME.findall(question[1:])))
    found: dict[str, _Sentence] = {}
    covered = coverage(question, [paper.text for paper in papers])
    for rank, (paper, share) in enumerate(zip(papers, covered, strict=True)):
        if not names or names & stems(paper.text):
            for text in quotable(paper):
                found.setdefault(text, _Sentence(text, [], rank, share)).papers.append(paper)
    shares = dict(zip(found, coverage(question, list(found)), strict=True))
    return sorted(found.values(), key=lambda each: each.rank / 100 - shares[each.text])[:_SCORED]


def _in_context(sentence: _Sentence) -> list[_Sentence]:
    """The sentences around this one in its paper, each as relevant as it is."""
    paper = sentence.papers[0]
    texts = quotable(paper)
    place = texts.index(sentence.text)
    around = texts[max(place - _CONTEXT, 0) : place + _CONTEXT + 1]
    return [replace(sentence, text=text, papers=[paper]) for text in around]


def _placed(spans: list[Span], reading: list[_Sentence]) -> Iterator[tuple[_Sentence, Span]]:
    """Each span in the one sentence that holds it."""
    start = 0
    for sentence in reading:
        for span in spans:
            if start <= span.start and span.end <= start + len(sentence.text):
                yield sentence, span._replace(start=span.start - start, end=span.end - start)
        start += len(sentence.text) + 1


def _weight(question: str, sentence: _Sentence, span: Span) -> float:
    """One span's vote. The factors were chosen on a quarter of BioASQ's questions."""
    text = sentence.text[span.start : span.end]
    echoes_question = stems(text) <= stems(question)
    splits_brackets = text.count("(") != text.count(")")
    neighbours = sentence.text[max(span.start - 1, 0) : span.start] + sentence.text[span.end :][:1]
    splits_compound = "-" in neighbours or "/" in neighbours
    lacks_number = bool(_ASKS_NUMBER.search(question)) and not _NUMBER.search(text)
    return math.pow(span.probability, 0.8) * math.exp(
        0.1 * span.logit
        + 0.5 * sentence.relevance
        + sentence.paper_coverage
        - 1.5 * echoes_question
        - 3 * lacks_number
        - 2 * splits_brackets
        - splits_compound
    )
