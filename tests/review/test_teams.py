import gzip
import json

import pytest
from commands import citewalk, write_jsonl
from review.helpers import do, mark, marks, papers, runs, table

from citewalk._api import Session


def verdicts(*options):
    return {id: verdict for id, (verdict, _) in marks(*options).items()}


def test_one_person_sees_nothing_of_teams(run):
    assert "team" not in mark("sleep", "yes", "--by", "Ana").err
    assert verdicts() == {"sleep": "yes"}
    assert runs("conflicts", "last") == {"conflicts": [], "agreement": []}


def test_nobody_sees_another_s_decision_until_both_have_decided(run, tmp_path):
    unmarked = list(papers())
    for name in ("Ana", "Ben"):
        do("invite", "last", name)
    mark("steel", "yes", "--by", "ana", "--note", "a secret")
    mark("sleep", "no", "--by", "Ana")
    runs("resume", "last", "--max-papers", 0)
    assert verdicts("--by", "Ana") == {"steel": "yes", "sleep": "no"}
    for viewer in ((), ("--by", "Ben")):
        assert marks(*viewer) == {} and list(papers(*viewer))[:3] == unmarked[:3]
    assert runs("why", "last", "steel", "--by", "Ben")["stage"] == "unjudged"
    do("pack", "last", "--by", "Ben", "-o", tmp_path / "ben.review")
    assert json.loads(gzip.decompress((tmp_path / "ben.review").read_bytes()))["decisions"] == []
    assert "secret" not in do("report", "last").out
    mark("steel", "yes", "--by", "Ben")
    assert marks() == marks("--by", "Ben") == {"steel": ("yes", "")}


def test_a_third_decision_settles_a_conflict_and_leaves_the_agreement(run):
    ana = {"sleep": "yes", "mice": "yes", "steel": "no", "solver": "no", "survey": "no"}
    for name, decided in (("Ana", ana), ("Ben", ana | {"mice": "no"})):
        for paper, verdict in decided.items():
            mark(paper, verdict, "--by", name)
    found = runs("conflicts", "last")
    [conflict], [agreement] = found["conflicts"], found["agreement"]
    assert [(vote["by"], vote["verdict"]) for vote in conflict["decisions"]] == [
        ("Ana", "yes"),
        ("Ben", "no"),
    ]
    assert "mice" not in verdicts() and verdicts("--by", "Ben")["mice"] == "no"
    # Agreement is .8, and by chance it would be .4 * .2 + .6 * .8 = .56.
    assert (agreement["agreed"], agreement["kappa"]) == (4, pytest.approx(0.24 / 0.44))
    mark("mice", "yes", "--by", "Cy")
    assert verdicts("--by", "Ben")["mice"] == "yes"
    assert runs("conflicts", "last") == {"conflicts": [], "agreement": [agreement]}
    do("undo", "last", "--by", "Cy")
    assert runs("conflicts", "last") == found


def test_rayyan_s_reviewers_each_keep_their_decisions(run, tmp_path):
    votes = (
        'RAYYAN-INCLUSION: {{"Ana"=>"{}", "Bo"=>"Excluded"}} | RAYYAN-EXCLUSION-REASONS: animals'
    )
    rows = [
        ("Sharp waves in the rat", votes.format("Excluded")),
        ("Cortical slow waves", votes.format("Included")),
    ]
    file = table(tmp_path / "articles.csv", ("title", "notes"), *rows)
    for _ in range(2):
        assert "Marked 2 papers" in mark("--file", file).err
    assert papers()["ripples"]["exclusion_reason"] == "animals"
    assert [conflict["paper"] for conflict in runs("conflicts", "last")["conflicts"]] == ["future"]


def test_a_review_travels_whole_and_merges_without_loss(run, home, tmp_path, monkeypatch):
    def at(place):
        monkeypatch.setenv("CITEWALK_HOME", str(place))

    mine, theirs = tmp_path / "mine.review", tmp_path / "theirs.review"
    do("edit", "last", "--name", "Sleep", "--reason", "Animals")
    mark("sleep", "yes", "--by", "Ana", "--note", "cohort")
    shown, record = runs("show", "sleep", "--top", 99), do("report", "sleep").out
    evidence = Session().table("sleep")
    evidence.add(["Size: How many took part?"])
    evidence.correct("sleep", "Size", "40")
    do("pack", "sleep", "-o", mine)
    at(tmp_path / "colleague")
    do("unpack", mine)
    assert (runs("show", "sleep", "--top", 99), do("report", "sleep").out) == (shown, record)
    assert Session().table("sleep").read().rows[0].cells["Size"].value == "40"
    mark("sleep", "no", "--by", "Ben", "--reason", "animals")
    mark("steel", "no")
    do("pack", "sleep", "-o", theirs)
    at(home)
    mark("steel", "no", "--by", "Ana")
    assert "gained 2 decisions" in do("unpack", theirs, "--by", "Ben").err
    assert "gained 0 decisions" in do("unpack", theirs, "--by", "Ben").err
    assert verdicts() == {"steel": "no"} and marks("--by", "Ana")["sleep"] == ("yes", "cohort")
    assert [conflict["paper"] for conflict in runs("conflicts", "sleep")["conflicts"]] == ["sleep"]


def test_a_packed_review_names_no_server_and_a_damaged_one_is_refused(run, tmp_path, monkeypatch):
    file = tmp_path / "a.review"
    do("pack", "last", "-o", file)
    whole, packed = file.read_bytes(), json.loads(gzip.decompress(file.read_bytes()))
    monkeypatch.setenv("CITEWALK_HOME", str(tmp_path / "colleague"))
    broken = (packed | {"steps": []}, packed | {"header": packed["header"] | {"id": "../x"}}, [])
    for content in (
        whole[:200],
        b"id,mark\n",
        *(gzip.compress(json.dumps(b).encode()) for b in broken),
    ):
        file.write_bytes(content)
        assert "not a packed review" in citewalk("runs", "unpack", file).error(2)
    assert runs("list")["runs"] == []
    server = "http://127.0.0.1:1/theirs"
    packed["header"]["options"] |= {"model": "openai:x", "base_url": server, "library": server}
    file.write_bytes(gzip.compress(json.dumps(packed).encode()))
    do("unpack", file)
    assert "127.0.0.1" not in do("report", "last").out and len(papers()) == 12
    assert "runs relink" in citewalk("runs", "resume", "last").error(1)


def test_two_screeners_spreadsheets_stay_theirs_and_can_be_undone(run, tmp_path):
    mark("steel", "no")
    for name, verdict in (("Ana", "yes"), ("Ben", "no")):
        mark(
            "--file",
            table(tmp_path / "d.csv", ("id", "mark", "screener"), ("sleep", verdict, name)),
        )
    assert len(runs("conflicts", "last")["conflicts"]) == 1
    for _ in range(2):
        do("undo", "last")
    assert verdicts() == {"steel": "no"} and "One reviewer screened 1" in do("report", "last").out


def test_copies_that_went_different_ways_overrule_nobody(run, home, tmp_path, monkeypatch):
    mark("sleep", "yes", "--note", "mine")
    do("pack", "last", "--by", "Ben", "-o", tmp_path / "for-ben")
    do("pack", "last", "-o", tmp_path / "whole")
    for file in ("for-ben", "whole"):
        monkeypatch.setenv("CITEWALK_HOME", str(tmp_path / f"{file}-home"))
        do("unpack", tmp_path / file)
        mark("sleep", "no", "--note", "theirs")
        do("add", "last", write_jsonl(tmp_path / "embase.jsonl", [{"title": "Naps in pilots"}]))
        do("pack", "last", "-o", tmp_path / file)
    monkeypatch.setenv("CITEWALK_HOME", str(home))
    runs("resume", "last", "--max-papers", 0)
    assert "--by NAME" in citewalk("runs", "unpack", tmp_path / "whole").error(1)
    for _ in range(2):
        do("unpack", tmp_path / "for-ben")
    assert (
        marks() == {"sleep": ("yes", "mine")} and len(runs("conflicts", "last")["conflicts"]) == 1
    )
    assert "| Records identified: embase.jsonl | 1 |" in do("report", "last").out
