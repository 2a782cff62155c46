"""Imitation of the rules, then PPO. A session is one offer: take it, or pass it by."""

from collections.abc import Iterator

import numpy as np

from citewalk.search.crawling.learned.offers import LIVE_SEARCH_FACTOR
from citewalk.search.crawling.learned.policy import Network
from citewalk.search.ranking.ranker import sigmoid
from citewalk.search.ranking.sparse import Array
from citewalk.training.crawling.descent import Descent, untrained
from citewalk.training.crawling.replay import Decide, Play, Replay
from citewalk.training.crawling.teacher import by_rule

_IMITATION_EPOCHS, _IMITATION_RATE = 25, 0.03
_DOUBT = 0.05
"""The imitator gives this chance to what the rules never do, so that PPO gets to try it."""
_WORTHS = (400, 16_000)
_RATE, _DECAY, _EPOCHS = 0.004, 0.05, 2
_CLIP, _ENTROPY = 0.2, 0.5


def greedy(policy: Network) -> Decide:
    return lambda rows: policy.outputs(rows) > 0


def imitate(replay: Replay, random: np.random.Generator) -> Network:
    play = replay.play(by_rule, *_bargains(replay, random))
    wanted = np.where(play.taken, 1 - _DOUBT, _DOUBT).astype(np.float32)
    descent = Descent(untrained(random), random, decay=0)
    for epoch in range(_IMITATION_EPOCHS):
        rate = _IMITATION_RATE * (1 - epoch / _IMITATION_EPOCHS)
        descent.epoch(play.rows, lambda places, logits: sigmoid(logits) - wanted[places], rate)
    return descent.network


def reinforce(
    start: Network, replay: Replay, steps: int, random: np.random.Generator
) -> Iterator[Network]:
    """The policy after each step. A step plays every crawl once."""
    actor, critic = Descent(start, random, _DECAY), Descent(untrained(random), random, _DECAY)

    def sample(rows: Array) -> Array:
        return np.asarray(random.random(len(rows)) < sigmoid(actor.network.outputs(rows)))

    for step in range(steps):
        play = replay.play(sample, *_bargains(replay, random))
        _learn(actor, critic, play, _RATE * min(1, 2 * (1 - step / steps)))
        yield actor.network


def _learn(actor: Descent, critic: Descent, play: Play, rate: float) -> None:
    signs = np.where(play.taken, 1, -1).astype(np.float32)
    earlier = sigmoid(signs * actor.network.outputs(play.rows))
    advantages = play.returns - critic.network.outputs(play.rows)

    def clipped_objective(places: Array, logits: Array) -> Array:
        sign, advantage = signs[places], advantages[places]
        chance = sigmoid(sign * logits)
        ratio = chance / earlier[places]
        is_clipped = np.where(advantage > 0, ratio > 1 + _CLIP, ratio < 1 - _CLIP)
        gain = ~is_clipped * advantage * ratio * sign * (1 - chance)
        return np.asarray(_ENTROPY * logits * chance * (1 - chance) - gain)

    for _ in range(_EPOCHS):
        actor.epoch(play.rows, clipped_objective, rate)
    critic.epoch(play.rows, lambda places, values: values - play.returns[places], rate)


def _bargains(replay: Replay, random: np.random.Generator) -> tuple[Array, Array]:
    """Drawn anew for each crawl, so that one policy serves every effort and source."""
    least, most = np.log(_WORTHS)
    worths = np.exp(random.uniform(least, most, replay.size))
    return worths, random.choice([1, LIVE_SEARCH_FACTOR], replay.size)
