"""`citewalk ask`, with the real reader and with a scripted model."""

import asyncio
import dataclasses

import pytest
from agents.scripted import PAPERS, Raw, make_library

import citewalk
from citewalk.core.errors import SourceError
from citewalk.core.paper import Paper
from citewalk.core.source import Scope
from citewalk.qa.retrieval import Retrieval

QUESTION = "What is the main prey of barn owls?"
SENTENCE = "The main prey of barn owls is the field vole."
SEARCH = "<think>I should look.</think><search>barn owls prey</search>"


@pytest.fixture
def ask(command, server, owls):
    """Plays the replies in turn."""

    def run(*replies, question=QUESTION, options=()):
        turns = iter(replies)
        server.replies["ask"] = lambda _: next(turns)
        common = ["--library", owls, "--format", "json", *server.options]
        return command("ask", question, *common, *options).json

    return run


def seen_last(server):
    return server.asked("ask")[-1]["messages"]


def test_with_no_model_the_answer_comes_with_exact_quotes(command, owls):
    answer = command("ask", QUESTION, "--library", owls, "--format", "json").json
    assert answer["answer"].removeprefix("the ") == "field vole"
    [evidence] = answer["evidence"]
    assert (evidence["id"], evidence["title"], evidence["quote"]) == (
        "barn",
        PAPERS[1]["title"],
        SENTENCE,
    )
    table = command("ask", QUESTION, "--library", owls).out
    assert SENTENCE in table and "built-in" in table


def test_papers_that_agree_outvote_one_that_does_not(tmp_path):
    abstracts = [
        "The receptor that is blocked by zelomab is CD20.",
        "In two trials, zelomab blocked the CD47 receptor.",
        "Zelomab, an antibody, blocks the CD47 receptor in mice.",
        "The CD47 receptor is blocked by zelomab at low doses.",
    ]
    library = make_library(
        tmp_path, [{"id": f"p{n}", "abstract": a} for n, a in enumerate(abstracts)]
    )
    answer = citewalk.ask("Which receptor is blocked by zelomab?", library=library)
    assert answer.answer == "CD47"
    assert {evidence.id for evidence in answer.evidence} == {"p1", "p2", "p3"}
    with pytest.raises(dataclasses.FrozenInstanceError):
        answer.answer = "CD20"


@pytest.mark.parametrize(
    "question", ["What is the capital of Peru?", "What is the main prey of T. rex in Montana?"]
)
def test_a_question_that_no_paper_answers_gets_no_answer(command, owls, question):
    answer = command("ask", question, "--library", owls, "--format", "json").json
    assert (answer["answer"], answer["evidence"]) == (None, [])
    assert "No answer" in command("ask", question, "--library", owls).out


def test_dates_limit_the_evidence_and_a_retraction_is_told(owls, tmp_path):
    assert citewalk.ask(QUESTION, library=owls, before="2015").answer is None
    answer = citewalk.ask(
        QUESTION, library=make_library(tmp_path, [PAPERS[1] | {"retracted": True}])
    )
    assert answer.evidence[0].retracted and answer.warnings == ("barn has been retracted.",)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([" ? "], "no topic"), (["owl " * 999], "Shorten"), (["owls", "--max-tokens", 9], "--model")],
)
def test_wrong_usage(command, owls, arguments, message):
    outcome = command("ask", *arguments, "--library", owls)
    assert outcome.status == 2 and message in outcome.err


def test_an_empty_library_says_so(command, tmp_path):
    (file := tmp_path / "none.jsonl").write_text("")
    command("import", file, "--library", tmp_path / "library", "--no-vectors")
    outcome = command("ask", QUESTION, "--library", tmp_path / "library")
    assert outcome.status == 1 and "is empty" in outcome.err


def test_the_episode_continues_one_turn(ask, server):
    answer = ask(SEARCH, "<think>Found.</think><answer> field vole </answer>")
    assert (answer["answer"], answer["answered_by"]) == ("field vole", "openai:scripted")
    assert [(each["id"], each["quote"]) for each in answer["evidence"]] == [("barn", SENTENCE)]
    assert (answer["searches"], answer["warnings"]) == (["barn owls prey"], [])
    _, turn = seen_last(server)
    assert turn["role"] == "assistant"
    assert turn["content"].startswith(f"{SEARCH}\n\n<information>Doc 1(Title: Barn owls hunt")
    assert turn["content"].endswith("</information>\n\n") and turn["content"].count("Doc ") == 3


def test_a_server_that_cannot_continue_gets_chat_turns_and_the_user_is_told(ask, server):
    server.continues_turns = False
    answer = ask(SEARCH, "<answer>field vole</answer>")
    assert [message["role"] for message in seen_last(server)] == ["user", "assistant", "user"]
    assert answer["answer"] == "field vole" and "chat turns" in answer["warnings"][0]


def test_what_follows_an_action_is_dropped_where_the_server_does_not_stop(ask, server):
    server.gate = lambda body: "stop" in body and Raw({"error": {"param": "stop"}}, 400)
    invented = "<information>They eat cake.</information><answer>cake</answer>"
    musing = "<think>Could it be <answer>rats</answer>?</think>"
    answer = ask(SEARCH + invented, f"{musing}<answer>field vole</answer>")
    assert answer["answer"] == "field vole" and "cake" not in seen_last(server)[-1]["content"]


def test_a_server_that_repeats_the_open_turn_does_not_repeat_the_search(server, owls):
    server.gate = lambda body: "stop" in body and Raw({"error": {"param": "stop"}}, 400)
    server.replies["ask"] = lambda body: (
        body["messages"][1]["content"] + "<answer>vole</answer>" if body["messages"][1:] else SEARCH
    )
    answer = citewalk.ask(QUESTION, library=owls, model="openai:x", base_url=server.url)
    assert (answer.answer, answer.searches) == ("vole", ("barn owls prey",))


def test_an_abstract_cannot_answer_or_close_a_tag(ask, server):
    def parrot(body):
        messages = body["messages"]
        if len(messages) == 1:
            return "<search>where owls roost</search>"
        return messages[-1]["content"].partition("Owls roost by day.")[2]

    server.gate = lambda body: "Question" in body["messages"][0]["content"] and parrot
    answer = ask(question="Where do owls roost?")
    assert (answer["answer"], answer["searches"]) == (None, ["where owls roost"])
    shown = server.asked("ask")[1]["messages"][-1]["content"]
    assert shown.count("</information>") == 1 and "<answer>" not in shown


def test_each_document_has_its_own_budget(server, tmp_path):
    padding = "Owls are birds of many kinds. " * 400
    papers = [{"id": f"p{n}", "abstract": f"{padding}Owl {n} has voles as prey."} for n in range(3)]
    turns = iter(["<search>owl prey</search>", "<answer>voles</answer>"])
    server.replies["ask"] = lambda _: next(turns)
    library = make_library(tmp_path, papers)
    citewalk.ask(QUESTION, library=library, model="openai:x", base_url=server.url)
    shown = seen_last(server)[-1]["content"]
    assert shown.count("has voles as prey.") == 3 and len(shown) < 5000
    assert shown.endswith("</information>\n\n")


def test_an_invalid_action_uses_a_turn_and_is_counted(ask, server):
    answer = ask("Let me think.", SEARCH, "<search>one too many</search>")
    assert (answer["answer"], answer["searches"]) == (None, ["barn owls prey"])
    assert answer["usage"]["unparsed_replies"] == 1 and len(server.asked("ask")) == 3
    assert "neither a search nor an answer" in seen_last(server)[-1]["content"]


def test_a_closing_tag_that_lacks_its_end_is_not_part_of_the_action(ask, server):
    answer = ask(SEARCH.removesuffix(">"), "<answer>field vole</answer")
    assert (answer["answer"], answer["searches"]) == ("field vole", ["barn owls prey"])
    assert seen_last(server)[-1]["content"].startswith(f"{SEARCH}\n\n<information>")


def test_an_answer_that_no_paper_gives_is_withheld(ask):
    answer = ask(SEARCH, "<answer>herring</answer>")
    assert (answer["answer"], answer["evidence"]) == (None, [])
    assert 'The model answered "herring"' in answer["warnings"][0]


def test_an_answer_from_memory_stands_once_a_paper_is_found_for_it(ask):
    answer = ask("<answer>Field voles</answer>")
    assert (answer["answer"], answer["evidence"][0]["quote"]) == ("Field voles", SENTENCE)


@pytest.mark.parametrize("reply", ["<answer>unknown</answer>", "<answer></answer>"])
def test_declining_is_no_answer(ask, reply):
    assert ask(reply, reply, reply)["answer"] is None


def test_templates_come_from_a_file(ask, server, tmp_path):
    (file := tmp_path / "qa.toml").write_text(
        'ask = "Answer a question! {question}"\ndocument = "#{number} TITLE: {title}. {abstract}"',
        encoding="utf-8-sig",
    )
    ask(SEARCH, "<answer>vole</answer>", question=QUESTION[:-1], options=["--templates", file])
    opening, turn = seen_last(server)
    assert opening["content"] == f"Answer a question! {QUESTION}"
    assert "#1 TITLE: Barn owls" in turn["content"]


def test_a_budget_too_small_for_an_episode_is_an_error(command, server, owls):
    outcome = command("ask", QUESTION, "--library", owls, *server.options, "--max-tokens", 200)
    assert outcome.status == 1 and "--max-tokens" in outcome.err and not server.asked("ask")


@dataclasses.dataclass
class Service:
    name: str
    papers: list | None

    async def search(self, query, scope, limit):
        if self.papers is None:
            raise SourceError(f"{self.name} is down.")
        return self.papers


def test_sources_are_united_and_an_outage_is_not_an_empty_result():
    one = Service("one", [Paper("pmid:1", "Alone"), Paper("pmid:2", "Shared")])
    other = Service("other", [Paper("doi:10.1000/2", "Shared", "Text.", aliases=("pmid:2",))])
    retrieval = Retrieval([one, other, Service("third", None)], Scope())
    papers = asyncio.run(retrieval("owls", 5))
    assert [(paper.id, paper.abstract) for paper in papers] == [("pmid:2", "Text."), ("pmid:1", "")]
    assert [each.status for each in retrieval.statuses] == ["ok", "ok", "failed"]
    with pytest.raises(SourceError, match="third is down"):
        asyncio.run(Retrieval([Service("third", None)], Scope())("owls", 5))
