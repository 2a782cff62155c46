"""What holds for a library on OpenSearch alone.

conda-forge's build has neither the security plugin nor k-NN, so a gateway in front of the real
node supplies TLS and a login, and plays the part of k-NN.
"""

import base64
import itertools
import json
import secrets
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import numpy as np
import pytest
import trustme
from commands import citewalk, ids, import_papers, write_jsonl
from library.checks import found
from library.nodes import free_port

pytestmark = pytest.mark.opensearch
LOGIN = "Basic " + base64.b64encode("ada:pass:wörd".encode()).decode()
HEART = {"id": "heart", "title": "Myocardial infarction", "published": "2020"}


class Gateway(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Authorization") != LOGIN:
            status, content = 401, b"Unauthorized"
        else:
            status, content = self.server.gate(self.command, self.path, body) or self.ask(body)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = relay

    def ask(self, body):
        reply = self.server.node.request(self.command, self.path, content=body)
        return reply.status_code, reply.content

    def log_message(self, *_):
        pass


@pytest.fixture
def gateway(node, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    for name, value in {
        "USER": "ada",
        "PASSWORD": "pass:wörd",
        "CA_FILE": tmp_path / "ca.pem",
    }.items():
        monkeypatch.setenv(f"CITEWALK_OPENSEARCH_{name}", str(value))
    headers = {"Content-Type": "application/json"}
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Gateway) as server,
        httpx2.Client(base_url=node.url, headers=headers, trust_env=False, timeout=60) as client,
    ):
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.node, server.gate = client, lambda *_: None
        server.library = f"https://127.0.0.1:{server.server_port}/{secrets.token_hex(4)}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_tls_and_a_login_that_is_never_stored(gateway, home, monkeypatch):
    import_papers(gateway.library, HEART)
    assert ids(found("infarction", gateway.library)) == ["heart"]
    assert not any("wörd".encode() in file.read_bytes() for file in home.glob("*.db*"))
    command = ("search", "infarction", "--library", gateway.library)
    monkeypatch.setenv("CITEWALK_OPENSEARCH_PASSWORD", "wrong")
    assert "refused the login" in citewalk(*command).error(1)
    monkeypatch.delenv("CITEWALK_OPENSEARCH_CA_FILE")
    assert "No secure connection" in citewalk(*command).error(1)


def test_with_knn_a_paper_that_shares_no_word_is_found(gateway):
    rows, mapped = {}, {}

    def plugin(method, path, body):
        lines = [json.loads(line) for line in body.splitlines()]
        if path.startswith("/_cat/plugins"):
            return 200, b'[{"component": "opensearch-knn"}]'
        if method == "PUT" and "settings" in lines[0]:
            assert lines[0]["settings"]["index"].pop("knn") is True
            return 200, gateway.node.put(path, json=lines[0]).content
        if method == "PUT" and path.endswith("/_mapping"):
            mapped.update(lines[0]["properties"])
            return 200, b"{}"
        for action, line in itertools.pairwise(lines):
            if "update" in action:
                rows[action["update"]["_id"]] = line["doc"]["knn_384"]
        if lines and (knn := lines[-1].get("query", {}).get("knn")):
            wanted = knn["knn_384"]
            assert all(type(x) is int and abs(x) < 128 for x in wanted["vector"])
            near = [key for key, row in rows.items() if np.dot(row, wanted["vector"]) > 60_000]
            lines[-1]["query"] = {
                "bool": {"must": {"ids": {"values": near}}, "filter": wanted["filter"]}
            }
            text = "".join(json.dumps(line) + "\n" for line in lines)
            return 200, gateway.node.post(path, content=text).content
        return None

    gateway.gate = plugin
    older = HEART | {"id": "older", "published": "1990"}
    import_papers(gateway.library, HEART, older, {"id": "lava", "title": "Basalt"}, vectors=True)
    assert mapped["knn_384"]["type"] == "knn_vector"
    assert ids(found("heart attack since 2000", gateway.library)) == ["heart"]


def test_a_busy_cluster_is_waited_for_and_a_missing_shard_is_no_empty_result(gateway, monkeypatch):
    refusals = [(429, b"{}"), (503, b"{}")]
    gateway.gate = lambda _, path, body: b"infarct" in body and refusals and refusals.pop()
    assert import_papers(gateway.library, HEART)["added"] == 1
    assert not refusals
    partial = {"timed_out": False, "_shards": {"total": 2, "successful": 1}, "hits": {"hits": []}}
    reply = 200, json.dumps({"responses": [partial]}).encode()
    gateway.gate = lambda _, path, body: b"minimum_should_match" in body and reply
    monkeypatch.setenv("CITEWALK_OPENSEARCH_PATIENCE_SECONDS", "0.2")
    ran = citewalk("search", "infarction", "--library", gateway.library)
    assert "library (partial)" in ran.err
    assert "some shards did not answer" in ran.err


def test_a_dead_node_is_passed_over_or_named(node):
    dead, alive = f"127.0.0.1:{free_port()}", node.url.removeprefix("http://")
    import_papers(library := f"http://{dead},{alive}/two-nodes", HEART)
    assert ids(found("infarction", library)) == ["heart"]
    assert "Can't reach" in citewalk("search", "x y", "--library", f"http://{dead}/x").error(1)


@pytest.mark.parametrize(
    ("about", "cause"), [({}, "something else"), ({"citewalk": 99}, "newer citewalk")]
)
def test_another_index_is_left_alone(node, tmp_path, about, cause):
    node.ask("PUT", f"/{(name := secrets.token_hex(4))}", {"mappings": {"_meta": about}})
    file = write_jsonl(tmp_path / "papers.jsonl", [HEART])
    assert cause in citewalk("import", file, "--library", f"{node.url}/{name}").error(1)
    assert node.ask("GET", f"/{name}/_count")["count"] == 0


@pytest.mark.parametrize("tail", ["1", "1/*", "1/a/b", "1/_all", "1/a?x=1", "99999/a"])
def test_an_address_names_just_one_index(tail):
    assert "http://HOST:9200/NAME" in citewalk(
        "search", "x y", "--library", f"http://127.0.0.1:{tail}"
    ).error(2)


def test_an_address_holds_no_password():
    line = citewalk("search", "x y", "--library", "http://ada:secret@127.0.0.1:1/a").error(2)
    assert "CITEWALK_OPENSEARCH_PASSWORD" in line
    assert "secret" not in line
