import pytest
import stamina
from agents.scripted import command, owls, server

__all__ = ["command", "owls", "server"]


@pytest.fixture
def no_waiting():
    """Retries follow each other at once."""
    with stamina.set_testing(True, attempts=100, cap=True):
        yield
