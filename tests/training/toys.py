"""A task so small that its best policy is known, and an untrained model that knows its words.

Each request is a colour, and all are after papers on owls, which nothing but a reward reveals. Of
three searches, one finds the first gold paper; of its three sections, one cites the second. The
questions are answered by where owls live, which that same search shows.
"""

import itertools
import json

from commands import citewalk, import_papers, write_jsonl

COLOURS = ["red", "green", "blue"]
HOMES = {"owls": "barns", "bats": "caves", "newts": "ponds"}
SECTIONS = ["Habitat", "Diet", "Song"]
MARKERS = ["[Search]", "[StopSearch]", "[Expand]", "[StopExpand]"]
TAGS = [f"<{slash}{tag}>" for tag in ("search", "answer", "information") for slash in ("", "/")]
WORDING = {
    "search": "find {request}",
    "expand": "{sections} {request} {title}",
    "select": "{abstract} {request}",
    "ask": "{question}",
    "document": "{abstract}",
    "invalid": "again",
    "documents": 1,
}
SETTINGS = {
    "templates": WORDING,
    "weights": {"lora_rank": 0},
    "sft": {"epochs": 40, "learning_rate": 1e-2, "batch": 64, "accumulate": 1}
    | {"validate_every": 1000, "patience": 0},
    "ppo": {"steps": 20, "queries": 9, "expansions": 9, "reply_tokens": 4, "temperature": 1.0}
    | {"learning_rate": 3e-3, "critic_learning_rate": 3e-3, "beta": 0.01, "validate_every": 10}
    | {"batch": 18},
    "grpo": {"steps": 20, "questions": 3, "group": 8, "batch": 24, "reply_tokens": 4}
    | {"learning_rate": 3e-3, "generation_batch": 24, "validate_every": 10, "searches": 1}
    | {"updates": 1, "temperature": 1.0},
}


def make_toy_model(folder):
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    words = ["?", "<end>", "find", "again", "True", "False", *COLOURS, *HOMES, *HOMES.values()]
    vocabulary = {word: id for id, word in enumerate([*words, *SECTIONS, *MARKERS, *TAGS])}
    splitter = Tokenizer(models.WordLevel(vocabulary, unk_token="?"))
    splitter.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=splitter, eos_token="<end>")
    tokenizer.add_tokens([*MARKERS, *TAGS])
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    shape |= {"initializer_range": 0.15}
    config = LlamaConfig(
        vocab_size=len(vocabulary), num_hidden_layers=2, eos_token_id=1, bos_token_id=None, **shape
    )
    LlamaForCausalLM(config).save_pretrained(folder)
    return folder


def make_toy_library(folder, links=True):
    papers = []
    for animal, home in HOMES.items():
        cited = [{"id": f"{animal}-{name}", "sections": [name]} for name in SECTIONS]
        paper = {"id": animal, "title": animal, "abstract": home, "published": "2020"}
        papers.append(paper | {"references": cited * links})
        papers += [{"id": each["id"], "title": "Notes", "published": "2010"} for each in cited]
    import_papers(folder, *papers)
    return folder


def settings_file(folder, **changes):
    lines = []
    for table in {**SETTINGS, **changes}:
        values = SETTINGS.get(table, {}) | changes.get(table, {})
        lines += [f"[{table}]", *(f"{name} = {json.dumps(each)}" for name, each in values.items())]
    (folder / "settings.toml").write_text("\n".join(lines), encoding="utf-8")
    return folder / "settings.toml"


def in_every_split(folder, rows):
    """The task has three cases and nothing to generalise to, so every split holds them all."""
    folder.mkdir()
    for name in ("train", "dev", "test"):
        write_jsonl(folder / f"{name}.jsonl", rows)
    return folder


def toy_queries(folder):
    rows = [{"query": colour, "relevant": ["owls", "owls-Diet"]} for colour in COLOURS]
    return in_every_split(folder / "queries", rows)


def toy_questions(folder):
    rows = [{"question": f"{colour}?", "answers": ["barns"]} for colour in COLOURS]
    return in_every_split(folder / "questions", rows)


def chat(prompt, *pieces):
    turn = [
        {"role": "assistant", "content": text, "weight": 1 - place % 2}
        for place, text in enumerate(pieces)
    ]
    return {"messages": [{"role": "user", "content": prompt}, *turn]}


def chance_model(untrained, folder):
    """Taught the grammar with every choice equally often, so it is well-formed and at chance."""
    rows = []
    for colour, animal in itertools.product(COLOURS, HOMES):
        rows.append(chat(f"find {colour}", f"[Search]{animal}[StopSearch]"))
        prompt = f"{json.dumps(SECTIONS)} {colour} {animal}"
        rows += [chat(prompt, f"[Expand]{name}[StopExpand]") for name in SECTIONS]
        seen, home = f"<information>{HOMES[animal]}</information>", HOMES[animal]
        rows.append(
            chat(f"{colour}?", f"<search>{animal}</search>", seen, f"<answer>{home}</answer>")
        )
    data = in_every_split(folder / "chats", rows)
    (data / "citewalk-templates.json").write_text(json.dumps(WORDING), encoding="utf-8")
    settings = settings_file(folder, sft={"epochs": 100})
    train("sft", data, untrained, folder / "chance", settings)
    return folder / "chance"


def arguments(method, data, model, output, settings, library=None):
    where = ["--library", library] if library else []
    given = [data, "--model", f"hf:{model}", "--output", output, "--settings", settings, *where]
    return ["train", method, *given, "--format", "json"]


def train(*given):
    return citewalk(*arguments(*given)).json


def history(output, kind="train"):
    rows = map(json.loads, (output / "metrics.jsonl").read_text("utf-8").splitlines())
    return [row for row in rows if row["kind"] == kind]
