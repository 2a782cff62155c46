"""`citewalk search --model`, against a scripted model."""

import json
import socket

import pytest
from agents.scripted import (
    PAPERS,
    Raw,
    Scored,
    cited,
    make_library,
    prompt_of,
    role_of,
    title_in,
    verdict,
)

import citewalk

REQUEST = "how owls hunt"
BARN = "Barn owls hunt voles in darkness"


@pytest.fixture
def search(command, server, owls):
    def run(*more, request=REQUEST, library=owls, format="json"):
        options = ["--library", library, "--format", format, "--top", 500, *server.options]
        return command("search", request, *options, *more).json

    return run


def by_id(result):
    return {paper["id"]: paper for paper in result["papers"]}


def only_for(title, reply, otherwise):
    return lambda body: reply if title_in(body).startswith(title) else otherwise


def test_the_model_searches_expands_and_judges(search, server):
    server.replies["search"] = "[Search]ornithology funding\n[StopSearch]"
    server.replies["expand"] = only_for(
        "A survey", "[Expand]senses hearing[Expand]7 Nowhere[StopExpand]", "[StopExpand]"
    )
    said = 'Reason: Wild hunting.\n1. met: "barn owls hunt in total darkness"'
    server.replies["select"] = only_for("Barn", verdict(0.97, said), verdict(0.2))
    result = search()
    papers, best = by_id(result), result["papers"][0]
    assert (best["id"], best["judgement"], best["judged_by"]) == ("barn", "yes", "openai:scripted")
    assert best["probability"] == pytest.approx(0.97)
    assert best["reason"] == "Wild hunting. “Barn owls hunt in total darkness”"
    assert "ornithology funding" in json.dumps(papers["grant"]["found_by"])
    assert "2.1 Hearing" in json.dumps(papers["ears"]["found_by"]) and "feathers" not in papers
    offered = next(prompt_of(body) for body in server.asked("expand") if "survey" in title_in(body))
    assert offered.endswith('Sections: ["2 Senses 2.1 Hearing", "3 Flight"]')
    usage = result["usage"]
    assert usage["prompt_tokens"] + usage["completion_tokens"] == server.tokens
    assert (usage["unknown_sections"], usage["unparsed_replies"]) == (1, 0)


def test_the_same_search_again_costs_nothing(search, server):
    first, calls = search(), len(server.requests)
    second = search()
    assert first["papers"] == second["papers"]
    assert (len(server.requests), second["usage"]["calls"]) == (calls, 0)


def test_crawler_and_selector_may_be_different_models_or_built_in(command, server, owls):
    common = ["search", REQUEST, "--library", owls, "--base-url", server.url, "--format", "json"]
    command(*common, "--crawler-model", "openai:small", "--selector-model", "openai:large")
    assert {(role_of(body), body["model"]) for body in server.requests} == {
        ("search", "small"),
        ("expand", "small"),
        ("split", "large"),
        ("select", "large"),
    }
    result = command(*common, "--crawler-model", "openai:small").json
    assert (result["crawler"], result["selector"]) == ("openai:small + built-in", "built-in")


def test_the_selector_reads_only_the_best_candidates(search, server):
    result = search("--max-papers", 2)
    assert len(server.asked("select")) == 2
    assert all("hunt" in title_in(body) for body in server.asked("select"))
    assert [paper["judgement"] for paper in result["papers"][1:3]] == ["yes", "unjudged"]


def test_an_ensemble_unites_sampled_crawls(search, server):
    queries = ["serrated feathers", "avian cochlea"]
    server.replies["search"] = lambda body: f"[Search]{queries[body['seed']]}\n[StopSearch]"
    assert by_id(search("--ensemble", 2)).keys() >= {"feathers", "cochlea"}
    assert all(body["temperature"] > 0 for body in server.asked("search"))


def test_a_request_is_split_and_made_up_parts_are_dropped(search, server):
    server.replies["split"] = (
        "must: is about how owls hunt\nmust: uses transformers\nmust not: is in a laboratory\n"
        "must not: is about owls\nauthor: Okafor\nauthor: Darwin\nfrom: 2021\nbefore: 1999"
    )
    result = search(request="how owls hunt, post 2020, Okafor's papers, avoiding the laboratory")
    understood = result["understood"]
    assert understood["must"] == ["is about how owls hunt"]
    assert understood["must_not"] == ["laboratory"]
    assert (understood["authors"], understood["after"]) == (["Okafor"], "2021-01-01")
    assert understood["before"] is None and by_id(result).keys() == {"survey", "captive"}


def test_a_model_does_not_undo_what_the_request_negates(search, server):
    server.replies["split"] = "author: Ada Okafor\nmust not: is about mice"
    understood = search(request="owls hunting prey other than mice, not by Ada Okafor")[
        "understood"
    ]
    assert (understood["authors"], understood["must_not"]) == ([], [])


def test_each_criterion_is_judged_with_a_checked_quote(search, server):
    replies = {
        "Barn": '1. met: "40 wild birds"\n2. not met: "raised in a zoo"',
        "Capt": '1. not stated\n2. met: "captive owls hunt in a laboratory"',
    }
    server.replies["select"] = lambda body: verdict(
        0.9, "Reason: Fits.\n" + replies.get(title_in(body)[:4], "1. not stated")
    )
    result = search("--must", "studies wild owls", "--must-not", "uses captive owls")
    barn, captive = by_id(result)["barn"], by_id(result)["captive"]
    assert [(each["verdict"], each["quote"]) for each in barn["criteria"]] == [
        ("met", "40 wild birds"),
        ("not stated", ""),
    ]
    assert (barn["judgement"], captive["judgement"]) == ("yes", "no")
    assert captive["reason"].startswith("Excluded: uses captive owls.")
    assert result["usage"]["unverified_quotes"] == 1


def test_full_text_settles_what_the_abstract_leaves_open(search, server, tmp_path):
    body_text = "Filler about barns. " * 900 + "\nAll birds carried GPS loggers on their backs."
    library = make_library(tmp_path, [PAPERS[1] | {"full_text": body_text}, *PAPERS[2:]])

    def judge(body):
        if "GPS loggers on" in prompt_of(body):
            return verdict(0.95, 'Reason: Tagged.\n1. met: "carried GPS loggers"')
        return verdict(0.6)

    server.replies["select"] = judge
    result = search("--must", "uses GPS loggers", library=library)
    best = result["papers"][0]
    assert (best["id"], best["criteria"][0]["quote"]) == ("barn", "carried GPS loggers")
    assert "full text" in best["reason"] and result["usage"]["full_texts_read"] == 1
    assert max(len(prompt_of(body)) for body in server.asked("select")) < 5000


def test_nonsense_is_counted_and_is_never_a_no_or_a_paper(search, server):
    nonsense = "See 'Owls of Mars' (arXiv:2401.00001)."
    server.replies |= dict.fromkeys(("split", "search", "expand", "select"), nonsense)
    result = search()
    assert by_id(result).keys() <= {paper["id"] for paper in PAPERS}
    assert {paper["judgement"] for paper in result["papers"]} == {"unjudged"}
    assert result["usage"]["unparsed_replies"] == len(server.requests)
    assert any("could not be parsed" in warning for warning in result["warnings"])


def test_a_server_without_token_scores_gives_coarse_ones_and_says_so(search, server):
    server.replies["select"] = only_for("Barn", "<think>False?</think>True\n1. not stated", "False")
    result = search()
    assert [paper["id"] for paper in result["papers"] if paper["judgement"] == "yes"] == ["barn"]
    assert any("without token scores" in warning for warning in result["warnings"])


def test_an_abstract_changes_no_action_even_if_the_model_parrots_it(search, server, tmp_path):
    trap = next(paper for paper in PAPERS if paper["id"] == "trap")
    trap = trap | {"references": [cited("grant", "9 Hijacked")]}
    library = make_library(tmp_path, [trap, PAPERS[-1]])
    server.replies["expand"] = lambda body: prompt_of(body).partition("Abstract:")[2]
    result = search(request="where owls roost by day", library=library)
    assert by_id(result).keys() == {"trap"} and len(server.asked("expand")) == 1
    for body in server.asked("select"):
        assert not any(part in prompt_of(body) for part in ("[Search]", "<answer>", "<|im_end|>"))


def test_a_spent_budget_leaves_papers_unjudged_and_a_resume_finishes(search, command, server):
    result = search("--max-tokens", 950)
    judgements = [paper["judgement"] for paper in result["papers"]]
    assert server.tokens <= 950 and {"yes", "unjudged"} == set(judgements)
    assert result["state"] == "out of budget" and "--max-tokens" in " ".join(result["warnings"])
    for _ in range(2):  # each resume has the same budget
        resumed = command("runs", "resume", result["run"], "--format", "json").json
    assert len(resumed["papers"]) > judgements.count("yes") and not resumed["warnings"]
    assert len({json.dumps(body) for body in server.requests}) == len(server.requests)


def test_an_evaluations_queries_share_the_budget(command, server, owls, tmp_path):
    rows = [{"query": f"{REQUEST} {prey}", "relevant": ["barn"]} for prey in ("voles", "mice", "x")]
    queries = tmp_path / "queries.jsonl"
    queries.write_text("".join(json.dumps(row) + "\n" for row in rows))
    options = ["--library", owls, "--max-tokens", 950, *server.options]
    outcome = command("eval", "search", queries, *options)
    assert outcome.status == 0 and 0 < server.tokens <= 950
    assert "for 3 of 3 queries, --max-tokens had run out" in " ".join(outcome.err.split())


def test_one_failed_judgement_is_unjudged(search, server):
    server.replies["select"] = only_for("Barn", Raw("prompt too long", 400), verdict(0.8))
    result = search()
    assert by_id(result)["barn"]["judgement"] == "unjudged"
    assert by_id(result)["survey"]["judgement"] == "yes" and result["usage"]["failed_calls"] == 1


@pytest.mark.parametrize("role", ["--model", "--crawler-model", "--selector-model"])
def test_a_server_that_is_down_fails_the_search_in_one_line(command, owls, role, no_waiting):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        outcome = command("search", REQUEST, "--library", owls, role, "openai:x", "--base-url", url)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert "Can't reach the model server" in outcome.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "gpt-4o"], "hf:NAME_OR_PATH"),
        (["--model", "openai:x", "--preset", "fast"], "pasa"),
        (["--crawler-model", "openai:x", "--preset", "pasa"], "--selector-model"),
        (["--selector-model", "openai:x", "--ensemble", "2"], "--crawler-model"),
        (["--model", "openai:x", "--ensemble", "1000"], "up to 64"),
    ],
)
def test_wrong_usage(command, server, owls, options, message):
    outcome = command("search", REQUEST, "--library", owls, "--base-url", server.url, *options)
    assert outcome.status == 2 and message in outcome.err and not server.requests


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('serch = "{request}"', 'unknown template "serch"'),
        ('search = "Find papers"', "lacks {request}"),
        ('search = "{request} {year}"', "unknown {year}"),
        ('{"search": 3}', "must be text"),
        ("Find {request}", "not JSON or TOML"),
    ],
)
def test_a_bad_template_file_is_named(command, server, owls, tmp_path, text, message):
    (file := tmp_path / "templates").write_text(text, encoding="utf-8")
    outcome = command("search", REQUEST, "--library", owls, *server.options, "--templates", file)
    assert outcome.status == 1 and message in outcome.err and not server.requests


def test_no_key_is_stored_with_a_run(server, owls, home, monkeypatch):
    monkeypatch.setenv("CITEWALK_API_KEY", "very-secret")
    result = citewalk.find_papers(REQUEST, library=owls, model="openai:x", base_url=server.url)
    assert result.papers and server.headers[0]["Authorization"] == "Bearer very-secret"
    assert not any(b"very-secret" in file.read_bytes() for file in home.glob("*.db*"))


def test_the_pasa_preset_follows_the_papers_loop(search, server, tmp_path):
    def paper(name, *references):
        references = [cited(each, "1 Introduction") for each in references]
        return {"id": name, "title": f"Paper {name}", "abstract": "Text.", "references": references}

    hits = [
        paper(f"h{n}", *(f"a{n}x{m}" for m in range(3))) | {"abstract": "Owls."} for n in range(12)
    ]
    first = [paper(f"a{n}x{m}", f"b{n}x{m}") for n in range(12) for m in range(3)]
    second = [paper(f"b{n}x{m}", "far") for n in range(12) for m in range(3)]
    library = make_library(tmp_path, [*hits, *first, *second, paper("far")])
    server.replies["search"] = "[Search]owls\n" + "".join(f"[Search]zz{n}\n" for n in range(6))
    server.replies["expand"] = "[Expand]1 Introduction[StopExpand]"
    shares = {"x0": 0.2, "x1": 0.45, "x2": 0.6}
    server.replies["select"] = lambda body: Scored(
        "True", {"True": shares.get(title_in(body)[-2:], 0.01), "False": 0.001}
    )
    options = {"library": library, "request": "owls"}
    result = search("--preset", "pasa", **options)
    layers = [[id for id in by_id(result) if id[0] == letter] for letter in "habf"]
    assert list(map(len, layers)) == [10, 30, 20, 0]
    assert not any(id.endswith("x0") for id in layers[2])
    for found in result["papers"]:
        assert found["score"] == pytest.approx(shares.get(found["id"][-2:], 0.01))
        assert (found["judgement"] == "yes") == found["id"].endswith("x2")
    assert {body["max_tokens"] for body in server.asked("select")} == {1}
    assert not server.asked("split")

    tree = search("--preset", "pasa", format="pasa-tree", **options)
    assert (tree["depth"], tree["source"], len(tree["child"])) == (-1, "Root", 5)
    assert [len(tree["extra"][name]) for name in ("touch_ids", "recall_papers")] == [60, 20]
    hit = tree["child"]["owls"][0]
    assert (hit["source"], hit["extra"]) == (
        "Search SearchFrom:local_paper_db",
        {"expand": "success"},
    )
    children = hit["child"]["1 Introduction"]
    assert hit["sections"] == {"1 Introduction": [child["title"] for child in children]}
    assert [(child["depth"], child["source"][:6]) for child in children] == [(1, "Expand")] * 3


def test_pasas_own_prompt_file_is_used_as_its_code_uses_it(search, server, tmp_path):
    prompts = {
        "generate_query": "Queries for {user_query}",
        "select_section": "Sections for `{user_query}`. {title} {abstract} {sections}",
        "get_selected": "Judge {user_query}\nTitle: {title}\n{abstract}\nDecision:",
        "get_value": "unused",
    }
    (file := tmp_path / "agent_prompt.json").write_text(json.dumps(prompts), encoding="utf-8")
    replies = {"Q": "[Search]barn voles\n[StopSearch]", "J": Scored("True", {"True": 0.7})}
    server.replies[""] = lambda body: replies[prompt_of(body)[0]]
    [paper] = search("--preset", "pasa", "--templates", file)["papers"]
    assert (paper["id"], paper["score"]) == ("barn", pytest.approx(0.7))
    crawling, judging = server.requests
    assert crawling["messages"] == [{"role": "user", "content": f"Queries for {REQUEST}"}]
    assert judging["prompt"].startswith(f"Judge {REQUEST}\nTitle: {BARN}\n")
