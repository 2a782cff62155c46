"""A folder library at 250,000 and at 2.5 million synthetic papers: import, search and memory.

It needs about 10 GB of disk. The parts go into one library in turn, so each part's time shows
whether an import slows down as the library grows.
"""

import shutil
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from processes import Cost, command, python
from query_sets import arguments, kept, library_of, query_sets

from citewalk.core.source import Query, Scope
from citewalk.library.embedded.watermark import Watermark
from citewalk.workspace import Workspace

NEAREST = 200


def vector_folder(workspace: Workspace) -> Path:
    return Path(workspace.location) / "vectors-v1" / workspace.embedder.fingerprint


def add_part(folder: Path, part: int, size: int) -> Cost:
    """The vectors are put in place, since embedding so many would take a day."""
    cost = command(
        "import", folder / f"{part}.jsonl", "--library", folder / "large", "--no-vectors"
    )
    with Workspace(str(folder / "large"), create=True) as workspace:  # which derives nothing yet
        assert workspace.library.store.last_change() == (part + 1) * size
        (vectors := vector_folder(workspace)).mkdir(parents=True, exist_ok=True)
    with (folder / f"{part}.int8").open("rb") as made, (vectors / "rows.int8").open("ab") as rows:
        if not part:  # no paper has the key 0
            rows.write(bytes((folder / "0.int8").stat().st_size // size))
        shutil.copyfileobj(made, rows)
    Watermark(vectors).write((part + 1) * size)
    if not part:
        shutil.copytree(folder / "large", folder / "small")
    for ending in ("jsonl", "int8"):
        (folder / f"{part}.{ending}").unlink()
    return cost


def shortlist_recall(library: Path, requests: list[str]) -> float:
    """The share of the truly nearest vectors that a search by meaning finds."""
    with Workspace(str(library)) as workspace:
        targets = np.array([workspace.embedder.request(text) for text in requests])
        rows = np.memmap(vector_folder(workspace) / "rows.int8", np.int8, "r")
        blocks = np.array_split(rows.reshape(-1, targets.shape[1]), 1000)
        likeness = np.vstack([block.astype(np.float32) @ targets.T for block in blocks])
        found = 0
        for text, column in zip(requests, likeness.T, strict=True):
            nearest = {f"pmid:{key}" for key in np.argpartition(-column, NEAREST)[:NEAREST]}
            papers = workspace.library.find(Query(text), Scope(), NEAREST, "vectors")
            found += len(nearest & {paper.id for paper in papers})
    return found / NEAREST / len(requests)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--parts", type=int, default=10)
    parser.add_argument("--size", type=int, default=250_000)
    parser.add_argument("--queries", type=int, default=4, help="0 only builds the libraries")
    options = parser.parse_args()
    (folder := options.kept / "scale").mkdir(parents=True, exist_ok=True)
    script = Path(__file__).with_name("synthetic.py"), library_of("cs", options)
    kept(folder / "made.pickle", partial(python, *script, folder, options.parts, options.size))
    for part in range(options.parts):
        cost = kept(folder / f"{part}.pickle", partial(add_part, folder, part, options.size))
        print(f"import of part {part + 1}: {cost}", flush=True)
    requests = [query.text for query in query_sets(options.data)[0].tested[: options.queries]]
    libraries = [folder / "small", folder / "large"] if requests else []
    for library in libraries:  # the first command derives the signs, and fills the disk cache
        command("search", "paper", "--library", library, "--effort", "quick")
    for effort in ("normal", "quick") if requests else ():
        costs = [
            [command("search", text, "--library", each, "--effort", effort) for each in libraries]
            for text in requests
        ]
        small, large = (median(cost.seconds for cost in each) for each in zip(*costs, strict=True))
        memory = max(pair[1].gigabytes for pair in costs)
        print(f"{effort}: {small:.1f} s, then {large:.1f} s: {large / small:.2f}x, {memory:.2f} GB")
    for library in libraries:
        size = sum(file.stat().st_size for file in library.rglob("*")) / 1e9
        recall = shortlist_recall(library, requests)
        print(f"{library.name}: {size:.1f} GB on disk; {recall:.1%} of the {NEAREST} nearest found")


if __name__ == "__main__":
    main()
