"""The server on the largest collection: time to the first papers, and eight searches at once.

No score is cached: each server gets an empty home. Needs Playwright, and chromium on the PATH.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from statistics import median, quantiles

import httpx2
from playwright.sync_api import Page, sync_playwright
from query_sets import arguments, library_of, query_sets

from citewalk.core.settings import Settings, load

SEARCHES = 8
OFFLINE = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# Each runs in the page, and gives the seconds until the frame after its effect has been drawn.
TIMED = """async (argument) => {
    const frame = () => new Promise(requestAnimationFrame);
    const until = async (selector) => { while (!document.querySelector(selector)) await frame(); };
    const type = (selector, value) => Object.assign(document.querySelector(selector), { value })
        .dispatchEvent(new Event(selector.includes("select") ? "change" : "input"));
    const started = performance.now();
    %s;
    await frame();
    await new Promise((done) => setTimeout(done));
    return (performance.now() - started) / 1000;
}"""
SEARCH = (
    TIMED % "type('textarea', argument); document.forms[0].requestSubmit(); await until('.paper')"
)
OPEN = TIMED % "location.hash = `#/runs/${argument}`; await until('.paper')"
IN_LIST = {
    "filter": TIMED % "type('.filter input', ['model', 'learning'][argument & 1])",
    "sort": TIMED % "type('.list select:last-child', ['title', 'newest'][argument & 1])",
    "mark": TIMED % "document.querySelectorAll('.marks .maybe')[argument].click()",
}


@contextmanager
def server(library: str, home: str) -> Iterator[tuple[httpx2.Client, subprocess.Popen[str]]]:
    models = str(load(Settings).models_dir)
    environment = os.environ | {"CITEWALK_HOME": home, "CITEWALK_MODELS_DIR": models}
    command = [sys.executable, "-m", "citewalk", "serve", "--library", library, "--port", "0"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(filter(None, (re.search(r"http://\S+", line) for line in process.stderr)))[0]
            with httpx2.Client(base_url=url, timeout=600, trust_env=False) as api:
                yield api, process
        finally:
            process.kill()


def start(api: httpx2.Client, request: str, **options: int) -> str:
    return (
        api.post("/api/runs", json={"query": request, **options}).raise_for_status().json()["run"]
    )


def finished(api: httpx2.Client, run: str) -> list[dict]:
    api.get(f"/api/runs/{run}/events")
    result = api.get(f"/api/runs/{run}", params={"top": 10_000}).json()
    if result["state"] != "finished":
        raise SystemExit(f"run {run} is {result['state']}: {result['activity']}")
    return result["papers"]


def go_home(page: Page, api: httpx2.Client) -> None:
    page.goto(f"{api.base_url}#/")
    page.get_by_role("button", name="Find papers", exact=True).click()


def show(name: str, seconds: list[float]) -> None:
    high = quantiles(seconds, n=20)[-1] if len(seconds) >= 20 else None
    tail = f", 95th percentile {high:.3f} s" if high else ""
    print(
        f"{name} ({len(seconds)}): median {median(seconds):.3f} s{tail}, most {max(seconds):.3f} s"
    )


def alone(page: Page, api: httpx2.Client, requests: list[str]) -> tuple[list[list[dict]], float]:
    firsts, wholes, results = [], [], []
    for request in requests:
        go_home(page, api)
        started = time.perf_counter()
        firsts.append(page.evaluate(SEARCH, request))
        results.append(finished(api, "last"))
        wholes.append(time.perf_counter() - started)
    show("Enter to the first papers on screen", firsts)
    show("whole search", wholes)
    return results, sum(wholes)


def together(page: Page, api: httpx2.Client, requests: list[str]) -> tuple[list[list[dict]], float]:
    """Meanwhile the page keeps opening one of the runs, and a client keeps listing them."""
    go_home(page, api)
    started, opens, lists = time.perf_counter(), [], []
    with ThreadPoolExecutor(SEARCHES) as threads:
        runs = list(threads.map(lambda request: start(api, request), requests))
        ends = [threads.submit(finished, api, run) for run in runs]
        while wait(ends, timeout=1).not_done:
            lists += [api.get("/api/runs").elapsed.total_seconds() for _ in range(3)]
            opens.append(page.evaluate(OPEN, runs[len(opens) % SEARCHES]))
            go_home(page, api)
    show("  meanwhile, listing the runs", lists)
    show("  meanwhile, opening a run in the page", opens)
    return [end.result() for end in ends], time.perf_counter() - started


def long_list(page: Page, api: httpx2.Client, request: str) -> None:
    """A large judging budget fetches many candidates. The run is stopped before they are judged."""
    run = start(api, request, max_papers=1400)
    while (found := api.get(f"/api/runs/{run}").json()["counts"]["found"]) < 2000:
        time.sleep(1)
    api.post(f"/api/runs/{run}/stop")
    go_home(page, api)
    print(f"a run of {found:,} papers or more opens in {page.evaluate(OPEN, run):.2f} s")
    page.get_by_text(re.compile(r"^[\d,]+ papers$")).and_(page.locator(".total")).wait_for()
    for name, script in IN_LIST.items():
        show(f"  {name}", [page.evaluate(script, turn) for turn in range(6)])


def main() -> None:
    options = arguments(__doc__).parse_args()
    library = library_of("cs", options)
    requests = [query.text for query in query_sets(options.data)[0].tested[:SEARCHES]]
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as homes:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page = browser.new_page()
        with server(library, f"{homes}/alone") as (api, _):
            expected, in_turn = alone(page, api, requests)
            long_list(page, api, requests[0])
        with server(library, f"{homes}/together") as (api, _):
            print(f"{SEARCHES} at once:")
            results, at_once = together(page, api, requests)
        same = sum(map(list.__eq__, results, expected))
        print(
            f"  {at_once:.1f} s, {at_once / in_turn:.2f} times one after another; {same} identical"
        )
        with server(library, f"{homes}/killed") as (api, process):
            run = start(api, requests[0])
            while not api.get(f"/api/runs/{run}").json()["counts"]["judged"]:
                time.sleep(0.05)
            process.kill()
        with server(library, f"{homes}/killed") as (api, _):
            state = api.get(f"/api/runs/{run}").json()["state"]
            api.post(f"/api/runs/{run}/resume").raise_for_status()
            print(f"killed: {state}; resumed, identical: {finished(api, run) == expected[0]}")


if __name__ == "__main__":
    main()
