"""The labelled questions, each with the papers that `ask` would read for it."""

import json
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import citewalk
from citewalk.core.source import Query, Scope
from citewalk.core.text import words
from citewalk.formats.articles.jats import article_from_jats
from citewalk.formats.io.markup import parse_xml
from citewalk.qa.answer import Answer
from citewalk.qa.matching import normalise
from citewalk.qa.question import Question, understand
from citewalk.qa.sentences import Text
from citewalk.workspace import DEMO, Workspace

PAPERS = 20
DIRECTIONS = ("higher", "lower", "no difference")
# The last wording is kept for testing.
WORDINGS = (
    "With {intervention}, compared with {comparator}, was {outcome} higher, lower or no different?",
    "How does {outcome} with {intervention} compare with {comparator}?",
    "What was the effect of {intervention} versus {comparator} on {outcome}?",
    "Compared to {comparator}, how did {intervention} affect {outcome}?",
)


@dataclass(frozen=True)
class Case:
    row: dict
    question: Question
    texts: list[Text]
    named: bool = False
    is_answerable: bool = True


def rows_of(file: Path) -> list[dict]:
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def split(rows: list[dict], fitting: bool, every: int = 4) -> list[dict]:
    """Every fourth question may be fitted on, and the others are for testing."""
    return [row for place, row in enumerate(rows) if (place % every == 0) == fitting]


class Sets:
    def __init__(self, data: Path, libraries: Path, *, cached: bool = True) -> None:
        self.data, folder = data, libraries / "pubmed-bioasq-words"
        if not folder.exists():
            files = [data / "pubmed", *data.glob("bioasq/*papers.jsonl.xz")]
            citewalk.import_papers(files, folder, vectors=False)
        self.workspace = Workspace(str(folder), cached=cached)

    def bioasq(self, kind: str, fitting: bool) -> list[dict]:
        file = "questions.jsonl" if kind == "factoid" else "more-questions.jsonl"
        rows = rows_of(self.data / "bioasq" / file)
        return split([row for row in rows if row.get("kind", "factoid") == kind], fitting)

    def searched(self, row: dict, *, answerable: bool = True) -> Case:
        """An unanswerable question lacks its evidence, and every paper that holds its answer."""
        question = understand(row["question"])
        found = self.workspace.library.find(Query(question.plain), Scope(), PAPERS * 10)
        if not answerable:
            gone = {id.partition(":")[2] for id in row["evidence"]}
            answers = [] if row.get("kind") == "yes-no" else synonyms_of(row)
            found = [
                paper
                for paper in found
                if paper.id.partition(":")[2] not in gone
                and not any(f" {normalise(a)} " in f" {normalise(paper.text)} " for a in answers)
            ]
        return Case(row, question, [*map(Text.of, found[:PAPERS])], is_answerable=answerable)

    def trials(self, fitting: bool) -> list[dict]:
        return rows_of(self.data / "trials" / ("train.jsonl" if fitting else "dev.jsonl"))

    def trial(self, row: dict, wording: int, *, answerable: bool = True) -> Case:
        question = understand(WORDINGS[wording].format(**row), DIRECTIONS)
        return Case(row, question, [self.text(row["paper"])], True, answerable)

    def own(self, fitting: bool) -> Iterator[Case]:
        """Model-labelled questions on the demo and on the trials' full texts."""
        with Workspace(DEMO) as demo:
            for row in rows_of(Path(__file__).with_name("answers.jsonl")):
                if row["fitting"] == fitting:
                    question = understand(row["question"], row.get("choices", ()))
                    if not (id := row.get("paper")):
                        found = demo.library.find(Query(question.plain), Scope(), PAPERS)
                        texts = [*map(Text.of, found)]
                    elif keys := [key for _, key in demo.library.store.keys([id])]:
                        texts = [*map(Text.of, demo.library.store.papers(keys).values())]
                    else:
                        texts = [self.text(id)]
                    yield Case(row, question, texts, bool(id), bool(row["answers"]))

    def article(self, id: str) -> bytes:
        return _articles(self.data)[id]

    def text(self, id: str) -> Text:
        return _trial_text(self.data, id)


def synonyms_of(row: dict) -> list[str]:
    return row.get("answers") or [synonym for item in row.get("items", ()) for synonym in item]


def is_right(case: Case, answer: Answer) -> bool:
    """An exact match. Our own labels give one spelling, so a few words more are let pass."""
    given, accepted = normalise(answer.answer or ""), [*map(normalise, case.row["answers"])]
    if "fitting" not in case.row or case.question.choices:
        return bool(given) and given in accepted
    return any(
        f" {a} " in f" {given} " and len(given.split()) <= len(a.split()) + 5 for a in accepted
    )


def overlaps_evidence(quote: str, row: dict) -> bool:
    """Whether half of the quote, or of a passage that the doctors marked, is in the other."""

    def runs(text: str) -> set[tuple[str, ...]]:
        parts = words(text)
        return set(zip(parts, parts[1:], parts[2:], strict=False))

    ours = runs(quote)
    return any(
        2 * len(ours & each) >= max(min(len(ours), len(each)), 1)
        for each in map(runs, row["evidence"])
    )


@cache
def _trial_text(data: Path, id: str) -> Text:
    article = article_from_jats(parse_xml(_articles(data)[id]))
    return Text.of(article.paper, article.body)


@cache
def _articles(data: Path) -> dict[str, bytes]:
    found = {}
    with tarfile.open(data / "trials" / "articles.tar.xz") as archive:
        for member in archive:
            content = archive.extractfile(member).read()
            number = content.partition(b'pub-id-type="pmid">')[2][:12].partition(b"<")[0]
            found[f"pmid:{number.decode()}"] = content
    return found
