"""A whole review as one file: gzipped JSON that holds the run's rows and its decisions."""

import base64
import gzip
import io
import json
import re
import zlib
from contextlib import closing, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.settings import home
from citewalk.core.spec import AgentModels, options_of
from citewalk.core.text import clean
from citewalk.qa.tables.store import TableCopy, TableStore
from citewalk.review.marking import spelt_as
from citewalk.search.results.result import result_of
from citewalk.search.run.decisions import OWNER, Decision
from citewalk.search.run.rows import candidate_row, run_from, step_row
from citewalk.search.run.state import Run
from citewalk.search.run.store import RunStore
from citewalk.search.run.turns import Line
from citewalk.search.run.values import Header
from citewalk.search.sequels import take_in_copy
from citewalk.workspace import DEMO

_FORMAT, _VERSION = "citewalk review", 1
_LARGEST = 1_000_000_000
_HEADER, _LOG = TypeAdapter(Header), TypeAdapter(list[Decision])
_LINES, _MOST_PAPERS = TypeAdapter(dict[str, Line]), 4_000_000
_TABLE = TypeAdapter(TableCopy)
_Contents = tuple[Run, list[Decision], list[str], dict[str, Line], TableCopy]
_VECTOR = 6  # its place in a candidate's row
_TIME = re.compile(r"(?:\d{4}-\d\d-\d\dT[\d:.]{15}\+00:00)?")


def pack(run: Run, screener: str | None, lines: dict[str, Line]) -> bytes:
    """For a screener, only the decisions that they may see. Tokens never leave the machine."""
    ledger = run.ledger

    def as_seen(decision: Decision) -> Decision | None:
        if screener in (None, decision.screener) or not ledger.is_team:
            return decision
        paper = candidate.paper.id if (candidate := run.find(decision.paper)) else decision.paper
        is_open = decision.verdict is not None and len(ledger.votes(paper, decision.stage)) > 1
        return replace(decision, note=None) if is_open else None

    rows = [list(candidate_row(run.header.id, candidate)) for candidate in run.candidates]
    for row in rows:
        row[_VECTOR] = row[_VECTOR] and base64.b64encode(row[_VECTOR]).decode()
    # The table has rows for what its maker selected, which a screener may not know.
    shown = (c for c in run.candidates if screener is None or c.is_selected)
    with closing(TableStore(home(), run.header.id)) as tables:
        table = tables.copy([id for candidate in shown for id in candidate.paper.ids])
    packed = {
        "format": _FORMAT,
        "version": _VERSION,
        "header": _HEADER.dump_python(
            replace(run.header, packed_for=screener or OWNER), mode="json"
        ),
        "name": run.name,
        "reasons": run.reasons,
        "screeners": [name for name in ledger.members if name and ledger.is_team],
        "scores": {candidate.paper.id: candidate.score for candidate in run.candidates},
        "judged": [candidate.paper.id for candidate in run.judged],
        "steps": [step_row(run.header.id, step) for step in run.steps],
        "candidates": rows,
        "table": _TABLE.dump_python(table, mode="json"),
        "decisions": [asdict(each) for each in map(as_seen, ledger.log) if each],
        # A screener's order was learned from their decisions, so it is as private as they are.
        "turns": {name: line for name, line in lines.items() if screener in (None, name)},
    }
    return gzip.compress(json.dumps(packed).encode(), 6)


def unpack(store: RunStore, content: bytes, name: str, by: str | None) -> tuple[str, int]:
    """Open a review, or merge it with the copy that is here: its id, and the decisions gained.

    `by` names whoever made the file's new decisions without giving a name.
    """
    packed, log, screeners, lines, table = _read(content, name)
    id = packed.header.id
    if not store.exists(id):
        packed.name = "" if store.named(packed.name.lower()) else packed.name
        _store(store, _without_foreign_setup(packed))
    else:
        here = store.load(id)
        if by is None:
            _refuse_unnamed_changes(here, log, name)
        store.restore(id)
        if _searched_on_from(packed, here):  # then it has verdicts and scores for its papers too
            packed.header.options = replace(here.options, max_papers=packed.options.max_papers)
            packed.header.revision = here.header.revision
            packed.header.packed_for = here.header.packed_for
            _store(store, packed)
            take_in_copy(store, here)
        elif packed.header.sequels != here.header.sequels or not all(
            here.find(c.paper.id) for c in packed.candidates
        ):
            take_in_copy(store, packed)
    by = by or OWNER
    label, reasons = store.labels(id)
    store.set_labels(id, label, [*dict.fromkeys((*reasons, *packed.reasons))])
    with closing(TableStore(home(), id)) as tables:
        tables.take_in(table)
    stored = store.log(id)
    known = stored.ledger().members
    for screener in {spelt_as(each, known) for each in screeners} - stored.screeners().keys():
        stored.enrol(screener, None)
    store.turns(id).merge({spelt_as(each or by, known): line for each, line in lines.items()})
    return id, stored.merge([replace(d, screener=spelt_as(d.screener or by, known)) for d in log])


def _refuse_unnamed_changes(here: Run, log: list[Decision], name: str) -> None:
    """Two people who give no name would count as one, and the later would overrule the other."""
    known = {(each.act, each.paper) for each in here.ledger.log}
    new = (d for d in log if not d.screener and (d.act, d.paper) not in known)
    if any(d.paper in here.ledger.papers for d in new):
        raise CitewalkError(
            f"{name} has decisions with no name on papers that are decided here. "
            "Say whose they are with --by NAME, or --by owner if they are yours."
        )


def _store(store: RunStore, run: Run) -> None:
    with store.working_on(run.header.id):
        store.save(run)


def _searched_on_from(packed: Run, here: Run) -> bool:
    theirs, ours = ([(step.action, step.at) for step in run.steps] for run in (packed, here))
    is_ahead = packed.header.sequels[: len(here.header.sequels)] == here.header.sequels
    return packed.header.leg > here.header.leg and is_ahead and theirs[: len(ours)] == ours


def _without_foreign_setup(run: Run) -> Run:
    """Resuming must not send this machine's keys to a server that somebody else's file names."""
    options, library = run.options, run.options.library
    if library not in ("", DEMO) and not re.match(r"/[^/\\]|[A-Za-z]:", library):
        library = str(Path("/", "elsewhere", library.rpartition("/")[2]).absolute())
    plain: dict[str, Any] = dict.fromkeys((*options_of(AgentModels), "ensemble", "preset"))
    run.header.options = replace(options, library=library, **plain)
    if options.models:
        run.warn("This review came with a language model. Here the built-in tier takes it further.")
    return run


def _read(content: bytes, name: str) -> _Contents:
    try:
        with gzip.open(io.BytesIO(content)) as file:
            text = file.read(_LARGEST + 1)
        if len(text) > _LARGEST:
            raise CitewalkError(f"{name} unpacks to over 1 GB, more than any review holds.")
        packed = json.loads(text)
        if packed["format"] == _FORMAT and packed["version"] > _VERSION:
            raise CitewalkError(f"{name} was packed by a newer citewalk. Upgrade to open it.")
        return _parsed(_cleaned(packed))
    except (
        OSError,
        EOFError,
        zlib.error,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
    ):
        raise UsageError(
            f"{name} is not a packed review, or is damaged. Make one with: citewalk runs pack"
        ) from None


def _parsed(packed: dict[str, Any]) -> _Contents:
    header, log = (
        _HEADER.validate_python(packed["header"]),
        _LOG.validate_python(packed["decisions"]),
    )
    if not re.fullmatch(r"[0-9a-f-]{6,40}", header.id) or not all(
        _TIME.fullmatch(d.at) for d in log
    ):
        raise ValueError
    header.started_by = OWNER
    for row in packed["candidates"]:
        row[_VECTOR] = row[_VECTOR] and base64.b64decode(row[_VECTOR])
    scores = {id: float(score) for id, score in packed["scores"].items()}
    run = run_from(header, scores, packed["judged"], packed["steps"], packed["candidates"])
    run.name, run.reasons = clean(packed["name"]), [*map(clean, packed["reasons"])]
    result_of(run).to_dict()  # what can't be shown is not stored
    lines = _LINES.validate_python(packed["turns"])
    turns = (turn for line in lines.values() for turn in line)
    if not all(0 <= number < _MOST_PAPERS for turn in turns for number in (turn.unread, turn.pool)):
        raise ValueError
    table = _TABLE.validate_python(packed["table"])
    return run, log, [*map(clean, packed["screeners"])], lines, table


def _cleaned(value: Any) -> Any:
    """A colleague's file is outside text, down to the JSON inside its rows."""
    if isinstance(value, dict):
        return {key: _cleaned(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_cleaned, value))
    if isinstance(value, str) and value.startswith(('{"', "[[")):
        with suppress(json.JSONDecodeError):
            return json.dumps(_cleaned(json.loads(value)))
    return value if not isinstance(value, str) or value.isprintable() else clean(value)
