from contextlib import ExitStack

import pytest
from agents.scripted import owls, server
from sources.conftest import catalogue, standin
from web.serving import Gate, running

from citewalk.core.spec import Setup
from citewalk.workspace import Workspace

__all__ = ["catalogue", "owls", "server", "standin"]


@pytest.fixture(scope="session", autouse=True)
def loaded_models(session_environment):
    """The browser and the clients give up long before a first download would end."""
    with Workspace() as workspace:
        workspace.embedder.papers(["owls"])
        for name in ("cross_encoder", "entailer", "checker", "reader"):
            getattr(workspace, name).tokens("owls")


@pytest.fixture
def serve(home):
    """`serve(**options)` starts a server for this test, and gives its client."""
    with ExitStack() as servers:

        def start(token="", retriever=None, **options):
            opened = running(Setup(**options), token=token, retriever=retriever)
            return servers.enter_context(opened)

        yield start


@pytest.fixture
def api(serve, owls):
    return serve(library=owls)


@pytest.fixture
def gate(server):
    gate = Gate(server)
    yield gate
    gate.open()


@pytest.fixture
def slow_api(serve, owls, server, gate):
    """Its runs wait at the gate, after their first ranking."""
    return serve(library=owls, selector_model="openai:scripted", base_url=server.url)


@pytest.fixture
def empty_library(tmp_path):
    (tmp_path / "papers").mkdir()
    return str(tmp_path / "papers")
