import pytest
from agents.scripted import server
from commands import need
from training.toys import chance_model, make_toy_library, make_toy_model

__all__ = ["server"]


@pytest.fixture(scope="session")
def toy_model(tmp_path_factory):
    need("torch", "trl", "tensorboard")
    return make_toy_model(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="session")
def toy_library(tmp_path_factory):
    return make_toy_library(tmp_path_factory.mktemp("toys") / "library")


@pytest.fixture(scope="session")
def at_chance(toy_model, tmp_path_factory):
    return chance_model(toy_model, tmp_path_factory.mktemp("chance"))
