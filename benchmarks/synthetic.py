"""Makes up papers from real ones, for scale.py: synthetic.py LIBRARY FOLDER PARTS SIZE.

Each joins sentences of two real papers, and has a noisy mix of their vectors. Made-up words with
Zipf's frequencies keep the vocabulary growing, and one paper in fifty cites thirty others.
"""

import json
import sys
from pathlib import Path

import numpy as np

from citewalk.models.encoders import quantise, unit
from citewalk.text.sentences import sentences
from citewalk.workspace import Workspace

PARENTS_EVERY, CITING_EVERY, REFERENCES = 3, 50, 30
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def word(number: int) -> str:
    return "".join(SYLLABLES[number // 70**place % 70] for place in range(4))


def main(source: str, folder: Path, parts: int, size: int) -> None:
    with Workspace(source) as workspace:
        keys = range(1, workspace.library.store.count(), PARENTS_EVERY)
        real = list(workspace.library.store.papers(keys).values())
        vectors = unit(np.array(workspace.library.stored_vectors(real)))
    texts = [sentences(paper.abstract) for paper in real]
    random = np.random.default_rng(0)
    for part in range(parts):
        first, second = random.integers(len(real), size=(2, size))
        rare = (random.zipf(1.15, (size, 2)) % 70**4).tolist()
        with (folder / f"{part}.jsonl").open("w", encoding="utf-8") as file:
            for place, (one, other) in enumerate(zip(first.tolist(), second.tolist(), strict=True)):
                number = part * size + place
                paper = {
                    "id": f"pmid:{number + 1}",
                    "title": f"{real[one].title} {word(number)}",
                    "abstract": " ".join(
                        [*texts[one][:3], *texts[other][1:2], *map(word, rare[place])]
                    ),
                    "authors": real[one].authors[:3],
                    "published": real[one].published,
                }
                if number % CITING_EVERY == CITING_EVERY - 1:
                    cited = random.integers(1, number, REFERENCES)
                    paper["references"] = [{"id": f"pmid:{each}"} for each in cited]
                file.write(json.dumps(paper) + "\n")
        noise = random.standard_normal((size, vectors.shape[1]), np.float32) / 50
        quantise(unit(vectors[first] + 0.4 * vectors[second] + noise)).tofile(
            folder / f"{part}.int8"
        )


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
