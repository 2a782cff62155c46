"""Language models behind servers, with the quirks that real ones have."""

import asyncio
import json
import math
import socket
import threading
import time

import pytest
from agents.scripted import THOUGHT, Raw, Scored, prompt_of, thinker

from citewalk.core.errors import UsageError
from citewalk.core.language_model import (
    BudgetError,
    Message,
    ModelError,
    Prompt,
    PromptRefusedError,
    without_thinking,
)
from citewalk.models.language.opening import Models, check_model, continues_turns

pytestmark = pytest.mark.usefixtures("no_waiting")


def prompt(text="Hi", **options):
    return Prompt((Message("user", text),), options.pop("max_tokens", 20), **options)


def complete(url, *prompts, max_tokens=None, together=False):
    """The replies or errors, and the usage."""

    async def run():
        async with Models(url, max_tokens) as models:
            model = await models.open("openai:scripted")
            replies = []
            for group in [prompts] if together else [[each] for each in prompts]:
                replies += await asyncio.gather(*map(model.complete, group), return_exceptions=True)
            return replies, models.budget.usage

    return asyncio.run(run())


def refusal(message, parameter=None, status=400, **more):
    return Raw({"error": {"message": message, "param": parameter, **more}}, status)


def test_replies_are_counted_and_then_come_from_the_cache(server):
    [first], usage = complete(server.url, prompt())
    [second], later = complete(server.url, prompt())
    assert first == second and first.text == "Hello"
    assert (usage.calls, usage.tokens) == (1, server.tokens)
    assert (later.cached_calls, later.tokens, len(server.requests)) == (1, 0, 1)


def test_a_sample_is_cached_only_under_its_seed(server):
    sampled = [prompt(temperature=1.0, seed=seed) for seed in (None, None, 1, 1, 2)]
    complete(server.url, *sampled)
    assert [body.get("seed") for body in server.requests] == [None, None, 1, 2]


def test_calls_run_at_once_up_to_the_limit(server, monkeypatch):
    monkeypatch.setenv("CITEWALK_CONCURRENCY", "3")
    meeting, inside, peaks = threading.Barrier(3, timeout=20), [], []

    def meet(body):
        inside.append(body)
        meeting.wait()
        peaks.append(len(inside))
        meeting.wait()
        inside.remove(body)

    server.gate = meet
    replies, _ = complete(server.url, *(prompt(str(n)) for n in range(6)), together=True)
    assert [reply.text for reply in replies] == ["Hello"] * 6
    assert max(peaks) == 3


def test_a_call_waits_its_turn_for_as_long_as_the_server_finishes_others(server, monkeypatch):
    monkeypatch.setenv("CITEWALK_REPLY_SECONDS", "1")
    one_slot, released = threading.Lock(), threading.Event()

    def work(body):
        if prompt_of(body) == "stuck":
            released.wait(30)
        with one_slot:
            time.sleep(0.2)

    server.gate = work
    [stuck, *queued], _ = complete(server.url, *map(prompt, ["stuck", *"abcdefg"]), together=True)
    released.set()
    assert [reply.text for reply in queued] == ["Hello"] * 7
    assert "CITEWALK_REPLY_SECONDS" in str(stuck) and len(server.requests) == 8


def test_an_open_turn_that_the_server_repeats_is_not_part_of_the_reply(server):
    turn = Prompt((Message("user", "Count."), Message("assistant", "One\n\n")), 20)
    server.replies[""] = "One\n\nTwo"
    assert complete(server.url, turn)[0][0].text == "Two"


def test_concurrent_calls_use_the_budget_and_never_overrun_it(server):
    server.replies[""] = "word " * 19
    replies, usage = complete(
        server.url, *(prompt(str(n)) for n in range(40)), max_tokens=400, together=True
    )
    assert 300 < server.tokens == usage.tokens <= 400
    assert isinstance(replies[-1], BudgetError) and "--max-tokens" in str(replies[-1])


def test_refused_parameters_are_dropped_or_renamed_and_remembered(server):
    def fussy(body):
        for name in ("max_tokens", "temperature", "stop", "logprobs"):
            if name in body:
                return refusal("Unsupported parameter.", name)
        if "chat_template_kwargs" in body:
            return refusal("Unrecognized request argument supplied: chat_template_kwargs")
        return None

    server.gate = fussy
    options = {"stop": ("END",), "labels": ("True", "False")}
    [first, second], _ = complete(server.url, prompt("a", **options), prompt("b", **options))
    assert first.text == second.text == "Hello"
    [last] = [body for body in server.requests if body["messages"][0]["content"] == "b"]
    assert last.keys() == {"model", "messages", "max_completion_tokens", "reasoning_effort"}


def test_a_server_that_lists_few_rivals_still_gives_scores(server):
    server.gate = lambda body: body["top_logprobs"] > 5 and refusal("top_logprobs must be <= 5")
    server.replies[""] = Scored("True", {"True": 0.7})
    [reply], _ = complete(server.url, prompt(labels=("True", "False")))
    assert reply.opening == {"True": pytest.approx(0.7)}


def test_a_refusal_that_names_nothing_is_tried_without_the_extensions(server):
    server.gate = lambda body: "chat_template_kwargs" in body and Raw("Bad request", 400)
    [reply], _ = complete(server.url, prompt())
    assert reply.text == "Hello"


def test_a_model_that_spends_its_cap_on_thinking_gets_room(server):
    def think(body):
        done = body["max_tokens"] > 100
        message = {"content": "Yes" if done else None, "reasoning": "Hmm"}
        return Raw(
            {"choices": [{"message": message, "finish_reason": "stop" if done else "length"}]}
        )

    server.replies[""] = think
    replies, usage = complete(server.url, prompt("a", stop=("x",)), prompt("b", stop=("x",)))
    assert [reply.text for reply in replies] == ["Yes", "Yes"]
    assert ["stop" in body for body in server.requests] == [True, False, False]
    assert usage.prompt_tokens > 0  # estimated, since this server counts nothing


@pytest.mark.parametrize("dialect", ["openai", "gemini", "ollama"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_tokens": 1, "labels": ("True", "False")},
        {"max_tokens": len(THOUGHT.split()) + 1},
        {"max_tokens": 99, "stop": ("[StopSearch]",)},
    ],
)
def test_only_what_follows_the_thinking_is_a_reply(server, dialect, options):
    server.replies[""] = thinker(server, dialect, "True indeed")
    prompts = [prompt(str(n), **options) for n in range(3)]
    replies, _ = complete(server.url, *prompts, together=True)
    assert [without_thinking(reply.text) for reply in replies] == ["True indeed"] * 3
    again, usage = complete(server.url, *prompts)
    assert (again, usage.cached_calls) == (replies, 3)
    assert all("max_tokens" in body and "reasoning_effort" in body for body in server.requests)


@pytest.mark.parametrize("dialect", ["openai", "gemini", "ollama"])
@pytest.mark.parametrize("room", ["0", "5"])
def test_thinking_that_never_ends_is_not_cached(server, monkeypatch, dialect, room):
    server.replies[""] = thinker(server, dialect)
    monkeypatch.setenv("CITEWALK_THINKING_TOKENS", room)
    [first], _ = complete(server.url, prompt())
    assert dialect != "openai" or "CITEWALK_THINKING_TOKENS" in str(first)
    monkeypatch.delenv("CITEWALK_THINKING_TOKENS")
    [reply], _ = complete(server.url, prompt())
    assert without_thinking(reply.text) == "True"


def test_cut_thinking_is_no_text_once_the_model_is_known_to_think(server):
    short, endless = (thinker(server, "ollama", words=words) for words in ("Hmm", "So " * 5000))
    server.replies[""] = lambda body: (short if len(server.requests) == 1 else endless)(body)
    [_, reply], _ = complete(server.url, prompt("a"), prompt("b"))
    assert (reply.text, reply.cut) == ("", True)


@pytest.mark.parametrize(("budget", "requests", "cached"), [(None, 4, 3), (1000, 3, 0)])
def test_a_wordy_model_is_given_room_once_at_most(server, budget, requests, cached):
    server.replies[""] = thinker(server, "plain", "Well " * 30, words="")
    prompts = [prompt(str(n)) for n in range(3)]
    replies, _ = complete(server.url, *prompts, together=True, max_tokens=budget)
    assert [len(reply.text.split()) for reply in replies] == [20] * 3
    assert len(server.requests) == requests
    assert complete(server.url, *prompts)[1].cached_calls == cached


def test_thinking_that_only_the_total_counts_stays_within_the_budget(server, monkeypatch):
    monkeypatch.setenv("CITEWALK_THINKING_TOKENS", "50")
    server.replies[""] = thinker(server, "gemini")
    replies, usage = complete(server.url, *(prompt(str(n)) for n in range(30)), max_tokens=500)
    assert 300 < server.tokens == usage.tokens <= 500
    assert isinstance(replies[-1], BudgetError)


@pytest.mark.parametrize(
    "said",
    [
        refusal(
            "Could not finish the message because max_tokens or model output limit was reached"
        ),
        refusal("Integer below minimum value. Expected a value >= 16, but got 1.", "max_tokens"),
        refusal("max_tokens must be at least 16"),
    ],
)
def test_a_cap_under_the_servers_least_is_raised_no_further_than_needed(server, said):
    server.gate = lambda body: body.get("max_tokens", 0) < 16 and said
    replies, _ = complete(server.url, *(prompt(text, max_tokens=1) for text in "ab"), prompt())
    assert [reply.text for reply in replies] == ["Hello"] * 3
    assert [body["max_tokens"] for body in server.requests] == [1, 16, 16, 20]


@pytest.mark.parametrize("taken", [("minimal", "low"), ("low",), ()])
@pytest.mark.parametrize(
    "said",
    [
        refusal("Unsupported value.", "reasoning_effort", code="unsupported_value"),
        refusal("This model only works in thinking mode."),
    ],
)
def test_a_refused_effort_is_lowered_to_the_least_that_is_taken(server, taken, said):
    server.gate = lambda body: body.get("reasoning_effort") not in (*taken, None) and said
    complete(server.url, *(prompt(str(n)) for n in range(12)), together=True)
    sent = [body.get("reasoning_effort") for body in server.requests]
    assert [each for each in sent if each in (*taken, None)] == [(*taken, None)[0]] * 12
    assert sent.count("none") <= 16  # the later calls know better


def test_the_label_is_scored_after_thinking_text_and_decoration(server):
    def place(token, share):
        return {"token": token, "top_logprobs": [{"token": token, "logprob": math.log(share)}]}

    tokens = [("<think>", 1), ("False", 0.1), ("</", 1), ("think>", 1), ("**", 1), (" True", 0.6)]
    choice = {
        "message": {"content": "".join(token for token, _ in tokens)},
        "logprobs": {"content": [place(*each) for each in tokens]},
    }
    server.replies[""] = Raw({"choices": [choice]})
    [reply], _ = complete(server.url, prompt(labels=("True", "False")))
    assert reply.opening == {" True": pytest.approx(0.6)}


def test_every_recorded_reply_is_read_or_explained(server, shared_data):
    folder = shared_data / "recorded" / "llm"
    for entry in json.loads((folder / "index.json").read_text("utf-8")):
        recorded = (folder / entry["file"]).read_text("utf-8")
        server.replies[""] = Raw(recorded, entry["status"])
        [reply], _ = complete(server.url, prompt(entry["file"]))
        if entry["status"] == 200:
            visible = without_thinking(reply.text)
            assert visible and "think>" not in visible and not visible.startswith("Okay")
            assert reply.prompt_tokens == json.loads(recorded)["usage"]["prompt_tokens"]
        else:
            assert isinstance(reply, ModelError) and str(entry["status"]) in str(reply)
            assert len(str(reply)) < 350 and "\n" not in str(reply) and "<" not in str(reply)


def test_a_passing_outage_is_retried_and_a_spent_quota_is_not(server):
    server.gate = lambda _: len(server.requests) < 3 and Raw("", 429, {"Retry-After": "1"})
    [reply], _ = complete(server.url, prompt())
    assert reply.text == "Hello"
    server.gate = lambda _: refusal("No credit", status=429, code="insufficient_quota")
    [error], _ = complete(server.url, prompt("again"))
    assert "quota" in str(error) and len(server.requests) == 4


def test_a_server_that_keeps_failing_is_left_alone(server):
    server.gate = lambda _: refusal("Wrong key", status=401)
    errors, _ = complete(server.url, *(prompt(str(n)) for n in range(10)))
    assert all("CITEWALK_API_KEY" in str(error) for error in errors)
    assert len(server.requests) == 3


def test_a_long_prompt_fails_alone(server):
    too_long = refusal("max_tokens is too large for this model's context length")
    server.gate = lambda body: len(str(body)) > 1000 and too_long
    [*errors, reply], _ = complete(server.url, *(prompt(n * 999) for n in "abcd"), prompt())
    assert all(isinstance(error, PromptRefusedError) for error in errors)
    assert reply.text == "Hello" and "max_tokens" in server.requests[-1]


@pytest.mark.parametrize("body", ["<html>Welcome</html>", {"choices": []}, {"choices": [7]}, []])
def test_a_reply_of_another_shape_is_one_clear_error(server, body):
    server.replies[""] = Raw(body)
    [error], _ = complete(server.url, prompt())
    assert isinstance(error, ModelError) and "--base-url" in str(error)


def test_openais_key_stays_away_from_other_servers_and_errors_hide_keys(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai")
    complete(server.url, prompt())
    monkeypatch.setenv("CITEWALK_API_KEY", "own-secret")
    server.gate = lambda _: refusal("Incorrect key own-secret", status=401)
    [error], _ = complete(server.url, prompt("again"))
    assert [each["Authorization"] for each in server.headers] == [None, "Bearer own-secret"]
    assert "own-secret" not in str(error)


def test_openais_own_pair_of_variables_works(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-paired")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    complete(None, prompt())
    assert server.headers[0]["Authorization"] == "Bearer sk-paired"


def test_a_local_server_is_never_reached_through_a_proxy(server, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name in ("http_proxy", "HTTP_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        [reply], _ = complete(server.url, prompt())
    assert reply.text == "Hello"


@pytest.mark.parametrize("ending", ["", "/", "/v1/", "/v1/chat/completions"])
def test_the_base_url_may_be_typed_in_the_usual_ways(server, ending):
    [reply], _ = complete(server.url.removesuffix("/v1") + ending, prompt())
    assert reply.text == "Hello"


def test_a_base_url_without_a_scheme_is_wrong_usage(server):
    with pytest.raises(UsageError, match="http"):
        complete(server.url.removeprefix("http://"), prompt())


@pytest.mark.parametrize("kind", ["continues", "ignores", "refuses", "crashes"])
def test_whether_a_server_continues_a_turn_is_found_out(server, kind):
    server.continues_turns = kind == "continues"
    if status := {"refuses": 400, "crashes": 500}.get(kind):
        unknown = refusal("Unknown parameter", "continue_final_message", status)
        server.gate = lambda body: "continue_final_message" in body and unknown

    async def probe():
        async with Models(server.url) as models:
            return await continues_turns(await models.open("openai:scripted"))

    assert asyncio.run(probe()) == (kind == "continues")


def test_the_check_says_what_a_model_can_do_or_why_it_failed(server):
    status = asyncio.run(check_model("openai:scripted", server.url))
    assert status.status == "ok" and "no token scores" in status.detail
    assert "can't hold replies" in status.detail
    server.gate = lambda body: "grammar" in body and "quillwort"
    assert "holds replies" in asyncio.run(check_model("openai:scripted", server.url)).detail
    server.gate = lambda _: refusal("No such model", status=404)
    status = asyncio.run(check_model("openai:scripted", server.url))
    assert status.status == "failed" and "No such model" in status.detail
