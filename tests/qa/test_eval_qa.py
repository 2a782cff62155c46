"""`citewalk eval qa`: its metrics, its systems and the files that it reads."""

import json

import pyarrow
import pyarrow.parquet
import pytest
from agents.scripted import PAPERS, Raw, make_library, prompt_of, write_lines

from citewalk.evaluation.questions import Question, read_questions
from citewalk.qa.matching import exact_match, token_f1

PREY, BIRDS = "What is the main prey of barn owls?", "How many wild birds were tracked?"
QUESTIONS = [
    {
        "question": PREY,
        "answers": ["Microtus agrestis", "field vole"],
        "evidence": ["barn", "grant"],
        "category": "diet",
        "paraphrased": False,
    },
    {"question": BIRDS, "answers": ["40"], "evidence": ["barn"], "paraphrased": True},
]


@pytest.fixture
def evaluate(command, owls, tmp_path):
    file = write_lines(tmp_path / "questions.jsonl", QUESTIONS)
    return lambda *options, library=owls: command(
        "eval", "qa", file, "--library", library, *options
    )


@pytest.mark.parametrize(
    ("answer", "accepted", "match", "f1"),
    [
        ("The IL-6.", ["il6"], 1, 1),
        ("IL 6", ["IL-6"], 0, 0),
        ("vitamin A", ["Vitamin"], 1, 1),
        ("type 2 diabetes", ["obesity", "diabetes"], 0, 0.5),
        ("the", ["a"], 0, 0),
        (None, ["x"], 0, 0),
    ],
)
def test_the_papers_metrics(answer, accepted, match, f1):
    assert (exact_match(answer, accepted), token_f1(answer, accepted)) == (match, f1)


def test_the_agent_and_the_baselines(evaluate, server):
    def agent(body):
        if len(body["messages"]) == 1:
            return "<search>barn voles darkness</search>"
        return "<answer>the field vole</answer>" if PREY in prompt_of(body) else "<answer>40 birds"

    def baseline(body):
        if "field vole" in prompt_of(body):
            return "<answer>field vole</answer>"
        return "So: <answer>40</answer>" if "step by step" in prompt_of(body) else "No idea."

    server.replies |= {"ask": agent, "": baseline}
    systems = [f"--system={name}" for name in ("agent", "direct", "CoT", "rag")]
    figures = evaluate(*systems, *server.options, "--retriever", "BM25", "--format", "json").json
    agent, direct, cot, rag = figures["systems"].values()
    assert [each["exact_match"]["mean"] for each in (agent, direct, cot, rag)] == [0.5, 0, 0.5, 0.5]
    assert agent["token_f1"]["mean"] == pytest.approx((1 + 2 / 3) / 2)
    assert agent["evidence_recall"]["mean"] == 0.75 and "evidence_recall" not in direct
    assert list(agent["by_category"]) == ["diet"]
    assert {name: part["exact_match"]["mean"] for name, part in agent["by_paraphrase"].items()} == {
        "original": 1,
        "paraphrased": 0,
    }
    assert figures["usage"]["unparsed_replies"] == 2
    assert "diet (1): exact match 1.000" in evaluate(*server.options).out


def test_a_question_that_could_not_be_asked_is_not_scored_as_wrong(evaluate, server):
    too_long = Raw("prompt too long", 400)
    server.replies["ask"] = lambda body: "<answer>40" if BIRDS in prompt_of(body) else too_long
    outcome = evaluate(*server.options, "--format", "json")
    agent = outcome.json["systems"]["agent"]
    assert (agent["questions"], agent["failed"], agent["exact_match"]["mean"]) == (1, 1, 1)
    assert "failed: 1" in outcome.err


def test_the_reader_over_e5_retrieval(evaluate, tmp_path):
    library = make_library(tmp_path, PAPERS)
    figures = evaluate("--retriever", "e5", "--format", "json", library=library).json
    reader = figures["systems"]["reader"]
    assert reader["exact_match"]["mean"] == 1
    assert reader["evidence_recall"]["mean"] == 1  # "grant" shares no word with the question


def test_each_kind_has_its_own_measure(command, trials, tmp_path):
    effect = {"paper": "big", "intervention": "zelomab", "comparator": "placebo"}
    rows = [
        {"question": "What are the side effects of zelomab?", "items": [["rash"], ["gas", "wind"]]},
        {"question": "Does zelomab relieve gout?", "answers": ["yes"]},
        effect | {"outcome": "pain", "answer": "lower"},
        effect | {"outcome": "nausea", "answer": "higher"},
    ]
    file = write_lines(tmp_path / "questions.jsonl", rows)
    figures = command("eval", "qa", file, "--library", trials, "--format", "json").json
    kinds = figures["systems"]["reader"]["by_kind"]
    assert kinds["list"]["list_f1"]["mean"] == pytest.approx(2 / (3 + 2))
    assert (kinds["yes-no"]["macro_f1"], kinds["choice"]["macro_f1"]) == (1, 0.5)


def test_a_baseline_needs_a_model(evaluate):
    outcome = evaluate("--system", "rag")
    assert outcome.status == 2 and "--model" in outcome.err


def test_papersearchqas_parquet(tmp_path):
    row = {
        "question": PREY,
        "answer": "vole",
        "golden_answers": ["vole", "voles"],
        "cat_num": "4",
        "cat": "Diet",
        "pmid": 123,
        "is_paraphrased": True,
    }
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row]), file := tmp_path / "test.parquet")
    assert read_questions(file) == [
        Question("1", PREY, ("vole", "voles"), ("pmid:123",), "Diet", True)
    ]


def test_a_trainers_row(tmp_path):
    row = {"question": PREY, "reward_model": {"ground_truth": {"target": ["vole"]}}}
    assert read_questions(write_lines(tmp_path / "rows.jsonl", [row]))[0].answers == ("vole",)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_bioasqs_factoid_questions(tmp_path, encoding):
    factoid = {
        "id": "5a",
        "type": "factoid",
        "body": PREY,
        "exact_answer": [["vole", "Microtus"]],
        "documents": ["http://www.ncbi.nlm.nih.gov/pubmed/123"],
    }
    others = [factoid | {"type": "yesno", "exact_answer": "yes"}, {"type": "summary", "body": PREY}]
    file = tmp_path / "golden.json"
    file.write_text(json.dumps({"questions": [*others, factoid]}, indent=1), encoding=encoding)
    assert read_questions(file) == [Question("5a", PREY, ("vole", "Microtus"), ("pmid:123",))]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no factoid question"),
        (b'{"question": "owls?", "answers": ["a"]}\n{"question": "owls?"}', ':2: no "answers"'),
        (b'{"query": "owls"}', 'no "question" (found: query)'),
        (b"question,answer\n", ":1: not a JSON object"),
        (b"PAR1 cut short", "damaged"),
    ],
)
def test_a_bad_file_is_one_clear_line(command, owls, tmp_path, content, message):
    (file := tmp_path / "questions").write_bytes(content)
    outcome = command("eval", "qa", file, "--library", owls)
    assert outcome.status == 1 and message in outcome.err and outcome.err.count("\n") == 1


def test_the_reader_on_real_questions(command, shared_data, tmp_path):
    """A small sample that guards against a collapse. The benchmark gives the figure."""
    folder, library = shared_data / "bioasq", tmp_path / "library"
    command("import", folder / "papers.jsonl.xz", "--library", library, "--no-vectors")
    options = ["--library", library, "--every", 64, "--format", "json"]
    reader = command("eval", "qa", folder / "questions.jsonl", *options).json["systems"]["reader"]
    assert reader["questions"] == 11 and reader["exact_match"]["mean"] >= 0.25
