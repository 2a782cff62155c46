"""Two processes train one model, whole or sharded, and vLLM can generate for them."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from commands import citewalk
from training.toys import arguments, history, settings_file, toy_queries, toy_questions, train

from citewalk.core.language_model import Message, Prompt

SHORT = {"steps": 4, "validate_every": 2, "keep": "last"}
# Small passes and odd counts, so that one process has more passes than the other.
SETTINGS = {
    "sft": {"epochs": 1, "batch": 6, "validate_every": 2, "keep": "last", "learning_rate": 1e-3},
    "ppo": SHORT | {"queries": 2, "expansions": 3, "batch": 2, "value_warmup": 1, "critic": "copy"},
    "grpo": SHORT | {"questions": 1, "group": 3, "batch": 2, "beta": 0.1},
}
LORA = {"lora_rank": 4, "lora_layers": 1, "activation_checkpointing": True}


def in_two_processes(commands, folder):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    meeting |= {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
    script = [
        sys.executable,
        Path(__file__).with_name("ranks.py"),
        json.dumps(commands, default=str),
    ]
    ran = subprocess.run(
        script, cwd=folder, env=os.environ | meeting, capture_output=True, text=True, timeout=600
    )
    assert ran.returncode == 0, ran.stderr[-6000:]
    return ran


@pytest.mark.skipif(sys.platform != "linux", reason="forks, and names the loopback interface")
def test_sharded_runs_match_whole_ones_and_resume(at_chance, toy_library, tmp_path):
    import torch
    from safetensors.torch import load_file

    data = {
        "sft": [at_chance.parent / "chats"],
        "ppo": [toy_queries(tmp_path), toy_library],
        "grpo": [toy_questions(tmp_path), toy_library],
    }
    commands = []
    for kind, weights, statuses in (
        ("whole", {}, [0]),
        ("cut", {"sharded": True}, [130, 0]),
        ("lora", {"sharded": True} | LORA, [0]),
    ):
        (tmp_path / kind).mkdir()
        head = {"ppo": SETTINGS["ppo"] | {"critic": "head"}} if kind == "lora" else {}
        settings = settings_file(tmp_path / kind, weights=weights, **SETTINGS | head)
        for method, (file, *library) in data.items():
            output = tmp_path / f"{method}-{kind}"
            command = arguments(method, file, at_chance, output, settings, *library)
            commands += [(command, status) for status in statuses]
    ran = in_two_processes(commands, tmp_path)
    assert ran.stdout.count('"kept"') == 9
    assert ran.stderr.count("Going on from step 2") == 3

    start = load_file(at_chance / "model.safetensors")
    size = sum(map(torch.numel, start.values()))
    held = [map(json.loads, (tmp_path / f"held-{r}").read_text().splitlines()) for r in "01"]
    for first, second in zip(*held, strict=True):
        assert first == second or not first[0].endswith("whole")
        assert first[1] + second[1] == size or not first[0].endswith("cut")
    for method in data:
        whole, cut, lora = (
            load_file(tmp_path / f"{method}-{kind}" / "model.safetensors")
            for kind in ("whole", "cut", "lora")
        )
        torch.testing.assert_close(cut, whole, atol=3e-4, rtol=0)
        for trained in (whole, lora):
            assert max((trained[name] - start[name]).abs().max() for name in start) > 1e-3
        [state] = (tmp_path / f"{method}-cut" / "state").glob("checkpoint-*")
        assert [*state.glob("learner-1.pt"), *state.glob("*/__1_0.distcp")]


def test_the_launchers_own_sharding_is_refused(toy_model, tmp_path, monkeypatch):
    monkeypatch.setenv("ACCELERATE_USE_FSDP", "true")
    command = arguments("sft", tmp_path, toy_model, "o", settings_file(tmp_path))
    assert "sharded = true" in citewalk(*command).error(1)


class StandIn:
    """vLLM's engine as TRL calls it. It generates with a model of its own, and its own weights."""

    def __init__(self, model, **_):
        from citewalk.models.language import weights

        self._network, self._tokenizer = weights.read((Path(model),), "float32")
        runner = SimpleNamespace(model_runner=SimpleNamespace(model=self))
        self.llm_engine = SimpleNamespace(model_executor=SimpleNamespace(driver_worker=runner))

    def load_weights(self, named):
        for name, weight in named:
            self._network.get_parameter(name).data.copy_(weight)

    def reset_prefix_cache(self):
        pass

    def generate(self, prompts, sampling_params, use_tqdm):
        from citewalk.models.language.generation import generate

        given = {name: sampling_params[name] for name in ("max_tokens", "temperature", "top_p")}
        prompt = Prompt((Message("user", ""),), stop=sampling_params["stop"], **given)
        batch = [(prompt, each["prompt_token_ids"]) for each in prompts]
        for (_, ids), reply in zip(
            batch, generate(self._network, self._tokenizer, batch), strict=True
        ):
            pairs = zip(reply.token_ids, reply.log_probs or [0] * len(reply.token_ids), strict=True)
            scores = [{token: SimpleNamespace(logprob=each, rank=1)} for token, each in pairs]
            output = SimpleNamespace(token_ids=reply.token_ids, logprobs=scores)
            self.outputs.append(SimpleNamespace(prompt_token_ids=ids, outputs=[output]))
        return self.outputs[-len(batch) :]


@pytest.mark.parametrize("method", ["ppo", "grpo"])
def test_vllm_gets_each_update_through_trl(method, at_chance, toy_library, tmp_path, monkeypatch):
    from trl.generation import vllm_generation

    from citewalk.training import vllm

    data = toy_queries(tmp_path) if method == "ppo" else toy_questions(tmp_path)

    def command(generator):
        changes = {method: SHORT | {"generator": generator}, "weights": {"lora_rank": 4}}
        settings = settings_file(tmp_path, **changes)
        return method, data, at_chance, tmp_path / generator, settings, toy_library

    monkeypatch.setattr(vllm, "find_spec", lambda _: None)
    assert "vLLM is not installed" in citewalk(*arguments(*command("vllm"))).err
    train(*command("auto"))
    monkeypatch.setattr(vllm, "find_spec", lambda _: True)
    monkeypatch.setattr(os, "environ", os.environ.copy())  # TRL writes ranks into it
    monkeypatch.setattr(StandIn, "outputs", [], raising=False)
    engine = {"LLM": StandIn, "SamplingParams": dict, "is_vllm_available": lambda **_: True}
    for name, stand_in in engine.items():
        monkeypatch.setattr(vllm_generation, name, stand_in, raising=False)
    train(*command("vllm"))
    assert StandIn.outputs
    for mine, theirs in zip(history(tmp_path / "auto"), history(tmp_path / "vllm"), strict=True):
        assert theirs == pytest.approx(mine, abs=1e-3)
