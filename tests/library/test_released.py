"""What a released version stored must open in every later one. Never remake these files."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from commands import citewalk, ids, import_papers, search

from citewalk import open_library
from citewalk.models.language.templates import load_templates
from citewalk.training.recipe import load_recipe

ARCHIVES = sorted((Path(__file__).parent / "released").glob("*.zip"))


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.stem)
def stored(request, tmp_path, monkeypatch):
    shutil.unpack_archive(request.param, tmp_path)
    monkeypatch.chdir(tmp_path)  # the run names its library from here, and its home is ours
    return tmp_path


def check_library(library):
    result = search("how owls hunt", library, "--top", 20)
    assert {"survey", "barn", "ears"} <= set(ids(result))
    assert result["warnings"] == []
    assert ids(search("10.5555/barn", library)) == ["barn"]
    with open_library(library) as opened:
        before, barn = opened.export(), opened.paper("barn")
        [earlier] = opened.imports()
        assert earlier.added == opened.count() == opened.papers(import_id=earlier.id).total
        assert (opened.export(), opened.missing_vectors()) == (before, 0)
        report = opened.import_papers(replace(barn, id="pmid:1", aliases=()), vectors=False)
        assert [{p.id for p in pair.papers} for pair in opened.duplicates()] == [{"barn", "pmid:1"}]
        assert opened.remove_import(opened.imports()[-1].id) == report.added == 1
        assert (opened.export(), opened.missing_vectors()) == (before, 0)
    assert import_papers(library, {"id": "barn", "title": "Barn owls hunt voles"})["merged"] == 1


def test_the_library_opens(stored):
    assert "feathers" in ids(search("plumage", stored / "library", "--top", 9))  # by its vector
    check_library(stored / "library")


def test_the_run_shows_what_it_showed_and_goes_on(stored):
    then = json.loads((stored / "result.json").read_text("utf-8"))
    now = citewalk("runs", "show", then["run"], "--top", 20, "--format", "json").json
    assert len(now["papers"]) == len(then["papers"]) > 5
    for old, new in zip(then["papers"], now["papers"], strict=True):
        if old["mark"]:
            del old["score"]  # that release showed a mark in its place
        for was, found in zip(old.pop("criteria"), new["criteria"], strict=True):
            assert was.items() <= found.items()
        assert {key: new[key] for key in old} == old
    resumed = citewalk("runs", "resume", then["run"], "--top", 20, "--format", "json").json
    assert {paper["id"]: paper["mark"] for paper in resumed["papers"]}["captive"] == "no"
    assert "Undid 1 decision" in citewalk("runs", "undo", then["run"]).err


def test_training_settings_and_a_checkpoints_templates_are_read(stored):
    assert load_recipe("paper", stored / "training.toml").ppo.alpha == 1.5
    assert load_templates(None, stored / "checkpoint").documents == 2


@pytest.mark.opensearch
def test_the_index_opens(stored, node):
    index = json.loads((stored / "opensearch.json").read_text("utf-8"))
    node.ask("PUT", f"/{(name := stored.name.lower())}", index["index"])
    for key, document in index["documents"].items():
        node.ask("PUT", f"/{name}/_doc/{key}?refresh=true", document)
    check_library(f"{node.url}/{name}")
