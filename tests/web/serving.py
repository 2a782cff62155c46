"""A real server on a free loopback port, and a client that speaks to it."""

import json
import re
import threading
from concurrent.futures import Future
from contextlib import contextmanager

import httpx2

from citewalk.web import server

REQUEST = "how owls hunt"
TOKEN = "a-token-for-the-tests"


class Client(httpx2.Client):
    def __init__(self, url, **options):
        super().__init__(base_url=url, timeout=120, trust_env=False, **options)
        self.url = url

    def start(self, query=REQUEST, **options):
        return body_of(self.post("/api/runs", json={"query": query, **options}), 201)["run"]

    def events(self, run, **headers):
        """Waits for the run's end. Each event is a dict of its fields."""
        text = self.get(f"/api/runs/{run}/events", headers=headers).text
        events = [dict(re.findall(r"(\w+): (.*)", block)) for block in text.split("\n\n")]
        return [event | json.loads(event["data"]) for event in events if event]

    def result(self, run):
        return body_of(self.get(f"/api/runs/{run}", params={"top": 10_000}))

    def finished(self, run):
        self.events(run)
        return self.result(run)

    def search(self, query=REQUEST, **options):
        return self.finished(self.start(query, **options))

    def mark(self, run, paper, verdict, note=""):
        mark = {"paper": paper, "verdict": verdict, "note": note}
        return self.post(f"/api/runs/{run}/marks", json=mark)

    def upload(self, route, name, content):
        return self.post(f"/api/{route}", params={"name": name}, content=content)


def body_of(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


def refusal(response, status):
    detail = body_of(response, status)["detail"]
    assert "\n" not in detail
    return detail


def paper(result, id):
    return next(paper for paper in result["papers"] if paper["id"] == id)


@contextmanager
def running(options, port=0, **more):
    started = Future()

    def serve():
        try:
            server.serve(options, listener, ready=started.set_result, **more)
        except Exception as error:
            started.set_exception(error)

    with server.listen("127.0.0.1", port, more.get("token", "")) as listener:
        url = server.address_of(listener)
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        instance = started.result()
        try:
            with Client(url) as client:
                client.get("/")
                yield client
        finally:
            instance.should_exit = True
            thread.join()


class Gate:
    """Holds the scripted model's verdicts back, so that a run stays in the middle of its work."""

    def __init__(self, model):
        self.reached, self._open = threading.Event(), threading.Event()
        verdict = model.replies["select"]

        def held(_):
            self.reached.set()
            self._open.wait()
            return verdict

        model.replies["select"] = held
        model.handle_error = lambda *_: None  # a stopped run hangs up on it

    def wait(self):
        assert self.reached.wait(60)

    def open(self):
        self._open.set()

    def close(self):
        self._open.clear()
