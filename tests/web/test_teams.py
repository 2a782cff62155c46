import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
from commands import search
from web.serving import REQUEST, Client, body_of, refusal
from web.test_runs import serving_process

import citewalk


def screener(api, run, name):
    token = body_of(api.post(f"/api/runs/{run}/screeners", json={"name": name}), 201)["token"]
    return Client(api.url, headers={"Authorization": f"Bearer {token}"})


def test_a_token_screens_one_review_blind_until_it_is_revoked(api, home):
    other, run = (api.search(max_papers=0)["run"] for _ in "12")
    with screener(api, run, "Ana") as ana, screener(api, run, "Ben") as ben:
        assert ana.mark(run, "barn", "no", "a secret").status_code == 204
        assert body_of(ana.get(f"/api/runs/{run}/marks"))["marks"]["barn"]["mark"] == "no"
        for viewer in (ben, api):
            assert body_of(viewer.get(f"/api/runs/{run}/marks"))["marks"] == {}
            exports = ({"format": format, "part": "all"} for format in ("json", "csv", "report"))
            seen = [viewer.post(f"/api/runs/{run}/export", json=each).text for each in exports]
            assert all("Barn owls" in text or "Methods" in text for text in seen)
            assert "secret" not in "".join(seen) + str(viewer.result(run))
        ben.mark(run, "barn", "yes")
        assert body_of(api.get(f"/api/runs/{run}/review"))["conflicts"] == 1
        assert [each["run"] for each in body_of(ben.get("/api/runs"))] == [run]
        for asked in (
            f"GET /api/runs/{other}",
            "GET /api/runs/last",
            f"DELETE /api/runs/{run}",
            "POST /api/runs",
            f"POST /api/runs/{run}/screeners",
            "GET /api/library/papers",
        ):
            assert "its own review" in refusal(ben.request(*asked.split()), 403)
        assert api.delete(f"/api/runs/{run}/screeners/ben").status_code == 204
        assert "revoked" in refusal(ben.get(f"/api/runs/{run}"), 401)
        token = ana.headers["authorization"].split()[1].encode()
    assert not any(token in file.read_bytes() for file in home.glob("runs.db*"))
    assert len(body_of(api.get(f"/api/runs/{run}/conflicts"))["conflicts"]) == 1


def test_no_acknowledged_decision_is_lost_when_the_server_is_killed(owls):
    run, enough = search(REQUEST, owls, "--max-papers", 0)["run"], threading.Barrier(6)

    def decide(client):
        with client:
            for number in itertools.count():
                try:
                    assert client.mark(run, "barn", "yes", str(number)).status_code == 204
                except httpx2.TransportError:
                    return set(map(str, range(number)))
                if number == 10:
                    enough.wait(60)
        return None

    with ThreadPoolExecutor(5) as threads, serving_process("--library", owls) as (_, api):
        acknowledged = {name: threads.submit(decide, screener(api, run, name)) for name in "ABCDE"}
        enough.wait(60)
        api.result(run)  # they are all at it again by the time that this is answered
    log = citewalk.open_run(run).load().ledger.log
    for name, notes in acknowledged.items():
        assert len(notes.result()) > 10
        assert notes.result() <= {each.note for each in log if each.screener == name}
