"""`citewalk data`, with and without a model."""

import json
import re

import pytest
from agents.scripted import PAPERS, Raw, prompt_of, title_in, verdict
from commands import citewalk, import_papers, write_jsonl
from hypothesis import given
from hypothesis import strategies as st
from training.toys import in_every_split

from citewalk.training.data.splits import split

HEARING = "2 RELATED WORK > 2.1 HEARING IN BIRDS"
SOURCE = {
    "id": "source",
    "title": "Owls again",
    "published": "2020",
    "related_work": "Recently, uneven openings were shown to help night birds locate prey [1, 2]. "
    "We build on this work [3]. Wild birds were tracked by [3] over two long winters. "
    "Later trials put caged birds before moving machines [4].",
    "references": [
        {"id": "ears", "marker": "1", "sections": [HEARING]},
        {"id": "cochlea", "marker": "2", "sections": [HEARING, "1 Introduction > 1.1 Our aims"]},
        {"id": "barn", "marker": "3", "sections": ["1 Introduction > 1.1 Our aims"]},
        {"id": "captive", "marker": "4", "sections": [HEARING]},
    ],
}


@pytest.fixture
def library(tmp_path):
    import_papers(tmp_path / "library", *PAPERS, SOURCE)
    return tmp_path / "library"


def make(kind, library, *options):
    output = library.with_name(f"made-{kind}")
    return citewalk("data", kind, *options, "--library", library, "-o", output, "--format", "json")


def rows(library, kind, *names):
    files = (
        library.with_name(f"made-{kind}") / f"{n}.jsonl" for n in names or ("train", "dev", "test")
    )
    return [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines()]


def test_queries_come_from_headings_and_sentences_and_hide_their_source(library):
    assert make("queries", library).status == 0
    made = {row["query"]: row for row in rows(library, "queries")}
    sentence = "Uneven openings were shown to help night birds locate prey."
    assert made.keys() == {"Hearing in birds", sentence}
    for row in made.values():  # the fourth reference is younger than its source
        assert (row["relevant"], row["hidden"]) == (["ears", "cochlea"], ["source"])
        assert (row["before"], row["model_labelled"]) == ("2021-01-01", False)


def test_a_model_writes_queries_and_its_label_is_inherited(library, server):
    written = [
        {"query": "Which papers explain how birds hear?", "answers": [1, "2", 99]},
        {"query": "What does this paper build on?", "answers": [3]},
        {"query": "Which papers have no answer?", "answers": []},
        "noise",
    ]
    server.replies[""] = f"Here they are:\n```json\n{json.dumps(written)}\n```"
    assert make("queries", library, *server.options).status == 0
    [row] = rows(library, "queries")
    assert row["relevant"] == ["ears", "cochlea"]
    assert (row["made_by"], row["model_labelled"]) == ("openai:scripted", True)
    assert make("crawler", library, library.with_name("made-queries")).status == 0
    assert {(r["made_by"], r["model_labelled"]) for r in rows(library, "crawler")} == {
        ("rules", True)
    }


def test_sessions_are_in_pasas_format(library, tmp_path, server):
    queries = in_every_split(tmp_path / "q", [{"query": "how owls hunt", "relevant": ["feathers"]}])
    (tmp_path / "s.toml").write_text("[DATA]\nother-sections = 0", encoding="utf-8")
    server.replies["search"] = "[Search]owls survey\n[Search]owl prey\n[StopSearch]"
    assert (
        make("crawler", library, queries, "--settings", tmp_path / "s.toml", *server.options).status
        == 0
    )
    search, expand, *_ = (row["messages"] for row in rows(library, "crawler", "train"))
    assert search[1] == {"role": "assistant", "content": server.replies["search"]}
    assert '["2 Senses 2.1 Hearing", "3 Flight"]' in expand[0]["content"]
    assert expand[1]["content"] == "[Expand]3 Flight[StopExpand]"


def test_negatives_are_hits_that_the_source_does_not_cite(library, tmp_path, server):
    query = {"query": "owls", "relevant": ["survey", "barn", "ears"], "hidden": ["source"]}
    queries = in_every_split(tmp_path / "q", [query])
    server.replies["select"] = lambda body: verdict(
        0.9 if "survey" in title_in(body) else 0.1, "Reason: As I read it."
    )
    report = make("selector", library, queries, *server.options).json
    assert {
        row["title"]: row["messages"][1]["content"] for row in rows(library, "selector", "dev")
    } == {
        "A survey of how owls hunt": "True\nReason: As I read it.",
        "Where owls roost": "False\nReason: As I read it.",
    }
    assert report["dropped"] == {"the model did not confirm the label": 3}
    assert "[Search]" not in json.dumps([row["messages"] for row in rows(library, "selector")])


def asker(body):
    prompt = prompt_of(body)
    if prompt.startswith("List the other"):
        return '[["field mouse"], "Microtus", 7]'
    if prompt.startswith("Reword"):
        return f"Upon which animal do {re.search(r'kind [0-9]+', prompt)[0]} raptors feed?"
    kind = re.search(r"kind \d+", prompt)[0]
    entries = [
        {"question": f"What do owls of {kind} eat?", "answer": "vole", "category": 2},
        {"question": "What did this study find?", "answer": "vole"},
        {"question": "Is the vole eaten by owls?", "answer": "vole"},
    ]
    return json.dumps(entries)


@pytest.fixture
def abstracts(tmp_path, server):
    server.replies[""] = asker
    papers = (
        {"id": f"pmid:{n}", "title": f"Owls of kind {n}", "abstract": "They eat the vole. " * 12}
        for n in range(1, 21)
    )
    import_papers(tmp_path / "library", *papers)
    return tmp_path / "library"


def test_questions_are_filtered_given_synonyms_and_half_reworded(abstracts, tmp_path, server):
    (tmp_path / "kinds.txt").write_text("1. Habitat\r\n\r\n2. Diet\r\n", encoding="utf-16")
    report = make(
        "questions", abstracts, "--categories", tmp_path / "kinds.txt", *server.options
    ).json
    assert (report["train"], report["dev"], report["test"]) == (16, 2, 2)
    assert report["dropped"] == {
        "it refers to the paper": 20,
        "the question gives the answer away": 20,
    }
    made = rows(abstracts, "questions")
    assert 5 <= sum(row["is_paraphrased"] for row in made) <= 15
    for row in made:
        assert row["golden_answers"] == ["vole", "field mouse", "Microtus"]
        assert (row["cat_num"], row["cat"], row["model_labelled"]) == ("2", "Diet", True)
        assert row["question"].startswith("Upon" if row["is_paraphrased"] else "What do")

    assert make("episodes", abstracts, tmp_path / "made-questions").json["train"] == 16
    _, search, observation, answer = rows(abstracts, "episodes")[0]["messages"]
    assert search["content"].startswith("<search>")
    assert observation["weight"] == 0
    assert answer["content"] == "<answer>vole</answer>"


def test_a_stopped_build_asks_only_for_what_is_left(abstracts, tmp_path, server, home, monkeypatch):
    monkeypatch.setenv("CITEWALK_CONCURRENCY", "1")
    server.gate = lambda body: len(server.requests) > 20 and Raw({"error": "no"}, 401)
    assert "same command goes on" in make("questions", abstracts, *server.options).error(1)
    monkeypatch.setenv("CITEWALK_HOME", str(home / "with no cached reply"))
    server.gate, server.requests = lambda body: None, []
    assert make("questions", abstracts, *server.options).status == 0
    assert len(rows(abstracts, "questions")) == 20
    assert 0 < sum(prompt_of(body).startswith("Write three") for body in server.requests) < 15

    (tmp_path / "s.toml").write_text("seed = 1")
    other = make("questions", abstracts, "--settings", tmp_path / "s.toml", *server.options)
    assert "Choose another --output" in other.error(1)


def test_what_can_not_be_made_is_explained(abstracts, tmp_path):
    assert "No paper in the library has references" in make("queries", abstracts).error(1)
    queries = write_jsonl(tmp_path / "q.jsonl", [{"query": "owls", "relevant": ["absent"]}])
    assert "no relevant paper is in the library" in make("crawler", abstracts, queries).error(1)
    own = in_every_split(tmp_path / "made-selector", [{"query": "owls", "relevant": ["pmid:1"]}])
    assert "already has a train.jsonl" in make("selector", abstracts, own).error(1)


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 60)), max_size=60), st.randoms())
def test_no_source_or_text_is_in_two_splits(examples, random):
    def ties(example):
        return f"source {example[0]}", f"text {example[1]}"

    splits = split(examples, ties, 0.2, 0.2)
    assert sorted(each for part in splits.values() for each in part) == sorted(examples)
    tied = [{tie for example in part for tie in ties(example)} for part in splits.values()]
    assert sum(map(len, tied)) == len(set().union(*tied))
    again = split(random.sample(examples, len(examples)), ties, 0.2, 0.2)
    assert [sorted(part) for part in again.values()] == [sorted(part) for part in splits.values()]


def test_a_build_takes_up_queries_whose_papers_have_come_since(library, tmp_path):
    queries = write_jsonl(tmp_path / "q.jsonl", [{"query": "moth wings", "relevant": ["moth"]}])
    assert "No example could be made" in make("crawler", library, queries).error(1)
    import_papers(library, {"id": "moth", "title": "Moth wings absorb sound"})
    assert make("crawler", library, queries).status == 0 and rows(library, "crawler")
