"""Runs a builder over its items, keeping each item's rows, so that a stopped build goes on."""

import asyncio
import json
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from citewalk.core.database import Database
from citewalk.core.errors import CitewalkError
from citewalk.core.language_model import (
    LanguageModel,
    Message,
    Prompt,
    PromptRefusedError,
    without_thinking,
)
from citewalk.library.library import Library
from citewalk.models.language.templates import Templates, write_wording
from citewalk.training.data.splits import NAMES, Splits, digest, split, text_tie
from citewalk.training.recipe import Recipe

Row = dict[str, Any]
_JOURNAL = "progress.db"
_MIGRATIONS = [
    """CREATE TABLE job (identity TEXT NOT NULL);
    CREATE TABLE items (key TEXT PRIMARY KEY, rows TEXT NOT NULL, dropped TEXT NOT NULL)"""
]


@dataclass(slots=True)
class Made:
    """What one item gave."""

    rows: list[Row] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    """A reason for each example that was left out."""


class Task(NamedTuple):
    key: str
    """Changes whenever the item does."""
    make: Callable[[], Awaitable[Made]]
    split: str = ""
    """Empty for a new example, which is placed by its `source` and its text."""


class Plan(NamedTuple):
    tasks: list[Task]
    wording: Mapping[str, Any] = {}
    """The templates that the rows are written in."""


@dataclass(frozen=True, slots=True)
class Builder:
    """What every builder works with."""

    library: Library
    recipe: Recipe
    model: LanguageModel | None
    prompts: Templates
    """For prompting `model`, as opposed to the wording of the rows."""

    def random(self, key: str) -> Random:
        return Random(f"{self.recipe.seed}:{key}")

    def origin(self, *, inherited: bool = False) -> Row:
        """Marks a row whose labels come from a model, here or at an earlier stage."""
        name = self.model.name if self.model else "rules"
        return {"made_by": name, "model_labelled": inherited or self.model is not None}

    async def write(self, text: str, tokens: int, temperature: float) -> str:
        assert self.model
        messages = (Message("user", text),)
        prompt = Prompt(messages, tokens, temperature=temperature, seed=self.recipe.seed)
        return without_thinking((await self.model.complete(prompt)).text)

    async def write_json(self, text: str, tokens: int, temperature: float) -> list[Any]:
        """The JSON list in a reply, whatever stands around it; empty if there is none."""
        reply = await self.write(text, tokens, temperature)
        try:
            return list(json.loads(reply[reply.index("[") : reply.rindex("]") + 1]))
        except (ValueError, RecursionError):
            return []


def chat(prompt: Prompt, target: str) -> list[Row]:
    return [
        {"role": "user", "content": prompt.messages[0].text},
        {"role": "assistant", "content": target},
    ]


async def build(
    kind: str,
    plan: Plan,
    builder: Builder,
    output: Path,
    concurrency: int,
    advance: Callable[[int, int], None],
) -> dict[str, Any]:
    """Write train, dev and test, and say what they hold."""
    recipe = builder.recipe
    settings = [recipe.seed, recipe.data.model_dump(), recipe.ppo.hits, recipe.grpo.searches]
    identity = [kind, builder.origin(), plan.wording, *settings]
    with closing(_open_journal(output, json.dumps(identity))) as journal:
        # What gave nothing is tried again, since the library may have gained its papers. A
        # model's replies come from the cache.
        done = {key for (key,) in journal.rows("SELECT key FROM items WHERE rows != '[]'")}
        waiting = (task for task in plan.tasks if digest(task.key) not in done)

        async def work() -> None:
            for task in waiting:
                try:
                    made = await task.make()
                except PromptRefusedError:
                    made = Made(dropped=["the model refused the prompt"])
                done.add(key := digest(task.key))
                entry = key, json.dumps(made.rows), json.dumps(made.dropped)
                journal.rows("INSERT OR REPLACE INTO items VALUES (?, ?, ?)", *entry)
                advance(min(len(done), len(plan.tasks)), len(plan.tasks))

        await asyncio.gather(*(work() for _ in range(concurrency)))
        splits, dropped = _collected(journal, plan.tasks, recipe)
    if not any(splits.values()):
        causes = "; ".join(f"{reason} ({times})" for reason, times in dropped.most_common(3))
        raise CitewalkError(f"No example could be made: {causes or 'there was nothing to read'}.")
    await asyncio.to_thread(_write, output, splits, plan.wording)
    return {name: len(rows) for name, rows in splits.items()} | {"dropped": dict(dropped)}


def _open_journal(output: Path, identity: str) -> Database:
    taken = [name for name in NAMES if (output / f"{name}.jsonl").exists()]
    if taken and not (output / _JOURNAL).exists():
        raise CitewalkError(f"{output} already has a {taken[0]}.jsonl. Choose another --output.")
    output.mkdir(parents=True, exist_ok=True)
    journal = Database(output / _JOURNAL, _MIGRATIONS, "Choose another --output.")
    if journal.value("SELECT identity FROM job") != identity:
        if journal.value("SELECT 1 FROM items WHERE rows != '[]'"):
            journal.close()
            raise CitewalkError(
                f"{output} holds data of another kind, model or settings. Choose another --output."
            )
        with journal.transaction() as connection:
            connection.execute("DELETE FROM items")
            connection.execute("DELETE FROM job")
            connection.execute("INSERT INTO job VALUES (?)", (identity,))
    return journal


def _collected(
    journal: Database, tasks: Sequence[Task], recipe: Recipe
) -> tuple[Splits[Row], Counter[str]]:
    splits: Splits[Row] = {name: [] for name in ("", *NAMES)}
    dropped: Counter[str] = Counter()
    for task in tasks:
        sql = "SELECT rows, dropped FROM items WHERE key = ?"
        rows, reasons = map(json.loads, journal.rows(sql, digest(task.key))[0])
        splits[task.split] += rows
        dropped.update(reasons)
    if new := splits.pop(""):
        splits = split(new, _ties, recipe.data.dev_share, recipe.data.test_share)
    return splits, dropped


def _ties(row: Row) -> list[str]:
    texts = (row[key] for key in ("query", "question", "question_original") if key in row)
    return [row["source"], *map(text_tie, texts)]


def _write(output: Path, splits: Splits[Row], wording: Mapping[str, Any]) -> None:
    write_wording(output, wording)
    for name, rows in splits.items():
        partial = output / f"{name}.partial"
        with partial.open("w", encoding="utf-8", errors="replace") as file:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        partial.replace(output / f"{name}.jsonl")
