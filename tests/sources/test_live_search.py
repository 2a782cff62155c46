"""Whole searches and `doctor`, from the command line, through the stand-in."""

import socket

import pytest
from commands import citewalk, ids
from sources import corpus
from sources.corpus import ARXIV_CLASSIC, MEDICAL_CLASSIC, id_of
from sources.standin.server import FAULTS, SERVICES
from sources.standin.wire import as_json

from citewalk.sources import http

KEYLESS = ("europepmc", "arxiv", "openalex", "pubmed")


def search(query, *options):
    return citewalk("search", query, "--format", "json", "--top", 200, "--max-papers", 3, *options)


def statuses(ran):
    return {source["name"]: source["status"] for source in ran.json["sources"]}


@pytest.fixture
def no_network(monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name in SERVICES:
            address = f"http://127.0.0.1:{closed.getsockname()[1]}/{name}"
            monkeypatch.setenv(f"CITEWALK_{name.upper()}_URL", address)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield


def test_the_default_search_needs_no_key_and_its_repeat_sends_nothing(standin):
    ran = search("sleep deprivation and memory")
    found = ids(ran.json)
    assert statuses(ran) == dict.fromkeys(KEYLESS, "ok")
    assert set(found) >= {*map(id_of, corpus.SLEEP), id_of(MEDICAL_CLASSIC)}
    titles = [paper["title"].rstrip(".") for paper in ran.json["papers"]]
    assert len(set(titles)) == len(titles) and id_of(corpus.ERRATUM) not in found
    assert [p["id"] for p in ran.json["papers"] if "retracted" in p["flags"]] == [
        id_of(corpus.RETRACTED)
    ]
    sent = len(standin.requests)
    assert ids(search("sleep deprivation and memory").json) == found
    assert len(standin.requests) == sent
    assert not standin.sent_to("semantic_scholar")


def test_sections_of_arxiv_pages_lead_to_papers_that_no_search_finds(standin):
    def classic(*options):
        papers = search("origins of pruning", "--source", "arxiv", *options).json["papers"]
        return [paper for paper in papers if paper["id"] == id_of(ARXIV_CLASSIC)]

    assert not classic("--depth", 0)
    assert "2.1 Origins" in str(classic()[0]["found_by"])


def test_a_missing_abstract_comes_from_another_service(standin):
    def abstract(*sources):
        options = [part for name in sources for part in ("--source", name)]
        return search("openalex:W5", *options).json["papers"][0]["abstract"]

    assert not abstract("openalex")
    assert abstract("openalex", "pubmed") == corpus.paper(5).abstract


def test_a_title_that_services_give_to_different_works_is_no_seed(standin):
    title = corpus.paper(62).title
    assert citewalk("search", "--like", title, "--depth", 0, "--max-papers", 1).status == 0
    namesake = {"source": "MED", "id": "77", "title": title, "authorString": "Other A."}
    standin.script["europepmc"].append(
        as_json({"hitCount": 1, "resultList": {"result": [namesake]}})
    )
    assert "could be used" in citewalk("search", "--like", title.replace(" ", "-", 1)).error(1)


def test_a_library_and_a_service_combine(standin, tmp_path):
    (notes := tmp_path / "notes.jsonl").write_text(
        f'{{"id": "mine", "title": "Notes on saliency", "references": [{{"id": "{id_of(61)}"}}]}}',
        encoding="utf-8",
    )
    assert citewalk("import", notes, "--library", tmp_path / "own", "--no-vectors").status == 0
    assert ids(search("saliency", "--library", tmp_path / "own").json) == ["mine"]
    assert not standin.requests
    ran = search("saliency", "--library", tmp_path / "own", "--source", "arxiv", "--depth", 1)
    assert set(ids(ran.json)) >= {"mine", id_of(ARXIV_CLASSIC), id_of(61)}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("service", [*KEYLESS, "ar5iv"])
def test_one_broken_service_costs_a_warning_and_not_the_search(
    standin, monkeypatch, service, fault
):
    monkeypatch.setattr(http, "REPLY_SECONDS", 1.5 if fault == "hanging" else 15)
    standin.faults[service] = fault
    ran = search("machine learning", "--after", 2022, "--depth", int(service == "ar5iv"))
    name, status = ("arxiv", "partial") if service == "ar5iv" else (service, "failed")
    assert statuses(ran)[name] == status
    assert f"{name} ({status})" in ran.err
    assert set(ids(ran.json)) >= {id_of(47), id_of(63)}


def test_links_fail_over_to_the_next_service(standin):
    standin.faults["europepmc"] = "down"
    assert id_of(MEDICAL_CLASSIC) in ids(search("consolidation", "--depth", 1).json)


def test_a_hanging_service_leaves_a_time_limited_search_its_results(standin):
    standin.faults["arxiv"] = "hanging"
    ran = search("sepsis", "--max-seconds", 8, "--depth", 0)
    assert id_of(47) in ids(ran.json)
    assert "arxiv (failed): It was too slow" in ran.err


@pytest.mark.parametrize("request_", [["sleep"], ["arxiv:2101.00062"], ["--like", "pmid:9003"]])
def test_without_a_network_the_search_says_so(no_network, request_):
    line = citewalk("search", *request_).error(1)
    assert "No network" in line and "--library" in line and "--demo" in line


def test_every_source_down_is_a_failure(standin):
    assert "without a key" in search("sleep", "--source", "s2").error(1)


def test_a_verbatim_search_reports_how_it_was_read(standin):
    ran = search("sepsis[tiab] AND qqzz", "--verbatim", "--source", "pubmed")
    assert set(ids(ran.json)) == set(map(id_of, corpus.SEPSIS))
    report = 'pubmed reports 20 hits; 20 fetched. It ignored: qqzz. It read the query as: ("sepsis"'
    assert report in ran.err
    assert "Invalid query" in search("sepsis AND (", "--verbatim", "--source", "pubmed").error(1)


def test_a_boolean_query_filters_the_hits_of_services_and_says_so(standin):
    result = search("(sepsis OR qqzz) NOT sleep*").json
    assert set(ids(result)) == set(map(id_of, corpus.SEPSIS))
    assert result["hits"] is None
    assert any("--verbatim --source" in warning for warning in result["warnings"])
    assert ids(search("sepsis NOT sepsis[ti]").json) == []


def test_a_citation_filter_works_on_live_services(standin):
    every = search("sleep deprivation and memory").json["papers"]
    cited = id_of(MEDICAL_CLASSIC)
    citing = set(ids(search("", "--cites", cited).json))
    others = set(ids(search(f"sleep deprivation papers that do not cite {cited}").json))
    assert citing and citing <= {paper["id"] for paper in every}
    assert others and others.isdisjoint(citing)


def test_a_verbatim_search_is_sent_beside_seeds(standin):
    seed = id_of(corpus.SEPSIS[0])
    ran = search("sepsis[tiab]", "--verbatim", "--source", "pubmed", "--like", seed)
    assert "pubmed reports 20 hits" in ran.err


def rows(ran):
    return " ".join(ran.out.split())


def test_doctor_tries_everything_that_the_services_offer(standin, keys):
    ran = citewalk("doctor", "--thorough")
    assert ran.status == 0, ran.out
    assert rows(ran).count("lookup by id, lookup by title, references") == 5
    assert rows(ran).count("citing papers") == 4
    assert "judging ok" in rows(ran) and standin.key not in ran.out
    assert standin.credits <= 50


def test_doctor_names_each_fix(standin, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENALEX_API_KEY", "wrong")
    monkeypatch.setenv("CITEWALK_READER_MODEL", str(tmp_path))
    monkeypatch.setenv("HTTPS_PROXY", f"http://user:secret@{standin.address[7:]}")
    ran = citewalk("doctor")
    assert ran.status == 1
    for expected in (
        "pubmed ok",
        "Mend or unset OPENALEX_API_KEY",
        "answering failed",
        "proxy set",
    ):
        assert expected in rows(ran)
    assert "secret" not in ran.out and standin.credits == 0


def test_doctor_without_a_network(no_network):
    ran = citewalk("doctor", "--source", "arxiv")
    assert ran.status == 1 and "arxiv failed Can't connect to 127.0.0.1" in rows(ran)
