import secrets

import pytest
from commands import lacking
from library.nodes import PROGRAM, started


@pytest.fixture(scope="session")
def node():
    if not PROGRAM:
        lacking("the program `opensearch` on PATH, such as conda-forge's")
    with started({"discovery.type": "single-node"}) as running:
        running.wait()
        yield running


@pytest.fixture(
    scope="session", params=["folder", pytest.param("cluster", marks=pytest.mark.opensearch)]
)
def new_library(request, tmp_path_factory):
    """Gives the place for another library, on each back end in turn."""
    if request.param == "folder":
        return lambda: tmp_path_factory.mktemp("library") / "lib"
    url = request.getfixturevalue("node").url
    return lambda: f"{url}/papers-{secrets.token_hex(4)}"


@pytest.fixture
def library(new_library):
    return new_library()
