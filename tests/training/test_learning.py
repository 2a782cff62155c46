"""From chance to the known best policy, and not with the advantage's sign flipped."""

from statistics import fmean

import pytest
from commands import citewalk
from training.toys import history, settings_file, toy_queries, toy_questions, train

pytestmark = pytest.mark.learns
BEST_REWARD = 2 * (1.5 - 0.1)  # a search and an expansion, each bringing one gold paper


def sampled(output, figure, steps):
    return fmean(row[figure] for row in history(output)[steps])


@pytest.mark.parametrize("sign", [1, -1], ids=["as it is", "sign flipped"])
def test_ppo(sign, at_chance, toy_library, tmp_path, monkeypatch):
    from citewalk.training.ppo import objective

    advantages = objective.advantages
    monkeypatch.setattr(objective, "advantages", lambda *a: [sign * x for x in advantages(*a)])
    settings = settings_file(tmp_path, collapse={"window": 100})
    queries, output = toy_queries(tmp_path), tmp_path / "ppo"
    summary = train("ppo", queries, at_chance, output, settings, toy_library)

    assert sampled(output, "recall", slice(3)) < 0.45  # chance is 2/9
    if sign < 0:
        assert sampled(output, "recall", slice(-3, None)) < 0.15
        assert summary["kept"]["reward"] < BEST_REWARD - 0.4
        return
    assert sampled(output, "recall", slice(-3, None)) > 0.85
    assert summary["kept"]["reward"] == pytest.approx(BEST_REWARD)
    models = ["--model", at_chance, "--model", f"hf:{output}"]
    where = ["--library", toy_library, "--settings", settings, "--format", "json"]
    before, after = citewalk("train", "compare", "crawler", queries, *models, *where).json["models"]
    assert after["figures"]["recall"]["mean"] == 1
    gain = 1 - before["figures"]["recall"]["mean"]
    assert after["gains"]["recall"]["mean"] == pytest.approx(gain) != 0
    served = ["--library", toy_library, "--crawler-model", f"hf:{output}", "--format", "json"]
    found = citewalk("search", "red", "--top", "9", *served).json["papers"]
    assert "owls" in [paper["id"] for paper in found]


@pytest.mark.parametrize("sign", [1, -1], ids=["as it is", "sign flipped"])
def test_grpo(sign, at_chance, toy_library, tmp_path, monkeypatch):
    from citewalk.training.grpo import learner

    advantages = learner.advantages
    monkeypatch.setattr(learner, "advantages", lambda a: [sign * x for x in advantages(a)])
    settings, output = settings_file(tmp_path, collapse={"window": 100}), tmp_path / "grpo"
    summary = train("grpo", toy_questions(tmp_path), at_chance, output, settings, toy_library)

    assert 0.1 < sampled(output, "reward", slice(1)) < 0.55  # chance is 1/3
    if sign < 0:
        assert sampled(output, "reward", slice(-3, None)) < 0.1
        assert summary["kept"]["exact_match"] < 1
        return
    assert sampled(output, "reward", slice(-3, None)) > 0.85
    assert summary["kept"]["exact_match"] == 1
    served = ["--library", toy_library, "--model", f"hf:{output}", "--format", "json"]
    figures = citewalk("eval", "qa", tmp_path / "questions" / "test.jsonl", *served).json
    assert set(figures["systems"]["agent"]["answers"].values()) == {"barns"}
