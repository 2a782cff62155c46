"""A small model of entailment, which tells whether a text bears out a short claim."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from citewalk.models.encoders import CachedModel, Floats

_TEXT_TOKENS = 320
_CLAIM_TOKENS = 96


class Entailer(CachedModel):
    head = "claim"

    def log_odds(self, claim: str, texts: Sequence[str]) -> Floats:
        """That each text, which is a few sentences, entails the claim."""
        rows = self.each(lambda text: self._weigh(claim, text).tobytes(), texts, claim)
        return np.frombuffer(b"".join(rows), np.float32)

    def _weigh(self, claim: str, text: str) -> np.float32:
        config, (opening, separator) = self.model.config, self.model.frame
        read, claimed = self.tokens(text)[:_TEXT_TOKENS], self.tokens(claim)[:_CLAIM_TOKENS]
        ids = [opening, *read, separator, *claimed, separator]
        positions, pairs = np.unique(_buckets(len(ids), config), return_inverse=True)
        by_head = [pairs.reshape(len(ids), len(ids))] * config["num_attention_heads"]
        logits = self.model.network({"ids": ids, "positions": positions, "pairs": by_head}).ravel()
        entailed = config["label2id"]["entailment"]
        return np.float32(logits[entailed] - np.logaddexp.reduce(np.delete(logits, entailed)))


def _buckets(length: int, config: dict[str, Any]) -> NDArray[Any]:
    """DeBERTa's scheme: near distances have a bucket each, and the rest grow logarithmically."""
    count = config["position_buckets"]
    behind = np.arange(length)[:, None] - np.arange(length)
    exact, distances = count // 2, np.abs(behind)
    span = np.log((config["max_position_embeddings"] - 1) / exact)
    far = exact + np.ceil(np.log(np.maximum(distances, exact) / exact) / span * (exact - 1))
    return np.asarray(count + np.sign(behind) * np.minimum(distances, far), np.int32)
