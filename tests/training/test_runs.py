"""Training runs as a user meets them: the path, the preflight, resuming, stopping and errors."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys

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


def test_ppo_resumes_to_the_same_weights(at_chance, toy_library, tmp_path, monkeypatch):
    from citewalk.training.logbook import Logbook

    settings, queries = (
        settings_file(tmp_path, ppo=SHORT | {"value_warmup": 0}),
        toy_queries(tmp_path),
    )
    train("ppo", queries, at_chance, tmp_path / "whole", settings, toy_library)
    command, record = (
        arguments("ppo", queries, at_chance, tmp_path / "cut", settings, toy_library),
        Logbook.record,
    )

    def interrupted(logbook, step, figures):
        record(logbook, step, figures)
        if step == 3:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Logbook, "record", interrupted)
        assert citewalk(*command).status == 130
    assert weights(tmp_path / "cut")
    assert "Going on from step 2" in citewalk(*command).err
    assert history(tmp_path / "cut") == history(tmp_path / "whole")
    assert weights(tmp_path / "cut") == weights(tmp_path / "whole")

    settings_file(tmp_path, ppo=SHORT | {"value_warmup": 0, "alpha": 1})
    assert "differs in alpha" in citewalk(*command).error(1)
    shutil.rmtree(tmp_path / "cut" / "state")
    assert "holds a finished model" in citewalk(*command).error(1)


def test_grpo_goes_on_with_more_steps(at_chance, toy_library, tmp_path):
    questions, output, lora = toy_questions(tmp_path), tmp_path / "grpo", {"lora_rank": 4}
    for steps in (2, 4):
        settings = settings_file(
            tmp_path, weights=lora, grpo=SHORT | {"steps": steps, "updates": 2, "batch": 12}
        )
        ran = citewalk(*arguments("grpo", questions, at_chance, output, settings, toy_library))
    assert "Going on from step 2" in ran.err
    assert [row["step"] for row in history(output)] == [1, 2, 3, 4]
    assert history(output)[2]["kl"] > 0

    settings_file(tmp_path, weights=lora, grpo=SHORT | {"updates": 2, "batch": 12, "keep": "last"})
    assert train("grpo", questions, at_chance, output, settings, toy_library)["kept"]["step"] == 4
    assert len(history(output)) == 4
    assert weights(output) != weights(at_chance)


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


TWO_PROCESSES = """
import json, os, sys
from citewalk.cli import main
from citewalk.training.logbook import Logbook

validate = Logbook.validate

def noting_weights(logbook, step, network, measure):
    total = sum(weight.double().sum().item() for weight in network.parameters())
    with open(f"weights-{os.environ['RANK']}", "a") as file:
        print(total, file=file)
    validate(logbook, step, network, measure)

Logbook.validate = noting_weights
sys.exit(max(main(command) for command in json.loads(sys.argv[1])))
"""


def test_two_processes_keep_one_model(at_chance, toy_library, tmp_path):
    settings = settings_file(
        tmp_path,
        sft={"epochs": 1, "batch": 8},
        ppo=SHORT | {"queries": 2, "expansions": 3},
        grpo=SHORT | {"questions": 1, "batch": 8},
    )
    data = {
        "sft": [at_chance.parent / "chats"],
        "ppo": [toy_queries(tmp_path), toy_library],
        "grpo": [toy_questions(tmp_path), toy_library],
    }
    commands = [
        [*map(str, arguments(method, file, at_chance, tmp_path / method, settings, *library))]
        for method, (file, *library) in data.items()
    ]
    (tmp_path / "three.py").write_text(TWO_PROCESSES, encoding="utf-8")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = str(free.getsockname()[1])
    launch = [
        sys.executable,
        "-m",
        "accelerate.commands.launch",
        "--multi_gpu",
        "--num_processes",
        "2",
    ]
    launch += ["--main_process_ip", "127.0.0.1", "--main_process_port", port]
    on_loopback = {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}
    ran = subprocess.run(
        [*launch, "three.py", json.dumps(commands)],
        cwd=tmp_path,
        env=os.environ | on_loopback | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert ran.returncode == 0, ran.stderr[-3000:]
    first, second = ((tmp_path / f"weights-{rank}").read_text().split() for rank in "01")
    assert first == second
    assert len(set(first)) >= 5  # the start, and then each method has moved the weights
    assert ran.stdout.count('"kept"') == 3
    for method in data:
        assert json.loads((tmp_path / method / "job.json").read_text())["processes"] == 2
        assert weights(tmp_path / method)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[ppo]\nalfa = 1", 'Did you mean "alpha"'),
        ("[ppo]\nsteps = 0", "ppo.steps"),
        ("[sft]\nlearning_rate = nan", "finite"),
        ("[grpo]\nbatch = 7", "multiple of"),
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
