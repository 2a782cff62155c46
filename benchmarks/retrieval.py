"""POST /retrieve on the largest collection, in queries a second."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
from processes import empty_home
from query_sets import arguments, library_of, query_sets
from speed import timed

from citewalk.core.source import Query, Scope
from citewalk.workspace import Workspace

BATCH = 100


def retrieval(library: str, queries: list[str], port: int) -> None:
    serve = [sys.executable, "-m", "citewalk", "serve", "--library", library, "--port", str(port)]
    transport = httpx2.HTTPTransport(retries=9)
    with (
        empty_home(),
        Workspace(library) as workspace,
        subprocess.Popen(serve, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server,
        httpx2.Client(transport=transport, timeout=600) as client,
    ):

        def served(batch: list[str]) -> None:
            body = {"queries": batch, "topk": 3, "return_scores": True}
            client.post(f"http://127.0.0.1:{port}/retrieve", json=body).raise_for_status()

        def direct(batch: list[str]) -> None:
            with ThreadPoolExecutor(os.cpu_count()) as cores:
                list(cores.map(lambda text: workspace.library.find(Query(text), Scope(), 3), batch))

        try:
            served(queries[-3:]), direct(queries[-3:])
            over_http, in_process = timed(served, queries[:BATCH]), timed(direct, queries[:BATCH])
        finally:
            server.terminate()
    print(f"/retrieve: {BATCH / over_http:.0f} queries/s, in process {BATCH / in_process:.0f}")


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    asked = [query.text for query in query_sets(options.data)[1].fitting]
    retrieval(library_of("cs", options), asked, 8769)
