"""A training run's folder: its figures, its best weights, and the watch for a collapse."""

import json
import math
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from filelock import FileLock, Timeout
from torch.utils.tensorboard import SummaryWriter

from citewalk.core.errors import CitewalkError
from citewalk.library.library import Library
from citewalk.models.language.templates import read_wording
from citewalk.training.data.splits import digest
from citewalk.training.job import Job
from citewalk.training.processes import processes
from citewalk.training.recipe import Collapse, Schedule
from citewalk.training.sharding import gathered

Figures = dict[str, float]
Learnt = dict[str, torch.Tensor]
FORMAT = 2
COMPLETE = "trainer_state.json"
"""The last file that a saved state gets."""
_LEAST_PEAK = 0.1
_SHARE_OF_PEAK = 0.1
_FIRST_PAPERS = 200
_MAY_CHANGE = {"steps", "epochs", "patience", "keep"}


class CollapseError(CitewalkError):
    """Going on would only make the model worse."""


def collapse(history: Sequence[Figures], limits: Collapse) -> str:
    """Why the run has to stop after its latest step, or ""."""
    if broken := [name for name, value in history[-1].items() if not math.isfinite(value)]:
        return f"its {broken[0].replace('_', ' ')} is not finite. Lower learning_rate"
    if len(history) < limits.window or "reward" not in history[-1]:
        return ""

    def mean(name: str, end: int = len(history)) -> float:
        return fmean(row.get(name, 0.0) for row in history[end - limits.window : end])

    peak = max(mean("reward", end) for end in range(limits.window, len(history) + 1))
    if (valid := mean("valid")) < limits.least_valid:
        return (
            f"only {valid:.0%} of its replies are well-formed. Do more SFT, or lower learning_rate"
        )
    if (drift := mean("kl")) > limits.most_kl:
        return f"its KL from the starting model is {drift:.2g}. Raise beta, or lower learning_rate"
    if peak >= _LEAST_PEAK and (reward := mean("reward")) < _SHARE_OF_PEAK * peak:
        return f"its reward fell from {peak:.2f} to {reward:.2f}. Lower learning_rate"
    return ""


def _fingerprint(library: Library) -> str:
    """The same for a copy, wherever it lies."""
    store = library.store
    first = sorted(paper.text for paper in islice(store.every_paper(), _FIRST_PAPERS))
    citing = [paper.id for paper in islice(store.every_paper(citing_only=True), 1)]
    return digest(repr((store.count(), library.has_vectors(), first, citing)))


class Logbook:
    """Every process keeps one and so decides alike. Only the first writes."""

    def __init__(
        self,
        job: Job,
        method: str,
        schedule: Schedule,
        examples: Sequence[str],
        library: Library | None = None,
    ) -> None:
        self.states = job.output / "state"
        self.schedule = schedule
        self._job = job
        self._metrics = job.output / "metrics.jsonl"
        self._writes = processes().is_main_process
        self._rows: list[dict[str, Any]] = []
        self._board: Any = None
        self._identity = {
            "format": FORMAT,
            "method": method,
            "model": job.model,
            "data": digest("\n".join(examples)),
            "library": library and _fingerprint(library),
            "templates": digest(repr(job.templates and read_wording(job.templates))),
            "processes": processes().num_processes,
            "seed": job.recipe.seed,
            **job.recipe.weights.model_dump(),
            **schedule.model_dump(exclude=_MAY_CHANGE),
        }
        saved = {
            int(file.parent.name.removeprefix("checkpoint-")): file.parent
            for file in self.states.glob(f"checkpoint-*/{COMPLETE}")
        }
        self.first_step = max(saved, default=0)
        self.saved_state = saved.get(self.first_step)
        self._check_folder()

    @contextmanager
    def keeping(self, network: Any, save: Callable[[Path, Learnt], None]) -> Iterator[None]:
        """However the training inside ends, `save` then gets the weights that are to be kept."""
        job = self._job
        if self.saved_state:
            job.tell(f"Going on from step {self.first_step}.")
            lines = self._metrics.read_text("utf-8").split("\n")[:-1]  # the last may be cut short
            self._rows = [row for row in map(json.loads, lines) if row["step"] <= self.first_step]
        processes().wait_for_everyone()
        with ExitStack() as stack:
            if self._writes:
                self._start_writing(stack)
            last = None
            try:
                yield
                if self.schedule.keep == "last":
                    last = self._on_host(network)
            finally:
                if self._writes and self.best:
                    save(
                        job.output, last or torch.load(self.states / "best.pt", map_location="cpu")
                    )

    def record(self, step: int, figures: Figures) -> None:
        self._append(step, "train", figures)
        if cause := collapse(self._of("train"), self._job.recipe.collapse):
            raise CollapseError(
                f"Training collapsed at step {step}: {cause}, and start in a new folder. "
                f"{self._job.output} holds the best model so far, from step {self.best['step']}."
            )

    def validate(self, step: int, network: Any, measure: Callable[[], Figures]) -> None:
        """`measure` gives a `score`, of which more is better."""
        if any(row["step"] == step for row in self._of("validation")):
            return
        figures = measure()
        if not self.best or figures["score"] > self.best["score"]:
            learnt = self._on_host(network)
            if self._writes:
                torch.save(learnt, self.states / "best.partial")
                (self.states / "best.partial").replace(self.states / "best.pt")
        self._append(step, "validation", figures)

    def drop_states_before(self, kept: Path) -> None:
        for folder in self.states.glob("checkpoint-*") if self._writes else ():
            if folder != kept:
                shutil.rmtree(folder)

    @property
    def best(self) -> dict[str, Any]:
        return max(self._of("validation"), key=lambda row: row["score"], default={})

    @property
    def has_stalled(self) -> bool:
        later = sum(row["step"] > self.best["step"] for row in self._of("validation"))
        return 0 < self.schedule.patience <= later

    def summary(self) -> dict[str, Any]:
        rows = self._of("validation")
        kept = rows[-1] if self.schedule.keep == "last" else self.best
        return {"steps": self._rows[-1]["step"], "start": rows[0], "kept": kept}

    def _on_host(self, network: Any) -> Learnt:
        """Every process lends its shards, and the one that writes keeps them."""
        return {name: weight.cpu() for name, weight in gathered(network) if self._writes}

    def _of(self, kind: str) -> list[dict[str, Any]]:
        rows = (row for row in self._rows if row["kind"] == kind)
        return [{name: value for name, value in row.items() if name != "kind"} for row in rows]

    def _append(self, step: int, kind: str, figures: Figures) -> None:
        self._rows.append(row := {"step": step, "kind": kind, **figures})
        if self._writes:
            with self._metrics.open("a", encoding="utf-8") as file:
                file.write(json.dumps(row) + "\n")
            for name, value in figures.items():
                self._board.add_scalar(f"{kind}/{name}", value, step)
            shown = ", ".join(f"{name} {value:.3g}" for name, value in figures.items())
            self._job.tell(f"{'Step' if kind == 'train' else 'Validation at'} {step}: {shown}")

    def _check_folder(self) -> None:
        output = self._job.output
        if not (output / "job.json").is_file():
            if output.exists() and {path.name for path in output.iterdir()} - {"lock", "state"}:
                raise CitewalkError(f"{output} holds other files. Choose another --output.")
        elif not self.states.is_dir():
            raise CitewalkError(f"{output} holds a finished model. Choose another --output.")
        elif self.saved_state:
            before = json.loads((output / "job.json").read_text("utf-8"))
            now = self._identity | {"format": min(before["format"], FORMAT)}
            if changed := [name for name in before if before[name] != now.get(name)]:
                raise CitewalkError(
                    f"{output} holds a run that differs in {', '.join(changed)}. "
                    "Repeat its command to go on, or choose another --output."
                )

    def _start_writing(self, stack: ExitStack) -> None:
        output = self._job.output
        try:
            stack.enter_context(FileLock(output / "lock", timeout=0))
        except Timeout:
            raise CitewalkError(f"Another run is writing to {output}. Wait for it.") from None
        self.states.mkdir(exist_ok=True)
        if not self.saved_state:
            (output / "job.json").write_text(json.dumps(self._identity, indent=2), "utf-8")
        partial = self._metrics.with_suffix(".partial")
        partial.write_text("".join(json.dumps(row) + "\n" for row in self._rows), "utf-8")
        partial.replace(self._metrics)
        purged = self.first_step + 1 if self.saved_state else 0
        self._board = stack.enter_context(SummaryWriter(output / "tensorboard", purge_step=purged))
