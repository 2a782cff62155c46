"""What holds for a library in a folder alone."""

import gzip
import lzma
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from commands import citewalk, ids, import_papers
from library.checks import TITLE, counts, found

from citewalk.core.dates import DateRange
from citewalk.core.paper import Paper
from citewalk.core.source import Query, Scope
from citewalk.library.embedded.library import EmbeddedLibrary
from citewalk.library.holdings import Holding, ImportedRecord
from citewalk.models.encoders import quantise, unit


def test_vectors_find_a_paper_that_shares_no_word(tmp_path):
    library = tmp_path / "lib"
    paper = {"id": "a", "title": "Myocardial infarction"}
    import_papers(library, paper)
    assert ids(found("heart attack", library)) == []
    import_papers(library, paper, vectors=True)
    assert ids(found("heart attack", library)) == ["a"]
    import_papers(library, {"id": "b", "title": "Cardiac arrest"})
    assert (
        "1 paper in the library can be found by words only"
        in found("heart", library)["warnings"][0]
    )


@pytest.mark.parametrize(
    ("ending", "pack"), [("", bytes), (".gz", gzip.compress), (".xz", lzma.compress)]
)
def test_a_bad_line_is_named_and_the_rest_is_kept(tmp_path, ending, pack):
    lines = [
        b'{"title": "First"}',
        b"{broken",
        b"",
        b'{"id": "x"}',
        b'["a list"]',
        b'{"title": "Last"}',
    ]
    file = tmp_path / f"papers.jsonl{ending}"
    file.write_bytes(pack(b"\r\n".join(lines)))
    ran = citewalk(
        "import", file, "--library", tmp_path / "lib", "--no-vectors", "--format", "json"
    )
    assert counts(ran.json) == (2, 0, 3)
    assert all(f"{file.name}:{line}:" in ran.err for line in (2, 4, 5))


def test_a_missing_file_imports_nothing(tmp_path):
    assert "no file" in citewalk("import", tmp_path / "x", "--library", tmp_path / "lib").error(1)
    assert not (tmp_path / "lib").exists()


def test_a_store_that_is_made_anew_gets_new_vectors(tmp_path):
    papers = [{"id": "heart", "title": "Myocardial infarction"}, {"id": "lava", "title": "Basalt"}]
    import_papers(tmp_path / "lib", *papers, vectors=True)
    (tmp_path / "lib" / "papers.db").unlink()
    import_papers(tmp_path / "lib", *reversed(papers), vectors=True)
    assert ids(found("cardiac arrest", tmp_path / "lib"))[0] == "heart"


def test_a_library_from_a_newer_version_is_left_alone(tmp_path):
    import_papers(tmp_path / "lib", {"title": TITLE})
    with closing(sqlite3.connect(tmp_path / "lib" / "papers.db")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "newer citewalk" in citewalk("search", "x y", "--library", tmp_path / "lib").error(1)


def test_lost_signs_and_keywords_are_rebuilt_by_the_next_command(tmp_path):
    papers = [{"id": "heart", "title": "Myocardial infarction"}, {"id": "lava", "title": "Basalt"}]
    import_papers(library := tmp_path / "lib", *papers, vectors=True)
    [signs], [days] = (library.glob(f"vectors-v1/*/{name}.*") for name in ("signs", "days"))
    whole = signs.read_bytes(), days.read_bytes()
    signs.write_bytes(whole[0][:50])
    days.unlink()
    shutil.rmtree(library / "keywords-v1")
    assert ids(found("cardiac arrest", library))[0] == "heart"
    assert ids(found("basalt", library))[0] == "lava"
    assert (signs.read_bytes(), days.read_bytes()) == whole


def test_the_shortlist_finds_the_nearest_of_many_vectors_within_any_dates(tmp_path):
    random = np.random.default_rng(0)
    topics = random.normal(size=(30, 384))
    rows = quantise(
        unit(topics[random.integers(30, size=20_000)] + random.normal(size=(20_000, 384)))
    )

    class Embedder:
        fingerprint, dimensions = "made-up", 384

        def papers(self, texts):
            return rows[[int(text.rstrip(".")) for text in texts]]

        def request(self, text):
            return unit(topics[0])

    papers = [
        Paper(f"p{n}", str(n), published="2020" if n % 200 else "1990") for n in range(20_000)
    ]
    with closing(EmbeddedLibrary(tmp_path, Embedder(), create=True)) as library:
        library.store.write([(None, Holding.of([ImportedRecord(p, "")])) for p in papers])
        library.index_vectors()
        best = [papers[n] for n in np.argsort(-(rows @ unit(topics[0])), kind="stable")]
        for scope in (Scope(), Scope(DateRange.parse("2000"))):
            expected = {paper.id for paper in [*filter(scope.admits, best)][:20]}
            assert {
                paper.id for paper in library.find(Query("x"), scope, 20, "vectors")
            } == expected


def test_a_few_vectors_bring_in_no_strangers(tmp_path):
    import_papers(library := tmp_path / "lib", {"id": "fish", "title": "Cod farms"}, vectors=True)
    import_papers(library, *({"id": f"owl{n}", "title": f"Owl nests {n}"} for n in range(3)))
    assert sorted(ids(found("owls and animals", library))) == ["owl0", "owl1", "owl2"]


def test_an_initial_that_very_many_names_share(tmp_path):
    crowd = [
        {"title": f"Trial {n}", "authors": [f"Sa{n}x{m} Lee" for m in range(100)]}
        for n in range(180)
    ]
    wangs = [
        {"id": name, "title": f"Owls {name}", "authors": [f"{name} Wang"]}
        for name in ("Sara", "Li")
    ]
    import_papers(tmp_path / "lib", *crowd, *wangs)
    assert ids(found("papers by S. Wang on owls", tmp_path / "lib")) == ["Sara"]
