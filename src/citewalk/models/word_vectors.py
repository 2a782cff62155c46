"""What an embedding model makes of each token alone. Summing these reads a long text at no cost."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from citewalk.core.text import STOP_WORDS

EmbedAlone = Callable[[Sequence[int]], Iterable[NDArray[np.float32]]]


class WordVectors:
    """Made once beside the model, which takes about a millisecond a token."""

    def __init__(self, folder: Path, tokenizer: Any, embed: EmbedAlone) -> None:
        path = folder / "words.npy"
        if not path.exists():
            with FileLock(folder / "lock"):
                if not path.exists():
                    np.save(partial := folder / "words.partial.npy", _table(tokenizer, embed))
                    partial.replace(path)
        self._rows = np.asarray(np.load(path, mmap_mode="r"))

    def total(self, tokens: Sequence[int]) -> NDArray[np.float32]:
        """A repeated token counts by the root of its number. The scale is arbitrary."""
        distinct, counts = np.unique(np.asarray(tokens, np.intp), return_counts=True)
        return np.asarray(np.sqrt(counts, dtype=np.float32) @ self._rows[distinct], np.float32)


def _table(tokenizer: Any, embed: EmbedAlone) -> NDArray[np.int8]:
    """What all tokens have in common is taken out. Marks and stop words stay zero."""
    telling = sorted(id for token, id in tokenizer.get_vocab().items() if _is_telling(token))
    vectors = np.array(list(embed(telling)))
    vectors -= vectors.mean(axis=0)
    table = np.zeros((tokenizer.get_vocab_size(), vectors.shape[1]), np.int8)
    table[telling] = np.round(vectors * (127 / np.abs(vectors).max()))
    return table


def _is_telling(token: str) -> bool:
    return len(token) > 1 and token.lstrip("#▁").isalnum() and token not in STOP_WORDS
