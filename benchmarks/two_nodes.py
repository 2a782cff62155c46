"""Kills one of two OpenSearch nodes during an import, and again during a search.

Only the other node may lead the cluster, since two nodes have no majority without each other.
The killed one is named first in the address and holds primary shards. Needs `opensearch` on PATH.
"""

import os
import sys
import threading
from pathlib import Path

from processes import empty_home
from query_sets import arguments, query_sets

import citewalk

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from library.nodes import Node, free_port, started

SHARDS = 4
WHOLE = "wait_for_nodes=2&wait_for_status=green&wait_for_no_relocating_shards=true"


def kill_soon(node: Node, leader: Node) -> None:
    shards = leader.ask("GET", "/_cat/shards/papers?format=json")
    primaries = sum(each["node"] == "doomed" and each["prirep"] == "p" for each in shards)
    print(f"killing the node with {primaries} of {SHARDS} primary shards", flush=True)
    threading.Timer(0.7, node.kill).start()


def main() -> None:
    options = arguments(__doc__).parse_args()
    port = free_port()
    shared = {
        "discovery.seed_hosts": f"127.0.0.1:{port}",
        "cluster.initial_cluster_manager_nodes": "leader",
    }
    os.environ["CITEWALK_OPENSEARCH_SHARDS"] = str(SHARDS)
    with (
        empty_home(),
        started(shared | {"node.name": "leader", "transport.port": port}) as leader,
        started(shared | {"node.name": "doomed", "node.roles": "data"}) as doomed,
    ):
        doomed.wait(WHOLE)
        library = f"http://127.0.0.1:{doomed.port},127.0.0.1:{leader.port}/papers"

        def importing(stage: str, done: int, total: int | None) -> None:
            if stage == "Reading papers" and done == 2000:
                leader.wait(WHOLE)
                kill_soon(doomed, leader)

        file = options.data / "synergy" / "papers.jsonl.xz"
        report = citewalk.import_papers(file, library, vectors=False, progress=importing)
        held = leader.ask("POST", "/papers/_count", {"query": {"exists": {"field": "key"}}})
        print(f"{report.added} papers added, {held['count']} in the index", flush=True)

        def search(progress=None) -> tuple[list[str], list[str]]:
            request = query_sets(options.data)[-1].tested[1].text
            chosen = {"library": library, "top": 50, "max_papers": 20, "progress": progress}
            result = citewalk.find_papers(request, **chosen)
            return [paper.id for paper in result.papers], [each.status for each in result.sources]

        doomed.start()
        doomed.wait(WHOLE)
        before, steps = search(), []

        def searching(message: str) -> None:
            steps.append(message)
            if message.startswith("Following") and "killed" not in steps:
                steps.append("killed")
                doomed.kill()

        after = search(searching)
        nodes = leader.ask("GET", "/_cluster/health")["number_of_nodes"]
        print(f"{nodes} node left, sources {after[1]}, the same 50 papers: {after == before}")


if __name__ == "__main__":
    main()
