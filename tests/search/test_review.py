import csv
import io
import sqlite3
from contextlib import closing

import pytest
from commands import citewalk, ids, import_papers, search

import citewalk as api
from citewalk.search.selecting.shortlist import Shortlist

QUERY = "how sleep affects memory consolidation"


def runs(command, *arguments):
    return citewalk("runs", command, *arguments, "--format", "json").json


def mark(*arguments):
    assert citewalk("runs", "mark", "last", *arguments).status == 0


@pytest.fixture
def judged(monkeypatch):
    """The ids that the real Selector is asked about, in order."""
    asked, judge = [], Shortlist.judge

    async def recording(self, request, papers):
        asked.extend(paper.id for paper in papers)
        return await judge(self, request, papers)

    monkeypatch.setattr(Shortlist, "judge", recording)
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


def test_a_file_s_own_id_names_a_paper_everywhere(own_library):
    import_papers(own_library, {"id": "p3", "title": "Dreams"}, {"id": "Li 2020", "title": "Rest"})
    result = search(QUERY, own_library, "--like", "p3", "--check", "Li 2020", "--max-papers", 0)
    assert ids(result) == ["p3"] and [paper["title"] for paper in result["check"]] == ["Rest"]
    assert runs("why", "last", "Li 2020")["stage"] == "never reached"


def test_a_screening_finds_the_checked_papers(library):
    [paper] = search(QUERY, library, "--screen", "--check", "steel", "--max-papers", 0)["check"]
    assert paper["rank"]


def test_why_takes_the_start_of_a_title_and_offers_the_nearest(library):
    search(QUERY, library, "--max-papers", 0)
    assert runs("why", "last", "thalamic Spindles")["id"] == "spindles"
    assert "(steel)" in runs("why", "last", "stainless steel corrosion")["advice"]
    assert "(mice)" in citewalk("runs", "mark", "last", "sleep loss in mice", "no").error(1)


def test_runs_follow_a_library_that_has_moved(own_library, tmp_path):
    search(QUERY, own_library, "--max-papers", 0)
    moved = own_library.rename(tmp_path / "moved")
    assert "runs relink" in citewalk("runs", "resume", "last").error(1)
    import_papers(tmp_path / "other", {"id": "sleep", "title": "Bridges of Paris"})
    assert "lacks most" in citewalk("runs", "relink", "last", "--library", tmp_path / "other").err
    assert citewalk("runs", "relink", "last", "--library", moved).status == 0
    assert runs("resume", "last", "--max-papers", 1)["counts"]["judged"] == 1


def test_a_verdict_on_a_title_is_made_again_when_the_abstract_arrives(own_library):
    def bare(result):
        return next(paper for paper in result["papers"] if paper["id"] == "bare")

    before = bare(search(QUERY, own_library, "--top", 20))
    assert "title alone" in before["reason"]
    import_papers(own_library, {"id": "bare", "title": before["title"], "abstract": "We slept."})
    runs("update", "last")
    assert bare(runs("show", "last", "--top", 20))["quote"] == "We slept."


def test_searching_on_says_what_is_new(own_library):
    assert search(QUERY, own_library, "--max-papers", 1)["news"] is None
    import_papers(own_library, {"id": "rust", "title": "Pitting corrosion of steel by chloride"})
    mark("steel", "yes")
    result = runs("resume", "last", "--top", 50, "--max-papers", 20)
    flagged = {
        flag: [paper["id"] for paper in result["papers"] if flag in paper["flags"]]
        for flag in ("new", "newly selected")
    }
    assert flagged["new"] == ["rust"] and "steel" not in flagged["newly selected"] != []
    assert result["news"] == {"found": 1, "selected": len(flagged["newly selected"])}


def test_a_search_that_is_killed_at_any_step_resumes_to_the_same_list(home, monkeypatch, tmp_path):
    """Each copy of the store is what a kill -9 just after that step would leave."""
    stores = []

    def copy_store(_):
        stores.append(tmp_path / f"{len(stores)}.db")
        with (
            closing(sqlite3.connect(home / "runs.db")) as live,
            closing(sqlite3.connect(stores[-1])) as copy,
        ):
            live.backup(copy)

    def listed(result):
        return [(p.id, p.judgement, round(p.score, 6)) for p in result.candidates]

    whole = api.find_papers("pruning training data", demo=True, max_papers=30, progress=copy_store)
    assert len(stores) > 6
    for store in stores[:-1]:
        store.replace(home / "runs.db")
        assert listed(api.open_run("last").resume()) == listed(whole), store.name


def test_results_are_short_in_a_notebook_and_any_list_exports(library):
    result = api.find_papers(QUERY, library=library, top=5, max_papers=0)
    assert len(repr(result).splitlines()) == 6 and len(repr(result.candidates)) < 2000
    assert result._repr_html_().count("<tr>") == 5
    mixed = [result.papers[1], result.papers[0].paper]
    assert (
        api.export(mixed, "ris").count("TY  -") == api.export(mixed, "markdown").count("## ") == 2
    )
    run = api.open_run(result.run)
    for wrong in (
        lambda: run.mark("sleep", True),
        lambda: run.mark(7, "yes"),
        lambda: run.result(top="3"),
        lambda: run.resume(max_papers=1.5),
        lambda: api.export("sleep", "ris"),
        lambda: api.find_papers(QUERY, library=library, depth="2"),
        lambda: api.find_papers(QUERY, library=library, must=[1]),
        lambda: api.find_papers(QUERY, libary=library),
        lambda: api.ask(["Why?"], library=library),
    ):
        with pytest.raises(api.UsageError):
            wrong()
