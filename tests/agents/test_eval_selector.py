"""`citewalk eval selector`."""

import pytest
from agents.scripted import PAPERS, title_in, verdict, write_lines

# The model's probability, and the truth.
CASES = [(0.95, True), (0.85, True), (0.75, False), (0.35, True), (0.25, True), (0.05, False)]


@pytest.fixture
def evaluate(command, tmp_path):
    def run(rows, *options):
        return command("eval", "selector", write_lines(tmp_path / "pairs.jsonl", rows), *options)

    return run


def native(title, relevant):
    return {"query": "how owls hunt", "title": title, "abstract": "Text.", "relevant": relevant}


def pasas(title, relevant):
    prompt = (
        f"Judge.\nTitle: {title}\nAbstract: Two\nlines.\n\nUser Query: how owls hunt\n\nDecision:"
    )
    turns = [("user", prompt), ("assistant", f"{relevant}\nReason: r")]
    return {"messages": [{"role": role, "content": content} for role, content in turns]}


@pytest.mark.parametrize("row", [native, pasas])
def test_figures_match_those_worked_out_by_hand(evaluate, server, row):
    server.replies["select"] = lambda body: (
        "Hmm" if title_in(body) == "odd" else verdict(float(title_in(body)))
    )
    rows = [row(str(chance), relevant) for chance, relevant in [*CASES, ("odd", True)]]
    figures = evaluate(rows, *server.options, "--format", "json").json
    gaps = [abs(chance - relevant) for chance, relevant in CASES]
    expected = {
        "precision": 2 / 3,
        "recall": 2 / 4,
        "f1": 4 / 7,
        "auc": 6 / 8,
        "brier": sum(gap**2 for gap in gaps) / 6,
        "calibration_error": sum(gaps) / 6,
    }
    assert {name: figures[name]["mean"] for name in expected} == pytest.approx(expected)
    assert (figures["pairs"], figures["unjudged"], len(figures["calibration"])) == (6, 1, 6)
    assert "precision             0.667 [" in evaluate(rows, *server.options).out


def test_the_built_in_selector_tells_a_fitting_paper_from_a_stranger(evaluate):
    rows = [PAPERS[n] | {"query": "how barn owls hunt", "relevant": n == 1} for n in (1, -1)]
    figures = evaluate(rows, "--format", "json").json
    assert (figures["selector"], figures["f1"]["mean"]) == ("built-in", 1)


def test_labelled_queries_become_balanced_pairs(evaluate, server, owls):
    rows = [{"query": "how owls hunt", "relevant": ["barn", "absent"], "hidden": ["survey"]}]
    figures = evaluate(rows, "--library", owls, *server.options, "--format", "json").json
    assert (figures["pairs"], figures["relevant"]) == (2, 1)
    assert {title_in(body)[:4] for body in server.requests} == {"Barn", "Capt"}
    assert evaluate(rows).status == 2


@pytest.mark.parametrize(
    ("rows", "message"),
    [([], "no pair"), ([native("T", "perhaps")], ":1: a pair needs"), ([{"messages": 3}], ":1:")],
)
def test_a_bad_file_is_named(evaluate, rows, message):
    outcome = evaluate(rows)
    assert outcome.status == 1 and message in outcome.err
