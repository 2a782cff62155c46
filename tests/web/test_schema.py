"""Generated requests, valid and invalid, against the server's own OpenAPI description."""

import os
import subprocess
import sys

from agents.scripted import PAPERS, make_library
from web.serving import TOKEN

# A request can fit the schema and still make no sense, such as a date that is none.
CONFIG = """
[checks.positive_data_acceptance]
expected-statuses = ["2xx", "400", "404", "409", "429"]
[checks.negative_data_rejection]
expected-statuses = ["400", "401", "404", "405", "422"]
"""


def test_every_reply_is_as_described(serve, tmp_path, capfd):
    api = serve(library=make_library(tmp_path, PAPERS), token=TOKEN)
    api.headers["Authorization"] = f"Bearer {TOKEN}"
    run = api.search()["run"]
    config = f'{CONFIG}[parameters]\n"path.run" = "{run}"\n'
    (tmp_path / "schemathesis.toml").write_text(config, encoding="utf-8")
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{api.url}/openapi.json"]
    command += ["--header", f"Authorization: Bearer {TOKEN}", "--checks", "all", "--seed", "1"]
    command += ["--max-examples", "6", "--phases", "examples,fuzzing", "--no-shrink"]
    command += ["--request-timeout", "120"]
    command += ["--exclude-method", "DELETE"]  # it would take the run from under the others
    environment = os.environ | {"NO_PROXY": "127.0.0.1", "PYTHONUTF8": "1"}
    ran = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8"
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    paths = api.get("/openapi.json").json()["paths"].values()
    assert f"Tested: {sum(len(methods.keys() - {'delete'}) for methods in paths)}" in ran.stdout
    assert "Traceback" not in (log := capfd.readouterr().err), log
