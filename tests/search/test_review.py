import csv
import io
import re

import pytest
from commands import citewalk, ids, import_papers, search

import citewalk as api
from citewalk.search.selecting.built_in import BuiltInSelector

QUERY = "how sleep affects memory consolidation"


def runs(command, *arguments):
    return citewalk("runs", command, *arguments, "--format", "json").json


def mark(*arguments):
    assert citewalk("runs", "mark", "last", *arguments).status == 0


@pytest.fixture
def judged(monkeypatch):
    """The ids that the real Selector is asked about, in order."""
    asked, judge = [], BuiltInSelector.judge

    async def recording(self, request, papers):
        asked.extend(paper.id for paper in papers)
        return await judge(self, request, papers)

    monkeypatch.setattr(BuiltInSelector, "judge", recording)
    return asked


def test_a_stored_run_shows_what_the_search_showed(library):
    result = search(QUERY, library, "--top", 20)
    assert runs("show", result["run"], "--top", 20) == result
    assert [(run["id"], run["state"]) for run in runs("list")["runs"]] == [
        (result["run"], "finished")
    ]
    assert "There is no run" in citewalk("runs", "show", "nope").error(1)


def test_marks_outrank_the_selector_at_once_and_after_resuming(library):
    assert ids(search(QUERY, library))[0] != "spindles"
    mark("spindles", "yes", "--note", "the mechanism")
    mark("10.5555/sleep.1", "NO")
    mark("Sharp waves in the rat", "maybe")
    for result in (runs("show", "last"), runs("resume", "last")):
        first = result["papers"][0]
        assert (first["id"], first["judged_by"], first["note"]) == (
            "spindles",
            "user",
            "the mechanism",
        )
        assert "sleep" not in ids(result) and "ripples" in ids(result)
    assert "yes, no or maybe" in citewalk("runs", "mark", "last", "sleep", "perhaps").error(2)
    assert "neither the run nor" in citewalk("runs", "mark", "last", "unknown", "yes").error(1)


def test_resume_searches_on_from_a_paper_that_was_never_reached(own_library):
    import_papers(own_library, {"id": "rust", "title": "Pitting corrosion of steel by chloride"})
    assert not {"steel", "rust"} & set(ids(search(QUERY, own_library, "--top", 50)))
    mark("steel", "yes")
    assert {"steel", "rust"} <= set(ids(runs("resume", "last", "--top", 50)))


def test_marks_teach_the_ranking():
    first = api.find_papers("language models", demo=True, max_papers=0)
    run = api.open_run(first.run)
    *marked, left = [paper for paper in first.candidates if "quantiz" in paper.title.lower()][:6]
    for paper in marked:
        run.mark(paper.id, "yes")
    before, after = (
        [paper.id for paper in result.candidates if not paper.mark].index(left.id)
        for result in (run.result(), run.resume())
    )
    assert after < 8 < before


def test_resuming_after_the_budget_repeats_no_judgement(library, judged):
    search(QUERY, library, "--max-papers", 3)
    assert len(judged) == 3
    assert runs("resume", "last")["counts"]["judged"] == 6 == len(set(judged)) == len(judged)


def test_a_run_out_of_time_says_so_and_resumes(library):
    assert search(QUERY, library, "--max-seconds", 0.001)["state"] == "out of budget"
    assert ids(runs("resume", "last")) == ids(search(QUERY, library))


def test_seeds_are_known_and_need_no_query(library, tmp_path):
    (tmp_path / "mine.bib").write_text(
        "@article{a, title={Sleep loss and memory consolidation in pilots}, year=2011}"
    )
    seeds = ("--like", "doi:10.5555/sleep.1", "--like", tmp_path / "mine.bib")
    result = citewalk("search", *seeds, "--library", library, "--format", "json").json
    assert [("known" in paper["flags"]) for paper in result["papers"][:3]] == [True, True, False]
    assert "mice" in ids(result)
    assert "neither a file" in citewalk("search", "--like", "typo.bib", "--library", library).error(
        1
    )


def test_checked_papers_are_no_seeds_and_are_counted(library, tmp_path):
    (tmp_path / "known.csv").write_text(
        "title\nCorrosion of stainless steel in seawater\n"
        "Sleep loss disrupts memory consolidation in mice\n"
    )
    options = ("--check", tmp_path / "known.csv", "--like", "steel")
    result = search(QUERY, library, *options)
    assert {c["id"]: c["selected"] for c in result["check"]} == {"steel": False, "mice": True}
    assert "found 1 of your 2 known papers" in citewalk("runs", "show", "last").err
    mark("steel", "yes")
    assert [bool(paper["rank"]) for paper in runs("resume", "last")["check"]] == [False, True]


def test_a_mark_outranks_a_filter(library):
    assert "survey" not in ids(search(QUERY, library, "--type", "articles"))
    mark("survey", "yes")
    assert ids(runs("show", "last"))[0] == "survey"


def test_a_whole_library_is_screened_and_takes_its_export_back_as_decisions(library, tmp_path):
    result = search(QUERY, library, "--screen", "--top", 50)
    assert result["counts"]["found"] == result["counts"]["judged"] == 12
    exported = citewalk("runs", "show", "last", "--top", 50, "--format", "csv").out
    rows = list(csv.DictReader(io.StringIO(exported.lstrip("\ufeff"))))
    for row in rows:
        row["mark"] = "include" if "steel" in row["title"] else "exclude"
    with (tmp_path / "decided.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0].keys(), delimiter=";")
        writer.writeheader()
        writer.writerows(rows)
    mark("--file", tmp_path / "decided.csv")
    assert ids(runs("show", "last")) == ["steel"]


def test_why_names_the_stage_at_which_a_paper_was_lost(library):
    search(f"{QUERY}, no surveys", library, "--before", "2023", "--max-papers", 5)
    stages = {
        "A paper that nobody wrote": "in no source",
        "Cortical slow waves": "outside the dates",
        "steel": "never reached",
        "spindles": "unjudged",
        "survey": "rejected",
        "https://doi.org/10.5555/sleep.1": "selected",
    }
    assert {paper: runs("why", "last", paper)["stage"] for paper in stages} == stages
    assert "Excluded: surveys" in citewalk("runs", "why", "last", "survey").out


def test_update_shows_only_new_papers_and_keeps_marks(own_library):
    search(QUERY, own_library)
    mark("mice", "no")
    import_papers(own_library, {"id": "new", "title": "Sleep boosts memory consolidation in bees"})
    assert ids(runs("update", "last")) == ["new"]
    assert ids(runs("update", "last")) == []
    everything = runs("show", "last", "--top", 50)["papers"]
    assert {p["id"]: p["mark"] for p in everything if p["id"] in ("mice", "new")} == {
        "mice": "no",
        "new": None,
    }


def test_the_report_gives_the_queries_and_counts_that_add_up(library):
    result = search(QUERY, library, "--max-papers", 6, "--language", "en")
    mark("sleep", "no", "--note", "too small | underpowered")
    mark("steel", "yes")
    report = citewalk("runs", "report", "last").out
    n = {
        name: int(number) for name, number in re.findall(r"^\| ([^|]+) \| (\d+) \|$", report, re.M)
    }
    assert n["Identified"] == sum(count for name, count in n.items() if name.startswith("Records"))
    removed = n["Duplicates removed"] + n["Removed by filters"] + n["Not screened"]
    assert n["Identified"] - removed == n["Screened"] == 7
    assert (
        n["Screened"] == n["Included"] + n["Excluded by the user"] + n["Excluded by the Selector"]
    )
    assert (n["Excluded by the user"], n["Included by the user"], n["Removed by filters"]) == (
        1,
        1,
        1,
    )
    assert n["Included"] == len(result["papers"])
    assert f"| {QUERY} | library" in report and "ms-marco" in report
    assert r"too small \| underpowered" in report


def test_judging_nothing_holds_for_one_resume(library):
    search(QUERY, library, "--max-papers", 2)
    assert runs("resume", "last", "--max-papers", 0)["counts"]["judged"] == 2
    assert runs("resume", "last")["counts"]["judged"] > 2


def test_a_quick_run_goes_on_at_normal_effort(library):
    def searches(result):
        return {step.get("query") for paper in result["papers"] for step in paper["found_by"]}

    first = search(QUERY, library, "--effort", "quick", "--top", 20)
    assert searches(runs("resume", "last", "--top", 20)) > searches(first)


def test_a_seed_passes_the_filters(library):
    assert "spindles" in ids(search(QUERY, library, "--like", "spindles", "--after", "2019"))
