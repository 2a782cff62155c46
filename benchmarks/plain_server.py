"""The retrieval server that anyone would write: bm25s behind Search-R1's protocol, all in memory.

plain_server.py INDEX PORT serves. retrieval.py builds INDEX.
"""

import sys

import bm25s
import uvicorn
from fastapi import FastAPI
from fastapi.responses import JSONResponse
from plain import tokens
from pydantic import BaseModel

app = FastAPI()


class Queries(BaseModel):
    queries: list[str]
    topk: int = 3


@app.post("/retrieve")
def retrieve(batch: Queries) -> JSONResponse:
    papers, scores = keywords.retrieve(tokens(batch.queries), k=batch.topk, show_progress=False)
    result = [
        [
            {"document": {"id": paper["id"], "contents": paper["text"]}, "score": score}
            for paper, score in zip(*hits, strict=True)
        ]
        for hits in zip(papers, scores.tolist(), strict=True)
    ]
    return JSONResponse({"result": result})


if __name__ == "__main__":
    keywords = bm25s.BM25.load(sys.argv[1], load_corpus=True, show_progress=False)
    uvicorn.run(app, port=int(sys.argv[2]), log_level="warning", timeout_keep_alive=600)
