import csv
import io
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from agents.scripted import Raw
from commands import citewalk, citewalk_process, ids, search
from web.serving import REQUEST, Client, body_of, paper, refusal

from citewalk.web import limits


def test_a_search_gives_what_the_command_line_gives(api, owls):
    served = api.search(must_not=["captive"], before="2022-06")
    printed = search(REQUEST, owls, "--must-not", "captive", "--before", "2022-06", "--top", 100)
    assert served["papers"] == printed["papers"] != []
    assert printed.keys() < served.keys()
    listed = body_of(api.get("/api/runs"))
    assert [run["run"] for run in listed] == [printed["run"], served["run"]]
    selected = body_of(api.get(f"/api/runs/{served['run']}"))["papers"]
    assert selected == [each for each in served["papers"] if each["judgement"] == "yes"]


def test_events_are_replayed_from_any_point_and_end_with_the_state(api):
    run = api.start()
    *steps, end = api.events(run)
    assert steps[0]["message"].startswith("Searching for")
    assert (end["event"], end["state"]) == ("end", "finished")
    assert api.events(run, **{"Last-Event-ID": steps[1]["id"]}) == [*steps[2:], end]


def test_papers_come_before_any_verdict_and_a_stopped_run_resumes(slow_api, gate):
    run = slow_api.start()
    gate.wait()
    early = slow_api.result(run)
    assert early["state"] == "running" and early["counts"]["judged"] == 0 and early["papers"]
    assert "still going" in refusal(slow_api.post(f"/api/runs/{run}/resume"), 409)
    assert slow_api.mark(run, "barn", "no").status_code == 204
    assert body_of(slow_api.post(f"/api/runs/{run}/stop"))["state"] == "interrupted"
    gate.open()
    body_of(slow_api.post(f"/api/runs/{run}/resume"), 202)
    result = slow_api.finished(run)
    assert result["state"] == "finished" and paper(result, "barn")["mark"] == "no"
    assert paper(result, "survey")["judged_by"] == "openai:scripted"


def test_marks_are_stored_taken_back_and_searched_on_from(api):
    result = api.search(depth=0)
    run, before = result["run"], paper(result, "barn")
    api.mark(run, "Barn owls hunt voles in darkness", "no", "Wrong  species")
    marked = paper(citewalk("runs", "show", run, "--top", 99, "--format", "json").json, "barn")
    assert (marked["judgement"], marked["note"]) == ("no", "Wrong species")
    api.mark(run, "barn", None, "")
    assert paper(api.result(run), "barn") == before

    def why(name):
        return body_of(api.get(f"/api/runs/{run}/why", params={"paper": name}))["stage"]

    assert (why("The avian cochlea"), why("Unwritten paper")) == ("never reached", "in no source")
    assert "neither the run nor" in refusal(api.mark(run, "Unwritten paper", "yes"), 409)
    api.mark(run, "cochlea", "yes")
    assert why("cochlea") == "selected"
    body_of(api.post(f"/api/runs/{run}/resume"), 202)
    assert ids(api.finished(run))[0] == "cochlea"


def test_seeds_may_be_names_or_whole_papers(api):
    draft = {"title": "My draft on silent flight", "references": [{"id": "feathers"}]}
    result = api.search("", like=["survey", draft])
    seeds = [each["title"] for each in result["papers"] if "known" in each["flags"]]
    assert sorted(seeds) == ["A survey of how owls hunt", draft["title"]]
    assert draft["title"] in [step.get("title") for step in paper(result, "feathers")["found_by"]]


def test_export_holds_the_chosen_papers_in_their_order(api):
    run = api.search()["run"]

    def export(**wanted):
        return api.post(f"/api/runs/{run}/export", json=wanted)

    table = export(format="csv", papers=["trap", "barn"])
    rows = csv.DictReader(io.StringIO(table.text.lstrip("\ufeff")))
    assert [row["id"] for row in rows] == ["trap", "barn"]
    assert table.headers["content-disposition"] == f'attachment; filename="citewalk-{run}.csv"'
    assert export(format="bibtex").text == citewalk("runs", "show", run, "--format", "bibtex").out
    assert export(format="report").text == citewalk("runs", "report", run).out
    assert 'no paper "x"' in refusal(export(format="ris", papers=["x"]), 409)


def test_deleting_a_run_stops_it_first(slow_api, gate):
    run = slow_api.start()
    gate.wait()
    assert slow_api.delete(f"/api/runs/{run}").status_code == 204
    assert body_of(slow_api.get("/api/runs")) == []
    assert run in refusal(slow_api.get(f"/api/runs/{run}"), 404)


def test_bad_requests_are_refused_in_one_line_and_leave_no_run(api):
    for body, status, cause in [
        ({"query": " "}, 400, "empty"),
        ({"query": "owls", "before": "soon"}, 400, "not a clear date"),
        ({"query": "owls", "depth": 99}, 422, "depth: "),
        ({"query": "owls " * 5000}, 422, "query: "),
        ({"like": ["Unwritten paper"]}, 409, "None of the given papers"),
        ({"like": [{}]}, 400, "seed"),
    ]:
        assert cause in refusal(api.post("/api/runs", json=body), status)
    assert "must be JSON" in refusal(api.post("/api/runs", content="owls"), 422)
    assert body_of(api.get("/api/runs")) == []


def test_a_question_is_answered_by_the_reader_or_the_servers_model(api, serve, owls, server):
    question = {"question": "What is the main prey of barn owls?"}
    answer = body_of(api.post("/api/answers", json=question))
    assert "field vole" in answer["answer"] and answer["evidence"][0]["id"] == "barn"
    assert body_of(api.post("/api/answers", json=question | {"before": "2015"}))["answer"] is None
    server.replies["ask"] = "<answer>field vole</answer>"
    with_model = serve(library=owls, model="openai:scripted", base_url=server.url)
    assert (
        body_of(with_model.post("/api/answers", json=question))["answered_by"] == "openai:scripted"
    )
    server.gate = lambda _: Raw({"error": {"message": "Wrong key"}}, 401)
    assert refusal(with_model.post("/api/answers", json={"question": "Where do owls roost?"}), 502)


def test_an_outage_is_shown_and_every_source_down_fails_the_run(serve, standin):
    api = serve(sources=("europepmc", "pubmed"))
    standin.faults["europepmc"] = "down"
    topic = {"query": "sleep deprivation and memory", "depth": 0, "max_papers": 2}
    result = api.search(**topic)
    assert [source["status"] for source in result["sources"]] == ["failed", "ok"]
    assert result["state"] == "finished" and result["papers"]
    failed = api.search(**topic, sources=["europepmc"])
    assert failed["state"] == "failed" and "No source answered" in failed["activity"]
    assert "needs a library" in refusal(api.post("/retrieve", json={"queries": []}), 409)


def test_eight_searches_at_once_give_what_they_give_alone(serve, monkeypatch, tmp_path):
    topics = ["data pruning", "dense retrieval", "quantization", "tool use", "emicizumab dosing"]
    topics += ["scaling laws", "chain of thought", "factor VIII antibodies"]

    def outcome(api, topic):
        result = api.search(topic, max_papers=4)
        return result["state"], result["papers"]

    busy = serve(demo=True)
    with ThreadPoolExecutor(8) as threads:
        together = list(threads.map(outcome, [busy] * 8, topics))
    monkeypatch.setenv("CITEWALK_HOME", str(tmp_path / "no cached scores"))
    quiet = serve(demo=True)
    assert together == [outcome(quiet, topic) for topic in topics]
    assert {state for state, _ in together} == {"finished"}


def test_runs_past_the_limit_are_refused_until_one_ends(monkeypatch, serve, owls, server, gate):
    monkeypatch.setattr(limits, "RUNS", 2)
    api = serve(library=owls, selector_model="openai:scripted", base_url=server.url)
    first, _ = api.start(), api.start()
    refused = api.post("/api/runs", json={"query": REQUEST})
    assert "the limit is 2" in refusal(refused, 429) and refused.headers["retry-after"]
    api.post(f"/api/runs/{first}/stop")
    assert api.start()


@contextmanager
def serving_process(*options):
    with citewalk_process("serve", "--port", 0, *options) as process:
        try:
            address = next(filter(None, (re.search(r"http://\S+", x) for x in process.stderr)))
            with Client(address[0]) as api:
                yield process, api
        finally:
            process.kill()


def test_a_killed_server_resumes_its_run(owls, server, gate):
    options = ["--library", owls, "--selector-model", "openai:scripted", "--base-url", server.url]
    with serving_process(*options) as (_, api):
        run = api.start()
        gate.wait()
    gate.open()
    with serving_process(*options) as (_, api):
        assert api.result(run)["state"] == "interrupted"
        body_of(api.post(f"/api/runs/{run}/resume"), 202)
        resumed = api.finished(run)
        assert resumed["state"] == "finished" and resumed["papers"] == api.search()["papers"]


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C can't be sent to one process")
def test_ctrl_c_ends_the_streams_and_the_server_quietly(owls, server, gate):
    options = ["--library", owls, "--selector-model", "openai:scripted", "--base-url", server.url]
    with serving_process(*options) as (process, api):
        run = api.start()
        gate.wait()
        with api.stream("GET", f"/api/runs/{run}/events") as events:
            process.send_signal(signal.SIGINT)
            assert '"interrupted"' in events.read().decode()
        assert (process.wait(30), process.stderr.read()) == (0, "")


def test_notes_undo_and_the_bin_lose_nothing(api):
    run = api.search(max_papers=0)["run"]
    api.post(f"/api/runs/{run}/marks", json={"paper": "barn", "note": "voles"})
    for verdict in ("yes", "no"):
        api.post(f"/api/runs/{run}/marks", json={"paper": "barn", "verdict": verdict})
    undone = body_of(api.post(f"/api/runs/{run}/undo"))
    assert (undone["paper"], undone["mark"], undone["note"]) == ("barn", "yes", "voles")
    api.delete(f"/api/runs/{run}")
    assert body_of(api.post(f"/api/runs/{run}/restore"))["marks"] == 1
    assert paper(api.result(run), "barn")["note"] == "voles"
    assert ["survey", "ears"] in body_of(api.get(f"/api/runs/{run}/links"))["links"]


def test_a_folder_that_does_not_exist_becomes_a_library(serve, tmp_path):
    assert body_of(serve(library=tmp_path / "new").get("/api/server"))["library"]["papers"] == 0
