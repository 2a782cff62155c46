"""The phrases that might answer a question: marked by the span reader, and pooled across papers."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from citewalk.core.text import STOP_WORDS, content_words, words
from citewalk.models.reader import Reader, Span
from citewalk.qa.matching import normalise
from citewalk.qa.question import DATE, NUMBER, NUMERALS, Question
from citewalk.qa.sentences import Sentence
from citewalk.text.passages import stems

_NUMBER = re.compile(
    rf"(?<![^\W\d])(?<![^\W\d]-)\d|\b(?:{'|'.join(NUMERALS)}|eleven|twelve|\w+teen|half|third|quarter"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|dozen|zero|none|once"
    r"|twice|single)s?\b",
    re.I,
)
_DATE = re.compile(
    r"\d|\b(?:century|ago|before|after|during|early|late|when|at|age|day|week|month|year)", re.I
)
_LEADING = re.compile(
    r"^(?:\W*(?:an?|the|as|well as|by|of|and|or|also|both|including|such as|e\.g\.,?) )+"
)
_SEPARATOR = re.compile(
    r"(?:[,;]| and| or| as well as| plus| \+| with)(?: and| or)? |(?<=[a-z]{4})/(?=\w{4})"
)
_ASIDE = re.compile(r" ?[(\[][^()\[\]]*[)\]]")
_SHORT_FORM = re.compile(r" \(([\w-]{2,12})[),;]")
_ITEM_END = re.compile(rf"[.:)](?: |$)| (?:{'|'.join(sorted(STOP_WORDS))}) ")
_ITEM_WORDS = 5


class Mark(NamedTuple):
    """One place where the reader marked a phrase."""

    text: str
    sentence: Sentence
    span: Span
    beside: bool = False
    """It was not marked itself, but stands in one enumeration with what was."""

    @property
    def vote(self) -> float:
        share = self.span.probability * (0.3 if self.beside else 1)
        return share * math.exp(0.4 * self.sentence.nearness + 0.1 * self.span.margin)

    @property
    def splits_a_word(self) -> bool:
        before, _, after = self.sentence.text.partition(self.text)
        return bool(re.search(r"\w[-/.]$", before) or re.match(r"[-/]\w|[.,]\d", after))


@dataclass(slots=True)
class Candidate:
    key: str
    marks: list[Mark] = field(default_factory=list)
    """The strongest first."""
    aliases: set[str] = field(default_factory=set)
    """The keys of its short or long form."""

    @property
    def text(self) -> str:
        return self.marks[0].text

    @property
    def votes(self) -> float:
        return math.fsum(mark.vote for mark in self.marks)

    def overlaps(self, other: "Candidate") -> bool:
        mine, theirs = f" {self.key} ", f" {other.key} "
        return mine in theirs or theirs in mine or other.key in self.aliases

    def is_in(self, text: str) -> bool:
        return f" {key_of(self.text)} " in f" {key_of(text)} "


def key_of(text: str) -> str:
    """What the spellings of one answer share."""
    return " ".join(word.removesuffix("s") or word for word in normalise(text).split())


def candidates(
    question: Question, readings: Sequence[Sequence[Sentence]], reader: Reader
) -> list[Candidate]:
    """By falling votes. A reading is a sentence, or several that are read as one passage."""
    texts = [" ".join(sentence.text for sentence in reading) for reading in readings]
    pooled: dict[str, Candidate] = {}
    for reading, spans in zip(readings, reader.spans(question.plain, texts), strict=True):
        for sentence, span in _placed(spans, reading):
            marks = (_items if question.kind == "list" else _forms)(sentence, span)
            for mark in marks:
                if (
                    fits(question, mark.text)
                    and "…" not in mark.text
                    and not _is_total(question, mark)
                ):
                    key = key_of(mark.text)
                    pooled.setdefault(key, Candidate(key)).marks.append(mark)
    for each in pooled.values():
        each.marks.sort(key=lambda mark: -mark.vote)
        for short in filter(None, map(_short_form, each.marks)):
            each.aliases.add(short)
            pooled.get(short, each).aliases.add(each.key)
    return sorted(pooled.values(), key=lambda each: -each.votes)


def fits(question: Question, answer: str) -> bool:
    """A count is a number, and no answer only repeats the question."""
    if pattern := {NUMBER: _NUMBER, DATE: _DATE}.get(question.wants):
        return bool(pattern.search(answer))
    return bool(normalise(answer)) and not {*content_words(answer)} <= {*words(question.text)}


def describe(
    question: Question, every: Sequence[Candidate], read: Sequence[Sentence]
) -> list[dict[str, float]]:
    """What speaks for and against each candidate, before the checker has seen it."""
    total, asked = math.fsum(each.votes for each in every), stems(question.plain)

    def features(candidate: Candidate) -> dict[str, float]:
        text, best = candidate.text, candidate.marks[0]
        kin = math.fsum(other.votes for other in every if candidate.overlaps(other))
        stating = {each.paper.id for each in read if candidate.is_in(each.text)}
        return {
            "votes": math.log(candidate.votes / total + 1e-4),
            "kin_votes": math.log(kin / total + 1e-4),
            "probability": max(mark.span.probability for mark in candidate.marks),
            "margin": max(mark.span.margin for mark in candidate.marks) / 5,
            "papers_marking": math.log(len({mark.sentence.paper.id for mark in candidate.marks})),
            "papers_stating": math.log(max(len(stating), 1)),
            "relevance": best.sentence.relevance / 5,
            "near_share": best.sentence.near_share,
            "echo": len(stems(text) & asked) / max(len(stems(text)), 1),
            "length": math.log(len(text.split())),
            "function_words": min(sum(word in STOP_WORDS for word in words(text)), 2),
            "splits_a_word": all(mark.splits_a_word for mark in candidate.marks),
            "has_short_form": bool(candidate.aliases) and " " in text,
            "is_name": bool(re.search(r".[A-Z]|[a-z]\d", text)),
            "only_beside": all(mark.beside for mark in candidate.marks),
            "ends_a_phrase": _ends_a_phrase(best),
        }

    return [features(each) for each in every]


def _is_total(question: Question, mark: Mark) -> bool:
    """ "210 were given A or B" does not say how many were given A."""
    text, asked = mark.sentence.text, stems(question.plain)
    pairs = re.findall(r"([\w-]+) or ([\w-]+)", text.partition(mark.text)[2])
    names_one = any(bool(stems(one) & asked) != bool(stems(other) & asked) for one, other in pairs)
    return names_one and question.plain.lower().startswith("how many") and "each" not in words(text)


def _placed(spans: list[Span], reading: Sequence[Sentence]) -> Iterator[tuple[Sentence, Span]]:
    """Each span in the one sentence that holds it."""
    start = 0
    for sentence in reading:
        for span in spans:
            if start <= span.start and span.end <= start + len(sentence.text):
                yield sentence, span._replace(start=span.start - start, end=span.end - start)
        start += len(sentence.text) + 1


def _forms(sentence: Sentence, span: Span) -> Iterator[Mark]:
    end = span.end + sentence.text.startswith("%", span.end)
    yield Mark(_trimmed(sentence.text[span.start : end]), sentence, span)


def _items(sentence: Sentence, span: Span) -> Iterator[Mark]:
    """The parts of the marked words, and the rest of the enumeration that they stand in."""
    # Asides are blanked, so that their commas part nothing and the offsets stay.
    text = _ASIDE.sub(
        lambda aside: (
            aside[0] if aside.start() <= span.start < aside.end() else "\0" * len(aside[0])
        ),
        sentence.text,
    )
    for part in _SEPARATOR.split(text[span.start : span.end]):
        yield Mark(_item(part), sentence, span)
    for part in (*_following(text[span.end :].lstrip("\0")), *_preceding(text[: span.start])):
        yield Mark(_item(part), sentence, span, beside=True)


def _following(text: str) -> Iterator[str]:
    """The last item runs on into the rest of the sentence, and is cut at a function word."""
    for part in _SEPARATOR.split(text)[1:] if _SEPARATOR.match(text) else ():
        item = _ITEM_END.split(part)[0]
        if len(item.split()) > _ITEM_WORDS or words(item)[:1] in (["which"], ["but"]):
            return
        yield item
        if item != part:
            return


def _preceding(text: str) -> Iterator[str]:
    *parts, last = _SEPARATOR.split(text)
    nearest_first = () if last.strip() else parts[:0:-1]
    return takewhile(lambda part: len(part.split()) <= _ITEM_WORDS, nearest_first)


def _item(part: str) -> str:
    return _trimmed(part.strip("\0 ").partition("\0")[0])


def _trimmed(text: str) -> str:
    """Still an exact substring: without an article, a closing aside or half of a bracket."""
    text = _LEADING.sub("", text.strip(" ,;:.\"'“”‘’"))
    if (opening := text.rfind(" (")) > 0 and ")" not in text[opening:-1]:
        text = text[:opening]
    if text.count(")") > text.count("("):
        text = max(text.split(")"), key=len)
    text = text.removeprefix("(") if text.count("(") > text.count(")") else text
    return re.sub(r"^(?:The|An?) (?=[a-z])", "", text.strip(" ,;:.\"'“”‘’"))


def _short_form(mark: Mark) -> str:
    found = _SHORT_FORM.match(mark.sentence.text.partition(mark.text)[2])
    return key_of(found[1]) if found and not found[1].islower() else ""


def _ends_a_phrase(mark: Mark) -> bool:
    following = mark.sentence.text.partition(mark.text)[2]
    return not following[1:2].isalpha() or words(following)[0] in STOP_WORDS
