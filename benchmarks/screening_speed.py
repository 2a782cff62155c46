"""How long a screener waits for the next paper in a large pool, through the server's routes.

The pool joins halves of SYNERGY's abstracts, with a mix of their vectors and ten citations each.
"""

import resource
import time
from contextlib import closing
from statistics import median, quantiles

import numpy as np
from fastapi.testclient import TestClient
from processes import empty_home
from query_sets import arguments, library_of

from citewalk._api import Session
from citewalk.core.paper import Paper
from citewalk.core.request import Request
from citewalk.core.settings import home
from citewalk.core.spec import Setup
from citewalk.search.run.actions import Expand
from citewalk.search.run.decisions import Decision
from citewalk.search.run.options import Options
from citewalk.search.run.state import Run
from citewalk.search.run.store import RunStore, new_run_id
from citewalk.search.run.turns import Turn
from citewalk.search.run.values import Candidate, Finding, Header, Step, now
from citewalk.web.app import create_app
from citewalk.web.service import Service
from citewalk.workspace import Workspace

CITING_EVERY, TIMED = 10, 60


def verdict(paper: str) -> str:
    return "no" if int(paper[1:]) % 20 else "yes"


def stored_pool(library: str, size: int, decided: int) -> str:
    with Workspace(library) as workspace:
        real = list(workspace.library.store.every_paper())
        vectors = np.array(workspace.library.stored_vectors(real))
    run = Run(Header(new_run_id(), now(), Request("papers"), Options(library=library), "finished"))
    random = np.random.default_rng(0)
    citing = range(0, size, CITING_EVERY)
    run.steps = [Step(n, Expand(f"p{number}"), 0, 0, "done") for n, number in enumerate(citing)]
    for number, (one, other) in enumerate(random.integers(len(real), size=(size, 2)).tolist()):
        abstract = f"{real[one].abstract[:800]} {real[other].abstract[800:]}"
        steps = random.integers(len(run.steps), size=10).tolist()
        paper = Paper(f"p{number}", f"{real[one].title} {number}", abstract)
        findings = [Finding(run.steps[step], "library", 0) for step in steps]
        vector = vectors[one] // 2 + vectors[other] // 2
        run.restore(Candidate(paper, 0, 0, findings, vector, score=random.random()))
    ids = [f"p{number}" for number in range(decided)]
    with closing(RunStore(home())) as store:
        store.save(run)
        store.log(run.header.id).append("", lambda: [Decision(id, verdict(id)) for id in ids])
        turns = (Turn("", place, id, size - place, size) for place, id in enumerate(ids))
        store.turns(run.header.id).append(turns)
    return run.header.id


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--size", type=int, default=50_000)
    parser.add_argument("--decided", type=int, default=5000)
    options = parser.parse_args()
    library = library_of("synergy", options)
    with empty_home(), Session(Setup(library=library), served=True) as session:
        route = f"/api/runs/{stored_pool(library, options.size, options.decided)}"
        with TestClient(create_app(Service(session)), "http://127.0.0.1") as api:

            def ask() -> tuple[str, float]:
                started = time.perf_counter()
                papers = api.get(f"{route}/next").raise_for_status().json()["papers"]
                return papers[0]["id"], time.perf_counter() - started

            started = time.process_time()
            paper, _ = ask()
            print(f"Opening: {time.process_time() - started:.1f} processor seconds")
            rest()
            print(f"With the features and a fit: {time.process_time() - started:.1f}")
            started, waits = time.process_time(), []
            for _ in range(TIMED):
                api.post(f"{route}/marks", json={"paper": paper, "verdict": verdict(paper)})
                paper, wait = ask()
                waits.append(1000 * wait)
                time.sleep(1)
            print(f"Next: median {median(waits):.0f} ms, 95% in {quantiles(waits, n=20)[-1]:.0f}")
            print(f"Processor ms a decision: {1000 * (time.process_time() - started) / TIMED:.0f}")
            rest()
            ask()
            rest()
            started = time.process_time()
            for _ in range(TIMED):
                ask()
            print(f"Of which the request: {1000 * (time.process_time() - started) / TIMED:.0f}")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")


def rest() -> None:
    """Until the work in the background is done."""
    before = -1.0
    while (spent := time.process_time()) - before > 0.02:
        before = spent
        time.sleep(1)


if __name__ == "__main__":
    main()
