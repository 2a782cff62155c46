"""Kills at random moments, and a disk that fills up. Nothing committed may be lost."""

import random
import subprocess
import sys
import time

import pytest
from commands import citewalk, ids, search, write_jsonl
from library.checks import counts, found

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and file limits")
TOTAL = 3000
IMPORT = """
import sys, citewalk
def progress(stage, done, total):
    print(done if stage == "Reading papers" else 0, flush=True)
citewalk.import_papers(*sys.argv[1:], vectors=False, progress=progress)
"""
SEARCH = """
import sys, citewalk
citewalk.find_papers("study of c7", library=sys.argv[1], max_papers=30,
                     progress=lambda _: print(0, flush=True))
"""
LIMITED = """
import resource, sys
from citewalk.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
sys.exit(main(sys.argv[2:]))
"""


@pytest.fixture
def papers(tmp_path):
    records = (
        {"id": f"p{n}", "title": f"Study of c{n}", "references": [{"id": f"p{n // 2}"}]}
        for n in range(TOTAL)
    )
    return write_jsonl(tmp_path / "papers.jsonl", records)


def killed(script, *arguments, reports, seconds):
    """Kills it so long after so many reports, and gives the highest number that it reported."""
    command = [sys.executable, "-c", script, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        lines = [process.stdout.readline() for _ in range(reports)]
        time.sleep(seconds)
        process.kill()
        return max(map(int, "".join([*lines, process.stdout.read()]).split()))


def import_again(papers, library):
    report = citewalk("import", papers, "--library", library, "--no-vectors", "--format", "json")
    added, merged, _ = counts(report.json)
    assert added + merged == TOTAL
    last, *linked = ids(search("c2999", library, "--top", 1000, "--max-papers", 0))
    assert last == "p2999" and "p1499" in linked
    return merged


@pytest.mark.parametrize("seed", range(4))
def test_an_import_killed_at_any_point(papers, tmp_path, seed):
    library, seconds = tmp_path / "lib", random.Random(seed).uniform(0, 0.2)
    reported = killed(IMPORT, papers, library, reports=1 + seed, seconds=seconds)
    assert ids(found(f"c{reported - 1}", library))[0] == f"p{reported - 1}"
    assert import_again(papers, library) >= reported


def test_a_search_killed_at_any_point(papers, tmp_path, monkeypatch):
    import_again(papers, library := tmp_path / "lib")
    whole = search("study of c7", library, "--max-papers", 30, "--top", 30)
    for seed in range(3):
        monkeypatch.setenv("CITEWALK_HOME", str(tmp_path / f"home-{seed}"))
        killed(SEARCH, library, reports=1 + 2 * seed, seconds=random.Random(seed).uniform(0, 0.05))
        everything = ("last", "--top", TOTAL, "--format", "json")
        kept = done = citewalk("runs", "show", *everything).json
        if kept["state"] != "finished":
            done = citewalk("runs", "resume", *everything).json
        assert (done["state"], ids(done)[0]) == ("finished", ids(whole)[0])
        assert done["counts"]["judged"] == whole["counts"]["judged"]
        assert done["papers"][:30] == whole["papers"]


def fails_for_lack_of_room(limit, *arguments):
    """No file may grow past the limit, so a write fails as it does on a full disk."""
    command = [sys.executable, "-c", LIMITED, *map(str, (limit, *arguments))]
    ran = subprocess.run(command, capture_output=True, text=True)
    [line] = ran.stderr.splitlines()
    assert ran.returncode == 1
    assert "disk" in line or "too large" in line


def test_a_disk_that_fills_up(papers, tmp_path):
    library = tmp_path / "lib"
    fails_for_lack_of_room(600_000, "import", papers, "--library", library, "--no-vectors")
    assert ids(found("c17", library))[0] == "p17"
    assert 0 < import_again(papers, library) < TOTAL

    earlier = found("c17", library)
    fails_for_lack_of_room(60_000, "search", "study", "--library", library)
    assert (
        citewalk("runs", "show", earlier["run"], "--top", 20, "--format", "json").json["papers"]
        == earlier["papers"]
    )
    assert ids(found("c18", library))[0] == "p18"
