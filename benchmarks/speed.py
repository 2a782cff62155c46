"""Time on the largest collection, as ratios to plain.py in the same run. No score is cached."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
from processes import command, empty_home, python
from query_sets import arguments, library_of, query_sets
from scipy.stats import spearmanr

import citewalk
from citewalk.core.dates import DateRange
from citewalk.core.source import Query, Scope
from citewalk.models.encoders import unit
from citewalk.search.run.effort import EFFORTS
from citewalk.workspace import Workspace

PLAIN = Path(__file__).with_name("plain.py")
PAIRS, KEYWORD_QUERIES, KEYWORD_ROUNDS = 50, 200, 3


def timed(work: Callable, *given: object) -> float:
    started = time.perf_counter()
    work(*given)
    return time.perf_counter() - started


def build_index(library: str, index: Path) -> None:
    from plain import build

    with Workspace(library) as workspace:
        papers = list(workspace.library.store.every_paper())
        vectors = unit(np.array(workspace.library.stored_vectors(papers)))
    build(index, [{"id": paper.id, "text": paper.text} for paper in papers], vectors)


def whole_processes(library: str, index: Path, requests: list[str]) -> None:
    python(PLAIN, index, "owls"), command("search", "owls", "--library", library)  # fills caches
    pairs = [
        (python(PLAIN, index, r), command("search", r, "--library", library)) for r in requests
    ]
    plain, ours = (median(cost.seconds for cost in each) for each in zip(*pairs, strict=True))
    memory = max(cost.gigabytes for _, cost in pairs)
    print(
        f"whole process: {ours:.1f} s and {memory:.2f} GB, plain {plain:.1f} s: {plain / ours:.2f}x"
    )


def warm(plain, library: str, requests: list[str]) -> None:
    def ours(effort: str, *must_not: str) -> Callable[[str], None]:
        def search(request: str) -> None:
            with empty_home():
                citewalk.find_papers(request, library=library, effort=effort, must_not=must_not)

        return search

    systems = {"plain": plain.search} | {effort: ours(effort) for effort in EFFORTS}
    systems["with a condition"] = ours("normal", "case studies")
    for name in ("plain", "quick", "with a condition"):
        systems[name]("graph neural networks")
    times = [{name: timed(search, r) for name, search in systems.items()} for r in requests]
    seconds = {name: median(row[name] for row in times) for name in systems}
    for name, value in seconds.items():
        print(f"warm, {name}: {value:.2f} s: {seconds['plain'] / value:.2f}x", flush=True)


def parts(plain, library: str, queries: list[str]) -> None:
    with Workspace(library, cached=False) as workspace:
        find = workspace.library.by_keywords
        for limit in (10, 100):
            pairs = [
                (
                    timed(plain.by_keywords, text, limit),
                    timed(find, Query(text), DateRange(), limit),
                )
                for text in queries * KEYWORD_ROUNDS
            ]
            theirs, ours = 1000 * np.mean(pairs, axis=0)
            print(f"keywords, top {limit}: {ours:.1f} ms, bm25s {theirs:.1f} ms")
        request = queries[0]
        texts = [paper.text for paper in workspace.library.find(Query(request), Scope(), PAIRS)]
        scores = []
        theirs = timed(lambda: scores.append(plain.reranker.predict([(request, t) for t in texts])))
        ours = timed(lambda: scores.append(workspace.cross_encoder.scores(request, texts)))
    print(f"cross-encoder: {theirs / ours:.1f}x, rank correlation {spearmanr(*scores)[0]:.3f}")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--queries", type=int, default=5)
    parser.add_argument("--with-import", action="store_true", help="also time an import")
    options = parser.parse_args()
    library, index = library_of("cs", options), options.kept / "plain"
    if not (index / "vectors.npy").exists():
        build_index(library, index)
        raise SystemExit("The plain script's index is built. Run this again, to measure.")
    real, auto, *_ = query_sets(options.data)
    requests = [query.text for query in real.tested[: options.queries]]
    whole_processes(library, index, requests)
    if options.with_import:
        with tempfile.TemporaryDirectory() as folder:
            files = sorted((options.data / "cs").glob("papers*.xz"))
            print("import:", command("import", *files, "--library", folder, "--no-vectors"))
    from plain import Plain

    plain = Plain(index)
    warm(plain, library, requests)
    queries = [query.text for query in (*auto.tested, *auto.fitting)][:KEYWORD_QUERIES]
    parts(plain, library, queries)


if __name__ == "__main__":
    main()
