"""The contract of a library, second part: seeing and mending. Each back end must pass it."""

import json

import pytest
from commands import citewalk, ids, import_papers, write_jsonl
from library.checks import TITLE, counts, found

import citewalk as api

ARTICLE = {
    "title": TITLE,
    "doi": "10.5555/sparse",
    "authors": ["Olshausen, Bruno", "Field, David"],
    "published": "1996",
    "venue": "Nature",
    "volume": "381",
    "pages": "607-609",
    "keywords": ["vision"],
}
COPY = ARTICLE | {"doi": "", "title": f"{TITLE}. [Review]", "keywords": ["cortex"]}
TALK = ARTICLE | {"doi": "", "venue": "Perception", "volume": "25", "pages": "S4"}
LAVA = {"id": "lava", "title": "Basalt", "references": [{"title": TITLE + ". [Review]"}]}


def command(library, *arguments):
    return citewalk("library", *arguments, "--library", library)


def shown(library, *arguments):
    return command(library, *arguments, "--format", "json").json


def exported(library):
    lines = command(library, "export", "--format", "jsonl").out.splitlines()
    return sorted(map(json.loads, lines), key=lambda paper: paper["id"])


def import_file(library, file, *options):
    flags = ("--library", library, "--no-vectors", "--format", "json")
    return citewalk("import", file, *flags, *options).json


def test_a_merge_is_shown_undone_and_stays_undone(library, tmp_path):
    file = write_jsonl(tmp_path / "hits.jsonl", [LAVA, ARTICLE, COPY])
    import_file(library, file)
    paper = shown(library, "show", "https://doi.org/10.5555/SPARSE")
    assert paper["keywords"] == ["vision", "cortex"]
    assert [record["where"] for record in paper["records"]] == [f"{file}:2", f"{file}:3"]
    assert f"{file}:3" in command(library, "show", TITLE).out

    assert command(library, "split", paper["id"]).status == 0
    parts = exported(library)
    assert [each.get("keywords") for each in parts] == [["vision"], None, ["cortex"]]
    import_file(library, file)
    import_papers(library, COPY, ARTICLE)
    assert exported(library) == parts
    assert shown(library, "duplicates")["pairs"] == []
    assert len(found("sparse coding", library)["papers"]) == 3  # nor does a run unite them
    assert "can't be split" in command(library, "split", "lava").error(1)

    assert command(library, "merge", paper["id"], parts[2]["id"]).status == 0
    again = shown(library, "show", parts[2]["id"])
    assert again | {"records": paper["records"]} == paper


def test_doubts_are_listed_until_they_are_settled(library):
    other = {"title": "Moss cover slows soil erosion", "authors": ["A Alder"], "year": 2020}
    import_papers(library, ARTICLE, TALK, other | {"volume": "1"}, other | {"volume": "2"})
    pairs = shown(library, "duplicates")["pairs"]
    assert [pair["why"] for pair in pairs] == ["The same title and authors, but other volumes."] * 2
    assert "other volumes" in command(library, "duplicates").out
    assert command(library, "distinct", *ids(pairs[0])).status == 0
    assert command(library, "merge", *ids(pairs[1])).status == 0
    assert (shown(library, "duplicates")["total"], shown(library, "list")["total"]) == (0, 3)


def test_each_file_is_counted_once_and_can_be_taken_out_again(library, tmp_path):
    first = write_jsonl(tmp_path / "first.jsonl", [COPY, COPY, {"title": "Naps"}])
    second = write_jsonl(tmp_path / "second.jsonl", [ARTICLE, LAVA, {"id": "no title"}])
    import_file(library, first)
    before = exported(library)
    for file in (second, second, first):
        import_file(library, file)
    files = shown(library, "imports")["imports"]
    assert [counts(each) for each in files] == [(2, 1, 0), (1, 1, 1)]
    assert (files[1]["file"], files[1]["bytes"]) == (str(second), second.stat().st_size)
    assert len(shown(library, "show", TITLE + " [Review]")["records"]) == 3
    assert shown(library, "list", "--import", "second.jsonl")["total"] == 2

    assert "1 paper " in command(library, "remove", "--import", files[1]["id"]).out
    assert exported(library) == before
    assert shown(library, "imports")["imports"] == files[:1]
    assert ids(found("basalt", library)) == []
    assert counts(import_file(library, second)) == (1, 1, 1)


def test_a_removed_paper_leaves_words_vectors_and_links_but_not_its_runs(library):
    citing = {"id": "citing", "title": "Heart disease", "references": [{"id": "gone"}]}
    import_papers(library, citing, {"id": "gone", "title": "Heart attacks"}, vectors=True)
    run = found("heart attacks", library)["run"]
    assert citewalk("runs", "mark", run, "gone", "yes", "--note", "mine").status == 0
    assert "no paper" in command(library, "remove", "citing", "absent").error(1)
    assert command(library, "remove", "gone").status == 0
    after = found("heart attacks", library)
    assert (ids(after), after["warnings"]) == (["citing"], [])
    for action in ("show", "resume"):
        papers = citewalk("runs", action, run, "--top", 9, "--format", "json").json["papers"]
        assert ("gone", "yes", "mine") in [(p["id"], p["mark"], p["note"]) for p in papers]
    command(library, "remove", "citing")
    assert "is empty" in citewalk("search", "heart", "--library", library).error(1)


def test_an_id_that_a_paper_has_lost_can_name_another(library, tmp_path):
    import_file(library, write_jsonl(tmp_path / "first.jsonl", [ARTICLE]))
    import_papers(library, COPY)
    command(library, "remove", "--import", "first.jsonl")
    import_papers(library, {"doi": ARTICLE["doi"], "title": "Basalt"})
    assert [paper["title"] for paper in exported(library)] == ["Basalt", COPY["title"]]


def test_a_duplicate_is_found_among_many_namesakes(library):
    column = {"title": "Editorial", "authors": ["A Li"], "year": 2020}
    weekly = [column | {"issue": str(number)} for number in range(1, 53)]
    assert counts(import_papers(library, *weekly)) == (52, 0, 0)
    assert counts(import_papers(library, *(each | {"venue": "Gut"} for each in weekly)))[1] == 52


def test_pubmed_deletes_only_what_it_alone_supplied(library, tmp_path):
    def pubmed(name, body):
        (tmp_path / name).write_text(f"<PubmedArticleSet>{body}</PubmedArticleSet>")
        return import_file(library, tmp_path / name)

    article = (
        "<PubmedArticle><MedlineCitation><PMID>{0}</PMID><Article>"
        "<ArticleTitle>Owls {0}</ArticleTitle></Article></MedlineCitation></PubmedArticle>"
    )
    import_papers(library, *({"id": f"pmid:{n}", "title": f"Owls {n}"} for n in (1, 2)))
    pubmed("baseline.xml", article.format(2) + article.format(3))
    deleted = "".join(f"<PMID>{n}</PMID>" for n in (1, 2, 3, 4))
    report = pubmed("update.xml", f"<DeleteCitation>{deleted}</DeleteCitation>")
    assert report["deleted"] == 1
    assert [line[:11] for line in report["deletions"]] == [
        "Kept pmid:1",
        "Kept pmid:2",
        "Deleted pmi",
    ]
    assert set(ids(found("owls", library))) == {"pmid:1", "pmid:2"}
    assert shown(library, "imports")["imports"][-1]["deletions"] == report["deletions"]


def test_a_correction_is_reported_and_replace_takes_it(library, tmp_path):
    old = ARTICLE | {"abstract": "Fields emerge in 120 of the cells that we studied at length."}
    new = old | {
        "title": "Sparse codes of natural images",
        "abstract": "Fields emerge in 12 cells.",
    }
    import_papers(library, old)
    file = write_jsonl(tmp_path / "corrected.jsonl", [new | {"venue": "", "published": "1997"}])
    printed = citewalk("import", file, "--library", library, "--no-vectors").out
    assert f'title "{new["title"]}" instead of "{TITLE}" (not taken)' in printed
    assert all(word in printed for word in ("abstract", '"1997"', "--replace"))
    assert exported(library)[0]["title"] == TITLE

    [difference] = import_file(library, file, "--replace")["differences"]
    assert difference.count("(taken)") == 3
    import_papers(library, old)  # a stale copy does not undo it
    [paper] = exported(library)
    assert (paper["title"], paper["abstract"]) == (new["title"], new["abstract"])
    assert (paper["published"], paper["venue"]) == ("1997", "Nature")
    assert ids(found("studied", library)) == []
    command(library, "remove", "--import", "corrected.jsonl")
    assert exported(library)[0]["title"] == TITLE


def test_an_export_imports_as_the_same_library(new_library, tmp_path):
    library, copy = new_library(), new_library()
    references = [{"title": "Basalt", "marker": "1", "sections": ["2 A > 2.1 B"]}, {"id": "pmid:9"}]
    full = {"id": "full", "title": "Naps", "ids": ["pmid:5"], "references": references}
    full |= {"related_work": "See [1].\nAnd more.", "retracted": True, "language": "en"}
    import_papers(library, ARTICLE, COPY, LAVA, full, {"id": "twin", "abstract": "Dozing."})
    command(library, "split", "10.5555/sparse")
    command(library, "merge", "full", "twin")
    assert command(library, "export", "-o", tmp_path / "all.jsonl").status == 0
    assert counts(import_file(copy, tmp_path / "all.jsonl")) == (4, 0, 0)
    assert exported(copy) == exported(library)
    assert exported(copy)[1]["references"] == [references[0] | {"id": "lava"}, references[1]]
    assert shown(copy, "show", "twin")["id"] == "full"
    for format, sign in {"bibtex": "@", "ris": "TY  -", "csl-json": '"title"', "csv": "\n"}.items():
        written = command(library, "export", "--format", format).out
        assert written.count(sign) == 4 + (format == "csv")


def test_python_imports_values_and_browses_them(library):
    assert api.import_papers([ARTICLE, LAVA, {"id": 7}], library, vectors=False).skipped == 1
    with api.open_library(library) as opened:
        paper = opened.paper("doi:10.5555/sparse")
        assert opened.import_papers(paper, vectors=False).merged == 1
        assert opened.records(paper.id)[1].paper == paper
        for words in ("olshausen images", "10.5555/sparse", "CODED, vision!"):
            assert opened.papers(words) == (1, [paper])
        assert opened.papers("basalt images") == opened.papers("the") == (0, [])
        assert opened.papers(offset=1, limit=5) == (2, opened.papers().papers[1:])
        for wrong in (
            lambda: opened.import_papers([3]),
            lambda: opened.papers(limit=-1),
            lambda: opened.remove(None),
            lambda: opened.merge("lava", "lava"),
            lambda: opened.export("docx"),
            lambda: api.open_library(None),
        ):
            with pytest.raises(api.UsageError):
                wrong()
