import pytest
from commands import search
from review.helpers import QUERY
from search.conftest import library, own_library

__all__ = ["library", "own_library"]


@pytest.fixture
def run(library):
    """The whole small library as a run, with nothing judged."""
    return search(QUERY, library, "--screen", "--max-papers", 0)["run"]
