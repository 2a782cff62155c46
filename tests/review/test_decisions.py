"""No decision or note is lost, or changed without the user's word."""

from commands import citewalk, ids, import_papers, search
from review.helpers import do, mark, marks, papers, runs, table

from citewalk import open_run


def test_a_mark_never_changes_a_note_and_can_be_taken_back(run):
    mark("sleep", "yes", "--note", "cohort")
    mark("sleep", "no")
    assert marks() == {"sleep": ("no", "cohort")}
    mark("sleep", "none")
    mark("mice", "--note", "ask Lin")
    assert marks() == {"sleep": (None, "cohort"), "mice": (None, "ask Lin")}


def test_undo_goes_back_one_decision_at_a_time(run, tmp_path):
    mark("sleep", "yes", "--note", "cohort")
    mark("mice", "maybe")
    mark("mice", "no")
    mark("mice", "--note", "animals")
    mark("--file", table(tmp_path / "d.csv", ("id", "mark"), ("steel", "no"), ("solver", "no")))
    states = []
    for _ in range(4):
        do("undo", "last")
        states.append(marks())
    assert states == [
        {"sleep": ("yes", "cohort"), "mice": ("no", "animals")},
        {"sleep": ("yes", "cohort"), "mice": ("maybe", "animals")},
        {"sleep": ("yes", "cohort"), "mice": (None, "animals")},
        {"mice": (None, "animals")},
    ]
    assert "no decision to undo" in citewalk("runs", "undo", "last").error(1)


def test_a_file_keeps_notes_and_reports_rows_that_contradict_each_other(run, tmp_path):
    mark("sleep", "yes", "--note", "cohort")
    rows = [
        ("sleep", "yes"),
        ("mice", "yes"),
        ("Sleep loss disrupts memory consolidation in mice", "no"),
    ]
    said = mark("--file", table(tmp_path / "d.csv", ("id", "mark"), *rows)).err
    assert "d.csv:3" in said and "d.csv:4" in said and "contradict" in said
    assert marks() == {"sleep": ("yes", "cohort")}


def test_an_older_spreadsheet_changes_decisions_only_when_told_to(run, tmp_path):
    rows = [("sleep", "no", ""), ("mice", "no", "old"), ("solver", "no", ""), ("steel", "no", "")]
    older = table(tmp_path / "d.csv", ("id", "mark", "note"), *rows)
    mark("sleep", "yes", "--note", "cohort")
    mark("mice", "no", "--note", "animals")
    mark("solver", "no")
    mark("solver", "none")
    said = mark("--file", older).err
    assert "from yes to no" in said and "animals" in said and "3 such changes" in said
    assert marks() == {"sleep": ("yes", "cohort"), "mice": ("no", "animals"), "steel": ("no", "")}
    mark("--file", older, "--overwrite")
    assert (marks()["sleep"], marks()["mice"]) == (("no", "cohort"), ("no", "old"))


def test_a_mark_never_overwrites_a_score(run):
    *_, worst = before = papers()
    mark(worst, "yes")
    assert papers()[worst]["score"] == before[worst]["score"]
    assert ids(runs("resume", "last", "--max-papers", 0, "--top", 1)) == [worst]
    mark(worst, "maybe")
    assert list(papers()).index(worst) > 4 and papers()[worst]["score"] < 0.5


def test_a_deleted_run_comes_back_with_its_marks(run):
    mark("sleep", "yes")
    assert "in the bin" in citewalk("runs", "delete", run, "--forever").error(1)
    do("delete", run)
    assert runs("list")["runs"] == [] and runs("list", "--deleted")["runs"][0]["marks"] == 1
    do("restore", run)
    assert marks() == {"sleep": ("yes", "")}
    do("delete", run)
    do("delete", run, "--forever")
    assert runs("list", "--deleted")["runs"] == []


def test_each_part_holds_what_people_decided(run):
    runs("resume", "last", "--max-papers", 12)
    for paper, verdict in (("steel", "yes"), ("sleep", "no"), ("solver", "maybe")):
        mark(paper, verdict)
    parts = {
        part: ids(runs("show", "last", "--part", part))
        for part in ("included", "excluded", "unsure", "unscreened")
    }
    assert len(parts.pop("unscreened")) == 9
    assert parts == {"included": ["steel"], "excluded": ["sleep"], "unsure": ["solver"]}
    mark("solver", "yes", "--stage", "full-text")
    assert ids(runs("show", "last", "--part", "included")) == ["solver"]


def test_stages_and_reasons_survive_a_spreadsheet(run, tmp_path):
    do("edit", "last", "--reason", "Animal study", "--reason", "Wrong outcome")
    for wrong, says in (
        (("no", "--reason", "dull"), "Animal study;"),
        (("yes", "--reason", "Wrong outcome"), "with a no"),
    ):
        assert says in citewalk("runs", "mark", "last", "mice", *wrong).error(2)
    mark("mice", "yes")
    mark("mice", "no", "--stage", "Full text", "--reason", "animal STUDY")
    do("show", "last", "--part", "excluded", "--output", tmp_path / "out.csv")
    do("undo", "last")
    assert papers()["mice"]["stage"] == "abstract"
    mark("--file", tmp_path / "out.csv", "--overwrite")
    mice = papers()["mice"]
    assert (mice["mark"], mice["stage"], mice["exclusion_reason"]) == (
        "no",
        "full-text",
        "Animal study",
    )


def test_a_reason_stays_and_a_given_stage_beats_an_export_s(run, tmp_path):
    mark("mice", "no", "--reason", "animals")
    mark("mice", "no", "--note", "table 2")
    assert papers()["mice"]["exclusion_reason"] == "animals"
    mark("sleep", "yes")
    file = table(tmp_path / "d.csv", ("id", "mark", "stage"), ("sleep", "no", "abstract"))
    mark("--file", file, "--stage", "full-text")
    mark("sleep", "none", "--stage", "full-text")
    assert marks()["sleep"] == ("yes", "")


def test_decisions_outlast_a_merge_and_a_split_reaches_the_review(own_library):
    twins = [
        {"doi": "10.5555/twin", "title": "Owls at night"},
        {"pmid": "77", "doi": "10.5555/twin", "title": "Owls at night."},
    ]
    import_papers(own_library, *twins)
    search("sleep", own_library, "--screen", "--max-papers", 0)
    mark("steel", "yes", "--note", "key study")
    mark("solver", "no", "--reason", "duplicate")
    mark("beyond", "maybe")
    for command in (
        ("merge", "solver", "steel"),
        ("merge", "future", "beyond"),
        ("split", "10.5555/twin"),
    ):
        assert citewalk("library", *command, "--library", own_library).status == 0
    runs("resume", "last", "--max-papers", 0)
    assert marks().items() >= {"steel": ("yes", "key study"), "solver": ("no", "")}.items()
    assert sum(paper["title"].startswith("Owls") for paper in papers().values()) == 2
    assert open_run("last").current_marks()[1].keys() == marks().keys()
