"""Training runs as a user meets them: the path, the preflight, resuming, stopping and errors."""

import json
import re
import shutil
from pathlib import Path

import pytest
from agents.scripted import PAPERS
from commands import citewalk, import_papers, search, write_jsonl
from training.toys import (
    arguments,
    history,
    in_every_split,
    make_toy_library,
    settings_file,
    toy_queries,
    toy_questions,
    train,
)

SHORT = {"steps": 4, "validate_every": 2}


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


def test_from_own_papers_and_queries_to_a_crawler(toy_model, tmp_path):
    """The manual's path, with LoRA, the paper's critic, and a library that has no links."""
    library = make_toy_library(tmp_path / "library", links=False)
    rows = [{"query": f"owls {number}", "relevant": ["owls"]} for number in range(10)]
    queries = write_jsonl(tmp_path / "queries.jsonl", [*rows, {"query": "x", "relevant": ["y"]}])
    settings = settings_file(
        tmp_path,
        weights={"lora_rank": 4, "lora_layers": 1, "activation_checkpointing": True},
        sft={"epochs": 5},
        ppo=SHORT | {"critic": "copy", "epochs": 2, "selector": "built-in", "queries": 2},
    )
    where = ["--library", library, "--settings", settings]
    assert citewalk("data", "crawler", queries, *where, "-o", tmp_path / "sessions").status == 0
    imitated = train("sft", tmp_path / "sessions", toy_model, tmp_path / "sft", settings)
    assert imitated["kept"]["loss"] < imitated["start"]["loss"]

    ppo = arguments("ppo", queries, tmp_path / "sft", tmp_path / "ppo", settings, library)
    checked = citewalk(*ppo, "--check")
    for line in (
        "Usable queries: 8 of 9",
        "100% is in the library",
        "Search alone",
        "Expected time",
    ):
        assert line in checked.err
    assert not (tmp_path / "ppo").exists()
    assert citewalk(*ppo).json["steps"] == 4
    assert ["policy_loss" in row for row in history(tmp_path / "ppo")] == [False, False, True, True]
    wording = json.loads((tmp_path / "ppo" / "citewalk-templates.json").read_text("utf-8"))
    assert wording["search"] == "find {request}"
    found = search("owls", library, "--crawler-model", f"hf:{tmp_path / 'ppo'}")
    assert found["crawler"].startswith("hf:")

    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    board = EventAccumulator(str(tmp_path / "ppo" / "tensorboard")).Reload()
    assert [each.step for each in board.Scalars("validation/reward")] == [0, 2, 4]


def test_a_tuned_selector_decides_and_then_gives_its_reason(toy_model, toy_library, tmp_path):
    rows = [{"query": "owls bats newts", "relevant": ["bats"]}]
    queries, pairs = in_every_split(tmp_path / "queries", rows), tmp_path / "pairs"
    settings = settings_file(tmp_path, sft={"epochs": 40})
    citewalk(
        "data", "selector", queries, "--library", toy_library, "--settings", settings, "-o", pairs
    )
    train("sft", pairs, toy_model, tmp_path / "selector", settings)
    model = ["--model", f"hf:{tmp_path / 'selector'}", "--format", "json"]
    figures = citewalk("eval", "selector", pairs / "test.jsonl", *model).json
    assert figures["f1"]["mean"] == 1


def test_a_tuned_cross_encoder_loads_through_its_setting(toy_model, tmp_path, monkeypatch):
    import_papers(tmp_path / "library", *PAPERS)
    queries = in_every_split(tmp_path / "queries", [{"query": "owls hunt", "relevant": ["trap"]}])
    pairs, output = tmp_path / "pairs", tmp_path / "tuned"
    citewalk("data", "selector", queries, "--library", tmp_path / "library", "-o", pairs)
    quick = {"epochs": 16, "accumulate": 1, "learning_rate": 1e-3, "max_tokens": 48}
    settings = settings_file(tmp_path, weights={"lora_rank": 8}, cross_encoder=quick)
    assert (
        citewalk("train", "cross-encoder", pairs, "-o", output, "--settings", settings).status == 0
    )

    models = ["--model", "cross-encoder/ms-marco-MiniLM-L6-v2", "--model", output]
    compared = citewalk("train", "compare", "cross-encoder", pairs, *models, "--format", "json")
    assert [each["figures"]["first"]["mean"] for each in compared.json["models"]] == [0, 1]

    def chance():
        found = search("owls hunt", tmp_path / "library", "--top", 9)["papers"]
        return next(paper["probability"] for paper in found if paper["id"] == "trap")

    before = chance()
    monkeypatch.setenv("CITEWALK_CROSS_ENCODER", str(output))
    assert chance() > before


@pytest.mark.parametrize("method", ["ppo", "grpo"])
def test_a_run_resumes_to_the_same_weights(method, at_chance, toy_library, tmp_path, monkeypatch):
    from citewalk.training.logbook import Logbook

    own = {"ppo": {"value_warmup": 0}, "grpo": {"questions": 2, "updates": 2, "beta": 0.1}}[method]
    settings = settings_file(tmp_path, **{method: SHORT | own | {"keep": "last"}})
    data = toy_queries(tmp_path) if method == "ppo" else toy_questions(tmp_path)
    train(method, data, at_chance, tmp_path / "whole", settings, toy_library)
    run, record = (method, data, at_chance, tmp_path / "cut", settings), Logbook.record
    command = arguments(*run, toy_library)

    def interrupted(logbook, step, figures):
        record(logbook, step, figures)
        if step == 3:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Logbook, "record", interrupted)
        assert citewalk(*command).status == 130
    assert weights(tmp_path / "cut")
    other = make_toy_library(tmp_path / "other", links=False)
    assert "differs in library" in citewalk(*arguments(*run, other)).error(1)
    moved = shutil.copytree(toy_library, tmp_path / "moved")
    assert "Going on from step 2" in citewalk(*arguments(*run, moved)).err
    assert history(tmp_path / "cut") == history(tmp_path / "whole")
    assert weights(tmp_path / "cut") == weights(tmp_path / "whole")

    settings_file(tmp_path, **{method: SHORT | own | {"clip": 1}})
    assert "differs in clip" in citewalk(*command).error(1)
    shutil.rmtree(tmp_path / "cut" / "state")
    assert "holds a finished model" in citewalk(*command).error(1)


@pytest.mark.parametrize(("method", "moved"), [("ppo", 9.6362), ("grpo", 10.1236)])
def test_a_run_of_the_first_release_goes_on(method, moved, toy_model, toy_library, tmp_path):
    """`moved` is how far the weights that it saved after two steps lay from the start."""
    from safetensors.torch import load_file

    old = shutil.copytree(Path(__file__).with_name("released"), tmp_path / "released")
    job = json.loads((old / method / "job.json").read_text("utf-8"))
    (old / method / "job.json").write_text(json.dumps(job | {"model": str(old / "start")}), "utf-8")
    data = toy_queries(tmp_path) if method == "ppo" else toy_questions(tmp_path)
    run = method, data, old / "start", old / method, old / "settings.toml", toy_library
    assert train(*run)["steps"] == 2
    start, saved = (load_file(old / each / "model.safetensors") for each in ("start", method))
    assert sum((saved[n] - start[n]).abs().sum().item() for n in start) == pytest.approx(
        moved, 1e-3
    )

    text = (old / "settings.toml").read_text("utf-8")
    (old / "settings.toml").write_text(text.replace("steps = 2", "steps = 4"), "utf-8")
    assert "Going on from step 2" in citewalk(*arguments(*run)).err
    assert [row["step"] for row in history(old / method)] == [1, 2, 3, 4]


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_best(at_chance, tmp_path):
    settings = settings_file(tmp_path, sft={"learning_rate": 1e30})
    ran = citewalk(
        *arguments("sft", at_chance.parent / "chats", at_chance, tmp_path / "o", settings)
    )
    assert ran.status == 1
    assert "is not finite. Lower learning_rate" in ran.err.splitlines()[-1]
    assert weights(tmp_path / "o") == weights(at_chance)


def test_malformed_replies_stop_the_run(toy_model, toy_library, tmp_path):
    settings = settings_file(tmp_path, collapse={"window": 2})
    ran = citewalk(
        *arguments(
            "grpo", toy_questions(tmp_path), toy_model, tmp_path / "o", settings, toy_library
        )
    )
    assert ran.status == 1
    assert "Start with SFT" in ran.err
    assert re.search(r"collapsed at step 2: only 1?\d% of its replies are well-formed", ran.err)


@pytest.mark.parametrize(
    ("rewards", "kl", "cause"),
    [
        ([0.6, 0.5, 0.1, 0], 0, "fell from 0.55 to 0.05"),
        ([0.6, 0.6], 9, "KL"),
        ([0.05, 0, 0], 0, ""),
    ],
)
def test_a_falling_reward_or_a_runaway_kl_is_a_collapse(toy_model, rewards, kl, cause):
    from citewalk.training.logbook import collapse
    from citewalk.training.recipe import Collapse

    steps = [{"reward": reward, "valid": 1, "kl": kl} for reward in rewards]
    found = collapse(steps, Collapse(window=2, least_valid=0.2, most_kl=5))
    assert cause in found if cause else not found


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[ppo]\nalfa = 1", 'Did you mean "alpha"'),
        ("[ppo]\nsteps = 0", "ppo.steps"),
        ("[sft]\nlearning_rate = nan", "finite"),
        ("[grpo]\nrevisit = 0", "grpo.revisit"),
        ("[templates]\nsearch = 'x'", "lacks {request}"),
        ("ppo = 3", "ppo:"),
        ("[ppo", "not TOML"),
    ],
)
def test_bad_settings_are_named(tmp_path, text, cause):
    (file := tmp_path / "settings.toml").write_text(text, encoding="utf-8")
    assert cause in citewalk(*arguments("sft", file, "x", tmp_path / "o", file)).error(1)


@pytest.mark.parametrize("preset", ["cpu", "paper"])
def test_a_printed_preset_is_a_valid_file_of_settings(tmp_path, preset):
    from citewalk.training.recipe import load_recipe

    text = citewalk("train", "settings", "--preset", preset).out
    (tmp_path / "copy.toml").write_text(text, encoding="utf-8")
    assert load_recipe(preset, tmp_path / "copy.toml") == load_recipe(preset)


def test_nothing_of_the_users_is_overwritten(toy_model, tmp_path):
    settings = settings_file(tmp_path)
    chats = write_jsonl(tmp_path / "chats.jsonl", [{"messages": [{"role": "user"}]}])
    assert "chats.jsonl:1" in citewalk(*arguments("sft", chats, toy_model, "o", settings)).error(1)
    assert "overwrite" in citewalk(*arguments("sft", chats, toy_model, toy_model, settings)).error(
        2
    )
    chats.write_text("")
    assert "other files" in citewalk(*arguments("sft", chats, toy_model, tmp_path, settings)).error(
        1
    )
