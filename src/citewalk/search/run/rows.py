"""The tables of `runs.db`, and a run's parts as their rows."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from citewalk.core.paper import Mention, Reference, paper_from_dict, paper_to_dict
from citewalk.core.request import Judgement
from citewalk.search.run.actions import action_from_dict, action_to_dict
from citewalk.search.run.state import Run
from citewalk.search.run.values import Candidate, Finding, Header, Step

MIGRATIONS = [
    """CREATE TABLE runs (
        id TEXT PRIMARY KEY, header TEXT NOT NULL, scores TEXT NOT NULL, judged TEXT NOT NULL
    );
    CREATE TABLE steps (
        run TEXT, number INTEGER, action TEXT NOT NULL, leg INTEGER NOT NULL,
        round INTEGER NOT NULL, state TEXT NOT NULL, note TEXT NOT NULL, at TEXT NOT NULL,
        PRIMARY KEY (run, number)
    );
    CREATE TABLE candidates (
        run TEXT, id TEXT, paper TEXT NOT NULL, leg INTEGER NOT NULL, depth INTEGER NOT NULL,
        findings TEXT NOT NULL, vector BLOB, judgement TEXT,
        PRIMARY KEY (run, id)
    );
    CREATE TABLE marks (
        run TEXT, id TEXT, verdict TEXT NOT NULL, note TEXT NOT NULL, PRIMARY KEY (run, id)
    );
    CREATE TABLE events (number INTEGER PRIMARY KEY, run TEXT NOT NULL, message TEXT NOT NULL);
    CREATE INDEX events_by_run ON events (run)""",
    """CREATE TABLE decisions (
        number INTEGER PRIMARY KEY, run TEXT NOT NULL, paper TEXT NOT NULL, verdict TEXT, note TEXT,
        screener TEXT NOT NULL, stage TEXT NOT NULL, reason TEXT NOT NULL, at TEXT NOT NULL,
        act TEXT NOT NULL, undoes TEXT NOT NULL, UNIQUE (run, act, paper, stage)
    );
    INSERT INTO decisions
        SELECT NULL, run, id, verdict, note, '', 'abstract', '', '', printf('%08d', rowid), ''
        FROM marks ORDER BY rowid;
    DROP TABLE marks;
    CREATE TABLE screeners (run TEXT, name TEXT, token TEXT UNIQUE, PRIMARY KEY (run, name));
    ALTER TABLE runs ADD COLUMN name TEXT NOT NULL DEFAULT '';
    ALTER TABLE runs ADD COLUMN reasons TEXT NOT NULL DEFAULT '[]';
    ALTER TABLE runs ADD COLUMN deleted TEXT""",
    """CREATE TABLE turns (
        number INTEGER PRIMARY KEY, run TEXT NOT NULL, screener TEXT NOT NULL,
        place INTEGER NOT NULL, paper TEXT NOT NULL, unread INTEGER NOT NULL, pool INTEGER NOT NULL
    );
    CREATE INDEX turns_by_screener ON turns (run, screener);
    CREATE INDEX decisions_by_run ON decisions (run);
    CREATE INDEX decisions_by_paper ON decisions (run, paper);
    CREATE INDEX decisions_by_screener ON decisions (run, screener);
    CREATE INDEX decisions_by_time ON decisions (run, at)""",
]
RUN_TABLES = ("steps", "candidates", "decisions", "screeners", "turns", "events")
_JUDGEMENT = TypeAdapter(Judgement)


def version(candidate: Candidate) -> tuple[Any, ...]:
    found = len(candidate.findings)
    return candidate.paper, candidate.judgement, candidate.depth, found, candidate.vector is None


def step_row(run: str, step: Step) -> tuple[Any, ...]:
    action = json.dumps(action_to_dict(step.action))
    return run, step.number, action, step.leg, step.round, step.state, step.note, step.at


def candidate_row(run: str, candidate: Candidate) -> tuple[Any, ...]:
    paper, vector, judgement = candidate.paper, candidate.vector, candidate.judgement
    findings = [
        (f.step.number, f.source, f.rank, f.sections, f.mentions) for f in candidate.findings
    ]
    stored = paper_to_dict(paper)
    stored.pop("related_work", None)
    if candidate.is_seed:  # no source need know its bibliography
        stored["references"] = [(each.id, each.title, each.sections) for each in paper.references]
    return (
        run,
        paper.id,
        json.dumps(stored),
        candidate.leg,
        candidate.depth,
        json.dumps(findings),
        None if vector is None else vector.tobytes(),
        judgement and _JUDGEMENT.dump_json(judgement).decode(),
    )


def run_from(
    header: Header,
    scores: Mapping[str, float],
    judged: Sequence[str],
    steps: Sequence[Sequence[Any]],
    rows: Sequence[Sequence[Any]],
) -> Run:
    run = Run(header)
    run.steps = [
        Step(number, action_from_dict(json.loads(action)), *rest)
        for _, number, action, *rest in steps
    ]
    stored = {row[1]: row[2:] for row in rows}
    candidates = {
        paper: run.restore(_candidate(run.steps, score, *stored[paper]))
        for paper, score in scores.items()
    }
    run.judged = [candidates[paper] for paper in judged]
    return run


def _candidate(
    steps: list[Step],
    score: float,
    paper: str,
    leg: int,
    depth: int,
    findings: str,
    vector: bytes | None,
    judgement: str | None,
) -> Candidate:
    stored = json.loads(paper)
    cited = [Reference(id, title, "", tuple(at)) for id, title, at in stored.get("references", ())]
    return Candidate(
        paper_from_dict(stored | {"references": cited}),
        leg,
        depth,
        [
            Finding(steps[n], source, rank, tuple(at), tuple(map(Mention._make, said)))
            for n, source, rank, at, said in json.loads(findings)
        ],
        None if vector is None else np.frombuffer(vector, np.int8),
        _JUDGEMENT.validate_json(judgement) if judgement else None,
        score=score,
    )
