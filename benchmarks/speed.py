"""Time and memory on the largest collection, beside sentence-transformers in the same run.

Nothing is cached: every command gets an empty home. Needs Linux or macOS.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from query_sets import arguments, library_of, query_sets
from scipy.stats import spearmanr

from citewalk.core.settings import Settings, load
from citewalk.core.source import Query, Scope
from citewalk.search.workspace import Workspace

REQUEST = "papers showing that less pre-training data can give better language models"
PAIRS = 150


def whole_process(*command: object) -> tuple[float, float]:
    """Seconds and peak gigabytes."""
    with tempfile.TemporaryDirectory() as home:
        models = str(load(Settings).models_dir)
        environment = os.environ | {"CITEWALK_HOME": home, "CITEWALK_MODELS_DIR": models}
        words = [sys.executable, "-m", "citewalk", *map(str, command)]
        started = time.perf_counter()
        process = subprocess.Popen(
            words, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {words}")
    return time.perf_counter() - started, usage.ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e6
    )


def encoders(library: str) -> float:
    """Prints how the two compare, and returns the reference's seconds."""
    from sentence_transformers import CrossEncoder

    with Workspace(library, cached=False) as workspace:
        texts = [paper.text for paper in workspace.library.find(Query(REQUEST), Scope(), PAIRS)]
        reference = CrossEncoder(workspace.cross_encoder.name, device="cpu")
        scorers = {
            "sentence-transformers": lambda batch: reference.predict([(REQUEST, t) for t in batch]),
            "citewalk": lambda batch: workspace.cross_encoder.scores(REQUEST, batch),
        }
        seconds, scores = {}, {}
        for name, score in scorers.items():
            score(texts[:8])
            started = time.perf_counter()
            scores[name] = score(texts)
            seconds[name] = time.perf_counter() - started
            print(f"{name}: {PAIRS} pairs in {seconds[name]:.1f} s")
    ratio = seconds["sentence-transformers"] / seconds["citewalk"]
    print(f"{ratio:.1f} times as fast, rank correlation {spearmanr(*scores.values())[0]:.4f}")
    return seconds["sentence-transformers"]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--skip-import", action="store_true")
    options = parser.parse_args()
    library = library_of("cs", options)
    requests = [REQUEST, *(query.text for query in query_sets(options.data)[0].tested[1:5])]
    # Commands run first: a child's peak memory starts from its parent's, which torch would raise.
    print(f"--help: {whole_process('--help')[0]:.2f} s")
    searches = {
        "with vectors": [whole_process("search", r, "--library", library) for r in requests]
    }
    if not options.skip_import:
        with tempfile.TemporaryDirectory() as folder:
            files = sorted((options.data / "cs").glob("papers*.xz"))
            bare = Path(folder) / "library"
            seconds, memory = whole_process("import", *files, "--library", bare, "--no-vectors")
            print(f"import --no-vectors: {seconds:.0f} s, {memory:.2f} GB")
            searches["without"] = [whole_process("search", r, "--library", bare) for r in requests]
    reference = encoders(library)
    for name, runs in searches.items():
        times, memories = zip(*runs, strict=True)
        print(
            f"search {name}: median {median(times):.1f} s ({median(times) / reference:.2f} of the "
            f"reference), slowest {max(times):.1f} s, {max(memories):.2f} GB"
        )


if __name__ == "__main__":
    main()
