"""The script that anyone would write: bm25s and sentence-transformers, fused, top 100 reranked.

plain.py INDEX QUERY searches. speed.py builds INDEX.
"""

import sys
from collections import Counter
from pathlib import Path

import bm25s
import numpy as np
import Stemmer

STEMMER = Stemmer.Stemmer("english")


def tokens(texts: str | list[str]):
    return bm25s.tokenize(texts, stopwords="en", stemmer=STEMMER, show_progress=False)


def build_keywords(index: Path, papers: list[dict[str, str]]) -> None:
    keywords = bm25s.BM25()
    keywords.index(tokens([paper["text"] for paper in papers]), show_progress=False)
    keywords.save(index, corpus=papers, show_progress=False)


def build(index: Path, papers: list[dict[str, str]], vectors: np.ndarray) -> None:
    if not (index / "corpus.jsonl").exists():
        build_keywords(index, papers)
    np.save(index / "vectors.npy", vectors)


class Plain:
    def __init__(self, index: Path) -> None:
        from sentence_transformers import CrossEncoder, SentenceTransformer

        self.keywords = bm25s.BM25.load(index, load_corpus=True, mmap=True, show_progress=False)
        self.papers, self.keywords.corpus = self.keywords.corpus, None
        self.vectors = np.load(index / "vectors.npy", mmap_mode="r")
        self.embedder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
        self.reranker = CrossEncoder("cross-encoder/ms-marco-MiniLM-L6-v2", device="cpu")

    def by_keywords(self, query: str, limit: int) -> np.ndarray:
        return self.keywords.retrieve(tokens(query), k=limit, show_progress=False).documents[0]

    def search(self, query: str) -> list[str]:
        distance = -(self.vectors @ self.embedder.encode(query, normalize_embeddings=True))
        nearest = np.argpartition(distance, 1000)[:1000]
        fused = Counter()
        for ranking in (self.by_keywords(query, 1000), nearest[np.argsort(distance[nearest])]):
            fused.update({int(row): 1 / (61 + rank) for rank, row in enumerate(ranking)})
        papers = [self.papers[row] for row, _ in fused.most_common(100)]
        scores = self.reranker.predict([(query, paper["text"]) for paper in papers])
        return [papers[place]["id"] for place in np.argsort(-scores)]


if __name__ == "__main__":
    print(*Plain(Path(sys.argv[1])).search(sys.argv[2])[:50], sep="\n")
