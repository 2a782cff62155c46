import gzip
import re

import pytest
from agents.scripted import PAPERS, make_library, write_lines
from commands import citewalk, search
from web.serving import REQUEST, TOKEN, body_of, refusal

from citewalk.web import limits


def test_only_a_loopback_name_and_the_pages_own_origin_are_served(api):
    port = api.url.rpartition(":")[2]
    for host in ("localhost", f"LOCALHOST:{port}", f"[::1]:{port}", "[::1]"):
        assert api.get("/api/runs", headers={"Host": host}).status_code == 200
    for host in ("rebound.test", f"localhost.test:{port}", f"127.0.0.1.test:{port}", ""):
        for path in ("/", "/api/runs"):
            assert "localhost" in refusal(api.get(path, headers={"Host": host}), 403)
    for foreign in (
        {"Origin": "http://other.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        started = api.post("/api/runs", json={"query": REQUEST}, headers=foreign)
        assert "other sites" in refusal(started, 403)
        assert api.get("/api/runs", headers=foreign).status_code == 403
    assert body_of(api.get("/api/runs", headers={"Origin": api.url})) == []
    page = api.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert (
        page.status_code == 200 and "default-src 'self'" in page.headers["content-security-policy"]
    )


def test_with_a_token_every_route_needs_it(serve, owls):
    api = serve(library=owls, token=TOKEN)
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    paths = body_of(api.get("/openapi.json", headers=bearer))["paths"]
    for path, methods in paths.items():
        for method in methods:
            assert "token" in refusal(api.request(method, path.replace("{run}", "last")), 401)
    for wrong in (f"Bearer {TOKEN}x", "Bearer", TOKEN, "Basic !", b"Bearer \xe9", b"Basic \xe9"):
        assert api.get("/api/runs", headers={"Authorization": wrong}).status_code == 401
    assert api.get("/api/runs", headers=bearer | {"Host": "lab.test"}).status_code == 200
    assert api.get("/api/runs", headers=bearer | {"Origin": "http://a.test"}).status_code == 403
    assert api.post("/retrieve", json={"queries": []}, auth=("trainer", TOKEN)).status_code == 200


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--host", "0.0.0.0"], "needs a token"),
        (["--host", ""], "needs a token"),
        (["--token", "short"], "16 or more"),
        (["--model", "gpt"], "names no model"),
        (["--source", "nowhere"], "no source"),
        (["--max-tokens", "9"], "needs a model"),
    ],
)
def test_wrong_usage_is_refused_before_anything_listens(options, cause):
    assert cause in citewalk("serve", "--demo", *options).error(2)


def test_a_taken_port_and_a_folder_of_other_things_are_named(api, tmp_path):
    port = api.url.rpartition(":")[2]
    assert "Choose another --port" in citewalk("serve", "--demo", "--port", port).error(1)
    (tmp_path / "thesis.tex").touch()
    assert "no library" in citewalk("serve", "--library", tmp_path, "--port", 0).error(1)


def test_no_request_names_a_path_an_address_or_a_model(api, server, tmp_path):
    private = write_lines(tmp_path / "private.jsonl", [{"title": "Unpublished owl results"}])
    for seed in (str(private), private.as_uri(), server.url):
        assert "None of the given" in refusal(api.post("/api/runs", json={"like": [seed]}), 409)
    for name, value in {"library": tmp_path, "model": "openai:x", "base_url": server.url}.items():
        for path, text in {"/api/runs": "query", "/api/answers": "question"}.items():
            assert name in refusal(api.post(path, json={text: REQUEST, name: str(value)}), 422)
    live = api.post("/api/runs", json={"query": REQUEST, "sources": ["arxiv"]})
    assert "without live services" in refusal(live, 400)
    assert api.get("/static/%2e%2e/guard.py").status_code == 404
    assert server.requests == []


def test_a_stored_run_opens_nothing_that_the_server_was_not_given(
    api, owls, server, standin, tmp_path
):
    other = search(REQUEST, make_library(tmp_path, PAPERS), "--depth", 0)["run"]
    with_model = search(REQUEST, owls, *server.options)["run"]
    live = search(REQUEST, owls, "--source", "pubmed", "--depth", 0)["run"]
    calls = len(server.requests), len(standin.sent_to("pubmed"))
    for run, cause in {other: "another library", with_model: "model", live: "pubmed"}.items():
        assert cause in api.result(run)["cannot_resume"]
        assert cause in refusal(api.post(f"/api/runs/{run}/resume"), 409)
        assert api.mark(run, "barn", "yes").status_code == 204
    for run in (other, live):
        assert refusal(api.get(f"/api/runs/{run}/why", params={"paper": "cochlea"}), 409)
        assert refusal(api.mark(run, "cochlea", "yes"), 409)
    assert (len(server.requests), len(standin.sent_to("pubmed"))) == calls


def test_an_upload_reaches_no_other_file(serve, empty_library, tmp_path):
    api = serve(library=empty_library)
    private, target = tmp_path / "private.txt", tmp_path / "written.jsonl"
    private.write_text("unpublished", encoding="utf-8")
    article = (
        f'<!DOCTYPE article [<!ENTITY e SYSTEM "{private.as_uri()}">]><article><front>'
        "<article-meta><title-group><article-title>Owls &e; hunt</article-title></title-group>"
        "</article-meta></front></article>"
    )
    assert "unpublished" not in api.upload("seeds", "a.xml", article).text
    assert body_of(api.upload("imports", str(target), '{"title": "Owls"}'))["added"] == 1
    assert not target.exists()


def test_bodies_past_their_limits_are_refused(monkeypatch, serve, empty_library):
    for name in ("REQUEST_BYTES", "UPLOAD_BYTES", "UNPACKED_BYTES"):
        monkeypatch.setattr(limits, name, 10_000 if name == "REQUEST_BYTES" else 1_000_000)
    api = serve(library=empty_library)
    as_json = {"Content-Type": "application/json"}
    for body in (b" " * 10_001, iter([b" " * 6_000] * 2)):
        assert "0.01 MB" in refusal(api.post("/api/runs", content=body, headers=as_json), 413)
    assert refusal(api.post("/api/runs", content="[" * 9_000, headers=as_json), 400)
    rows = b'{"title": "Owls"}\n' * 60_000
    assert re.search("over 1 MB.*import", refusal(api.upload("imports", "a", iter([rows])), 413))
    assert "unpacks" in refusal(api.upload("imports", "a.gz", gzip.compress(rows)), 413)
    assert "over 500 papers" in refusal(api.upload("seeds", "a.jsonl", rows[:18_000]), 400)
    assert body_of(api.get("/api/server"))["library"]["papers"] == 0
