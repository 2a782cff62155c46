"""Screening a stored run one paper after another."""

import asyncio
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from citewalk.core.document import Passage
from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.source import full_texts
from citewalk.core.spec import checked
from citewalk.review.marking import checked_stage
from citewalk.review.screening import Batch
from citewalk.review.screening_passages import bearing_passages
from citewalk.search.run.decisions import Stage
from citewalk.search.run.values import Header

if TYPE_CHECKING:
    from citewalk._api.session import Session

MAX_NEXT_PAPERS = 500


@dataclass(frozen=True, slots=True, kw_only=True)
class NextPapers(Batch):
    stage: Stage
    passages: dict[str, tuple[Passage, ...]] = field(default_factory=dict)
    """At the full-text stage, by paper: those that bear on the request and its conditions."""
    warnings: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        papers = [paper.to_dict() for paper in self.papers]
        for paper in papers if self.stage == "full-text" else ():
            passages = self.passages.get(paper["id"], ())
            paper["passages"] = [
                {"text": each.text, "section": each.section, "page": each.page} for each in passages
            ]
        return {
            "papers": papers,
            "decided": self.decided,
            "included": self.included,
            "left": self.left,
            "stopping": self.stopping and asdict(self.stopping),
            "warnings": list(self.warnings),
        }


async def next_papers(session: "Session", id: str, stage: str, count: int) -> NextPapers:
    known_stage = checked_stage(stage)
    if (count := checked("count", count, int, least=1)) > MAX_NEXT_PAPERS:
        raise UsageError(f"count must be {MAX_NEXT_PAPERS} or less, not {count}.")

    def draw() -> tuple[Header, Batch]:
        with session.store() as store:
            header = store.header(id)
            opener = partial(session.workspace_of, header.options)
            desk = session.desks.desk(store, header, session.caller, opener)
            return header, desk.next(store, known_stage, count, hurried=session.served)

    header, batch = await asyncio.to_thread(draw)
    drawn = NextPapers(stage=known_stage, **{n: getattr(batch, n) for n in Batch.__slots__})
    if known_stage == "abstract" or not drawn.papers:
        return drawn
    try:
        return await _with_passages(drawn, session, header)
    except CitewalkError as error:  # people can still decide from their own copies
        return replace(drawn, warnings=(f"No full text can be shown. {error}",))


async def _with_passages(drawn: NextPapers, session: "Session", header: Header) -> NextPapers:
    papers, outages = [each.paper for each in drawn.papers], []
    with ExitStack() as stack:
        opening = session.workspace_of(header.options)
        workspace = await asyncio.to_thread(stack.enter_context, opening)
        async with workspace.sources(header.options.sources) as sources:
            bodies = await full_texts(
                sources, papers, lambda source, error: outages.append(f"{source.name}: {error}")
            )
    passages = {
        paper.id: await asyncio.to_thread(bearing_passages, body, header.request)
        for paper, body in zip(papers, bodies, strict=True)
        if body
    }
    return replace(drawn, passages=passages, warnings=tuple(outages))
