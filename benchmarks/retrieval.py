"""POST /retrieve beside plain_server.py, in queries a second. The two take turns on each batch."""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import psutil
from processes import empty_home
from query_sets import arguments, library_of

from citewalk.core.source import Query, Scope
from citewalk.evaluation.queries import read_queries
from citewalk.workspace import Workspace

PLAIN = Path(__file__).with_name("plain_server.py")
TURN = 100


class Server:
    def __init__(self, process: psutil.Process, port: int) -> None:
        self.process, self.port = process, port
        self.found: list[list[str]] = []

    def ask(self, queries: list[str], size: int, topk: int) -> tuple[float, float]:
        """The seconds that these take in batches of `size`, and the server's processor seconds."""
        connection, self.found = HTTPConnection("127.0.0.1", self.port), []
        started, spent = time.perf_counter(), sum(self.process.cpu_times()[:2])
        for start in range(0, len(queries), size):
            batch = {"queries": queries[start : start + size], "topk": topk, "return_scores": True}
            headers = {"Content-Type": "application/json"}
            connection.request("POST", "/retrieve", json.dumps(batch).encode(), headers)
            result = json.load(connection.getresponse())["result"]
            assert len(result) == len(batch["queries"]) and max(map(len, result)) <= topk
            self.found += [[hit["document"]["id"] for hit in hits] for hits in result]
        connection.close()
        return time.perf_counter() - started, sum(self.process.cpu_times()[:2]) - spent


@contextmanager
def serving(*command: object) -> Iterator[Server]:
    """The command's last word is still to come: its port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = [sys.executable, *map(str, command), str(port)]
    with psutil.Popen(words, stdout=subprocess.DEVNULL) as process:
        try:
            server = Server(process, port)
            while not answers(server):
                if process.poll() is not None:
                    raise SystemExit(f"failed: {words}")
                time.sleep(0.5)
            yield server
        finally:
            process.terminate()


def answers(server: Server) -> bool:
    try:
        return bool(server.ask(["owls"], 1, 3))
    except ConnectionError:
        return False


def compare(servers: dict[str, Server], queries: list[str], size: int, topk: int) -> None:
    turns = [
        {name: server.ask(queries[at : at + TURN], size, topk) for name, server in servers.items()}
        for at in range(0, len(queries), TURN)
    ]
    for name in servers:
        seconds, spent = map(sum, zip(*(turn[name] for turn in turns), strict=True))
        print(
            f"batches of {size}, top {topk}, {name}: {len(queries) / seconds:.0f} queries/s, "
            f"{1000 * spent / len(queries):.2f} ms of processor time each",
            flush=True,
        )


def check(server: Server, library: str, queries: list[str]) -> None:
    server.ask(queries, TURN, 10)
    with Workspace(library) as workspace:
        found = (workspace.library.find(Query(text), Scope(), 10, "keywords") for text in queries)
        same = sum(
            [p.id for p in each] == ids for each, ids in zip(found, server.found, strict=True)
        )
    print(f"the keyword index gives the same top 10 for {same} of {len(queries)}")


def build_index(library: str, index: Path) -> None:
    from plain import build_keywords

    with Workspace(library) as workspace:
        papers = workspace.library.store.every_paper()
        build_keywords(index, [{"id": paper.id, "text": paper.text} for paper in papers])


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--collection", choices=["cs", "bioasq"], default="cs")
    parser.add_argument("--queries", type=int, default=500)
    parser.add_argument("--with-default", action="store_true", help="also words and vectors")
    options = parser.parse_args()
    library = library_of(options.collection, options)
    if options.collection == "cs":
        index = options.kept / "plain"
        queries = [query.text for query in read_queries(options.data / "cs" / "auto.jsonl")]
    else:
        index = options.kept / "plain-bioasq"
        lines = (options.data / "bioasq" / "questions.jsonl").read_text("utf-8").splitlines()
        queries = [json.loads(line)["question"] for line in lines]
    if not (index / "corpus.jsonl").exists():
        build_index(library, index)
    serve = ("-m", "citewalk", "serve", "--library", library)
    commands = {"bm25s": (PLAIN, index), "citewalk": (*serve, "--retriever", "bm25", "--port")}
    if options.with_default:
        commands["citewalk's default"] = (*serve, "--port")
    with empty_home(), ExitStack() as stack:
        servers = {name: stack.enter_context(serving(*words)) for name, words in commands.items()}
        for name, server in servers.items():
            print(f"{name} starts in {sum(server.process.cpu_times()[:2]):.0f} processor seconds")
            server.ask(queries[-TURN:], TURN, 10)
        for size in (1, TURN):
            for topk in (3, 10):
                compare(servers, queries[: options.queries], size, topk)
        for name, server in servers.items():
            print(f"{name}: {server.process.memory_info().rss / 1e9:.2f} GB")
        check(servers["citewalk"], library, queries[: options.queries])


if __name__ == "__main__":
    main()
