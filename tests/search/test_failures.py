import os
import signal
import socket
import subprocess
import sys
import time

import pytest
from commands import citewalk, citewalk_process, ids, search

import citewalk as api

QUERY = "how sleep affects memory consolidation"


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["  "], "query is empty"),
        (["???"], "names no topic"),
        (["no surveys"], "names no topic"),
        (["x" * 30_000], "over 20,000 characters"),
        ([QUERY, "--before", "2024-13"], "not a clear date"),
        ([QUERY, "--before", "01/02/2024"], "not a clear date"),
        ([QUERY, "--before", "2020", "--after", "2021"], "No date is both"),
        ([QUERY, "--top", "0"], "1 or more"),
        ([QUERY, "--depth", "-1"], "0 or more"),
        ([QUERY, "--output", "papers.xlsx"], "Can't tell a format"),
        ([QUERY, "--demo"], "either --library or --demo"),
        ([QUERY, "--format", "pdf"], "markdown"),
        ([QUERY, "--output", "no/such/folder.json"], "Can't write"),
    ],
)
def test_wrong_usage_ends_in_one_line(library, arguments, says):
    assert says in citewalk("search", *arguments, "--library", library).error(2)


def test_a_missing_library_is_named_and_not_created(tmp_path):
    line = citewalk("search", QUERY, "--library", tmp_path / "typo").error(1)
    assert "no library at" in line and "citewalk import" in line
    assert not (tmp_path / "typo").exists()


def test_a_damaged_store_ends_in_one_line(own_library):
    (own_library / "papers.db").write_bytes(b"not a database" * 500)
    assert "is damaged" in citewalk("search", QUERY, "--library", own_library).error(1)


@pytest.mark.parametrize("pattern", ["meta.json", "*.term", "watermark"])
def test_a_damaged_keyword_index_is_rebuilt(own_library, pattern):
    before = ids(search(QUERY, own_library))
    for file in own_library.glob(f"keywords-*/{pattern}"):
        file.write_bytes(b"junk")
    assert ids(search(QUERY, own_library)) == before


def test_a_misspelt_setting_is_refused(library, home):
    home.mkdir()
    (home / "settings.toml").write_text("thread = 2")
    assert 'Did you mean "threads"' in citewalk("search", QUERY, "--library", library).error(1)


def run_with_dead_hub(library, **variables):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        process = citewalk_process(
            "search", QUERY, "--library", library, env=os.environ | hub | variables
        )
        return *process.communicate(), process.returncode


def test_an_unreachable_model_hub_ends_in_one_line(library, tmp_path):
    empty = {"CITEWALK_MODELS_DIR": str(tmp_path / "models"), "HF_HOME": str(tmp_path / "hub")}
    _, err, status = run_with_dead_hub(library, **empty)
    assert status == 1
    assert err.count("\n") == 1 and "No network: can't download the model" in err


def test_prepared_models_need_no_hub(library, tmp_path):
    search(QUERY, library)
    out, _, status = run_with_dead_hub(library, HF_HOME=str(tmp_path / "hub"))
    assert status == 0 and "Sleep deprivation" in out


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stopped_search_resumes_to_the_same_result(stop):
    request = ("search", "dense retrieval without relevance labels", "--demo")
    process = citewalk_process(
        *request, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    while not api.list_runs() and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(getattr(signal, stop))
    _, err = process.communicate()
    if stop == "SIGINT":
        assert process.returncode == 130
        assert err.count("\n") == 1 and err.startswith("Interrupted.")
    assert api.open_run("last").state == "interrupted"
    resumed = citewalk("runs", "resume", "last", "--format", "json").json
    assert resumed["state"] == "finished"
    assert ids(resumed) == ids(citewalk(*request, "--format", "json").json)


def test_help_loads_nothing_heavy():
    script = (
        "import sys; from citewalk.cli import main; main(['search', '--help']); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, encoding="utf-8", check=True
    )
    assert "--library" in loaded.stdout
    assert not {"numpy", "onnxruntime", "tantivy", "torch", "fastapi"} & set(loaded.stdout.split())
