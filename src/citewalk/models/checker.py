"""A small instruction-tuned model that weighs given replies to a prompt, such as yes and no."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from citewalk.models.encoders import CachedModel, Floats

_PROMPT_TOKENS = 512
_OPTION_TOKENS = 64


class Checker(CachedModel):
    """A prompt has its text first and its question last, since a long one loses its start."""

    head = "replies"

    def chances(self, prompts: Sequence[str], options: Sequence[str]) -> Floats:
        """For each prompt, the probability of each option, given that one of them is the reply."""
        likelihoods = self.likelihoods(prompts, options)
        return np.exp(likelihoods - np.logaddexp.reduce(likelihoods, axis=1, keepdims=True))

    def likelihoods(self, prompts: Sequence[str], options: Sequence[str]) -> Floats:
        """For each prompt, the log-probability of each option as the whole reply.

        Further options cost little: the prompt is read once.
        """
        rows = self.each(lambda text: self._weigh(text, options).tobytes(), prompts, list(options))
        return np.frombuffer(b"".join(rows), np.float32).reshape(len(prompts), len(options))

    def _weigh(self, prompt: str, options: Sequence[str]) -> Floats:
        config = self.model.config
        start, end = config["decoder_start_token_id"], config["eos_token_id"]
        asked = [*self.tokens(prompt[-_PROMPT_TOKENS * 20 :])[1 - _PROMPT_TOKENS :], end]
        replies = [(start, *self.tokens(option)[:_OPTION_TOKENS], end) for option in options]
        # Replies that open alike share those steps.
        openings = sorted({reply[:size] for reply in replies for size in range(1, len(reply))})
        inputs = {
            "prompt": np.array(asked),
            "prompt_buckets": _prompt_buckets(len(asked), config),
            "replies": np.array([opening[-1] for opening in openings]),
            "replies_buckets": _reply_buckets(openings, config),
        }
        following = dict(zip(openings, self.model.network(inputs), strict=True))
        steps = [[following[r[:at]][r[at]] for at in range(1, len(r))] for r in replies]
        return np.array([sum(each) for each in steps], np.float32)


def _prompt_buckets(length: int, config: dict[str, Any]) -> NDArray[Any]:
    half = config["relative_attention_num_buckets"] // 2
    ahead = np.arange(length) - np.arange(length)[:, None]
    return np.asarray(half * (ahead > 0) + _buckets(np.abs(ahead), half, config))


def _reply_buckets(openings: list[tuple[int, ...]], config: dict[str, Any]) -> NDArray[Any]:
    """A step sees only the steps of its own reply, up to itself."""
    count = config["relative_attention_num_buckets"]
    seen = [[mine[: len(other)] == other for other in openings] for mine in openings]
    lengths = np.array([len(opening) for opening in openings])
    return np.where(seen, _buckets(np.abs(lengths[:, None] - lengths), count, config), count)


def _buckets(distances: NDArray[Any], count: int, config: dict[str, Any]) -> NDArray[Any]:
    """T5's scheme: half the buckets hold one distance each, and the rest grow logarithmically."""
    exact = count // 2
    span = np.log2(config["relative_attention_max_distance"] / exact)
    far = exact + np.log2(np.maximum(distances, exact) / exact) / span * (count - exact)
    return np.where(distances < exact, distances, np.minimum(far.astype(int), count - 1))
