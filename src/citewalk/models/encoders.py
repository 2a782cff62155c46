"""The two small encoders of the built-in tier."""

import json
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from citewalk.core.cache import DAY, Cache, cache_key
from citewalk.core.errors import CitewalkError
from citewalk.core.settings import Settings
from citewalk.core.text import words
from citewalk.models.checkpoints import (
    Network,
    fingerprint,
    load_network,
    load_tokenizer,
    prepare,
    prepared_folder,
)
from citewalk.models.word_vectors import WordVectors

if TYPE_CHECKING:
    from citewalk.models.graph import Head

Vectors = NDArray[np.int8]
Floats = NDArray[np.float32]

_OPENING_TOKENS = 58
_WORDS_AGAINST_OPENING, _WORDS_AGAINST_REQUEST = 0.8, 0.5
_LONGEST_PAPER = 4_000
_SENTENCE_TOKENS = 126
_REQUEST_TOKENS = 192
_WINDOW_OVERLAP = 32
_MOST_WINDOWS = 3
_LONGEST_TEXT = 50_000
_CACHE_SECONDS = 30 * DAY


class Model(NamedTuple):
    network: Network
    tokenizer: Any
    config: dict[str, Any]
    frame: list[int]
    """The special tokens around a text."""


class CachedModel:
    """Loads its model on first use, and spreads inputs over the cores."""

    head: "Head"

    def __init__(self, name: str, settings: Settings, cache: Cache | None = None) -> None:
        self.name = name
        self.fingerprint = fingerprint(name)
        self._settings = settings
        self._cache = cache

    @property
    def model(self) -> Model:
        with _LOADING[self.fingerprint]:
            return _load(self.name, self.fingerprint, self.head, self._settings.models_dir)

    def tokens(self, text: str) -> list[int]:
        ids: list[int] = self.model.tokenizer.encode(text, add_special_tokens=False).ids
        return ids

    def each(
        self, work: Callable[[str], bytes], texts: Sequence[str], context: object
    ) -> list[bytes]:
        """`work` on every text that is not cached under `context`, in parallel."""
        keys = [cache_key(self.fingerprint, self.head, context, text) for text in texts]
        known = dict(zip(keys, self._cache.get(keys), strict=True)) if self._cache else {}
        missing = {key: text for key, text in zip(keys, texts, strict=True) if not known.get(key)}
        if missing:
            _ = self.model  # here, or a download would occupy the cores that all models share
        outputs = _cores(self._settings.threads).map(work, missing.values())
        made = dict(zip(missing, outputs, strict=True))
        if self._cache:
            self._cache.put(made, _CACHE_SECONDS)
        return [known.get(key) or made[key] for key in keys]


class Encoder(CachedModel):
    """A BERT model."""

    def run(self, first: list[int], second: list[int] | None = None) -> Floats:
        opening, separator = self.model.frame
        ids = [opening, *first, separator]
        rest = [] if second is None else [*second, separator]
        types = [0] * len(ids) + [1] * len(rest)
        return self.model.network({"ids": [ids + rest], "types": [types]}).ravel()


class Embedder(Encoder):
    """Makes mean-pooled vectors."""

    head = "mean"

    @property
    def dimensions(self) -> int:
        return int(self.model.config["hidden_size"])

    def papers(self, texts: Sequence[str]) -> Vectors:
        """Compact vectors of whole texts: the opening read in context, the rest word by word.

        That ranks as well as reading twice as long an opening, in half the time.
        """
        if not (word_vectors := self._word_vectors):
            return self.sentences(texts)

        def embed(text: str) -> Floats:
            tokens = self.tokens(self._role("passage") + text[:_LONGEST_PAPER])
            opening = unit(self.run(tokens[:_OPENING_TOKENS]))
            return opening + _WORDS_AGAINST_OPENING * unit(word_vectors.total(tokens))

        return self._compact(embed, texts, "whole paper")

    def sentences(self, texts: Sequence[str]) -> Vectors:
        """Compact vectors of short texts, or of the openings of longer ones, read in context."""

        def embed(text: str) -> Floats:
            tokens = self.tokens(self._role("passage") + text[:_LONGEST_PAPER])
            return self.run(tokens[:_SENTENCE_TOKENS])

        return self._compact(embed, texts, "sentence")

    def request(self, text: str) -> Floats:
        """A unit vector for the whole text, however long, to compare with `papers`."""
        return self._remembered(text)

    def word_by_word(self, text: str) -> Floats:
        """A rough unit vector that costs next to nothing; zeros without word vectors."""
        if not self._word_vectors:
            return np.zeros(self.dimensions, np.float32)
        return unit(self._word_vectors.total(self.tokens(text)))

    @cached_property
    def _remembered(self) -> Callable[[str], Floats]:
        return lru_cache(maxsize=32)(self._request)  # each batch of verdicts asks again

    def _request(self, text: str) -> Floats:
        parts = windows(self.tokens(self._role("query") + text), _REQUEST_TOKENS)
        in_context = unit(np.mean([unit(self.run(part)) for part in parts], axis=0))
        return unit(in_context + _WORDS_AGAINST_REQUEST * self.word_by_word(text))

    def _compact(self, embed: Callable[[str], Floats], texts: Sequence[str], kind: str) -> Vectors:
        rows = self.each(lambda text: quantise(unit(embed(text))).tobytes(), texts, kind)
        return np.frombuffer(b"".join(rows), np.int8).reshape(len(texts), self.dimensions)

    @cached_property
    def _word_vectors(self) -> WordVectors | None:
        """The mix is measured for this model alone. In one such as E5 it could drown the rest."""
        if not Path(self.name).name.lower().startswith("all-minilm-l6"):
            return None
        return WordVectors(
            prepared_folder(self.name, self.head, self._settings.models_dir),
            self.model.tokenizer,
            lambda ids: _cores(self._settings.threads).map(lambda id: self.run([id]), ids),
        )

    def _role(self, role: str) -> str:
        """The E5 family was trained with these prefixes."""
        return f"{role}: " if "e5" in words(Path(self.name).name) else ""


class CrossEncoder(Encoder):
    """Reads a request and a text together."""

    head = "score"

    def scores(self, request: str, texts: Sequence[str]) -> Floats:
        """Logits of relevance. A text scores as its best window, averaged over the request's.

        To bound the time, a very long request is read in a few windows from start to end, and a
        very long text in those that share most with the request.
        """
        parts = windows(self.tokens(request), _REQUEST_TOKENS)
        spread = np.linspace(0, len(parts) - 1, min(len(parts), _MOST_WINDOWS))
        parts = [parts[round(place)] for place in spread]
        length = self.model.config["max_position_embeddings"] - 3

        def score(text: str) -> bytes:
            tokens = self.tokens(text[:_LONGEST_TEXT])
            best = [self._best_logit(part, windows(tokens, length - len(part))) for part in parts]
            return np.float32(np.mean(best)).tobytes()

        return np.frombuffer(b"".join(self.each(score, texts, request)), np.float32)

    def _best_logit(self, request: list[int], texts: list[list[int]]) -> float:
        asked = set(request)
        nearest = sorted(texts, key=lambda text: -len(asked.intersection(text)))[:_MOST_WINDOWS]
        return max(self._logit(request, text) for text in nearest)

    def _logit(self, request: list[int], text: list[int]) -> float:
        logits = self.run(request, text)
        return float(logits[0] if len(logits) == 1 else logits[-1] - logits[0])


def windows(tokens: list[int], size: int) -> list[list[int]]:
    """Overlapping runs of about equal length, at most `size` each, that cover the tokens."""
    if len(tokens) <= size:
        return [tokens]
    count = -(-(len(tokens) - _WINDOW_OVERLAP) // (size - _WINDOW_OVERLAP))
    step = -(-(len(tokens) - _WINDOW_OVERLAP) // count)
    return [tokens[start * step : (start + 1) * step + _WINDOW_OVERLAP] for start in range(count)]


def unit(vectors: NDArray[Any]) -> Floats:
    """The vectors at length 1; zero vectors stay zero."""
    floats = vectors.astype(np.float32)
    lengths = np.linalg.norm(floats, axis=-1, keepdims=True)
    return np.asarray(floats / np.maximum(lengths, 1e-9), np.float32)


def quantise(vectors: Floats) -> Vectors:
    """Unit vectors in bytes. The scale leaves room for six standard deviations."""
    scale = 20 * np.sqrt(vectors.shape[-1])
    return np.asarray(np.clip(np.round(vectors * scale), -127, 127), np.int8)


# One for each model, so that a download holds up only those who need it.
_LOADING: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


@cache
def _load(name: str, version: str, head: "Head", models_dir: Path) -> Model:
    folder = prepare(name, head, models_dir)
    try:
        tokenizer = load_tokenizer(folder)
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        network = load_network(folder / "model.onnx")
    except Exception as error:  # ONNX Runtime and tokenizers share no narrower base class
        raise CitewalkError(f"The model in {folder} is damaged. Delete that folder.") from error
    return Model(network, tokenizer, config, tokenizer.encode("").ids)


@cache
def _cores(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads or min(os.cpu_count() or 1, 16), "citewalk-encoder")
