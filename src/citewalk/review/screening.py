"""Hands each screener their next papers, in an order that learns from every decision."""

import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

import numpy as np

from citewalk.review.marking import OpenWorkspace
from citewalk.review.screening_pool import ScreeningPool
from citewalk.review.screening_sheet import MAYBE, YES, Sheet
from citewalk.review.stopping import Stopping
from citewalk.search.ranking.sparse import Array
from citewalk.search.results.result import RankedPaper, ranked_paper
from citewalk.search.run.decisions import Decision, Ledger, Stage
from citewalk.search.run.log import DecisionLog
from citewalk.search.run.store import RunStore
from citewalk.search.run.values import Header

# How long a server waits for a refit before it answers from the one before. It does not wait
# at all where the last one took longer.
_PATIENCE, _FIRST_PATIENCE = 0.025, 3.0
_RELOAD_SECONDS, _IDLE_SECONDS = 15.0, 1800.0
_PAPERS_HELD = 60_000  # in all, but the run in use is always held


@dataclass(frozen=True, slots=True, kw_only=True)
class Batch:
    papers: tuple[RankedPaper, ...]
    decided: int
    included: int
    """The yeses, and at the abstract stage the maybes too."""
    left: int
    stopping: Stopping | None
    """None at the full-text stage, where every paper is read."""


class Desk:
    """One screener's work on one pool. It reads only the decisions that are new to it."""

    def __init__(self, pool: ScreeningPool, screener: str) -> None:
        self._pool = pool
        self._sheet = Sheet(pool, screener)
        self._lock = threading.Lock()
        self._decisions: dict[str, list[Decision]] = {}
        self._papers_by: Counter[str] = Counter()
        self._members: set[str] = set()
        self._last_decision = self._last_turn = 0
        self._taught = np.zeros(len(pool.papers), np.int8)
        self._scores = pool.first_scores
        self._refit: Future[tuple[Array, Array]] | None = None
        self._is_new = True
        self._refit_seconds = 0.0

    def next(self, store: RunStore, stage: Stage, most: int, *, hurried: bool) -> Batch:
        sheet, id = self._sheet, self._pool.run.header.id
        with self._lock:
            self._catch_up(store.log(id))
            if stage == "abstract":
                self._learn(hurried)
                self._last_turn, turns = store.turns(id).since(self._last_turn, sheet.screener)
                sheet.take_turns(turns)
                places, turns = sheet.draw(self._scores, most)
                if turns:
                    store.turns(id).append(turns)
            else:
                places = np.flatnonzero(sheet.waiting(stage))[:most].tolist()
            verdicts = sheet.verdicts[stage]
            return Batch(
                papers=tuple(map(self._shown, places)),
                decided=int(np.count_nonzero(verdicts)),
                included=int((verdicts >= (MAYBE if stage == "abstract" else YES)).sum()),
                left=int(sheet.waiting(stage).sum()),
                stopping=sheet.stopping() if stage == "abstract" else None,
            )

    def _catch_up(self, log: DecisionLog) -> None:
        self._last_decision, new = log.since(self._last_decision)
        touched: dict[str, list[Decision]] = defaultdict(list)
        for decision in new:
            if (place := self._pool.place_of.get(decision.paper)) is not None:
                paper = self._pool.papers[place].paper.id
                touched[paper].append(replace(decision, paper=paper))
        for paper, more in touched.items():
            before = self._decisions.get(paper, [])
            self._decisions[paper] = after = sorted(before + more, key=lambda d: (d.at, d.act))
            self._papers_by.subtract(Ledger(before).members)
            self._papers_by.update(Ledger(after).members)
        members = {*log.members(self._sheet.screener), *+self._papers_by}
        # Who is in the team changes what every earlier decision means.
        papers = touched if members == self._members else self._decisions
        self._members = members
        self._sheet.take_in(self._ledger(*papers))

    def _ledger(self, *papers: str) -> Ledger:
        decisions = [each for paper in papers for each in self._decisions.get(paper, ())]
        return Ledger(decisions, sorted(self._members))

    def _shown(self, place: int) -> RankedPaper:
        candidate = self._pool.papers[place]
        marks = self._ledger(candidate.paper.id).marks(self._sheet.screener)
        return ranked_paper(self._pool.run, replace(candidate, mark=marks.get(candidate.paper.id)))

    def _learn(self, hurried: bool) -> None:
        labels = self._sheet.labels()
        patience = _PATIENCE if self._refit_seconds < _PATIENCE else 0.0
        deadline = time.monotonic() + (_FIRST_PATIENCE if self._is_new else patience)
        if self._is_new and hurried and len(labels):  # the features are ready by the first decision
            self._refit = self._start_refit(labels)
        self._is_new = False
        while not np.array_equal(labels, self._taught):
            refit = self._refit = self._refit or self._start_refit(labels)
            try:
                refit.exception(max(deadline - time.monotonic(), 0) if hurried else None)
            except TimeoutError:
                return
            self._refit = None
            self._taught, self._scores = refit.result()

    def _start_refit(self, labels: Array) -> Future[tuple[Array, Array]]:
        refit: Future[tuple[Array, Array]] = Future()

        def fit() -> None:
            started = time.monotonic()
            try:
                scores = self._pool.scores(labels)
                self._refit_seconds = time.monotonic() - started
                refit.set_result((labels, scores))
            except Exception as error:
                refit.set_exception(error)

        threading.Thread(target=fit, daemon=True).start()  # an executor would hold up the exit
        return refit


@dataclass(slots=True)
class _Held:
    pool: ScreeningPool
    desks: dict[str, Desk] = field(default_factory=dict)
    loaded: float = field(default_factory=time.monotonic)
    used: float = field(default_factory=time.monotonic)

    def is_behind(self, header: Header) -> bool:
        """A search that is going moves on too often for every step to be followed."""
        is_due = header.state != "running" or time.monotonic() - self.loaded > _RELOAD_SECONDS
        return is_due and self.pool.run.header.revision < header.revision


class Desks:
    """The runs that are being screened. With `expire`, an idle one is let go."""

    def __init__(self, *, expire: bool) -> None:
        self._expire = expire
        self._held: dict[str, _Held] = {}
        self._loading: dict[str, threading.Lock] = {}

    def desk(self, store: RunStore, header: Header, screener: str, opener: OpenWorkspace) -> Desk:
        id = header.id
        with self._loading.setdefault(id, threading.Lock()):
            held = self._held.get(id)
            if not held or held.is_behind(header):
                is_first = not held
                held = self._held[id] = _Held(ScreeningPool(store.load(id), opener))
                self._make_room()
                if self._expire and is_first:
                    self._drop_when_idle(id)
            held.used = time.monotonic()
            if screener not in held.desks:
                held.desks[screener] = Desk(held.pool, screener)
            return held.desks[screener]

    def _make_room(self) -> None:
        latest, *others = sorted(self._held.copy().items(), key=lambda pair: -pair[1].used)
        room = _PAPERS_HELD - len(latest[1].pool.papers)
        for id, held in others:
            if (room := room - len(held.pool.papers)) < 0:
                self._held.pop(id, None)

    def _drop_when_idle(self, id: str) -> None:
        held = self._held.get(id)
        if held and (seconds := held.used + _IDLE_SECONDS - time.monotonic()) > 0:
            timer = threading.Timer(seconds, self._drop_when_idle, [id])
            timer.daemon = True
            timer.start()
        else:
            self._held.pop(id, None)
