import re
from importlib.resources import files
from pathlib import Path

from citewalk.formats.fields.names import looks_like_a_person
from citewalk.formats.reading import read_papers


def test_the_demos_titles_and_authors_are_fit_to_show():
    papers = [*read_papers(Path(str(files("citewalk.library") / "demo.jsonl")))]
    assert len(papers) == 81
    for paper in papers:
        assert paper.authors and all(map(looks_like_a_person, paper.authors)), paper.id
        assert not re.search(r"[][\\{}]", "".join(paper.authors)), paper.id
        assert not re.search(r"\w (?:And|As|By|For|From|Of) |\( ", paper.title), paper.id
