"""Divides examples into train, dev and test, so that nothing about a held-out one is trained on."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from citewalk.core.errors import CitewalkError
from citewalk.core.text import title_key
from citewalk.evaluation.queries import LabelledQuery, read_queries
from citewalk.evaluation.questions import Question, read_questions
from citewalk.training.recipe import Data

NAMES = ("train", "dev", "test")
Item = TypeVar("Item")
Splits = dict[str, list[Item]]
Ties = Callable[[Item], Iterable[str]]
"""An example's text and source papers. Examples that share any of them stay together."""


def shuffled(items: Iterable[Item], key: Callable[[Item], str]) -> list[Item]:
    """An order that looks random, and is the same on every machine and for every file order."""
    return sorted(items, key=lambda item: digest(key(item)))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def text_tie(text: str) -> str:
    return f"text:{title_key(text)}"


def split(items: Sequence[Item], ties: Ties[Item], dev: float, test: float) -> Splits[Item]:
    """A group that is too large for what is left of a held-out share goes to training."""
    groups = shuffled(_groups(items, ties).items(), lambda group: group[0])
    room = {"dev": max(round(dev * len(items)), 1), "test": round(test * len(items))}
    splits: Splits[Item] = {name: [] for name in NAMES}
    for _, group in groups:
        fitting = (name for name in room if len(splits[name]) + len(group) <= room[name])
        splits[next(fitting, "train")] += group
    if not splits["dev"] and len(left := _groups(splits["train"], ties)) > 1:
        splits["dev"], *rest = sorted(left.values(), key=len)
        splits["train"] = [item for group in rest for item in group]
    return splits


def read_splits(
    path: Path, read: Callable[[Path], list[Item]], ties: Ties[Item], settings: Data
) -> Splits[Item]:
    """A folder's own train, dev and test files, or one file divided."""
    if not path.is_dir():
        return split(read(path), ties, settings.dev_share, settings.test_share)
    files = {name: path / f"{name}.jsonl" for name in NAMES}
    if not any(file.is_file() for file in files.values()):
        raise CitewalkError(f"{path} has no train.jsonl, dev.jsonl or test.jsonl. Name a file.")
    splits = {
        name: read(file) if file.is_file() and file.stat().st_size else []
        for name, file in files.items()
    }
    if not splits["dev"]:
        return split(splits["train"], ties, settings.dev_share, 0) | {"test": splits["test"]}
    return splits


def query_splits(path: Path, settings: Data) -> Splits[LabelledQuery]:
    return read_splits(path, read_queries, lambda q: (text_tie(q.text), *q.scope.hidden), settings)


def question_splits(path: Path, settings: Data) -> Splits[Question]:
    def read(file: Path) -> list[Question]:
        """Exact match can reward no list, and an episode is put to no single paper."""
        return [each for each in read_questions(file) if each.answers and not each.paper]

    return read_splits(path, read, lambda q: (text_tie(q.text), *q.evidence), settings)


def _groups(items: Sequence[Item], ties: Ties[Item]) -> dict[str, list[Item]]:
    """The connected examples, each group under the least of its ties."""
    parent: dict[str, str] = {}

    def root(tie: str) -> str:
        while parent.setdefault(tie, tie) != tie:
            parent[tie] = tie = parent[parent[tie]]
        return tie

    tied = [[tie for tie in ties(item) if tie] for item in items]
    for own in tied:
        least, *others = sorted({root(tie) for tie in own})
        parent.update(dict.fromkeys(others, least))
    groups: defaultdict[str, list[Item]] = defaultdict(list)
    for item, own in zip(items, tied, strict=True):
        groups[root(own[0])].append(item)
    return groups
