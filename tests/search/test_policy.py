"""The built-in Crawler's policy: its replayed crawls, its learning and its file."""

import asyncio
import json

import numpy as np
import pytest
from commands import citewalk, ids, import_papers, search, write_jsonl

from citewalk.evaluation.queries import read_queries
from citewalk.evaluation.search import run_query
from citewalk.search.crawling.learned.offers import FEATURES
from citewalk.search.crawling.learned.policy import load_policy
from citewalk.search.run.options import Options
from citewalk.training.crawling.learning import greedy, imitate, reinforce
from citewalk.training.crawling.recording import NO_PAPER, Recording, record
from citewalk.training.crawling.replay import Replay
from citewalk.training.crawling.teacher import by_rule
from citewalk.workspace import Workspace

ANIMALS = ["owls", "bats", "newts", "voles", "moths", "eels", "crabs"]


@pytest.fixture(scope="module")
def menagerie(tmp_path_factory):
    """Each animal's paper cites a wanted paper, which cites another, and later a third."""
    folder, papers = tmp_path_factory.mktemp("menagerie"), []
    for n, animal in enumerate(ANIMALS):
        unheld = [
            {"title": f"Lost {animal} {number}", "sections": [animal]} for number in range(40)
        ]
        cited = [{"id": f"near{n}", "sections": [animal]}, *unheld]
        cited.append({"id": "tables", "sections": [f"Counting {animal}"]})
        papers += [
            {"id": f"first{n}", "title": f"On {animal}", "references": cited},
            {"id": f"near{n}", "title": f"Notes{n}", "references": [{"id": f"far{n}"}]},
            {"id": f"far{n}", "title": f"Letters{n}"},
        ]
    import_papers(folder / "library", *papers, {"id": "tables", "title": "Logarithms"})
    queries = [
        {"id": animal, "query": animal, "relevant": [f"near{n}", f"far{n}", "tables", "absent"]}
        for n, animal in enumerate(ANIMALS)
    ]
    return folder / "library", write_jsonl(folder / "queries.jsonl", queries)


def rows_of(*offers):
    return np.array([[offer.get(name, 0) for name in FEATURES] for offer in offers], np.float32)


def recording(offers, rounds, origins, hits, shares):
    """Paper 0 comes from the opening search."""
    numbers = rounds, origins, range(len(offers)), *zip(*hits, strict=True)
    at_start = np.arange(len(shares)) == 0
    return Recording(rows_of(*offers), *map(np.array, numbers), at_start, np.array(shares, float))


def test_a_replayed_crawl_finds_what_the_real_one_does(menagerie):
    library, file = menagerie
    query = read_queries(file)[0]

    async def ruled(run, offers, rows):
        return by_rule(rows)

    with Workspace(str(library)) as workspace:
        replay = Replay([asyncio.run(record(query, workspace))] * 2)
        run = asyncio.run(run_query(query, workspace, Options(max_papers=0), ruled))
    figures = replay.play(by_rule, 1000).figures
    assert {c.paper.id for c in run.candidates} == {"first0", "near0", "far0"}
    assert figures["found"].tolist() == [0.5] * 2 and figures["papers"].tolist() == [3, 3]
    everything = replay.play(lambda rows: np.ones(len(rows), bool), 1000).figures
    assert everything["found"].tolist() == [0.75] * 2


def test_an_action_earns_what_only_it_finds_and_a_share_of_what_follows():
    part = {"part": 1}  # each costs 4, and 0.04 for its one hit
    crawl = recording(
        [part] * 5,
        rounds=[0, 0, 0, 0, 1],
        origins=[NO_PAPER] * 4 + [3],
        hits=[(0, 1), (1, 2), (2, 2), (3, 3), (4, 4)],
        shares=[0, 0.5, 0.25, 0, 0.25],
    )
    play = Replay([crawl]).play(lambda rows: np.ones(len(rows), bool), 100)
    later = 25 - 4.04
    assert play.returns == pytest.approx([50 - 4.04, -4.04, -4.04, 0.9 * later - 4.04, later])
    assert play.figures["reward"] == pytest.approx([1 - 5 * 4.04 / 100])


@pytest.mark.learns
def test_ppo_finds_what_the_rules_miss_and_drops_what_they_waste():
    offers = [{"neighbours": 1}, {"feedback": 1}, {"deeper": 1}]
    crawl = recording(offers, [0] * 3, [NO_PAPER] * 3, [(0, 1), (1, 2), (2, 2)], [0, 0.2, 0])
    replay, random = Replay([crawl] * 100), np.random.default_rng(0)
    start = imitate(replay, random)
    assert replay.play(greedy(start), 800).taken[:3].tolist() == [False, True, False]
    *_, trained = reinforce(start, replay, 60, random)
    assert replay.play(greedy(trained), 800).taken[:3].tolist() == [True, False, False]


def test_a_policy_trained_on_a_library_is_the_one_that_searches(menagerie, tmp_path, monkeypatch):
    library, queries = menagerie
    idle = json.loads(load_policy(None).to_json())
    idle["output"] = [0] * len(idle["output"])
    idle["straight"] = [-2 if name in ("section", "citing") else 0 for name in FEATURES]
    (start := tmp_path / "idle.json").write_text(json.dumps(idle))
    monkeypatch.setenv("CITEWALK_CRAWLER_POLICY", str(start))
    assert set(ids(search("owls", library, "--top", "9"))) == {"first0", "near0", "far0"}

    output = tmp_path / "policy.json"
    command = ("train", "policy", queries, "--library", library, "-o", output, "--format", "json")
    summary = citewalk(*command).json
    assert summary["figures"]["trained"]["found"] > summary["figures"]["start"]["found"] == 0.5
    monkeypatch.setenv("CITEWALK_CRAWLER_POLICY", str(output))
    assert "tables" in ids(search("owls", library, "--top", "9"))


@pytest.mark.parametrize("content", [None, "", "[]", '{"format": 1, "features": []}'])
def test_a_file_that_is_no_policy_is_named(menagerie, tmp_path, monkeypatch, content):
    if content is not None:
        (tmp_path / "policy.json").write_text(content)
    monkeypatch.setenv("CITEWALK_CRAWLER_POLICY", str(tmp_path / "policy.json"))
    assert "no usable policy" in citewalk("search", "owls", "--library", menagerie[0]).error(1)


def test_queries_whose_papers_the_library_lacks_are_refused(menagerie, tmp_path):
    rows = [{"query": animal, "relevant": ["elsewhere"]} for animal in ANIMALS]
    file, output = write_jsonl(tmp_path / "queries.jsonl", rows), tmp_path / "policy.json"
    ran = citewalk("train", "policy", file, "--library", menagerie[0], "-o", output)
    assert ran.status == 1 and "No crawl reaches a relevant paper" in ran.err
    assert not output.exists()
