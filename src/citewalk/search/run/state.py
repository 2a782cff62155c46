"""One search's whole state: what was asked, done, found, judged and decided."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from citewalk.core.identity import merge, names_author, same_work, set_apart, without_shared_dois
from citewalk.core.ids import canonical_id
from citewalk.core.paper import Paper
from citewalk.core.request import Filter, Judgement, Request
from citewalk.core.source import Scope, outages
from citewalk.core.text import title_key
from citewalk.models.encoders import Vectors
from citewalk.search.run.actions import Action, Citing, Expand, Given, Hit, Outcome, Verbatim
from citewalk.search.run.decisions import Decision, Ledger
from citewalk.search.run.filters import passes
from citewalk.search.run.history import Sequel
from citewalk.search.run.options import Options
from citewalk.search.run.values import (
    Candidate,
    Finding,
    Header,
    Step,
    now,
)
from citewalk.text.boolean import matches
from citewalk.text.boolean_syntax import parse_boolean


class Run:
    def __init__(self, header: Header) -> None:
        self.header = header
        self.name = ""
        self.reasons: list[str] = []
        """The review's own list of reasons for exclusion."""
        self.steps: list[Step] = []
        self.candidates: list[Candidate] = []
        """Best first, as last ranked."""
        self.judged: list[Candidate] = []
        """In the order in which the Selector read them."""
        self.only_new = False
        """During an update, only what it finds is judged and shown."""
        self.reopened: list[Candidate] = []
        """Judged on less text than they have now, so to be judged again."""
        self.ledger = Ledger()
        self._by_id: dict[str, Candidate] = {}
        self._by_title: dict[str, list[Candidate]] = {}

    @property
    def request(self) -> Request:
        return self.header.request

    @property
    def options(self) -> Options:
        return self.header.options

    @property
    def scope(self) -> Scope:
        return Scope(self.request.dates, frozenset(self.options.hidden))

    @property
    def is_listing(self) -> bool:
        """Whether every paper that passes the filters is wanted, so that none needs reading."""
        return not (self.request.is_topical or self.request.conditions)

    @property
    def pending(self) -> list[Step]:
        return [step for step in self.steps if step.state == "pending"]

    @property
    def rounds(self) -> int:
        """How many batches of actions this leg has planned."""
        return max((step.round for step in self.steps if step.leg == self.header.leg), default=0)

    def sequel(self, leg: int) -> Sequel | None:
        return next((each for each in self.header.sequels if each.leg == leg), None)

    def find(self, id: str) -> Candidate | None:
        return self._by_id.get(id) or self._by_id.get(canonical_id(id))

    def with_id(self, id: str) -> Candidate | None:
        """For an id in its canonical spelling."""
        return self._by_id.get(id)

    def titled(self, title: str) -> list[Candidate]:
        return list(self._by_title.get(title_key(title), ()))

    def matching(self, paper: Paper) -> list[Candidate]:
        """The candidates that are this work."""
        same = list(dict.fromkeys(self._by_id[id] for id in paper.ids if id in self._by_id))
        return same or [c for c in self.titled(paper.title) if same_work(c.paper, paper)][:1]

    def paper(self, id: str) -> Paper:
        return self._by_id[id].paper

    def filtered_by(self, paper: Paper) -> str:
        """The filter that keeps a paper out of the result, or "". An unknown value passes."""
        request, options = self.header.request, self.header.options
        if not request.dates.admits(paper.published):
            return "dates"
        if request.authors and not all(names_author(name, paper) for name in request.authors):
            return "authors"
        if options.languages and paper.language not in ("", *options.languages):
            return "language"
        if options.types and paper.types and set(paper.types).isdisjoint(options.types):
            return "publication type"
        for each in request.filters:
            if not (self._is_linked(each, paper) if each.is_link else passes(each, paper)):
                return each.field.replace("_", " ")
        if request.boolean and not self._is_hit(paper):
            return "the Boolean query"
        return ""

    def _is_linked(self, wanted: Filter, paper: Paper) -> bool:
        others = {id for name in wanted.values for id in self.header.linked[name].ids}
        kind = Citing if wanted.field == "cites" else Expand
        actions = (step.action for step in self._steps_to(paper))
        is_linked = any(isinstance(action, kind) and action.paper in others for action in actions)
        is_linked |= kind is Citing and any(entry.id in others for entry in paper.references)
        return is_linked != wanted.negated and paper.id not in others

    def _is_hit(self, paper: Paper) -> bool:
        """What a review's further searches bring need not match its first."""
        steps = self._steps_to(paper)
        is_known = any(isinstance(s.action, Verbatim) or (s.leg and not s.round) for s in steps)
        return is_known or matches(parse_boolean(self.request.text), paper)

    def _steps_to(self, paper: Paper) -> list[Step]:
        found = self._by_id.get(paper.id)
        return [finding.step for finding in found.findings] if found else []

    def eligible(self) -> list[Candidate]:
        """The candidates that the result may show, best first. The others serve as bridges."""
        pool = filter(self.is_new, self.candidates) if self.only_new else self.candidates
        return [candidate for candidate in pool if self.admits(candidate)]

    def admits(self, candidate: Candidate) -> bool:
        """A paper that the user marked or gave is theirs to keep, whatever the filters say."""
        return not self.filtered_by(candidate.paper) or bool(candidate.user_verdict)

    def is_new(self, candidate: Candidate) -> bool:
        """Whether the latest update, or searching on, found it first."""
        leg = self.header.leg
        return 0 < leg == candidate.leg and any(f.step.leg == leg for f in candidate.findings)

    def warn(self, *warnings: str) -> None:
        self.header.warnings = [*dict.fromkeys((*self.header.warnings, *warnings))]

    def plan(self, actions: Iterable[Action], *, new_round: bool = True) -> list[Step]:
        start, number = len(self.steps), self.rounds + new_round
        for action in dict.fromkeys(actions):
            self.steps.append(Step(len(self.steps), action, self.header.leg, number))
        return self.steps[start:]

    def record(self, step: Step, outcome: Outcome) -> None:
        action = step.action
        depth = self._by_id[action.paper].depth + 1 if isinstance(action, Expand | Citing) else 0
        for hit in outcome.hits:
            candidate = self.add(hit.paper, depth)
            if not any(f.step is step and f.source == hit.source for f in candidate.findings):
                finding = Finding(step, hit.source, hit.rank, hit.sections, hit.mentions)
                candidate.findings.append(finding)
        step.state = "failed" if outcome.failed else "done"
        step.note, step.at = outcome.note, now()
        if outcome.total is not None:
            self.header.hits = outcome.total

    def record_given(self, origin: Given, hits: Iterable[Hit]) -> None:
        [step] = self.plan([origin], new_round=False)
        step.state = "done"
        for hit in hits:
            self.record(step, Outcome((hit,)))
        if not step.at:  # it brought nothing
            self.steps.pop()

    def record_search(self, other: "Run", only_leg: int | None = None) -> None:
        """Take another search's steps and papers, or those of one of its legs, into this leg."""
        taken = [step for step in other.steps if only_leg in (None, step.leg)]
        steps = {
            step.number: replace(step, number=number, leg=self.header.leg, round=0)
            for number, step in enumerate(taken, len(self.steps))
        }
        self.steps += steps.values()
        for found in other.candidates:
            if findings := [each for each in found.findings if each.step.number in steps]:
                kept = self.add(found.paper, found.depth)
                kept.findings += [replace(each, step=steps[each.step.number]) for each in findings]
        self.header.check += [
            paper for paper in other.header.check if paper not in self.header.check
        ]
        self.header.census = other.header.census or self.header.census
        self.warn(*other.header.warnings, *outages(other.header.sources))

    def record_judgements(self, candidates: Sequence[Candidate], made: Sequence[Judgement]) -> None:
        for candidate, judgement in zip(candidates, made, strict=True):
            candidate.judgement = judgement
            if candidate.is_judged:
                self.judged.append(candidate)

    def revise_judgements(self, revised: Mapping[Candidate, Judgement]) -> None:
        for candidate, judgement in revised.items():
            candidate.judgement = judgement

    def record_vectors(
        self, candidates: Sequence[Candidate], made: Iterable[Vectors | None]
    ) -> None:
        for candidate, vector in zip(candidates, made, strict=True):
            candidate.vector = vector

    def record_ranking(self, scores: Mapping[Candidate, float]) -> None:
        self.candidates = list(scores)
        for candidate, score in scores.items():
            candidate.score = score

    def record_decisions(
        self, log: Sequence[Decision], members: Iterable[str] = (), viewer: str | None = None
    ) -> None:
        """Give each paper the mark that this screener may see."""
        self.ledger = Ledger(log, members, self._own_id)
        marks = self.ledger.marks(viewer)
        for candidate in self.candidates:
            candidate.mark = marks.get(candidate.paper.id)

    def ledger_with(self, screeners: Iterable[str]) -> Ledger:
        """The ledger as it will read once these people have decided too."""
        return Ledger(self.ledger.log, (*self.ledger.members, *screeners), self._own_id)

    def _own_id(self, id: str) -> str:
        return candidate.paper.id if (candidate := self.find(id)) else id

    def add(self, paper: Paper, depth: int = 0) -> Candidate:
        """The candidate for this work, made or filled in from the record."""
        holders = [self._by_id[id].paper for id in paper.aliases if id in self._by_id]
        paper = without_shared_dois(paper, holders)
        kept, *twins = self.matching(paper) or [
            self.restore(Candidate(paper, self.header.leg, depth))
        ]
        if sum(each.paper.id in self.ledger.papers for each in (kept, *twins)) > 1:
            return kept  # people have decided on both, and each decision must stand
        for twin in twins:
            self._absorb(kept, twin)
        kept.depth = min(kept.depth, depth)
        if paper is not kept.paper and paper != kept.paper:
            self._fill_in(kept, paper)
        self._index(kept)
        return kept

    def record_splits(self, papers: Iterable[Paper]) -> None:
        """Where one candidate is several of a library's papers, it becomes the one with its id."""
        parts: dict[Candidate | None, list[Paper]] = {}
        for paper in papers:
            parts.setdefault(self._by_id.get(paper.id), []).append(paper)
        for candidate, held in parts.items():
            own = [paper for paper in held if candidate and candidate.paper.id == paper.id]
            if candidate and own and any(set_apart(own[0], paper) for paper in held):
                for id in set(candidate.paper.ids) - set(own[0].ids):
                    del self._by_id[id]
                self._rewrite(candidate, own[0])
                self._index(candidate)

    def restore(self, candidate: Candidate) -> Candidate:
        self.candidates.append(candidate)
        self._index(candidate)
        return candidate

    def _fill_in(self, candidate: Candidate, record: Paper) -> None:
        if (united := merge(candidate.paper, record)) == candidate.paper:
            return
        self._rewrite(candidate, united)

    def _rewrite(self, candidate: Candidate, paper: Paper) -> None:
        if paper.text != candidate.paper.text:
            if candidate.is_judged:
                place = self.judged.index(candidate)
                self.header.judged_before_leg -= place < self.header.judged_before_leg
                self.reopened.append(self.judged.pop(place))
            candidate.vector = candidate.judgement = None
        candidate.paper = paper

    def _absorb(self, kept: Candidate, twin: Candidate) -> None:
        """Unite two candidates that a third record has shown to be one work."""
        self._fill_in(kept, twin.paper)
        kept.findings += twin.findings
        kept.mark = kept.mark or twin.mark
        kept.leg, kept.depth = min(kept.leg, twin.leg), min(kept.depth, twin.depth)
        if twin.is_judged and not kept.is_judged and twin.paper.text == kept.paper.text:
            kept.judgement = twin.judgement
            self.judged[self.judged.index(twin)] = kept
        for group in (self.candidates, self.judged, self.reopened, *self._by_title.values()):
            if twin in group:
                group.remove(twin)

    def _index(self, candidate: Candidate) -> None:
        self._by_id.update(dict.fromkeys(candidate.paper.ids, candidate))
        if key := title_key(candidate.paper.title):
            namesakes = self._by_title.setdefault(key, [])
            if candidate not in namesakes:
                namesakes.append(candidate)
