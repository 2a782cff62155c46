"""The HTTP policy that all services share."""

import asyncio
import logging
import os
import ssl
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

import pytest
import trustme
from sources import corpus
from sources.corpus import id_of
from sources.standin import Reply, StandIn
from sources.standin.wire import as_json

from citewalk.core.cache import DAY
from citewalk.core.errors import CitewalkError, SourceError
from citewalk.core.paper import Reference
from citewalk.core.source import Query, Scope
from citewalk.sources import http, live, pace
from citewalk.sources.settings import SourceSettings


def search(text="sleep", limit=10):
    return lambda source: source.search(Query(text), Scope(), limit)


def test_replies_are_cached_until_they_expire(ask, standin, monkeypatch):
    first = ask("europepmc", search())
    assert ask("europepmc", search()) == first
    assert len(standin.requests) == 1
    ask("europepmc", search(), fresh=True)
    assert len(standin.requests) == 2
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + DAY + 1)
    ask("europepmc", search())
    assert len(standin.requests) == 3


@pytest.mark.parametrize("fault", ["down", "throttling", "garbage"])
def test_retries_are_bounded_and_failures_are_not_cached(ask, standin, fault):
    standin.faults["europepmc"] = fault
    with pytest.raises(SourceError):
        ask("europepmc", search())
    assert len(standin.requests) == 3
    standin.faults.clear()
    assert ask("europepmc", search())


def test_a_passing_fault_is_retried_quietly_after_the_time_asked_for(ask, standin, capfd, caplog):
    standin.script["europepmc"].append(Reply(status=503, headers={"Retry-After": "5"}))
    assert ask("europepmc", search())
    first, second = standin.requests
    assert second.at - first.at >= 5 * pace.SECOND
    assert (capfd.readouterr(), caplog.records) == (("", ""), [])


@pytest.mark.parametrize(("fault", "requests"), [("down", 6), ("hanging", 1)])
def test_a_service_that_keeps_failing_is_given_up(ask, standin, monkeypatch, fault, requests):
    monkeypatch.setattr(http, "REPLY_SECONDS", 0.5 if fault == "hanging" else 15)
    standin.faults["europepmc"] = fault

    async def insist(source):
        for number in range(5):
            with pytest.raises(SourceError, match=r"HTTP 502|did not answer"):
                await search(f"word{number}")(source)

    ask("europepmc", insist)
    assert len(standin.requests) == requests


@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        ("arxiv", Reply(status=406)),
        ("arxiv", Reply("Rate exceeded.", 429)),
        ("arxiv", Reply(status=403)),
        ("pubmed", Reply(status=429, headers={"Retry-After": "Fri, 31 Dec 2100 00:00:00 GMT"})),
    ],
)
def test_a_long_refusal_keeps_later_searches_away(ask, standin, monkeypatch, name, refusal):
    monkeypatch.setattr(pace, "SECOND", 1)
    standin.script[name].append(refusal)
    for _ in range(2):
        with pytest.raises(SourceError, match=f"HTTP {refusal.status}.*left alone for"):
            ask(name, search())
    assert len(standin.requests) == 1


_ONE_PROCESS = """
import asyncio, sys
from citewalk.core.cache import Cache
from citewalk.core.settings import home
from citewalk.core.source import Query, Scope
from citewalk.sources import open_sources, pace

async def main():
    pace.SECOND = 0.05
    async with open_sources(["arxiv"], Cache(home()), fresh=True) as [arxiv]:
        print(flush=True)
        sys.stdin.readline()
        await asyncio.gather(*(arxiv.search(Query(f"w{n}"), Scope(), 1) for n in range(3)))

asyncio.run(main())
"""


def test_processes_share_one_rate_limit(standin):
    standin.second = 0.05
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen([sys.executable, "-c", _ONE_PROCESS], **pipes) for _ in range(2)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    for process in processes:
        assert process.wait(60) == 0
        process.stdout.close()
    times = sorted(request.at for request in standin.requests)
    assert len(times) == 6
    assert min(later - earlier for earlier, later in pairwise(times)) >= 3 * 0.05


def test_spent_credits_stop_paid_requests_but_not_free_ones(ask, standin, monkeypatch):
    standin.daily_credits = 10
    assert ask("openalex", search())
    with pytest.raises(SourceError, match="OPENALEX_API_KEY"):
        ask("openalex", search("sepsis"))
    assert len(standin.requests) == 1
    ids = [id_of(number) for number in corpus.SEPSIS]
    found = ask("openalex", lambda source: source.resolve([*map(Reference, ids)]))
    assert [paper.id for paper in found] == ids
    monkeypatch.setenv("OPENALEX_API_KEY", standin.key)
    assert ask("openalex", search("sepsis"))


def test_credits_that_others_have_spent_are_not_waited_for(ask, standin):
    standin.daily_credits = 0
    for text in ("sleep", "sepsis"):
        with pytest.raises(SourceError, match="credits are spent"):
            ask("openalex", search(text))
    assert len(standin.requests) == 1


def test_no_crawler_can_spend_over_100_credits(ask, standin):
    async def greedy(source):
        for turn in range(8):
            papers = corpus.PAPERS[turn:60]
            await search(f"sleep word{turn}", 100)(source)
            await source.resolve([Reference(paper.id) for paper in papers[:20]])
            await source.resolve([Reference(title=papers[0].title)])
            await source.records_of(papers[:9])
            await source.bibliographies(papers[:9])
            await source.citing(
                [corpus.paper(corpus.MEDICAL_CLASSIC), *papers[:9]], Scope(), turn + 1
            )

        return source.unsent_searches

    assert ask("openalex", greedy, fresh=True) == 3
    assert 90 <= standin.credits <= 100


def test_a_huge_reply_is_dropped_even_when_compressed(ask, standin):
    standin.script["europepmc"].append(Reply(b" " * (http.MAX_REPLY_BYTES + 1)))
    with pytest.raises(SourceError, match="over 32 MB"):
        ask("europepmc", search())


def test_only_redirects_within_the_service_are_followed(ask, standin, catalogue):
    def look_up(number):
        return ask("openalex", lambda source: source.resolve([Reference(f"openalex:W{number}")]))

    standin.script["openalex"].append(Reply(status=301, headers={"Location": "/openalex/works/W2"}))
    [merged] = look_up(5000)
    assert {id_of(2), "openalex:W5000"} <= set(merged.ids)
    with StandIn(catalogue) as stranger:
        elsewhere = {"Location": f"{stranger.address}/openalex/works/W2"}
        standin.script["openalex"].append(Reply(status=301, headers=elsewhere))
        with pytest.raises(SourceError, match="not followed"):
            look_up(6000)
        assert not stranger.requests


def test_a_batch_that_runs_out_of_time_keeps_what_it_has(ask, standin, monkeypatch):
    monkeypatch.setattr(live, "CALL_SECONDS", 1.5)
    monkeypatch.setattr(live, "PATIENCE_SECONDS", 1.4)
    standin.faults["arxiv_html"] = "hanging"

    async def read(source):
        async with source.allowance(None, patient=False):
            found = await source.bibliographies([corpus.paper(62), corpus.paper(64)])
        with pytest.raises(SourceError, match="too slow"):
            async with source.allowance(None, patient=False):
                await asyncio.sleep(1)
        return [bool(entries) for entries in found], len(source.problems)

    assert ask("arxiv", read) == ([True, False], 1)


@pytest.mark.parametrize(
    ("name", "variable"),
    [
        ("openalex", "OPENALEX_API_KEY"),
        ("pubmed", "NCBI_API_KEY"),
        ("semantic-scholar", "S2_API_KEY"),
        ("serper", "CITEWALK_SERPER_API_KEY"),
    ],
)
def test_a_wrong_key_is_named_but_never_shown_or_stored(
    ask, standin, monkeypatch, caplog, home, name, variable
):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv(variable, "wrong-secret")
    with pytest.raises(SourceError, match="does not accept the key") as refusal:
        ask(name, search())
    standin.script[name.replace("-", "_")].append(as_json({"error": "No: wrong-secret"}, 400))
    with pytest.raises(SourceError, match="rejected") as echo:
        ask(name, search())
    assert "wrong-secret" not in f"{refusal.value}{echo.value}{caplog.text}"
    assert not any(b"wrong-secret" in file.read_bytes() for file in home.iterdir())


def test_a_key_in_the_settings_file_is_used(ask, standin, home):
    with pytest.raises(SourceError, match="without a key"):
        ask("semantic-scholar", search())
    text = f'[sources]\nsemantic_scholar_api_key = " {standin.key} "'
    (home / "settings.toml").write_text(text, encoding="utf-8")
    assert ask("semantic-scholar", search())


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("CITEWALK_OPENALEX_URL", "api.example", "starts with http"),
        ("OPENALEX_API_KEY", "two\nlines", "copy it again"),
        ("HTTPS_PROXY", "gopher://user:secret@127.0.0.1", "Can't use the proxy"),
        ("SSL_CERT_FILE", "no-such-file.pem", "SSL_CERT_FILE"),
    ],
)
def test_a_bad_setting_names_its_fix(ask, standin, monkeypatch, variable, value, cause):
    monkeypatch.setenv(variable, value)
    with pytest.raises(CitewalkError, match=cause) as error:
        ask("openalex", search())
    assert value.rpartition(":")[2] not in str(error.value)


def test_every_setting_is_in_the_manual():
    page = (Path(__file__).parents[2] / "docs" / "sources.md").read_text(encoding="utf-8")
    assert [name for name in SourceSettings.model_fields if f"`{name}`" not in page] == []


def test_the_proxy_variables_are_honoured(ask, standin, catalogue, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with StandIn(catalogue, second=0) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.address)
        assert ask("europepmc", search())
        assert proxy.requests[0].address.startswith(standin.address)
        assert not standin.requests


def test_certificates_are_checked_and_can_be_supplied(
    ask, standin, catalogue, monkeypatch, tmp_path
):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with StandIn(catalogue, second=0, tls=tls) as secure:
        monkeypatch.setenv("CITEWALK_EUROPEPMC_URL", f"{secure.address}/europepmc")
        with pytest.raises(SourceError, match=r"not trusted.*SSL_CERT_FILE"):
            ask("europepmc", search())
        authority.cert_pem.write_to_path(tmp_path / "authority.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        assert ask("europepmc", search())
