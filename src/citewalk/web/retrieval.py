"""Search-R1's retrieval server, so that its trainers can use a library as it is."""

import asyncio
import json
import os
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from pydantic_core import to_json

from citewalk._api.remote import WHOLE
from citewalk.core.errors import CitewalkError, UsageError
from citewalk.core.paper import Paper
from citewalk.core.text import clean
from citewalk.web import limits
from citewalk.web.service import Service

_DEFAULT_TOPK = 3
_QUERY_CHARACTERS = 4_000
_DOCUMENTS_IN_MEMORY = 1_000
_THREADS = min(os.cpu_count() or 1, 8)

router = APIRouter(tags=["Search-R1"])


class Queries(BaseModel):
    queries: list[str] = Field(max_length=limits.QUERIES)
    topk: Annotated[int, Field(ge=0, le=limits.TOPK, strict=True), WHOLE] | None = Field(
        None, description="0 or null: 3."
    )
    return_scores: bool = Field(False, strict=True)


class Document(BaseModel):
    id: str
    title: str
    text: str
    contents: str = Field(description="The title in double quotes, a newline, and the abstract.")


class ScoredDocument(BaseModel):
    document: Document
    score: float = Field(description="One over the rank.")


class Retrieved(BaseModel):
    result: list[list[ScoredDocument | Document]]
    retriver_type: str = Field(description="Spelled as PaperSearchQA's client reads it.")
    index_filename: str
    corpus_filename: str


async def _slot(request: Request) -> AsyncIterator[Service]:
    """It gives the service too, since each further dependency slows a single query."""
    service: Service = request.app.state.service
    with service.retrievals.held():  # until the reply's last byte
        yield service


@router.post("/retrieve", response_model=Retrieved)
async def retrieve(service: Annotated[Service, Depends(_slot)], batch: Queries) -> Response:
    """The library's best papers for each query, in order."""
    if not service.retriever:
        raise CitewalkError("Retrieval needs a library. Serve one with --library DIR.")
    kind, find = service.retriever
    topk, name = batch.topk or _DEFAULT_TOPK, service.session.library_name
    if topk * len(batch.queries) > limits.DOCUMENTS:
        raise UsageError(f"That is over {limits.DOCUMENTS:,} documents. Send fewer queries.")
    size = max(_DOCUMENTS_IN_MEMORY // topk, 1)

    async def part(start: int) -> bytes:
        # A policy in training writes anything, and one wild query must not fail its whole batch.
        texts = [clean(query[:_QUERY_CHARACTERS]) for query in batch.queries[start : start + size]]
        waiting, found = iter(dict.fromkeys(texts)), dict[str, bytes]()

        def work() -> None:
            for text in waiting:
                found[text] = to_json(_hits(find(text, topk) if text else [], batch.return_scores))

        # A change of threads costs as much as a query, so each thread takes many.
        await asyncio.gather(*(asyncio.to_thread(work) for _ in texts[:_THREADS]))
        return b",".join(map(found.__getitem__, texts))

    async def whole() -> AsyncIterator[bytes]:
        yield opening
        for start in range(size, len(batch.queries), size):
            yield b"," + await part(start)
        yield b"]}"

    about = json.dumps({"retriver_type": kind, "index_filename": name, "corpus_filename": name})
    # The first part comes before the status, so that an outage still gets its own.
    opening = b'%s,"result":[%s' % (about[:-1].encode(), await part(0))
    if len(batch.queries) <= size:
        return Response(opening + b"]}", media_type="application/json")
    return StreamingResponse(whole(), media_type="application/json")


def _hits(papers: list[Paper], scored: bool) -> list[object]:
    documents = (
        {"id": p.id, "title": p.title, "text": p.abstract, "contents": f'"{p.title}"\n{p.abstract}'}
        for p in papers
    )
    return [
        {"document": document, "score": 1 / rank} if scored else document
        for rank, document in enumerate(documents, 1)
    ]
