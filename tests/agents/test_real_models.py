"""SmolLM2-135M-Instruct, in process and behind `transformers serve`.

It is too weak to judge papers well, so these tests are of the machinery around it.
"""

import asyncio
import json
import os
import socket
import subprocess
import sys
import time
from functools import partial

import httpx2
import pytest
from commands import need

import citewalk
from citewalk.core.language_model import Message, Prompt, PromptRefusedError
from citewalk.models.language.opening import Models, check_model
from citewalk.qa.episode import Rules

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LABELS = ("True", "False")
CAPITAL = Message("user", "What is the capital of France?")


@pytest.fixture(scope="module")
def checkpoint():
    need("torch", "transformers", "peft")
    from citewalk.models.language.weights import locate

    return locate(SMALL)[0]


@pytest.fixture(scope="module")
def tiny(checkpoint, tmp_path_factory):
    """An untrained model with SmolLM2's tokenizer, for what needs no sense and should be quick."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

    shape = {"hidden_size": 16, "head_dim": 8, "num_attention_heads": 2, "num_key_value_heads": 2}
    config = AutoConfig.from_pretrained(
        checkpoint, num_hidden_layers=1, intermediate_size=16, max_position_embeddings=512, **shape
    )
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("tiny")
    AutoModelForCausalLM.from_config(config, dtype="float32").save_pretrained(folder)
    AutoTokenizer.from_pretrained(checkpoint).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def real_server(checkpoint, tmp_path_factory):
    need("accelerate", "fastapi", "openai", "uvicorn")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    log = tmp_path_factory.mktemp("server") / "log"
    serve = [sys.executable, "-m", "transformers.cli.transformers", "serve", str(checkpoint)]
    options = ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    with (
        log.open("wb") as output,
        subprocess.Popen([*serve, *options], stdout=output, stderr=output, env=offline) as process,
    ):
        try:
            wait_for(f"http://127.0.0.1:{port}/health", process, log)
            yield f"openai:{checkpoint}", f"http://127.0.0.1:{port}/v1"
        finally:
            process.terminate()


def wait_for(url, process, log):
    deadline = time.monotonic() + 300
    while process.poll() is None and time.monotonic() < deadline:
        try:
            httpx2.get(url, trust_env=False).raise_for_status()
            return
        except httpx2.HTTPError:
            time.sleep(0.3)
    pytest.fail(f"The server did not start:\n{log.read_text('utf-8')[-3000:]}")


def complete(spec, *prompts, url=None):
    async def run():
        async with Models(url, cached=False) as models:
            model = await models.open(spec)
            return await asyncio.gather(*map(model.complete, prompts), return_exceptions=True)

    return asyncio.run(run())


def test_chat_an_open_turn_and_raw_text_in_one_batch(checkpoint):
    chat, turn, raw = complete(
        f"hf:{SMALL}",
        Prompt((CAPITAL,), 20, stop=("Paris",)),
        Prompt((CAPITAL, Message("assistant", "The capital of France is")), 1),
        Prompt((Message("user", "one, two, three,"),), 1, raw=True),
    )
    assert chat.text.endswith("Paris") and not chat.cut
    assert (turn.text, turn.cut, raw.text) == (" Paris", True, " four")


def test_label_scores_equal_a_plain_forward_pass_whatever_the_batch(checkpoint):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    question = Message("user", "Is Paris in France? Reply True or False.")
    longer = Message("user", "Padding comes from this much longer prompt. " * 4)
    prompts = [Prompt((message,), 1, labels=LABELS) for message in (question, longer)]
    reply, other = complete(f"hf:{SMALL}", *prompts)
    tokenizer = AutoTokenizer.from_pretrained(checkpoint)
    inputs = tokenizer.apply_chat_template(
        [{"role": "user", "content": question.text}],
        add_generation_prompt=True,
        return_tensors="pt",
    )
    with torch.no_grad():
        network = AutoModelForCausalLM.from_pretrained(checkpoint, dtype="float32")
        expected = network(**inputs).logits[0, -1].softmax(-1)
    for label in LABELS:
        share = expected[tokenizer.convert_tokens_to_ids(label)].item()
        assert reply.opening[label] == pytest.approx(share, rel=1e-2)
    assert reply.text in LABELS and other.text in LABELS


def test_a_seed_repeats_a_sample_in_any_company_and_a_long_prompt_fails_alone(tiny):
    def sample(seed):
        return Prompt((CAPITAL,), 6, temperature=1.0, top_p=0.9, seed=seed)

    [alone] = complete(f"hf:{tiny}", sample(1))
    too_long = Prompt((Message("user", "owl " * 600),), 1)
    other, refused, again = complete(f"hf:{tiny}", sample(2), too_long, sample(1))
    assert alone.token_ids == again.token_ids != other.token_ids
    assert isinstance(refused, PromptRefusedError)


def test_a_continued_turn_keeps_the_tokens_as_sampled(tiny):
    from transformers import AutoTokenizer

    from citewalk.models.language.generation import encode

    tokenizer = AutoTokenizer.from_pretrained(tiny)
    spelt = tuple(tokenizer.convert_tokens_to_ids(list("Paris")))
    opening = encode(tokenizer, Prompt((CAPITAL,), 1))
    pieces = (Message("assistant", "Paris", spelt), Message("assistant", " is"))
    continued = encode(tokenizer, Prompt((CAPITAL, *pieces), 1))
    assert continued == [*opening, *spelt, *tokenizer.encode(" is")]


def test_an_adapter_loads_with_its_base_and_its_own_templates(tiny, tmp_path, command, owls):
    import torch
    from peft import LoraConfig, get_peft_model
    from transformers import AutoModelForCausalLM

    torch.manual_seed(0)
    config = LoraConfig(r=2, lora_alpha=64, target_modules=["v_proj"], init_lora_weights=False)
    get_peft_model(AutoModelForCausalLM.from_pretrained(tiny), config).save_pretrained(tmp_path)
    prompt = Prompt((CAPITAL,), 1, labels=LABELS)
    [base], [tuned] = (complete(f"hf:{folder}", prompt) for folder in (tiny, tmp_path))
    assert tuned.opening["True"] != pytest.approx(base.opening["True"], rel=1e-3)

    carried = json.dumps({"select": "{request}: {abstract}"})
    (tmp_path / "citewalk-templates.json").write_text(carried, encoding="utf-8")
    options = ["--selector-model", f"hf:{tmp_path}", "--max-papers", 1, "--format", "json"]
    usage = command("search", "barn voles", "--library", owls, *options).json["usage"]
    assert usage["calls"] == 1 and usage["prompt_tokens"] < 80


def test_a_downloaded_model_and_a_library_need_no_network(checkpoint, command, owls, monkeypatch):
    def refuse(_, address):
        raise AssertionError(f"tried to reach {address}")

    command("search", "barn voles", "--library", owls)  # fetches the encoders, the first time
    with monkeypatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", lambda *where, **_: refuse(None, where))
        patch.setattr("huggingface_hub.HfApi.repo_info", lambda *where, **_: refuse(None, where))
        patch.setattr("citewalk.search.selecting.model._REASON_TOKENS", 8)
        patch.setattr("citewalk.search.selecting.model._CRITERION_TOKENS", 0)
        patch.setattr("citewalk.search.understanding.splitting._REPLY_TOKENS", 8)
        options = ["--selector-model", f"hf:{SMALL}", "--max-papers", 1, "--top", 1]
        result = command(
            "search", "barn voles", "--library", owls, *options, "--format", "json"
        ).json
    [paper] = result["papers"]
    assert (paper["id"], paper["judged_by"]) == ("barn", f"hf:{SMALL}")
    assert 0 < paper["probability"] < 1 and "unscored_verdicts" not in result["usage"]


@pytest.mark.parametrize("damage", ["missing", "empty", "weights"])
def test_a_bad_checkpoint_is_one_clear_line(tiny, tmp_path, command, owls, damage):
    if damage != "missing":
        (tmp_path / "model").mkdir()
    if damage == "weights":
        for file in tiny.iterdir():
            content = b"cut" if file.suffix == ".safetensors" else file.read_bytes()
            (tmp_path / "model" / file.name).write_bytes(content)
    outcome = command("ask", "owls?", "--library", owls, "--model", f"hf:{tmp_path / 'model'}")
    assert (outcome.status, outcome.err.count("\n")) == (1, 1) and str(tmp_path) in outcome.err


def test_a_real_server_writes_what_the_local_model_writes(real_server):
    spec, url = real_server
    [served], [local] = (
        complete(each, Prompt((CAPITAL,), 8), url=url) for each in (spec, f"hf:{SMALL}")
    )
    assert served.text == local.text and "Paris" in served.text
    assert served.prompt_tokens == local.prompt_tokens
    status = asyncio.run(check_model(spec, url))
    assert status.status == "ok" and "no token scores" in status.detail


def test_an_episode_on_a_real_server_falls_back_to_chat_turns(real_server, owls, monkeypatch):
    monkeypatch.setattr("citewalk.qa.by_model.Rules", partial(Rules, reply_tokens=32))
    monkeypatch.setenv("CITEWALK_SEARCHES_PER_QUESTION", "1")
    monkeypatch.setenv("CITEWALK_PAPERS_PER_SEARCH", "1")
    spec, url = real_server
    answer = citewalk.ask("What do barn owls hunt?", library=owls, model=spec, base_url=url)
    assert "chat turns" in answer.warnings[0] and answer.answered_by == spec
    assert answer.usage["calls"] >= 3 and answer.usage["completion_tokens"] > 0
