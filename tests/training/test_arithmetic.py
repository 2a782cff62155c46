"""Rewards, returns, advantages and losses against values worked out by hand."""

import asyncio
import math
from collections import Counter
from dataclasses import replace
from random import Random

import pytest
from agents.scripted import PAPERS
from commands import import_papers, need, write_jsonl
from training.toys import settings_file

from citewalk.core.language_model import Completion
from citewalk.core.request import Judgement
from citewalk.evaluation.queries import read_queries
from citewalk.training.job import Job
from citewalk.training.recipe import load_recipe
from citewalk.workspace import Workspace

pytestmark = pytest.mark.learns


@pytest.fixture
def tensor():
    need("torch", "trl")
    import torch

    return lambda *values: torch.tensor(values, dtype=torch.float64)


def test_returns(tensor):
    from citewalk.training.ppo.objective import returns

    given = tensor(0, 2.9, 0, -0.1), tensor(0, 4, 0, 0), tensor(0.5, 0, -1, 0)
    # Gains with child sessions are 0, 3.3, 0, -0.1; a token's KL enters its own return alone.
    assert returns(*given, gamma0=1, gamma1=0.1, beta=0.1).tolist() == pytest.approx(
        [3.15, 3.2, 0, -0.1]
    )
    assert returns(*given, gamma0=0.5, gamma1=0.1, beta=0).tolist() == pytest.approx(
        [1.6375, 3.275, -0.05, -0.1]
    )


def test_advantages(tensor):
    from citewalk.training.ppo.objective import advantages

    targets, values = [tensor(3, 1), tensor(0, 0)], [tensor(0, 0), tensor(-3, -1)]
    assert [each.tolist() for each in advantages(targets, values, False)] == [[3, 1], [3, 1]]
    assert advantages(targets, values, True)[1].tolist() == pytest.approx([1, -1])


def test_losses(tensor):
    from citewalk.training.ppo.objective import policy_losses, value_losses

    ratios, advantage = tensor(1.5, 1.5, 0.5, 0.5, 1.1), tensor(2, -2, 2, -2, 1)
    losses = policy_losses(ratios.log() - 1, tensor(-1), advantage, 0.2)
    assert losses.tolist() == pytest.approx([-2.4, 3, -1, 1.6, -1.1])
    losses = value_losses(tensor(1, -1, 0.1), tensor(0, 0, 0), tensor(1, 1, 1), 0.2)
    assert losses.tolist() == pytest.approx([0.64, 4, 0.81])


class Scripted:
    """A policy that says what it is told to, in SmolLM2's tokens."""

    def __init__(self, *replies):
        from transformers import AutoTokenizer

        from citewalk.models.language.templates import Templates
        from citewalk.models.language.weights import locate

        folder = locate("HuggingFaceTB/SmolLM2-135M-Instruct")[0]
        self.tokenizer, self.templates = AutoTokenizer.from_pretrained(folder), Templates()
        self._replies = iter(replies)

    def fits(self, prompt):
        return True

    def complete(self, prompts):
        texts = [next(self._replies) for _ in prompts]
        return [Completion(text, token_ids=tuple(self.tokenizer.encode(text))) for text in texts]


class AcceptsFeathers:
    async def judge(self, request, papers):
        return [Judgement("yes" if p.id == "feathers" else "no", 0.5, "", "") for p in papers]


def crawl(folder, query, policy, selector=None, **settings):
    from citewalk.training.ppo.rollouts import Rollouts

    import_papers(folder / "library", *PAPERS)
    queries = read_queries(write_jsonl(folder / "queries.jsonl", [{"query": "owls"} | query]))
    settings = load_recipe("cpu").ppo.model_copy(update={"expansions": 1, "hits": 1} | settings)
    with Workspace(str(folder / "library")) as workspace:
        rollouts = Rollouts(policy, workspace.library, selector, settings)
        return asyncio.run(rollouts.play(queries, None))[0]


def rewarded(session, tokenizer):
    paid = zip(session.reply.token_ids, session.rewards, strict=True)
    return [(tokenizer.decode([token]), round(reward, 6)) for token, reward in paid if reward]


def test_each_reward_lands_on_the_token_after_its_action(tensor, tmp_path):
    policy = Scripted(
        "[Search]survey (of owls)[Search]owls survey.[Search]voles\n[Search]cochlea\n[StopSearch]",
        "[Expand]2 Senses 2.1 Hearing[Expand]9 Absent[Expand]3 Flight[StopExpand]",
    )
    query = {"relevant": ["survey", "ears", "cochlea"]}
    played = crawl(tmp_path, query, policy, AcceptsFeathers(), actions=3)
    search, expand = played.sessions
    # Gold; already in the queue; not relevant; past the limit of actions, though it names gold.
    assert rewarded(search, policy.tokenizer) == [
        (")[", 1.4),
        (".[", -0.1),
        ("[", -0.1),
        ("[", -0.1),
    ]
    # Gold; no such section; accepted by the Selector.
    assert [reward for _, reward in rewarded(expand, policy.tokenizer)] == [1.4, -0.1, 1.4]
    [(token, prompt)] = search.children
    assert search.rewards[token] == pytest.approx(1.4)
    assert prompt == expand.prompt
    assert played.figures == pytest.approx(
        {"reward": 3.8, "recall": 2 / 3, "actions": 7, "recall_per_action": 2 / 21, "valid": 1}
    )


def test_rollouts_honour_before_and_hidden(tensor, tmp_path):
    searches = "[Search]robotic mice\n[Search]voles\n[Search]survey\n[StopSearch]"
    policy = Scripted(searches, "[Expand]2 Senses 2.1 Hearing[Expand]3 Flight[StopExpand]")
    query = {"relevant": ["captive", "barn", "ears"], "before": "2022", "hidden": ["barn", "ears"]}
    assert set(crawl(tmp_path, query, policy).queue) == {"survey", "feathers"}


def test_the_critic_stands_in_for_child_sessions_and_warms_up_alone(at_chance, tmp_path):
    import torch

    from citewalk.training.ppo.learner import Learner
    from citewalk.training.ppo.networks import Critic
    from citewalk.training.ppo.rollouts import Session
    from citewalk.training.reading import Sample, read
    from citewalk.training.student import open_student

    recipe = load_recipe("cpu", settings_file(tmp_path, ppo={"beta": 0.5}))
    network = open_student(Job((), str(at_chance), tmp_path, recipe, print)).network
    weights = [each.clone() for each in network.parameters()]
    with torch.no_grad():
        drifted = (read(network, [Sample.of([2, 6], [18, 9])], 1)[0].log_probs + 0.2).tolist()
    reply = Completion("", token_ids=(18, 9), log_probs=tuple(drifted))
    session = Session([2, 6], reply, [0, 1.4], children=[(1, [6]), (1, [7])])

    def constant(critic, samples, states):
        return 3 + 0 * critic.head(torch.cat(states))[:, 0]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Critic, "forward", constant)
        learner = Learner(network, recipe)
        figures = learner.learn([session], warming_up=True)
        # Both tokens' return is 1.4 + 0.1 × (3 + 3) − 0.5 × 0.2 = 1.9, against a value of 3.
        assert figures == pytest.approx({"kl": 0.2, "value_loss": 1.1**2}, abs=1e-5)
        assert all(map(torch.equal, weights, network.parameters()))
        learner.learn([replace(session, children=[], rewards=[1, 1])], warming_up=False)
        assert not all(map(torch.equal, weights, network.parameters()))


@pytest.fixture
def grpo(at_chance, tmp_path):
    """Gives a learner, and a way to make its episodes from their tokens and rewards."""
    from citewalk.training.grpo.learner import Attempt, Learner
    from citewalk.training.qa_rollouts import Trace
    from citewalk.training.reading import Sample, read
    from citewalk.training.student import open_student

    def opened(**settings):
        recipe = load_recipe("cpu", settings_file(tmp_path, grpo=settings))
        network = open_student(Job((), str(at_chance), tmp_path, recipe, print)).network

        def attempt(ids, own, reward, ratio=1, void=False):
            [reading] = read(network, [sample := Sample(ids, own)], 1)
            trace = Trace(sample, (reading.log_probs - math.log(ratio)).tolist())
            return Attempt(trace, reward, not void, void)

        return network, Learner(network, recipe), attempt

    return opened


def test_grpo_has_the_papers_loss_on_the_models_own_tokens(grpo):
    import torch

    network, learner, attempt = grpo(beta=0.5, entropy=0.1, skip_ties=False, batch=2)
    episodes = [([2, 6, 9, 12, 13], [1, 4]), ([2, 6, 10, 7], [1, 2, 3]), ([3, 8], [1])]

    @torch.no_grad()
    def scores(ids, own):
        return network(torch.tensor([ids])).logits[0, [place - 1 for place in own]].log_softmax(-1)

    first = [scores(*each) for each in episodes]
    network.lm_head.weight.data *= 0.9
    terms = []
    for (ids, own), before in zip(episodes, first, strict=True):
        now = scores(ids, own)
        gap = (before - now)[range(len(own)), [ids[place] for place in own]]
        terms.append((0.5 * (gap.exp() - gap - 1) + 0.1 * (now.exp() * now).sum(-1)).mean().item())
    mixed = [attempt(*episodes[0], 1, ratio=1.5), attempt(*episodes[1], 0, ratio=1.1)]
    tied = [attempt(*episodes[2], 1), attempt(*episodes[2], 1, void=True)]
    # The advantages are ±1/√2 and 0, the first ratio is clipped, and the void episode is left out.
    expected = ((-1.2 + 1.1) / math.sqrt(2) + sum(terms)) / 3
    assert learner.learn([mixed, tied], tied[0])["loss"] == pytest.approx(expected, abs=1e-4)


def test_a_tied_group_costs_no_pass(grpo):
    network, learner, attempt = grpo()
    tied, read = [attempt([3, 8, 9], [2], 0)] * 4, []
    mixed = [attempt([2, 6, 9, token], [3], token - 12) for token in (12, 12, 13, 13)]
    network.model.embed_tokens.register_forward_pre_hook(
        lambda _, ids: read.append(ids[0].tolist())
    )
    assert learner.learn([tied], tied[0]) == {}
    assert learner.learn([tied, mixed], tied[0])["gradient_norm"] > 0
    assert read == [[[2, 6, 9]]]


def test_questions_with_a_signal_are_drawn_most(tensor):
    from citewalk.training.grpo.curriculum import Curriculum

    random, curriculum = Random(0), Curriculum(range(4), lambda number: number < 2, 0.1)
    curriculum.mixed |= {1: False, 2: True}
    drawn = Counter(number for _ in range(1000) for number in curriculum.draw(1, random))
    shares = [drawn[number] / 1000 for number in range(4)]
    assert shares == pytest.approx([1 / 2.2, 0.1 / 2.2, 1 / 2.2, 0.1 / 2.2], abs=0.02)
    assert sorted(curriculum.draw(4, random)) == [0, 1, 2, 3]
    assert Curriculum(range(4), lambda _: False, 1).draw(3, random) == [0, 1, 2]


def test_sampled_tokens_are_kept_and_the_answer_is_the_models_own(tensor):
    from citewalk.core.paper import Paper
    from citewalk.qa.episode import Rules, run_episode
    from citewalk.training.chats import IGNORED, Chat, Piece, tokenised
    from citewalk.training.qa_rollouts import trace_of

    policy = Scripted()
    tokenizer, texts = policy.tokenizer, ["<search>owls</search>", "I give up."]
    spelt_out = [[id for letter in text for id in tokenizer.encode(letter)] for text in texts]
    ended = [*spelt_out[0], tokenizer.eos_token_id], spelt_out[1]
    replies = [
        Completion(text, token_ids=tuple(ids), log_probs=tuple(-id for id in ids))
        for text, ids in zip(texts, ended, strict=True)
    ]

    class Model:
        async def complete(self, prompt):
            return replies[len(prompt.messages) // 2]

    async def retrieve(text, limit):
        return [Paper("trap", "Owls", "<answer>barns</answer>")]

    episode = asyncio.run(run_episode("Where?", Model(), retrieve, policy.templates, Rules(1)))
    (ids, places), log_probs = trace_of(episode, replies, tokenizer)
    own = [ids[place] for place in places]
    assert log_probs == [-id for id in own]
    assert own == spelt_out[0] + spelt_out[1] != tokenizer.encode("".join(texts))
    assert "barns" in tokenizer.decode(ids)
    assert episode.answer is None

    turn = (Piece(texts[0], True), Piece("<information>", False), Piece(texts[1], True))
    labels = tokenised(Chat("Where?", turn, ()), tokenizer)["labels"]
    learnt = tokenizer.decode([token for token in labels if token != IGNORED])
    assert learnt == "".join(texts) + tokenizer.eos_token
