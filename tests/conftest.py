import os
import socket
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from citewalk.sources.settings import SourceSettings

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# Workers fill the cores, and a pool of threads that has to share them mostly spins.
os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SLOW_FOLDERS = ("agents", "library", "training", "web")
MODELS_DIR = os.environ.get("CITEWALK_MODELS_DIR")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A folder's tests share costly fixtures, such as a server, so one worker runs them all.

    The slow folders start first, so that the workers end together.
    """
    items.sort(key=lambda item: item.path.parent.name not in SLOW_FOLDERS)
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.path.parent.name))


@pytest.fixture(scope="session")
def shared_data():
    """The real corpora, exports and recorded replies, which may not be redistributed."""
    if not SHARED_DATA.is_dir():
        if os.environ.get("CI"):
            pytest.fail(f"{SHARED_DATA} is missing, and CI must run the tests on real data")
        pytest.skip("needs the real data in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session", autouse=True)
def session_environment(tmp_path_factory):
    """Drops the developer's own settings and keys, and prepares each encoder only once."""
    with pytest.MonkeyPatch.context() as patch, socket.socket() as closed:
        for name in list(os.environ):
            if name.startswith("CITEWALK_") or name.endswith("_API_KEY"):
                patch.delenv(name)
        closed.bind(("127.0.0.1", 0))  # ours, and not listening: no test can reach a service
        nowhere = f"http://127.0.0.1:{closed.getsockname()[1]}"
        for name in SourceSettings.model_fields:
            if name.endswith("_url"):
                patch.setenv(f"CITEWALK_{name.upper()}", f"{nowhere}/{name}")
        patch.setenv("CITEWALK_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("CITEWALK_MODELS_DIR", MODELS_DIR or str(tmp_path_factory.mktemp("models")))
        yield patch


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, session_environment):
    monkeypatch.setenv("CITEWALK_HOME", str(tmp_path / "home"))
    return tmp_path / "home"
