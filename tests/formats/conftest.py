import pytest

from citewalk.formats.reading import read_papers


@pytest.fixture
def save(tmp_path):
    def save(content, name="papers.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(save):
    """The records of a file with this content. Its default name says nothing of its format."""
    return lambda content, name="papers.txt": [*read_papers(save(content, name))]
