"""Reading sequences as a tree gives what Transformers gives for each on its own, for less."""

import math

import pytest
from commands import need

from citewalk.core.language_model import Message, Prompt

SHAPE = {"vocab_size": 12, "hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2}
SHAPE |= {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.4}
SHAPE |= {"eos_token_id": None, "bos_token_id": None, "pad_token_id": None}
FAMILIES = {
    "llama": ("llama", {}),
    "qwen2": ("qwen2", {}),
    "qwen3": ("qwen3", {"head_dim": 8}),
    "smollm3": ("smollm3", {"no_rope_layer_interval": 2}),
    "mistral": ("mistral", {"sliding_window": None}),
    "padded, for a sliding window": ("mistral", {"sliding_window": 3}),
    "padded, for another family": ("gpt2", {}),
}


class Digits:
    eos_token_id = None

    def decode(self, tokens):
        return " ".join(map(str, tokens))


def network_of(family, **changes):
    need("torch", "trl")
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    torch.manual_seed(0)
    return AutoModelForCausalLM.from_config(AutoConfig.for_model(family, **SHAPE, **changes)).eval()


def written(network, prompts, tokens, tree=None, **sampling):
    from citewalk.models.language.generation import generate

    prompt = Prompt((Message("user", ""),), tokens, **sampling)
    return generate(network, Digits(), [(prompt, ids) for ids in prompts], tree=tree)


@pytest.mark.parametrize(("family", "changes"), FAMILIES.values(), ids=FAMILIES)
def test_scores_gradients_and_replies_are_those_of_a_plain_pass(family, changes):
    network = network_of(family, **changes)
    import torch

    from citewalk.training.reading import Sample, read

    long = torch.randint(12, (300,)).tolist()  # too long to attend in one block with the others
    prompts = [[1, 2, 3], [1, 2, 4, 5], [1, 2, 3], [7], [1, *long], [1, 2, 4], [2, *long]]
    samples = [Sample.of(ids, [3, 4, number % 2]) for number, ids in enumerate(prompts)]

    def alone(ids, own):
        scores = network(torch.tensor([ids])).logits[0].log_softmax(-1)
        return torch.stack([scores[place - 1, ids[place]] for place in own])

    def with_gradient(log_probs):
        weight = network.get_input_embeddings().weight
        return (together := torch.cat(log_probs)), torch.autograd.grad(together.sum(), weight)

    expected = with_gradient([alone(*sample) for sample in samples])
    greedy = [
        network.generate(torch.tensor([ids]), max_new_tokens=12)[0, len(ids) :].tolist()
        for ids in prompts[:5]
    ]
    found = with_gradient([each.log_probs for each in read(network, samples, 1)])
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-3)
    assert [[*each.token_ids] for each in written(network, prompts[:5], 12)] == greedy


def test_no_token_is_read_twice_and_what_is_copied_takes_fewer_passes():
    network, passes = network_of("llama"), []
    from citewalk.models.language.generation import new_tree

    network.model.embed_tokens.register_forward_pre_hook(
        lambda _, ids: passes.append(ids[0].numel())
    )
    tree, opening = new_tree(network), [*range(10)]
    first, *_ = written(network, [[*opening, 1]] * 8 + [[*opening, 2]], 2, tree)
    assert passes == [12, 2]
    written(network, [[*opening, 1, *first.token_ids, 5, 6, 7]], 1, tree)
    assert passes[2:] == [4]

    passes.clear()
    network.lm_head.weight.data.zero_()  # so it writes one token over and over
    assert written(network, [[1]], 40)[0].token_ids == (0,) * 40
    assert len(passes) < 15


def test_samples_follow_the_top_p_and_carry_their_log_probabilities():
    network = network_of("llama")
    import torch

    chances = (network(torch.tensor([[1, 2]])).logits[0, -1].detach() / 1.5).softmax(-1)
    ordered, tokens = chances.sort(descending=True)
    kept = chances.index_fill(0, tokens[ordered.cumsum(0) - ordered >= 0.7], 0)
    replies = written(network, [[1, 2]] * 3000, 1, temperature=1.5, top_p=0.7)
    shares = torch.tensor([each.token_ids[0] for each in replies]).bincount(minlength=12) / 3000
    assert 1 < kept.count_nonzero() < 12
    assert torch.equal(shares > 0, kept > 0)
    assert shares.tolist() == pytest.approx((kept / kept.sum()).tolist(), abs=0.03)
    assert replies[0].log_probs[0] == pytest.approx(
        math.log(chances[replies[0].token_ids]), abs=1e-4
    )
