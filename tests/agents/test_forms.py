"""Replies are held to their form: by a grammar, or on a second try by a schema."""

import asyncio
import json

import jsonschema
import pytest
from agents.scripted import Raw, Scored, thinker
from agents.test_servers import complete, refusal
from llguidance import LLMatcher, LLTokenizer, grammar_from

import citewalk
from citewalk.core.dates import DateRange
from citewalk.core.language_model import without_thinking
from citewalk.core.paper import Paper
from citewalk.models.language.opening import Models
from citewalk.models.language.templates import Templates
from citewalk.qa.episode import Rules, run_episode
from citewalk.search.crawling.grammar import read_session
from citewalk.search.crawling.sessions import Sampling, expand_prompt, expansion, search_prompt
from citewalk.search.selecting.model import select_prompt
from citewalk.search.selecting.verdicts import read_verdict
from citewalk.search.understanding import understand

pytestmark = pytest.mark.usefixtures("no_waiting")

REQUEST = understand("how owls hunt", DateRange())
PAPER = Paper("barn", "Barn owls", "Barn owls hunt voles (p<.05).")
SECTIONS = {name: (name,) for name in ("1 Ears", '2 "Wings" \\ é', "3 [StopExpand] <b>")}
SEARCH = search_prompt(REQUEST, 2, Templates(), Sampling())
EXPAND = expand_prompt(REQUEST, PAPER, SECTIONS, Templates(), Sampling())
SELECT = select_prompt(REQUEST, PAPER, Templates())
VERDICT = {"fits": "True", "reason": "It\nfits.", "criterion_1": "met", "quote_1": "hunt voles"}


def allows(grammar, text):
    """By one of the engines that vLLM uses."""
    matcher = LLMatcher(LLTokenizer("byte"), grammar_from("gbnf", grammar), log_level=0)
    assert not matcher.is_error(), matcher.get_error()
    return matcher.consume_tokens(list(text.encode())) and matcher.is_accepting()


def in_json(server, value, first="Let me see."):
    """As Ollama, which follows a schema and ignores a grammar."""

    def reply(body):
        if "response_format" not in body:
            return first
        jsonschema.validate(value, body["response_format"]["json_schema"]["schema"])
        return json.dumps(value)

    server.takes_schemas = True
    return reply


@pytest.mark.parametrize(
    ("prompt", "good", "bad"),
    [
        (
            SEARCH,
            ["[Search]owls\n[StopSearch]", "[Search] é 猫\n[Search]a < b\n[StopSearch]"],
            ["[StopSearch]", "[Search] \n[StopSearch]", "[Search]a\n" * 3 + "[StopSearch]"],
        ),
        (
            EXPAND,
            ["[StopExpand]", '[Expand]2 "Wings" \\ é[Expand]1 Ears[StopExpand]'],
            ["", "[Expand]4 Tails[StopExpand]", "[Expand]3 [StopExpand] <b>[StopExpand]"],
        ),
        (
            SELECT,
            ['True\nReason: So.\n1. met: "voles (p<.05)"', "False\nReason: No.\n1. not stated"],
            ["True", "Yes\nReason: So.\n1. met", f"True\nReason: {'so ' * 200}\n1. met"],
        ),
    ],
)
def test_a_grammar_allows_the_replies_that_can_be_read(server, prompt, good, bad):
    complete(server.url, prompt)
    [body] = server.requests
    assert body["structured_outputs"] == {"grammar": body["grammar"]}
    assert [text for text in good + bad if allows(body["grammar"], text)] == good


def test_an_episode_must_act_and_its_last_turn_must_answer(server):
    async def nothing(*_):
        return []

    async def play():
        async with Models(server.url) as models:
            model = await models.open("openai:scripted")
            await run_episode("Why?", model, nothing, Templates(), Rules(searches=1))

    search, answer = "<think>Hm.\nSo.</think>\n<search>owls</search>", "<answer>p<.05</answer>"
    server.replies["ask"] = search
    asyncio.run(play())
    replies = [search, answer, "<think>Hm.</think>", "<answer></answer>", "Voles."]
    first, last = ([r for r in replies if allows(body["grammar"], r)] for body in server.requests)
    assert (first, last) == ([search, answer], [answer])


def test_a_yes_or_no_takes_only_its_choices_and_the_passages_shown(server, owls):
    def reply(body):
        if "Sort the numbered" in str(body["messages"]):
            assert allows(body["grammar"], "For: 1, 2\nAgainst: none")
            assert not allows(body["grammar"], "For: 9\nAgainst: none")
            return in_json(server, {"for": ["1"], "against": []})(body)
        assert allows(body["grammar"], "<quote>They do.</quote><answer>yes</answer>")
        assert not allows(body["grammar"], "<answer>perhaps</answer>")
        return "<answer>yes</answer>"

    server.gate = lambda body: (
        reply if "grammar" in body else in_json(server, {"for": ["1"], "against": []})
    )
    options = {"library": owls, "model": "openai:x", "base_url": server.url}
    answer = citewalk.ask("Do barn owls hunt in darkness?", papers=["barn"], **options)
    assert (answer.answer, len(answer.evidence), answer.warnings) == ("yes", 1, ())
    assert (answer.usage["calls"], answer.usage["unparsed_replies"]) == (3, 0)


def test_a_reply_that_cannot_be_read_is_asked_for_again_in_json(server):
    server.replies |= {
        "select": in_json(server, VERDICT),
        "search": in_json(server, {"searches": ["owl ears", "voles"]}),
        "expand": in_json(server, {"sections": ["3 (StopExpand) \u2039b>"]}, "[Expand]9 Tails"),
    }
    [selected, searched, expanded], usage = complete(server.url, SELECT, SEARCH, EXPAND)
    verdict = read_verdict(selected.text)
    assert (verdict.accepted, verdict.reason) == (True, "It fits.")
    assert verdict.findings == {1: ("met", "hunt voles")}
    assert [each.text for each in read_session("Search", searched.text).arguments] == [
        "owl ears",
        "voles",
    ]
    [named] = read_session("Expand", expanded.text).arguments
    assert expansion(PAPER, SECTIONS, named.text).sections == ("3 [StopExpand] <b>",)
    assert usage.tokens == server.tokens
    assert not any(body.keys() & {"grammar", "stop"} for body in server.requests[1::2])
    assert complete(server.url, SELECT)[0] == [selected] and len(server.requests) == 6


def test_an_episode_can_run_in_json(server, owls):
    search = in_json(server, {"think": "", "action": {"search": "barn owls prey"}})
    answer = in_json(server, {"think": "So.", "action": {"answer": "field vole"}})
    server.replies["ask"] = lambda body: (answer if body["messages"][1:] else search)(body)
    found = citewalk.ask(
        "What do barn owls hunt?", library=owls, model="openai:x", base_url=server.url
    )
    assert (found.answer, found.searches) == ("field vole", ("barn owls prey",))


def test_a_verdict_in_json_keeps_its_score(server):
    tokens = ["{", "\n", " ", ' "', "f", "its", '":', ' "', "True"]
    places = [{"token": t, "top_logprobs": [{"token": t, "logprob": -0.5}]} for t in tokens]
    choice = {"message": {"content": json.dumps(VERDICT)}, "logprobs": {"content": places}}
    server.takes_schemas = True
    server.gate = lambda body: Raw({"choices": [choice]}) if "response_format" in body else "Hm."
    [reply], _ = complete(server.url, SELECT)
    assert reply.opening == {"True": pytest.approx(0.6065, abs=1e-4)}


def test_a_readable_reply_is_asked_for_once(server):
    server.replies["select"] = in_json(server, VERDICT, Scored("**Yes**\n1) Not met", {"Yes": 1}))
    complete(server.url, SELECT)
    assert len(server.requests) == 1


@pytest.mark.parametrize("second", ["Let me see.", refusal("No.", "response_format"), Raw("", 500)])
def test_a_server_that_does_not_follow_a_schema_is_sent_no_more(server, second):
    server.takes_schemas = True
    server.gate = lambda body: second if "response_format" in body else "Hm."
    replies, _ = complete(server.url, SELECT, SEARCH)
    assert [reply.text for reply in replies] == ["Hm.", "Hm."]
    assert ["response_format" in body for body in server.asked("search")] == [False]


@pytest.mark.parametrize("broken", ['{"fits": "Tr', '{"fits": 1}', '{"searches": "owls"}'])
def test_json_of_another_shape_leaves_the_first_reply(server, broken):
    server.takes_schemas = True
    server.gate = lambda body: broken if "response_format" in body else "Hm."
    assert [reply.text for reply in complete(server.url, SELECT, SEARCH)[0]] == ["Hm.", "Hm."]


@pytest.mark.parametrize(
    "said",
    [
        lambda name: refusal(f"Unrecognized request argument supplied: {name}"),
        lambda name: refusal("Unknown parameter.", name),
        lambda _: Raw("Bad request", 400),
        lambda _: refusal("Unexpected empty grammar stack", status=500),
    ],
)
def test_a_server_that_refuses_grammars_still_answers(server, said):
    names = ("grammar", "structured_outputs")
    server.gate = lambda body: next((said(name) for name in names if name in body), None)
    [first, second], _ = complete(server.url, SEARCH, EXPAND)
    assert (first.text, second.text) == ("[Search]owls hunt\n", "")
    [later] = server.asked("expand")
    assert "chat_template_kwargs" in later


def test_a_model_that_must_think_first_is_sent_no_grammar(server):
    server.replies["select"] = thinker(server, "openai", "True\n1. met", "So " * 400)
    [reply], _ = complete(server.url, SELECT)
    assert without_thinking(reply.text).startswith("True")
    assert ["grammar" in body for body in server.requests][:2] == [True, False]


def test_the_setting_turns_both_off(server, monkeypatch):
    monkeypatch.setenv("CITEWALK_CONSTRAIN", "false")
    server.replies["select"] = in_json(server, VERDICT)
    [reply], _ = complete(server.url, SELECT)
    [body] = server.requests
    assert reply.text == "Let me see." and "grammar" not in body
